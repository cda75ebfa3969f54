import json
import sqlite3
from contextlib import closing

import pytest

from mnemark.journal.cleaning import clean
from mnemark.journal.events import Event, EventData, Kind
from mnemark.notes.records import database_path
from mnemark.session import stored_secrets
from support.made_up import expand
from support.sandbox import run, stored_bytes

LINE, (SECRET,) = expand("DB_PASSWORD_PROD=«§» ./migrate")
KEY = expand("«gl¦rt-‹a26›»")[0]


@pytest.fixture
def old_store(chat, store, memory):
    """A store that holds SECRET in every place that a version with less redaction left it."""
    for number in range(120):
        chat.bash(f"echo MARKER {number}", "MARKER")
    chat.user("run MARKER before each release")
    chat.stop()
    memory.save("Releases need MARKER first", name="release")
    memory.forget("release")
    workspace = memory.workspace
    stored_secrets.redact_stored(workspace, 60)
    with closing(sqlite3.connect(workspace.journal_path, isolation_level=None)) as db:
        db.execute("UPDATE events SET text=replace(text, 'MARKER', ?1), data=replace(data, 'MARKER', ?1)", (LINE,))
        db.execute("INSERT INTO deliveries VALUES (NULL, 's', 'brief', '', ?, ?)", (LINE, json.dumps({"cause": LINE})))
        db.execute("UPDATE identity SET token='old'")
        db.execute("VACUUM INTO ?", (f"{workspace.journal_path}.format-1.bak",))
    with closing(sqlite3.connect(database_path(workspace), isolation_level=None)) as db:
        db.execute("UPDATE versions SET text=replace(text, 'MARKER', ?)", (LINE,))
    assert SECRET in memory.search("migrate", source="history").hits[0].text  # which fills the caches
    for marker in workspace.home.state.glob("redacted-*"):
        marker.unlink()
    return workspace


def test_a_search_redacts_what_was_stored_before(old_store, memory, store):
    assert "DB_PASSWORD_PROD=[redacted:secret] ./migrate" in memory.search("migrate", source="history").hits[0].text
    old_store.close()
    assert SECRET.encode() not in stored_bytes(store)
    old_store.reopen()


def test_hooks_get_there_in_steps_and_then_stop_looking(old_store, chat, store, monkeypatch):
    with monkeypatch.context() as patch:
        ticks = iter(range(10**6))
        patch.setattr(stored_secrets.time, "monotonic", lambda: next(ticks))
        stored_secrets.redact_stored(old_store, 1.5)
    with closing(sqlite3.connect(old_store.journal_path)) as db:
        assert 0 < db.execute("SELECT count(*) FROM events WHERE instr(text, ?)", (SECRET,)).fetchone()[0] < 120
    old_store.close()
    for _ in range(50):
        chat.stop()
        if list(old_store.home.state.glob("redacted-*")):
            break
    assert SECRET.encode() not in stored_bytes(store)
    assert not list(old_store.home.state.glob("redacting-*"))
    old_store.reopen()


def test_a_handoff_file_is_redacted_before_the_journal_is(old_store, memory):
    text = memory.tasks.export("handoff")
    assert "before each release" in text
    assert SECRET not in text


@pytest.mark.parametrize("name", ["deploy", KEY, f"deploy-{KEY}"], ids=["text", "name", "end-of-name"])
def test_forgetting_a_note_that_holds_a_key_leaves_no_copy(memory, store, name):
    folder = memory.workspace.notes_folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.md").write_text(f"---\ndescription: {KEY} deploys\n---\nUse {KEY} on Fridays\n")
    (note,) = memory.notes()
    assert KEY not in json.dumps(note.as_dict()) + (folder / "MEMORY.md").read_text()
    memory.forget(note.name)
    (archived,) = (folder / "archive").iterdir()
    assert "Use [redacted:gitlab-token] on Fridays" in archived.read_text()
    assert KEY not in "".join(f"{path} {path.read_text()}" for path in folder.rglob("*.md"))
    with closing(sqlite3.connect(database_path(memory.workspace))) as db:
        assert KEY not in "".join(db.iterdump())


@pytest.mark.parametrize("text", ["Deploy on Fridays\n", "---\nname: NAME\n---\nDeploy on Fridays\n", "---\n[\n---\n"])
def test_a_key_in_a_file_name_is_reported_and_never_cached(memory, store, text):
    folder = memory.workspace.notes_folder
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / f"deploy-{KEY}.md").write_text(text.replace("NAME", path.stem))
    catalog = memory.workspace.catalog
    catalog.refresh()
    (note,) = catalog.notes()
    assert note.path == catalog.find(note.shown_path).path == catalog.at(str(path)).path == str(path)
    report = run("doctor", code=1).output
    assert "a key in the file's name" in report
    assert KEY not in report
    path.write_text("Deploy on Mondays\n")
    assert [hit.name for hit in memory.search("Mondays").hits] == [note.name]
    assert KEY.encode() not in stored_bytes(store / "cache")
    path.unlink()
    catalog.refresh()
    assert catalog.notes() == []


@pytest.mark.parametrize("padding", ["", "line\n" * 2000], ids=["short", "long"])
@pytest.mark.parametrize("kind", [Kind.COMMAND, Kind.TOOL, Kind.AGENT, Kind.USER])
def test_a_component_named_private_cuts_only_the_users_words(memory, kind, padding):
    text = f"wrap <Private> round <private>hidden</private> it\n{padding}the end"
    event = Event(kind, text, EventData(command="grep '<Private>' src"))
    clean(event, memory.workspace.journal.purged)
    if kind == Kind.USER:
        assert event.text == "wrap [private]"
    else:
        assert event.text.startswith("wrap <Private> round [private] it")
        assert event.text.endswith("the end")
        assert event.data.command == "grep '<Private>' src"


@pytest.mark.parametrize(
    "template",
    [
        '"SessionToken": "«‹b3000›»"',
        "«eyJ‹a30›.eyJ‹a2500›.‹a43›»",
        "«" + "‹b64›⏎" * 50 + "»-----END PRIV¦ATE KEY-----",
        "data:⏎" + "  k: «‹b60›»⏎" * 50 + "kind: Secret",
    ],
    ids=["token", "jwt", "key", "kubernetes"],
)
def test_a_secret_longer_than_what_is_kept_of_output_goes(chat, store, template):
    text, secrets = expand(template)
    for output in (f"{text}\n{'. ' * 9000}", f"{'. ' * 9000}\n{text}"):
        chat.bash("cat config", output)
    chat.stop()
    stored = stored_bytes(store)
    assert b"left out" in stored
    assert not [s for s in secrets for at in range(0, len(s) - 12, 12) if s[at : at + 12].encode() in stored]


def test_history_read_into_a_new_store_is_not_redacted_twice(chat, memory, store):
    chat.user("rename the ledger table")
    memory.ingest(chat.path)
    assert [path.name for path in (store / "state").glob("redact*")] == [f"redacted-{stored_secrets.REDACTION_VERSION}"]
