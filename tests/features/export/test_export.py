import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.core.errors import Refused
from mnemark.features.export.restore import import_export
from mnemark.features.purge.targets import purge_note, purge_text
from mnemark.store.home import Home
from support.sandbox import Chat, commit, git, new_repository, run, run_json, stored_bytes

KEY = "ghp_" + "a1B2" * 9


@pytest.fixture
def filled(project, chat, home):
    commit(project, {"README": "shop"})
    with Memory.open(project) as memory:
        memory.save("Deploys go through the blue pipeline.", name="deploys", tags=["ops"])
        memory.save("Write to lee@example.com about invoices.", name="invoices", layer="global")
        memory.forget(memory.save("The queue is RabbitMQ.", name="queue").name)
        with open(f"{memory.workspace.notes_folder}/手写.md", "wb") as file:
            file.write("端口是 8080。\r\n".encode("utf-16"))
    chat.start()
    chat.exchange("Never touch anything under legacy/.", "Understood.")
    chat.user("Make the refund webhook idempotent.")
    chat.todos(("Add the table", "completed"), ("Write the test", "in_progress"))
    chat.edit("refunds.py")
    chat.bash("pytest -q", "1 failed", 1)
    chat.compact()
    chat.stop()
    with Memory.open(new_repository(home / "work/blog")) as other:
        other.save("Posts are written in AsciiDoc.", name="posts")


def remembered(folder, store):
    with Memory.open(folder, home=store) as memory:
        return {
            "notes": sorted(
                (n.id, n.name, n.layer, n.status, n.checksum, n.updated) for n in memory.notes(status="all")
            ),
            "sessions": [(session.as_dict(), task.as_dict()) for session, task in memory.tasks.all()],
            "events": [event.as_dict() for event in memory.workspace.journal.history.as_stored()],
            "receipts": [memory.tasks.receipts(session.id) for session, _ in memory.tasks.all()],
            "found": [hit.text for hit in memory.search("refund webhook deploys").hits],
        }


@pytest.mark.git
@pytest.mark.parametrize("name", ["out", "out.zip"])
def test_importing_into_an_empty_home_gives_the_same_memory(filled, project, home, store, name):
    report = run_json("export", home / name)
    assert (report["projects"], report["notes"], report["sessions"]) == (2, 5, 1)
    fresh = Home(str(home / "fresh"))
    planned = import_export(fresh, home / name, dry_run=True)
    assert not (home / "fresh/notes").exists() and not (home / "fresh/journal").exists()
    first = import_export(fresh, home / name, dry_run=False)
    assert (first["imported"], first["skipped"]) == (planned["imported"], [])
    for folder in (project, home / "work/blog"):
        assert remembered(folder, fresh.path) == remembered(folder, store)
    second = import_export(fresh, home / name, dry_run=False)
    assert (second["imported"], second["already_there"]) == ({}, first["imported"])


@pytest.mark.git
@pytest.mark.parametrize("opened_first", [True, False])
def test_a_clone_at_another_path_gets_the_memory(filled, project, home, opened_first):
    run("export", home / "out")
    git(home, "clone", "-q", project, "elsewhere/store")
    if opened_first:
        Memory.open(home / "elsewhere/store", home=home / "fresh").close()
    import_export(Home(str(home / "fresh")), home / "out", dry_run=False)
    with Memory.open(home / "elsewhere/store", home=home / "fresh") as memory:
        assert memory.get("deploys").tags == ["ops"]
        assert "refund" in memory.tasks.get().title


def test_a_ruling_is_not_asked_for_again_after_an_import(memory, project, home):
    Path(memory.workspace.notes_folder).mkdir(parents=True)
    Path(memory.workspace.notes_folder, "torn.md").write_text("---\nname: torn")
    (item,) = memory.upkeep.inbox.items()
    memory.upkeep.inbox.resolve(item.id, "dismiss")
    run("export", home / "out")
    run("--home", home / "fresh", "import", "mnemark", home / "out")
    with Memory.open(project, home=home / "fresh") as restored:
        assert (len(restored.notes(status="broken")), restored.upkeep.inbox.items()) == (1, [])


@pytest.mark.git
def test_a_note_changed_since_stays_in_force(filled, memory, home):
    run("export", home / "out")
    memory.update("deploys", "Deploys go through the green pipeline.")
    assert import_export(Home.locate(), home / "out", dry_run=False)["imported"] == {"note": 1}
    assert import_export(Home.locate(), home / "out", dry_run=False)["imported"] == {}
    assert "green" in memory.get("deploys").body
    assert any("blue" in note.body for note in memory.notes(status="retired"))


@pytest.mark.git
def test_secrets_and_excluded_projects_stay_behind(filled, home, store):
    (store / "notes/global/typed.md").write_text(f"The token is {KEY}.")
    run("config", "set", "projects.exclude", home / "work/blog")
    report = run_json("export", home / "out", "--mask")
    written = stored_bytes(home / "out")
    assert not any(text in written for text in (KEY.encode(), b"AsciiDoc", b"lee@example.com"))
    assert (len(report["redacted"]), len(report["skipped"])) == (1, 1)
    assert os.name == "nt" or (home / "out").stat().st_mode & 0o777 == 0o700


@pytest.mark.git
def test_this_project_without_its_journal(filled, home):
    run("export", home / "out", "--this-project", "--no-journal")
    assert not (home / "out/global").exists() and not list((home / "out").rglob("journal.jsonl"))
    (tasks,) = (home / "out").rglob("tasks.json")
    assert json.loads(tasks.read_text())[0]["request"]["text"] == "Make the refund webhook idempotent."


@pytest.mark.git
def test_what_was_purged_stays_purged_on_both_sides(filled, project, home):
    run("export", home / "before")
    with Memory.open(project) as memory:
        purge_note(memory.workspace, "deploys")
        purge_text(memory.workspace, "RabbitMQ")
    assert "purged" in import_export(Home.locate(), home / "before", dry_run=False)["skipped"][0]["reason"]
    assert b"RabbitMQ" not in stored_bytes(home / ".mnemark")
    run("export", home / "after")
    import_export(Home(str(home / "fresh")), home / "after", dry_run=False)
    (later := Chat(project)).exchange("Is RabbitMQ up?", "Yes.")
    with Memory.open(project, home=home / "fresh") as memory:
        memory.ingest(later.path)
    assert b"RabbitMQ" not in stored_bytes(home / "fresh")


@pytest.mark.git
def test_markers_that_share_a_salt_all_arrive_once(filled, project, home):
    with Memory.open(project) as memory:
        memory.workspace.purge_markers().add("session", "first", "second")
    run("export", home / "out")
    for _ in range(2):
        import_export(Home(home / "fresh"), home / "out")
    with Memory.open(project, home=home / "fresh") as memory:
        markers = memory.workspace.purge_markers()
        assert markers.covers("session", "first") and markers.covers("session", "second")
        assert len(markers.exported()) == 2


@pytest.mark.git
def test_damaged_records_cost_only_themselves(filled, project, home):
    run("export", home / "out")
    (journal,) = (home / "out").rglob("journal.jsonl")
    event = next(json.loads(line) for line in journal.read_text().splitlines() if '"kind": "command"' in line)
    with journal.open("a") as file:
        file.write(json.dumps({**event, "key": "other", "data": {}}) + '\n[1]\n{"record": "ev')
    with zipfile.ZipFile(shutil.make_archive(str(home / "by-hand"), "zip", home, "out"), "a") as archive:
        archive.writestr("out/global/notes/../../../escaped.md", "Out of bounds.")
    report = import_export(Home(str(home / "fresh")), home / "by-hand.zip", dry_run=False)
    assert len(report["skipped"]) == 4
    assert not list(home.rglob("escaped.md"))
    assert remembered(project, home / "fresh") == remembered(project, home / ".mnemark")


@pytest.mark.git
def test_unfit_sources_and_targets_are_refused(filled, project, home, store):
    for target in (project, store / "inner", project / "README"):
        run("export", target, code=1)
    assert "user-only" in run("export", home / "out", code=1, env={"CLAUDECODE": "1"}).output
    run("export", home / "out")
    (home / "out/mnemark.json").write_text('{"format": 2}')
    for source, message in ((home / "out", "Upgrade"), (project, "no mnemark.json"), (project / "README", "zip")):
        with pytest.raises(Refused, match=message):
            import_export(Home.locate(), source, dry_run=False)
