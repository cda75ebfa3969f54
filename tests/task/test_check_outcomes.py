"""A check has passed only if its output says so."""

import pytest

REQUEST = "make the refund webhook idempotent and add a test"


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        ("2 failed, 7 passed", "failed"),
        ("FAIL\tshop/cart\t0.2s", "failed"),
        ("7 passed, 1 xfailed in 0.31s", "passed"),
    ],
)
def test_a_pipe_does_not_make_failing_tests_pass(chat, output, outcome):
    chat.bash("pytest 2>&1 | tail -20", output)
    assert chat.task()["last_test"]["outcome"] == outcome


def test_tests_sent_to_the_background_have_not_passed(chat):
    chat.user(REQUEST)
    chat.bash("pytest", "2 failed", code=1)
    chat.tool("Bash", {"command": "pytest"}, "Running with ID: b7", detail={"backgroundTaskId": "b7"})
    assert "Last check: `pytest` result unknown" in chat.compact()
    chat.bash("pytest", "9 passed")
    assert chat.task()["last_test"]["outcome"] == "passed"
