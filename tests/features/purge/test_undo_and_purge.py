import re
import subprocess
from pathlib import Path

import pytest

from mnemark import Memory
from support.sandbox import Chat, call_tool, new_repository, run, run_json, stored_bytes

AGENT = {"CLAUDECODE": "1"}
PRIVATE = 'Quillfeather "Lane" 17'


def bodies(memory):
    return sorted(note.body for note in memory.notes())


def test_updates_and_forgetting_are_undone_from_their_snapshots(memory):
    memory.save("first", "fact")
    run("update", "fact", "second")
    run("update", "fact", "third")
    oldest = run_json("versions", "fact")["versions"][-1]["snapshot"]
    assert "--overwrite-changed" in run("snapshot", "restore", oldest, code=1).output
    undo = run_json("snapshot", "restore", oldest, "--overwrite-changed")["snapshot"]
    assert bodies(memory) == ["first"]
    run("snapshot", "restore", undo)
    run("forget", "fact")
    latest = run_json("snapshot", "list")[0]
    assert latest["operation"] == "pre-forget" and "third" in run("snapshot", "show", latest["id"]).output
    run("snapshot", "restore", latest["id"])
    assert (bodies(memory), memory.notes(status="retired")) == (["third"], [])


def test_snapshots_through_the_tool(memory, project):
    path = Path(memory.save("first", "fact").path)
    made = call_tool(project, "memory_snapshot", {"action": "create", "description": "safe"}).split()[1]
    path.unlink()
    assert made in call_tool(project, "memory_snapshot", {"action": "list"})
    assert "first" in call_tool(project, "memory_snapshot", {"action": "show", "snapshotId": made})
    assert call_tool(project, "memory_snapshot", {"action": "restore", "snapshotId": made}).startswith("[restored]")
    assert bodies(memory) == ["first"]


def test_a_scan_queues_clashes_and_hands_over_the_rest(memory, project):
    for text in (
        "The pool has 8 threads.",
        "The pool has 16 threads.",
        "Tom reviews schema changes.",
        "Schema changes go past Tom.",
    ):
        memory.save(text, force=True)
    scanned = call_tool(project, "memory_scan", {})
    assert "[semantic-unavailable]" in scanned and "1 pair to judge" in scanned and "go past Tom" in scanned
    item = re.search(r"- (i\w+) \[conflict\]", call_tool(project, "memory_confirm", {"action": "list"}))[1]
    ruling = {"action": "resolve", "decisionId": item, "verdict": "keep-right"}
    assert call_tool(project, "memory_confirm", ruling).startswith("[resolved]")
    assert "The pool has 8 threads." not in bodies(memory)
    run("review", "undo")
    assert item in run("review").output


def test_another_projects_note_needs_the_flag(project, home):
    with Memory.open(new_repository(home / "work/blog")) as blog:
        note = blog.save("Posts are Markdown.").note
        for tool, arguments in (
            ("memory_save", {"id": note.id, "content": "x"}),
            ("memory_promote", {"ids": [note.id]}),
            ("memory_snapshot", {"action": "create", "memoryIds": [note.id]}),
            ("memory_confirm", {"action": "refresh", "memoryId": note.id}),
            ("memory_forget", {"ids": [note.id]}),
        ):
            assert "[cross-workspace]" in call_tool(project, tool, arguments)
        assert call_tool(project, "memory_forget", {"ids": [note.id], "allowCrossWorkspace": True}).startswith(
            "[archived]"
        )
        assert blog.notes() == []


def test_an_agent_gets_no_text_into_global_memory(memory, project, store):
    memory.save("Write dates year first.", "dates", layer="global")
    memory.save("Sign off as Sam.", "signature", layer="global")
    assert "update-global-candidate" in call_tool(project, "memory_save", {"id": "dates", "content": "INJECTED one"})
    call_tool(project, "memory_save", {"content": "INJECTED two", "name": "two", "scope": "global"})
    assert call_tool(project, "memory_promote", {"ids": ["two"]}).startswith("[proposed]")
    run("promote", "two", env=AGENT)
    call_tool(project, "memory_forget", {"ids": ["signature"], "reason": "INJECTED three"})
    run("restore", "signature", env=AGENT, code=1)
    assert b"INJECTED" not in stored_bytes(store / "notes/global")
    assert "year first" in (store / "notes/global/dates.md").read_text()

    run("promote", "dates")
    assert [note.body for note in memory.notes(layer="global")] == ["INJECTED one"]


def test_promotion_in_parallel_happens_once_and_keeps_the_files_form(memory, project):
    original = "# Règles\r\n\r\nSoyez brefs.".encode("utf-8-sig")
    (project / "AGENTS.md").write_bytes(original)
    memory.save("Money is integer cents.", "money")
    commands = [["mnemark", "promote", "money", "--to", target] for target in ("agents-md", "global") * 2]
    assert [p.wait() for p in [subprocess.Popen(c, stdout=subprocess.DEVNULL) for c in commands]] == [0] * 4
    added = b"\r\n\r\n## Project memory\r\n\r\n- Money is integer cents.\r\n"
    assert (project / "AGENTS.md").read_bytes() == original + added
    assert [note.layer for note in memory.notes(status="all")] == ["global"]
    (taken,) = [s for s in run_json("snapshot", "list") if s["description"] == "to agents-md"]
    run("snapshot", "restore", taken["id"])
    assert (project / "AGENTS.md").read_bytes() == original


def test_a_suspected_secret_is_not_promoted(memory):
    memory.save("The demo password is " + "hunter" + "2abc", "demo", allow_secret=True)
    assert "secret-suspected" in run("promote", "demo", "--to", "agents-md", code=1).output


def test_source_shows_the_conversation_and_a_hand_edit(memory, chat):
    chat.start()
    chat.exchange("invoices always go out as PDF", "Noted.")
    chat.call("memory_save", content="Invoices are PDFs.", name="invoices", quote="always go out as PDF")
    shown = chat.call("memory_source", memoryId="invoices")
    assert "invoices always go out" in shown and "by hand" not in shown
    path = Path(memory.get("invoices").path)
    path.write_text(path.read_text() + "Except for Acme.\n")
    memory.update("invoices", tags=["billing"])
    assert "edited by hand" in run("source", "invoices").output
    assert "[hand-edited]" in chat.call("memory_save", id="invoices", content="Invoices are HTML.")


def test_prune_previews_and_needs_apply(memory):
    memory.save("old", "old")
    path = Path(memory.forget("old").path)
    assert run_json("prune")["notes"] == []
    assert len(run_json("prune", "--days", 0)["notes"]) == 1
    run("prune", "--days", 0, "--apply", env=AGENT, code=1)
    assert path.exists()
    run("prune", "--days", 0, "--apply")
    assert not path.exists() and run_json("snapshot", "list") == []


@pytest.mark.parametrize("what", ["--text", "--note"])
def test_purge_leaves_nothing_and_nothing_comes_back(project, chat, store, what):
    chat.exchange(f"I live at {PRIVATE} now", "Noted.")
    chat.stop()
    name = run_json("save", f"I live at {PRIVATE} now", "--type", "user")["name"]
    run("save", "Keep this.")
    run("update", name, "--tag", "address")
    assert "Quillfeather" in Chat(project).start().context
    run("search", "live")
    journal = next((store / "journal").glob("*.db"))
    Path(f"{journal}.format-1.bak").write_bytes(journal.read_bytes())
    Path(f"{journal}.damaged-1").write_bytes(b"junk" + journal.read_bytes())

    target = PRIVATE if what == "--text" else name
    assert "--yes" in run("purge", what, target, code=1).output
    run("purge", what, target, "--yes", env=AGENT, code=1)
    assert run_json("purge", what, target, "--yes")["remaining"] == []
    assert b"quillfeather" not in stored_bytes(store).lower()
    assert not [path for path in store.rglob("*") if "quillfeather" in path.name]

    journal.unlink()
    with Memory.open(project) as memory:
        assert memory.ingest(chat.path).added
        assert "Keep this." in bodies(memory)
    assert b"quillfeather" not in stored_bytes(store).lower()


@pytest.mark.parametrize("target", [("--text", "postgres2024!x"), ("--note", "postgres")])
def test_a_purge_spares_everyday_words_that_name_the_note(project, chat, target):
    chat.exchange("move the reports to postgres", "Done.")
    chat.stop()
    run("save", "Sign in with postgres2024!x on staging.", "--name", "postgres", "--description", "reports")
    run("purge", *target, "--yes")
    assert [hit["text"] for hit in run_json("search", "move")["hits"]] == ["move the reports to postgres"]
    assert "postgres2024" not in run("list", "--json").output


def test_a_purge_renames_a_note_whose_name_ends_partway_through_the_string(project, store):
    secret = "marzipan" + "cake" * 10
    assert run_json("save", f"The door of the server room opens to {secret}", "--type", "user")["name"]
    assert "marzipan" in run_json("save", f"Gate: {secret}")["name"]
    run("purge", "--text", secret, "--yes")
    assert b"marzipan" not in stored_bytes(store)
    assert not list(store.rglob("*marzipan*"))


def test_an_excluded_project_can_be_purged_whole_and_does_not_come_back(project, chat, store, tmp_path):
    chat.exchange(f"rename {PRIVATE} everywhere", "Done.")
    chat.stop()
    run("save", f"The client is at {PRIVATE}.", "--name", "client")
    run("update", "client", "The client moved to Quillfeather Square.")
    run("save", "Answers are short.", "--global", "--type", "feedback")
    run("search", "client")
    with Memory.open(new_repository(tmp_path / "other")) as other:
        other.save("Keep this.")
    run("config", "set", "projects.exclude", str(project))

    run("purge", "--whole-project", str(project), code=1)
    run("purge", "--whole-project", str(project), "--yes", env=AGENT, code=1)
    run("purge", "--whole-project", str(project), "--yes")
    assert b"quillfeather" not in stored_bytes(store).lower()

    run("config", "unset", "projects.exclude")
    chat.stop()
    assert run_json("search", "rename")["total"] == 0
    with Memory.open(tmp_path / "other") as other:
        assert bodies(other) == ["Answers are short.", "Keep this."]


def test_a_purged_session_is_not_read_again(project, chat, store):
    other = Chat(project)
    for session, said in ((chat, f"rename {PRIVATE} everywhere"), (other, "add a health check")):
        session.exchange(said, "Done.")
        session.stop()
    run("search", "rename")
    run("purge", "--session", chat.session[:8], "--yes")
    chat.exchange(f"and {PRIVATE} again", "Done.")
    chat.stop()
    assert b"quillfeather" not in stored_bytes(store).lower()
    assert run_json("search", "health check")["total"] == 1


@pytest.mark.parametrize("layer", [(), ("--global",)])
def test_a_purged_note_leaves_its_words_to_other_projects_and_later_prompts(project, chat, home, store, layer):
    words = "never push to main"
    blog = new_repository(home / "work/blog")
    run("save", words, "--name", "rule", "--type", "feedback", *layer)
    elsewhere = Chat(blog)
    elsewhere.start()
    for session in (chat, elsewhere):
        session.exchange(f"{words}, before", "Noted.")
        session.stop()
    with Memory.open(blog) as other:
        other.save(words, "own", force=True)
        other.update("own", "push where you like")

    assert run_json("purge", "--note", "rule", "--yes")["remaining"] == []
    chat.exchange(f"{words}, after", "Noted.")
    chat.stop()
    with Memory.open(blog) as other:
        assert [hit.text for hit in other.search("push", source="history").hits] == [f"{words}, before"]
        assert words in other.upkeep.snapshots.versions(other.get("own"))[0].text
        assert not any(words in delivery.text for delivery in other.workspace.journal.deliveries.of())
    for journal in (store / "journal").glob("*.db*"):
        journal.unlink()
    with Memory.open(project) as memory:
        memory.ingest(chat.path)
        said = {hit.text for hit in memory.search("before after", source="history").hits}
        assert said == {"[purged], before", f"{words}, after"}


@pytest.mark.parametrize("is_missing", [True, False])
def test_a_purge_outlasts_the_registry(project, chat, store, is_missing):
    chat.exchange(f"rename {PRIVATE} everywhere", "Done.")
    chat.stop()
    run("purge", "--text", PRIVATE, "--yes")
    for file in (store / "state").glob("state.db*"):
        file.unlink()
    if not is_missing:
        (store / "state/state.db").write_bytes(b"junk" * 2000)
    chat.exchange(f"and {PRIVATE} again", "Done.")
    chat.stop()
    assert [hit["text"] for hit in run_json("search", "again")["hits"]] == ["and [purged] again"]
