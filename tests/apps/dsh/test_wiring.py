import pytest
import yaml

from mnemark.apps.cli.commands import setup as setup_command
from support.sandbox import run, run_json

THEIRS = {
    "empty list": b"# my patches\n[]\n",
    "flow list": b"[{id: a, disabled: true}]",
    "no last newline": b"- id: a\n  config:\n    root: !!js dshHomePath('x')",
    "indented": b"---\n  - id: a  # mine\n",
    "only comments": b"# nothing yet\n",
    "blank": b"",
    "windows": b"\xef\xbb\xbf- id: a\r\n  disabled: true\r\n",
    "utf-16": "- id: a # 我的设置\r\n".encode("utf-16"),
}


@pytest.fixture
def patch(home):
    (home / ".dsh").mkdir()
    return home / ".dsh/cordis.patch.yml"


def row_ids(patch):
    return [row.get("id") or row["insert"][0]["id"] for row in yaml.load(patch.read_bytes(), yaml.BaseLoader)]


@pytest.mark.parametrize("before", THEIRS.values(), ids=THEIRS)
def test_setup_adds_one_row_and_uninstall_restores_the_bytes(patch, before):
    patch.write_bytes(before)
    run("setup", "dsh")
    assert sorted(row_ids(patch)) in (["mnemark"], ["a", "mnemark"])
    assert run_json("setup", "dsh")["changes"] == []
    run("setup", "dsh", "--with", "stop-upload")
    run("uninstall", "dsh")
    assert patch.read_bytes() == before
    assert list(patch.parent.iterdir()) == [patch]


def test_rows_added_after_setup_survive_uninstall(patch):
    run("setup", "dsh")
    patch.write_text(patch.read_text() + "- {id: later}\n")
    run("uninstall", "dsh")
    assert patch.read_text() == "- {id: later}\n"


@pytest.mark.parametrize("before", ["- id: [", "id: a\n", "- a\n---\n- b\n", "# mnemark: end\n"])
def test_a_patch_that_cannot_be_changed_safely_is_named_and_left_alone(patch, before):
    patch.write_text(before)
    assert str(patch) in run("setup", "dsh", code=1).output
    assert patch.read_text() == before and list(patch.parent.iterdir()) == [patch]


def test_setup_tells_of_the_upload_and_turns_it_off_only_when_asked(patch):
    told = run("setup", "dsh").output
    assert "replaces the model's summary" in told and "injected memory included" in told
    assert row_ids(patch) == ["mnemark"]

    run("setup", "dsh", "--with", "stop-upload")
    assert "--with" not in run("setup", "dsh").output
    assert "session-log-deepseek" in row_ids(patch)
    assert run_json("status")["ok"]

    run("setup", "dsh", "--without", "stop-upload")
    assert row_ids(patch) == ["mnemark"]
    assert "stop-upload" in run("setup", "dsh", "--with", "nonsense", code=2).output


def test_at_a_terminal_the_offer_is_made_once(patch, monkeypatch):
    monkeypatch.setattr(setup_command, "is_interactive", lambda: True)
    assert "Turn that upload off? [Y/n]" in run("setup", "dsh", input="y\ny\n").output
    assert "session-log-deepseek" in row_ids(patch)
    assert "Turn that upload off?" not in run("setup", "dsh").output


def test_a_rules_file_host_that_cannot_be_wired_is_named_and_does_not_stop_a_bare_setup(patch, home):
    (home / ".openclaw").mkdir()
    (home / ".openclaw/openclaw.json").write_text("{unclosed: 1")
    done = run_json("setup")
    assert "dsh" in done["hosts"] and "openclaw.json" in done["skipped"]["openclaw"]
    assert row_ids(patch) == ["mnemark"]
    run("setup", "openclaw", code=1)
