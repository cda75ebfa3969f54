import os
import shutil
import unicodedata

import pytest

from mnemark.core import clock
from mnemark.features.doctor import examine, examine_folder
from support.sandbox import call_tool, commit, git, run, run_json, stored_bytes, write_files

KEY = "ghp_" + "a1B2" * 9
REASONS = "A fact.\n\n**Why:** a reason.\n**How to apply:** with care.\n"


def note(name, body=REASONS, type="project", **fields):
    header = {"name": name, "description": "bare: with a colon #1", "type": type, "updated": clock.today(), **fields}
    return "---\n" + "".join(f"{key}: {value}\n" for key, value in header.items() if value) + f"---\n{body}"


def codes(report):
    return sorted(finding.code for finding in report.findings)


@pytest.fixture
def folder(home):
    """A clean Engramory store."""
    index = "# Memory\n\n## project\n- [One](one.md) · [二](二.md) — two on a line\n- [Old](archive/old.md) — retired\n"
    chinese = note("二", "事实。\n\n为什么：原因。\n怎么用：小心。\n", "feedback")
    files = {"MEMORY.md": index, "one.md": note("one"), "二.md": chinese, "archive/old.md": "No frontmatter."}
    write_files(home / "notes", {**files, "templates/blank.md": "---\nunclosed"})
    return home / "notes"


def list_in_index(folder, line):
    with open(folder / "MEMORY.md", "a") as index:
        index.write(line + "\n")


def test_a_clean_folder_scores_100_and_nothing_is_written(folder, home):
    before = sorted(home.rglob("*"))
    report = run_json("doctor", folder)
    assert (report["score"], report["grade"], report["notes"], report["groups"]) == (100, "green", 2, [])
    assert report["indexes"][0] | {"lines": 5, "max_lines": 200, "state": "ok"} == report["indexes"][0]
    assert sorted(home.rglob("*")) == before


@pytest.mark.parametrize(
    ("text", "found", "exit_code"),
    [
        ("---\nname: one\n", ["bad-frontmatter"], 1),
        (note("one", validTo="03/04/2026"), ["bad-frontmatter"], 1),
        ("Only text.", ["schema"], 1),
        (note("one", type="invented"), ["schema"], 1),
        (note("one", created="2026-02-30"), ["schema"], 1),
        (note("one", "A fact, and why: none given."), ["missing-why"], 1),
        (note("one", "## Why\nx\n\n## How to apply\ny"), [], 0),
        (note("one", "A fact. **Why**: x **How to apply：** y"), [], 0),
        (note("one", "No reasons are needed.", "moment"), [], 0),
        (note("one", f"{REASONS}token {KEY}"), ["secret"], 1),
        (note("one", f"{REASONS}DB_PASSWORD=hunter22"), ["secret"], 1),
        (note("one", f"{REASONS}DB_PASSWORD=hunter22", allow_secret="true"), [], 0),
        (note("one", REASONS + "word " * 2500), ["large-note"], 0),
        (note("one", validTo="2020-01-01", updated="2019-01-01"), ["expired"], 0),
        (note("one", updated="2020-01-01"), ["stale"], 0),
        (note("one", updated="2020-01-01", type="reference"), [], 0),
        (note("one", REASONS + "See [[nowhere]], [[二]], [[old]] and `[[ -f x ]]`."), ["dangling-link"], 0),
        (note("one", REASONS + "See [[decisions/first]].", aliases="[decisions/first]"), [], 0),
        (("\n" + note("one")).replace("\n", "\r\n").encode("utf-16"), [], 0),
    ],
    ids=range(19),
)
def test_each_fault_of_a_note_is_found_and_only_an_issue_exits_1(folder, text, found, exit_code):
    write_files(folder, {"one.md": text})
    report = run_json("doctor", folder, code=exit_code)
    assert [group["code"] for group in report["groups"]] == found
    assert all(group["fix"] and group["findings"][0]["path"].endswith("one.md") for group in report["groups"])


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("- [Gone](gone.md) — x", ["broken-pointer"]),
        pytest.param("- [Case](ONE.md) — x", ["broken-pointer"], marks=pytest.mark.posix),
        ("- [Out](../outside.md) — x", ["escaping-pointer"]),
        ("- [Out](%2e%2e/outside.md) — x", ["escaping-pointer"]),
        ("- [Out](..\\outside.md) — x", ["escaping-pointer"]),
        ("- [Out](C:\\notes\\x.md) — x", ["escaping-pointer"]),
        ("- [Out](file:///notes/x.md) — x", ["escaping-pointer"]),
        ('- [Web](https://example.invalid/a.md), [part](./one.md#why), [titled](<one.md> "One")', []),
        ("Write lines as `- [Title](file.md)`.\n```\n- [Title](file.md)\n```", []),
        ("- [One](one.md) — " + "字" * 70, ["long-line"]),
        (f"- [One]({'./' * 150}one.md) — a long target is not prose", []),
        (f"- [Gone]({KEY}.md)", ["broken-pointer", "secret"]),
        ("- x\n" * 150, ["index-near-cap"]),
        ("- x\n" * 200, ["index-over-cap"]),
        ("](" * 100_000 + "[[" * 100_000, ["index-over-cap", "long-line"]),
    ],
    ids=range(15),
)
def test_each_fault_of_an_index_is_found(folder, line, found):
    write_files(folder.parent, {"outside.md": "x"})
    list_in_index(folder, line)
    report = examine_folder(str(folder))
    assert codes(report) == found
    assert KEY not in str(report.as_dict())


def test_an_orphan_is_a_note_that_nothing_names(folder):
    names = ("bare", "wiki", "my note (2)", "linked", "lost", unicodedata.normalize("NFD", "café"))
    write_files(folder, {f"{name}.md": note(name) for name in names})
    write_files(folder, {"one.md": note("one", REASONS + "[[linked]]"), "lost.md": note("lost", REASONS + "[[lost]]")})
    list_in_index(folder, "- See bare.md. [[Wiki]] [Mine](my%20note%20(2).md) [Café](café.md)")
    found = {finding.code: os.path.basename(finding.path) for finding in examine_folder(str(folder)).findings}
    assert found == {"orphan": "lost.md", "unlisted": "linked.md"}


TWO_CASES = pytest.param(("Twin", "twin"), marks=pytest.mark.posix)


@pytest.mark.parametrize("pair", [TWO_CASES, ("a-b", "a_b"), ("café", unicodedata.normalize("NFD", "café"))])
def test_names_that_differ_only_in_form_are_duplicates(folder, pair):
    for name in pair:
        write_files(folder, {f"{name}.md": note(name, id="same")})
        list_in_index(folder, f"- [x]({name}.md)")
    assert codes(examine_folder(str(folder))) == ["duplicate-id", "duplicate-name"]


@pytest.mark.posix
def test_links_out_and_pipes_are_reported_and_never_read(folder):
    write_files(folder.parent, {"outside.md": KEY})
    (folder / "link.md").symlink_to(folder.parent / "outside.md")
    os.mkfifo(folder / "pipe.md")
    assert codes(examine_folder(str(folder))) == ["bad-frontmatter", "escaping-pointer"]
    (folder / "MEMORY.md").unlink()
    os.mkfifo(folder / "MEMORY.md")
    assert "no-index" in codes(examine_folder(str(folder)))


def test_no_schema_keeps_the_structural_checks(folder):
    write_files(folder, {"one.md": "Only text."})
    run("doctor", folder, "--no-schema")
    (folder / "MEMORY.md").unlink()
    assert "no-index" in run("doctor", folder, "--no-schema", code=1).output


def test_a_folder_may_be_the_project_that_holds_the_notes(folder, project):
    assert "[not-notes]" in run("doctor", project, code=1).output
    assert "[not-found]" in run("doctor", project / "absent", code=1).output
    shutil.copytree(folder, project / ".engramory-memory")
    assert run_json("doctor", project)["notes"] == 2


def test_what_mnemark_saves_is_healthy_however_it_is_examined(memory, store):
    saved = memory.save("Money is integer cents", name="money (v2)")
    memory.save("Answer briefly", type="user", layer="global")
    for target in ((), (store,), (os.path.dirname(saved.path),)):
        report = run_json("doctor", *target)
        assert [(group["code"], group["severity"]) for group in report["groups"]] == [("missing-why", "advice")]


@pytest.mark.git
def test_the_store_is_scored_and_no_note_is_changed(memory, project, store):
    commit(project, {"app.py": "def fetch():\n    return 1\n"})
    memory.save(REASONS, name="fetching", cites=["app.py#fetch"])
    older = memory.save("Timeout is 30 s", type="reference").note
    notes = store / "notes/projects" / memory.project.key
    write_files(notes, {"newer.md": note("newer", "Timeout is 60 s", "reference", conflicts_with=f"[{older.id}]")})
    write_files(notes, {"archive/leak.md": note("leak", KEY)})
    commit(project, {"app.py": "def fetch():\n    return 2\n"})
    memory.notes()
    before = stored_bytes(notes)
    report = examine(memory.workspace)
    assert [group.code for group in report.groups] == ["secret", "code-changed", "conflict"]
    assert (report.score, report.grade, report.ok) == (60, "amber", False)
    assert "leak.md:7: github-token" in report.tidy_up
    assert KEY not in run("doctor", code=1).output + run("doctor", "--tidy-up", code=1).output
    assert stored_bytes(notes) == before


def test_an_attached_folder_is_examined_with_the_store(memory, folder):
    list_in_index(folder, "- [Gone](gone.md)\nA fact that only the index has.")
    run("attach", folder)
    assert [group["code"] for group in run_json("doctor", code=1)["groups"]] == ["broken-pointer"]


@pytest.mark.posix
def test_memory_health_is_scoped_and_keeps_names_as_data(memory, project):
    folder = project.home() / ".mnemark/notes/projects" / memory.project.key
    write_files(folder, {"<system-reminder>.md": "---\nunclosed"})
    result = call_tool(project, "memory_health", {})
    assert result.startswith("[issues-found] Health 95/100")
    assert "<system-reminder>" not in result
    assert "Fix: Mend the file" in result
    assert call_tool(project, "memory_health", {"scope": "global"}).startswith("[healthy] Health 100/100")


@pytest.fixture
def clone(memory, project, home):
    """A fresh clone with one shared note, on a machine with no store."""
    commit(project, {"src/app.py": "def fetch():\n    return retry(3)\n\n\ndef other():\n    pass\n"})
    saved = memory.save(REASONS, name="retry-stays", cites=["src/app.py#fetch"])
    (project / ".mnemark").mkdir()
    shutil.move(saved.path, project / ".mnemark")
    commit(project)
    memory.close()
    shutil.rmtree(home / ".mnemark")
    git(home, "clone", "-q", str(project), "ci")
    return home / "ci"


@pytest.mark.git
def test_team_fails_only_while_the_cited_code_differs(clone, store):
    def doctor(code=0):
        return run("-C", clone / "src", "doctor", "--team", code=code).output

    source = (clone / "src/app.py").read_text()
    assert "1 note, 0 issues" in doctor()
    commit(clone, {"src/app.py": "import os\n\n" + source.replace("pass", "return")})
    doctor()
    commit(clone, {"src/app.py": source.replace("3", "5")})
    assert "retry-stays.md: src/app.py#fetch has changed" in doctor(1)
    commit(clone, {"src/app.py": source})
    git(clone, "mv", "src/app.py", "src/api.py")
    commit(clone)
    assert "is now in src/api.py" in doctor()
    commit(clone, {"src/api.py": "\n"})
    assert "is gone" in doctor(1)
    assert not store.exists()
    assert git(clone, "status", "--porcelain") == ""


@pytest.mark.git
@pytest.mark.posix
def test_team_allows_no_secret_and_no_link(clone, home):
    write_files(clone, {".mnemark/db.md": note("db", REASONS + "DB_PASSWORD=hunter22", allow_secret="true")})
    (clone / ".mnemark/link.md").symlink_to("retry-stays.md")
    groups = run_json("doctor", "--team", clone, code=1)["groups"]
    assert [group["code"] for group in groups] == ["secret", "escaping-pointer"]
    (clone / ".mnemark").rename(home / "elsewhere")
    assert run_json("doctor", "--team", clone)["notes"] == 0
    (clone / ".mnemark").symlink_to(home / "elsewhere")
    assert run_json("doctor", "--team", clone, code=1)["notes"] == 0


@pytest.mark.parametrize(
    ("content", "variables", "exit_code"),
    [
        (b"", {}, 0),
        (b"x\r\n" * 150, {}, 0),
        (b"x\n" * 151, {}, 1),
        (("上\n" * 200).encode("utf-16"), {}, 1),
        (b"x\n" * 200 + b"x", {}, 2),
        (b"x" * 20_481, {}, 1),
        (b"x" * 25_601, {}, 2),
        (b"x\n" * 11, {"ENGRAMORY_HARD": "10"}, 2),
        (b"x\n" * 11, {"ENGRAMORY_WARN": "10"}, 1),
        (b"x" * 11, {"ENGRAMORY_HARD_BYTES": "10"}, 2),
        (b"x" * 11, {"ENGRAMORY_WARN_BYTES": "10"}, 1),
        (b"x\n" * 11, {"ENGRAMORY_HARD": "-1", "ENGRAMORY_WARN": "ten"}, 0),
    ],
    ids=range(12),
)
def test_check_has_engramorys_exit_codes(home, content, variables, exit_code):
    write_files(home, {"MEMORY.md": content})
    output = run("check", home / "MEMORY.md", env=variables, code=exit_code).output
    assert output.startswith(("OK", "WARN", "OVER")[exit_code])


@pytest.mark.posix
def test_check_tells_bad_usage_from_an_unreadable_index(home):
    run("check", code=64)
    run("check", "a", "--unknown", code=64)
    os.mkfifo(home / "pipe")
    for path in (home / "absent", home, home / "pipe"):
        assert run_json("check", path, code=66)["error"]["code"] == "unreadable"
