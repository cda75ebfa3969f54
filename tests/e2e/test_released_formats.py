"""Every store and export that a release has written must open, whole. scripts/make-fixture.py says what each holds."""

import json
import shutil

import pytest

from mnemark import Memory
from mnemark.core.clock import seconds_of
from mnemark.journal.events import Kind
from mnemark.notes import citation_check
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch
from support.sandbox import ROOT, Chat, contents, git, run, run_json

FIXTURES = ROOT / "tests/fixtures"
FORMATS = sorted(int(path.name.removeprefix("format-")) for path in FIXTURES.glob("format-*"))
STORES = ("in place", "moved")
EXPORTS = ("its export", "exported today")  # these have no settings, snapshots or sync remote


@pytest.fixture
def released(home, store, project):
    """Makes a released store the current one, in one of the ways that a user might."""
    with open(project / ".git/config", "a") as config:
        config.write('[remote "origin"]\n\turl = https://example.invalid/team/shop.git\n')
    (project / "export.py").write_bytes(b"TIMEOUT = 45\n")

    def bring(number, way):
        export = FIXTURES / f"export-{number}"
        if way != "its export":
            shutil.copytree(FIXTURES / f"format-{number}", store)
        if way == "moved":
            run("move", home / "elsewhere")
        if way == "exported today":
            run("export", export := home / "backup.zip")
            store.rename(home / "lost")
        if way in EXPORTS:
            assert run_json("import", "mnemark", export)["skipped"] == []

    return bring


def test_there_are_stores_to_open():
    assert FORMATS[:2] == [1, 2]


@pytest.mark.parametrize("way", [*STORES, *EXPORTS])
@pytest.mark.parametrize("number", FORMATS)
def test_a_released_store_opens_whole(released, number, way, project, chat):
    released(number, way)
    with Memory.open(project) as memory:
        later = {"ports", *(rule.name for rule in memory.notes() if "release tag" in rule.body)}
        names = {note.name for note in memory.notes()}
        assert names - later == {"short-answers", "timeout", "longer-timeout", "pnpm", "令牌"}
        assert {note.name: note.status for note in memory.notes(status="retired")} == {
            "npm": "superseded",
            "remark": "archived",
        }
        citations = citation_check.check(memory.workspace, memory.get("timeout"))
        assert [citation.state for citation in citations] == ["valid"]
        assert [item.kind for item in memory.upkeep.inbox.items()] == ["conflict"]
        (hit,) = memory.search("导出", "history").hits

        task = memory.tasks.get(hit.session_id)
        assert task.request[0].text == "add a currency column to the export 导出"
        rules = [rule.text for rule in task.active_rules]
        assert rules == ["Never edit a migration that has shipped.", "Ask before deleting anything"]
        assert [step.status for step in task.steps] == ["done", "in_progress"]
        assert (list(task.files), task.checkpoint.text) == (["export.py"], "Findings: The port is 6543")
        assert [receipt["delivered"] for receipt in memory.tasks.receipts(hit.session_id)] == [True]
        assert memory.restore("remark").body == "A passing remark."
        if way in STORES:
            assert "30 seconds" in memory.upkeep.snapshots.versions(memory.get("timeout"))[-1].text
            assert run_json("config", "get", "brief.budget") == 5000

    chat.user("here is a purged string again")
    assert chat.task()["last_message"]["text"] == "here is [purged] again"


@pytest.mark.parametrize("way", [*STORES, *EXPORTS])
@pytest.mark.parametrize("number", FORMATS[1:])
def test_what_format_2_added_opens_too(released, number, way, project):
    released(number, way)
    with Memory.open(project) as memory:
        assert [(rule.text, rule.pinned) for rule in memory.rules.all()] == [("Sign every release tag", True)]
        offered = [each.text for each in memory.rules.candidates()]
        assert "Never edit a migration that has shipped." in offered
        assert not any("two decimals" in text for text in offered)
        kinds = {event.kind for event in memory.workspace.journal.history.of_session("earlier")}
        assert {Kind.PROMPTED, Kind.INTERRUPTED} <= kinds
        carried = memory.tasks.get("laptop")
        assert carried.request[0].text == "round the totals half to even"
        assert list(carried.files) == ["totals.py", "cents.py"]
        if way in STORES:
            first = memory.upkeep.snapshots.versions(memory.get("ports"))[-1]
            assert first.code_page and "六五四三".encode("gbk") in first.text.encode(first.code_page)

        (pause,) = OffSwitch(Home.locate()).pauses()
        kept_out, paused, after = Chat(project), Chat(project), Chat(project)
        kept_out.session, kept_out.path = "kept-out", kept_out.path.with_stem("kept-out")
        paused._time, after._time = seconds_of(pause.start), seconds_of(pause.end)
        for chat in (kept_out, paused, after):
            chat.user("look at the pelican")
            memory.ingest(chat.path)
        assert [hit.session_id for hit in memory.search("pelican", "history").hits] == [after.session]


@pytest.mark.git
@pytest.mark.parametrize("way", STORES)
@pytest.mark.parametrize("number", FORMATS[1:])
def test_a_released_store_goes_on_syncing(released, number, way, home):
    released(number, way)
    assert run_json("sync", "--status")["remote"].endswith("memory.git")
    git(home, "clone", "-q", "--bare", FIXTURES / f"remote-{number}.bundle", "memory.git")
    report = run_json("sync", home / "memory.git")
    assert [report[name] for name in ("received", "sent", "conflicts", "held", "changed")] == [0, 0, [], [], []]


def test_a_move_carries_every_state_file(released, home):
    def plain_files(store):
        found = contents(store / "state").items()
        return {path.relative_to(store / "state").as_posix(): data for path, data in found if ".db" not in path.name}

    released(FORMATS[-1], "moved")
    before = plain_files(FIXTURES / f"format-{FORMATS[-1]}")
    assert {"pauses.json", "purged.json", "sync.json", "off", "dismissed"} <= {name.split("/")[0] for name in before}
    assert before.items() <= plain_files(home / "elsewhere").items()


def test_an_export_made_during_a_pause_does_not_pause_the_store_that_imports_it(memory, home):
    run("pause")
    run("export", home / "backup")
    for _ in range(2):
        run("--home", home / "other", "import", "mnemark", home / "backup")
    switch = OffSwitch(Home(home / "other"))
    assert (len(switch.pauses()), switch.paused_since()) == (1, "")


def test_an_export_for_others_does_not_say_when_memory_was_off(released, home):
    released(FORMATS[-1], "in place")
    run("export", home / "shared", "--mask")
    assert "off" not in json.loads((home / "shared/mnemark.json").read_bytes())


@pytest.mark.parametrize("off", [None, {}, {"names": ["../x"], "pauses": []}, {"names": [], "pauses": [["2026", ""]]}])
def test_a_damaged_list_of_what_was_off_costs_only_itself(project, home, off):
    export = shutil.copytree(FIXTURES / "export-2", home / "export")
    (export / "mnemark.json").write_text(json.dumps({"format": 1, "off": off}))
    report = run_json("import", "mnemark", export)
    assert [skip["record"] for skip in report["skipped"]] == ["mnemark.json"]
    assert report["imported"]["note"] > 5
    assert OffSwitch(Home.locate()).pauses() == []
