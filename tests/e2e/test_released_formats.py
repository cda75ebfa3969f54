"""Every store that a release has written must open, whole. scripts/make-fixture.py says what each holds."""

import shutil

import pytest

from mnemark import Memory
from mnemark.notes import citation_check
from support.sandbox import ROOT, git, run_json


@pytest.mark.parametrize("fixture", sorted((ROOT / "tests/fixtures").glob("format-*")), ids=lambda path: path.name)
def test_a_released_store_opens_whole(fixture, store, project, chat):
    shutil.copytree(fixture, store)
    git(project, "remote", "add", "origin", "https://example.invalid/team/shop.git")
    (project / "export.py").write_text("TIMEOUT = 45\n")
    with Memory.open(project) as memory:
        assert {note.name for note in memory.notes()} == {"short-answers", "timeout", "longer-timeout", "pnpm", "令牌"}
        assert {note.name: note.status for note in memory.notes(status="retired")} == {
            "npm": "superseded",
            "remark": "archived",
        }
        assert [citation.state for citation in citation_check.check(memory.workspace, memory.get("timeout"))] == [
            "valid"
        ]
        assert "30 seconds" in memory.upkeep.snapshots.versions(memory.get("timeout"))[-1].text
        assert [item.kind for item in memory.upkeep.inbox.items()] == ["conflict"]
        assert memory.search("导出", "history").total == 1

        task = memory.tasks.get()
        assert task.request[0].text == "add a currency column to the export 导出"
        rules = [rule.text for rule in task.active_rules]
        assert rules == ["Never edit a migration that has shipped.", "Ask before deleting anything"]
        assert [step.status for step in task.steps] == ["done", "in_progress"]
        assert (list(task.files), task.checkpoint.text) == (["export.py"], "Findings: The port is 6543")
        assert [receipt["delivered"] for receipt in memory.tasks.receipts()] == [True]
        assert memory.restore("remark").body == "A passing remark."

    chat.user("here is a purged string again")
    assert chat.task()["last_message"]["text"] == "here is [purged] again"
    assert run_json("config", "get", "brief.budget") == 5000


def test_there_is_a_store_to_open():
    assert (ROOT / "tests/fixtures/format-1/state/state.db").exists()
