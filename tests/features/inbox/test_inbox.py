from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.api.upkeep import Upkeep
from mnemark.core.caller import Caller
from mnemark.core.errors import MnemarkError
from mnemark.features.inbox.promote import promote_all
from mnemark.features.notes.source import find_source
from mnemark.notes.catalog import Subset
from support.sandbox import Chat, stored_bytes

KEY = "sk-ant-" + "api03-" + "a1B2c3D4" * 4


@pytest.fixture
def upkeep(memory):
    return Upkeep(memory.workspace)


@pytest.fixture
def agent(project):
    with Memory.open(project, caller=Caller(is_agent=True)) as opened:
        yield Upkeep(opened.workspace)


def write_note(memory, name, header, body):
    path = Path(memory.workspace.notes_folder) / f"{name}.md"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"---\nname: {name}\ntype: project\n{header}\n---\n{body}\n", newline="\n")
    return path


def clashing(memory):
    old = memory.save("The office is in Leeds.", "old")
    write_note(memory, "new", f"conflicts_with: [{old.note.id}]", "We work from York now.")


def listed(memory):
    memory.notes()
    return sorted(note.name for note in memory.workspace.catalog.notes(Subset.LISTED))


def note_files(memory):
    folder = Path(memory.workspace.home.notes)
    return {path: path.read_bytes() for path in folder.rglob("*.md") if path.name != "MEMORY.md"}


def refusal(action, *arguments, **options):
    with pytest.raises(MnemarkError) as raised:
        action(*arguments, **options)
    return raised.value.code


@pytest.mark.parametrize(
    ("verdict", "left"),
    [("keep-left", ["old"]), ("keep-right", ["new"]), ("keep-both", ["new", "old"]), ("dismiss", ["new", "old"])],
)
def test_each_verdict_settles_a_conflict_and_can_be_undone(memory, upkeep, verdict, left):
    clashing(memory)
    before = note_files(memory)
    (item,) = upkeep.inbox.items()
    assert (item.kind, item.left.note.name, item.right.note.name) == ("conflict", "old", "new")
    assert listed(memory) == ["new"]

    ruling = upkeep.inbox.resolve(item.id, verdict)
    assert (listed(memory), upkeep.inbox.items(), upkeep.inbox.resolutions()) == (left, [], [ruling])
    assert refusal(upkeep.inbox.resolve, item.id, verdict) == "not-found"

    upkeep.inbox.undo()
    assert note_files(memory) == before
    assert [again.id for again in upkeep.inbox.items()] == [item.id]


def test_undo_refuses_to_discard_a_later_edit(memory, upkeep):
    clashing(memory)
    upkeep.inbox.resolve(upkeep.inbox.items()[0].id, "keep-right")
    memory.update("new", "We work from Hull now.")
    assert refusal(upkeep.inbox.undo) == "changed-meanwhile"
    assert [note.body for note in memory.notes()] == ["We work from Hull now."]


def test_a_resolution_is_remembered_until_a_side_changes(memory, upkeep):
    memory.save("Deploys go out from the release train.", "first")
    memory.save("Shipping happens weekly.", "second")
    upkeep.inbox.resolve(upkeep.inbox.flag_duplicate("first", "second").id, "keep-both")
    memory.update("second", tags=["cadence"])
    assert upkeep.inbox.flag_duplicate("second", "first") is None

    memory.update("second", "Shipping happens when QA signs off.")
    assert upkeep.inbox.flag_duplicate("first", "second")
    assert len(upkeep.inbox.items()) == 1
    memory.update("first", "There is no train.")
    assert upkeep.inbox.items() == []


def test_a_proposal_is_written_only_when_accepted(memory, upkeep, store):
    old = memory.save("Invoices are PDFs.", "invoices")
    item = upkeep.inbox.propose_note(
        "Billing: PDF invoices, sent monthly.", quote=f"monthly {KEY}", supersedes=[old.name]
    )
    assert listed(memory) == ["invoices"]
    assert KEY.encode() not in stored_bytes(store)

    upkeep.inbox.resolve(item.id, "accept")
    assert [note.body for note in memory.notes()] == ["Billing: PDF invoices, sent monthly."]
    upkeep.inbox.undo(item.id)
    assert listed(memory) == ["invoices"]


@pytest.mark.parametrize("header", ["unapproved: true", "delegation:\n  sessionId: abc\n  depth: 1"])
@pytest.mark.parametrize(("verdict", "shown"), [("accept", ["found"]), ("dismiss", [])])
def test_unapproved_note(memory, upkeep, header, verdict, shown):
    write_note(memory, "found", header, "The queue is FIFO.")
    assert listed(memory) == []
    upkeep.inbox.resolve(upkeep.inbox.items()[0].id, verdict)
    assert (listed(memory), upkeep.inbox.items()) == (shown, [])


def test_a_typed_secret_is_masked_on_request_and_never_copied(memory, upkeep, store):
    path = write_note(memory, "deploy", "", f"Deploy with {KEY} on Fridays.")
    (item,) = upkeep.inbox.items()
    assert item.kind == "secret" and KEY not in str(item.as_dict())
    assert refusal(promote_all, upkeep.notes.writer, ["deploy"]) == "secret-critical"

    upkeep.inbox.resolve(item.id, "accept")
    assert "Deploy with [redacted:anthropic-key] on Fridays." in path.read_text()
    assert KEY.encode() not in stored_bytes(store)


def test_a_broken_file_is_listed_until_dismissed_and_again_once_changed(memory, upkeep):
    path = write_note(memory, "odd", "", "")
    path.write_text("---\nname: odd\n")
    (item,) = upkeep.inbox.items()
    assert (item.kind, item.actionable) == ("broken", False)
    assert refusal(upkeep.inbox.resolve, item.id, "keep-left") == "schema-invalid"
    upkeep.inbox.resolve(item.id, "dismiss")
    assert upkeep.inbox.items() == []
    path.write_text("---\nname: odder\n")
    assert [item.kind for item in upkeep.inbox.items()] == ["broken"]


def test_preferences_past_the_budget_are_an_overflow(memory, upkeep):
    for number in range(5):
        memory.save(f"Preference {number}. " + "word " * 290, type="feedback", force=True)
    assert [item.kind for item in upkeep.inbox.items()] == ["overflow"]


def test_a_repeated_rule_is_offered_and_not_saved_silently(project, memory, upkeep):
    for _ in range(2):
        chat = Chat(project)
        chat.exchange("Never edit a migration that is already merged.", "Understood.")
        chat.stop()
    (item,) = upkeep.inbox.items()
    assert (item.kind, memory.notes()) == ("repeated-rule", [])

    upkeep.inbox.resolve(item.id, "accept")
    (note,) = memory.notes()
    assert (note.type, note.said_by) == ("feedback", "user")
    assert "Never edit a migration" in find_source(memory.workspace, note).origin.text

    upkeep.inbox.undo()
    memory.save("Never edit a migration that is already merged.", type="feedback")
    assert upkeep.inbox.items() == []


def test_only_the_user_accepts_a_global_candidate(memory, upkeep, agent):
    memory.save("Write dates year first.", "dates")
    assert promote_all(agent.notes.writer, ["dates"])[0].outcome == "proposed"
    (item,) = agent.inbox.items()
    assert (
        refusal(agent.inbox.resolve, item.id, "accept")
        == refusal(agent.inbox.resolve, item.id, "keep-left")
        == "user-only"
    )

    upkeep.inbox.resolve(item.id, "accept")
    assert memory.get("dates").layer == "global"
    assert refusal(agent.inbox.undo) == "user-only"
    upkeep.inbox.undo()
    assert [note.layer for note in memory.notes()] == ["project"]
