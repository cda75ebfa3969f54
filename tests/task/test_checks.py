import pytest

from mnemark.task.checks import Kind, kind_of, may_hold_check, verdict
from mnemark.text.shell import parse


def judge(line, output="", status=0, kind=Kind.TEST):
    return verdict(kind, parse(line), status, output)


# A command, the end of a good run, the end of a bad one, and the failing test that it names.
RUNNERS = [
    ("pytest", "== 4 passed in 0.1s ==", "FAILED t.py::test_a - no\n= 1 failed, 3 passed in 0.1s =", "t.py::test_a"),
    ("pytest", "4 passed, 1 xfailed in 1s", "ERROR t.py\n3 passed, 1 error in 0.1s", "t.py"),
    ("python -m unittest", "Ran 2 tests in 0s\n\nOK", "FAIL: test_a (t.T.test_a)\nFAILED (failures=1)", "test_a"),
    (
        "go test ./...",
        "ok  \tkiln\t0.1s\n?   \tcmd\t[no test files]",
        "--- FAIL: TestA (0s)\nok  \tb\t1s\nFAIL",
        "TestA",
    ),
    (
        "cargo test",
        "test result: ok. 2 passed; 0 failed",
        "test a::b ... FAILED\ntest result: FAILED. 1 passed",
        "a::b",
    ),
    ("cargo nextest run", "Summary [ 0.1s] 2 tests run: 2 passed", "FAIL [ 0.1s] kiln a::b", "kiln a::b"),
    ("bun test", " 2 pass\n 0 fail", "(fail) kiln > cools [0.2ms]\n 1 pass\n 13 fail", "kiln > cools"),
    ("bun test", " 2 pass\n 0 fail", " 2 pass\n 0 fail\n 1 error", None),
    ("npx jest", "Tests:   2 passed, 2 total", "● kiln › cools\nTests:   1 failed, 1 passed, 2 total", "kiln › cools"),
    ("npx jest", "Tests: 2 passed, 2 total", "Test Suites: 1 failed, 1 passed\nTests: 2 passed, 2 total", None),
    ("vitest run", "\x1b[2m Tests \x1b[22m 2 passed (2)", "FAIL a.ts > cools\nTests 1 failed | 1 passed (2)", "cools"),
    ("mocha", "  2 passing (4ms)", "  1 passing (4ms)\n  1 failing", None),
    ("node --test", "# pass 2\n# fail 0", "not ok 2 - cools\n# pass 1\n# fail 1", "cools"),
    (
        "playwright test",
        "ok\n2 passed (3s)",
        "1) [webkit] › a.ts:1:2 › pay ──\n1 failed\n1 passed (3s)",
        "a.ts:1:2 › pay",
    ),
    ("bundle exec rspec", "2 examples, 0 failures", "2 examples, 1 failure\nrspec ./a_spec.rb:4 # x", "./a_spec.rb:4"),
    ("rails test", "2 runs, 3 assertions, 0 failures, 0 errors", "2 runs, 3 assertions, 0 failures, 1 errors", None),
    ("phpunit", "OK (2 tests, 3 assertions)", "1) A::testB\nTests: 2, Assertions: 3, Failures: 1.", "A::testB"),
    ("./mvnw -q test", "[INFO] BUILD SUCCESS", "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0", None),
    ("./gradlew :app:test", "BUILD SUCCESSFUL in 2s", "A > b() FAILED\n2 tests completed, 1 failed", "A > b()"),
    ("dotnet test", "Passed!  - Failed:  0, Passed: 2", "Failed A.B [3 ms]\nFailed!  - Failed:  1, Passed: 1", "A.B"),
    (
        "swift test",
        "Executed 2 tests, with 0 failures",
        "Test Case 'A.b' failed\nExecuted 2 tests, with 1 failure",
        "A.b",
    ),
    ("ctest", "100% tests passed, 0 tests failed", "50% tests passed, 1 tests failed\n2 - cools (Failed)", "cools"),
    ("mix test", "1 doctest, 2 tests, 0 failures", "1) test cools (KilnTest)\n2 tests, 1 failure", "test cools"),
    ("deno test", "ok | 2 passed | 0 failed (3ms)", "cools ... FAILED (1ms)\nFAILED | 1 passed | 1 failed", "cools"),
    ("flutter test", "00:01 +2: All tests passed!", "00:01 +1 -1: cools [E]\n00:01 +1 -1: Some tests failed.", "cools"),
    ("turbo run test", "Tasks: 2 successful, 2 total", "a:test:  0 fail\nb:test:  2 fail", None),
    ("make test", "2 passed in 0.1s", "2 passed in 0.1s\nmake: *** [Makefile:2: test] Error 1", None),
]


@pytest.mark.parametrize(("command", "good", "bad", "name"), RUNNERS)
def test_the_output_decides_where_a_pipe_hides_the_status(command, good, bad, name):
    line = f"cd app && {command} 2>&1 | tail -20"
    assert may_hold_check(line)
    assert judge(line, good).outcome == "passed"
    assert (judge(line, bad).outcome, judge(line, bad).failing) == ("failed", [name] if name else [])
    assert judge(line, "starting").outcome == "unknown"


@pytest.mark.parametrize(
    ("line", "output", "status", "outcome"),
    [
        ("make test", "", 0, "passed"),
        ("make test", "", 2, "failed"),
        ("make test", "", None, "unknown"),
        ("make test || true", "", 0, "unknown"),
        ("make test &", "", 0, "unknown"),
        ("timeout 9 make test", "ok a 1s", 124, "unknown"),
        ("make test", "Command timed out after 2m", 1, "unknown"),
        ("cd app && make test", "bash: cd: app: No such file or directory", 1, "unknown"),
        ("make lint && make test", "make: *** [lint] Error 1", 2, "unknown"),
        ("pytest && git push", "2 passed in 1s\nfatal: no upstream", 128, "passed"),
        ("pytest | grep FAILED", "", 1, "unknown"),
        ("go test ./... | grep ^ok", "ok a 1s", 0, "unknown"),
        ("go test ./... | grep -E '^(ok|FAIL)'", "ok a 1s", 0, "passed"),
        ("go test ./... | head -2", "ok a 1s\nok b 1s", 0, "unknown"),
        ("go test ./... | head -20", "ok a 1s\nok b 1s", 0, "passed"),
        ("pnpm -r test | head -2", "a test: Tests 2 passed (2)\nb test: starting", 0, "unknown"),
        ("cargo test | grep 'test result'", "test result: ok. 2 passed; 0 failed", 0, "passed"),
        ("make test | tail -1 && echo OK", "done\nOK", 0, "unknown"),
        ("go test -run Nothing", "ok a 1s [no tests to run]", 0, "unknown"),
        ("pytest", "3 skipped in 0.1s", 0, "unknown"),
        ("npm test", "Tests: 1 failed, 1 total", 0, "unknown"),
        ("npm test | tail", "2 passing (1s)\n✖ 1 problem (1 error, 0 warnings)", 0, "unknown"),
        ("pytest | tail", "log: 3 failed logins\n2 passed in 1s", 0, "passed"),
        ("pytest a | tail; pytest b | tail", "2 passed in 1s", 0, "unknown"),
        ("git stash; pytest; git stash pop; pytest", "1 failed in 1s\n1 passed in 1s", 0, "unknown"),
        ('make test > log; echo "exit $?"', "exit 2", 0, "failed"),
        ('make test > log; echo "exit $?"', "exit 0", 0, "passed"),
        ('make test | tail; echo "exit $?"', "exit 0", 0, "unknown"),
        ('make test | tail; echo "exit ${PIPESTATUS[0]}"', "exit 1", 0, "failed"),
    ],
)
def test_no_verdict_without_grounds(line, output, status, outcome):
    assert judge(line, output, status).outcome == outcome


@pytest.mark.parametrize(
    ("kind", "lines"),
    [
        (Kind.TEST, "pnpm --filter web test:unit, npm t, python manage.py test, ./run_tests.sh, nx run web:test"),
        (Kind.TEST, "./gradlew testDebugUnitTest, docker compose exec -T web pytest, yarn jest, mvn verify"),
        (Kind.OTHER, "ruff check ., npx tsc --noEmit, go vet ./..., npm run build:test, prettier --check ."),
        (None, "ls test, test -f a, npm install jest, pytest --collect-only, git add test_a.py, npm ci, go run test"),
        (None, "cat test_a.py, cargo test --no-run, mvn package -DskipTests -Pdeploy --version, python /tmp/test_a.py"),
    ],
)
def test_what_is_a_check(kind, lines):
    for line in lines.split(", "):
        assert kind_of(parse(line)[0]) is kind, line
        assert may_hold_check(line) or kind is None


def test_a_linter_is_judged_apart_from_the_tests():
    line, output = "pytest && go vet 2>&1 | tail", "kiln.go:3:1: unreachable code"
    assert judge(line, output).outcome == "passed"
    lint = judge(line, output, kind=Kind.OTHER)
    assert (lint.outcome, lint.summary) == ("failed", output)
