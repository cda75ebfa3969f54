import json
import re

import pytest

from mnemark import Memory
from mnemark.core.errors import Refused
from support.real_hosts import Claude, Codex, sent
from support.sandbox import commit, contents, git, hook, new_repository, run, run_json, write

INDEX = "# Memory\n\n- [Parquet](parquet.md) — under way\n\n## Commands\n- Tests run with `tox -e quick`.\n"
PARQUET = (
    "---\nname: parquet\ndescription: Readings move to Parquet\nmetadata:\n  type: project\n---\nCSV is too slow.\n"
)


def claude_memory(home, project):
    return filled(home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / "memory")


def filled(folder):
    folder.mkdir(parents=True)
    (folder / "MEMORY.md").write_text(INDEX)
    (folder / "parquet.md").write_text(PARQUET)
    return folder


def told(host, folder, event="SessionStart", **fields):
    return hook({"session_id": host, "cwd": str(folder), "hook_event_name": event, **fields}, host).context


def test_an_attached_folder_is_read_where_it_is(memory, home):
    folder = filled(home / "vault")
    before = contents(folder)
    assert run_json("attach", folder)["writable"] is False
    assert memory.search("parquet readings", source="notes").hits[0].path == str(folder / "parquet.md")
    for change in (lambda: memory.update("parquet", "Changed."), lambda: memory.forget("parquet")):
        with pytest.raises(Refused, match="read-only"):
            change()
    (folder / "later.md").write_text("Added afterwards.")
    assert memory.get("later").layer == "attached"
    run("detach", folder)
    assert (memory.notes(), run_json("attach")) == ([], [])
    assert contents(folder) == {**before, folder / "later.md": b"Added afterwards."}


def test_a_writable_folder_takes_updates_but_keeps_its_own_index(memory, home):
    folder = filled(home / "vault")
    run("attach", folder)
    run("attach", folder, "--writable")
    memory.update("parquet", "Parquet is done.")
    assert "Parquet is done." in (folder / "parquet.md").read_text()
    assert (folder / "MEMORY.md").read_text() == INDEX


def test_unfit_folders_are_refused(memory, project, home, store):
    run("attach", filled(home / "vault/inner"))
    run("config", "set", "projects.exclude", filled(home / "clients/one"))
    for folder in ("nowhere", "", store / "state", "vault", "clients", "clients/one", "vault/inner/parquet.md"):
        run("attach", home / folder, code=1)
    assert "user-only" in run("attach", filled(home / "other"), code=1, env={"CLAUDECODE": "1"}).output
    assert [row["folder"] for row in run_json("attach")] == [str(home / "vault/inner")]


@pytest.mark.git
def test_claudes_memory_goes_to_the_others_and_not_to_claude(project, home):
    claude_memory(home, project)
    commit(project)
    git(project, "worktree", "add", "-q", home / "work/tree")
    for folder in (project, home / "work/tree"):
        assert "Readings move to Parquet" in told("codex", folder)
    assert "Parquet" not in told("claude-code", project)
    assert "Parquet" not in told("claude-code", project, "UserPromptSubmit", prompt="why do readings move to Parquet")
    assert "attach_claude_memory" in run("detach", run_json("attach")[0]["folder"], code=1).output
    run("config", "set", "notes.attach_claude_memory", "false")
    assert "Parquet" not in told("codex", project)


@pytest.mark.git
def test_claudes_settings_say_where_its_memory_is_but_a_clone_cannot(project, home):
    setting = json.dumps({"autoMemoryDirectory": "~/elsewhere", "autoMemoryEnabled": False})
    filled(home / "elsewhere")
    commit(project, {".claude/settings.json": setting})
    assert run_json("attach") == []
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text(setting, encoding="utf-8-sig")
    assert "Parquet" in told("claude-code", project)  # it no longer loads the folder itself


def test_an_excluded_project_with_the_same_slug_keeps_its_memory_out(home):
    ours, theirs = new_repository(home / "商店"), new_repository(home / "客户")
    claude_memory(home, theirs)
    run("config", "set", "projects.exclude", theirs)
    with Memory.open(ours) as memory:
        assert memory.notes() == []


@pytest.mark.host
def test_real_claude_loads_the_folder_itself_and_real_codex_is_told_of_it(home, model):
    project = new_repository(home / "work/my_shop.店")
    claude, codex = Claude(project, model), Codex(project, model)
    claude_memory(home, project)
    run("setup", "claude-code", "codex")
    codex.trust_hooks()
    model.script({"text": "Hello."}, {"text": "Hello."})
    claude.run("Hello.")
    assert (sent(model).count("tox -e quick"), sent(model).count("Readings move to Parquet")) == (1, 0)
    codex.run("Hello.")
    assert sent(model).count("Readings move to Parquet") == 1


def test_facts_that_only_the_index_holds_reach_other_hosts(memory, project, home):
    folder = claude_memory(home, project)
    assert "tox -e quick" in told("codex", project)
    assert "tox -e quick" not in told("claude-code", project)
    assert "under way" not in memory.search("tox", source="notes").hits[0].text
    run("attach", folder, "--writable")
    with pytest.raises(Refused, match="read-only"):
        memory.forget("MEMORY")
    (folder / "MEMORY.md").write_text("# Memory\n- [Parquet](parquet.md) — under way\n")
    assert [note.name for note in memory.notes()] == ["parquet"]


def test_what_claude_saved_is_labelled_as_an_agents_claim_and_a_vault_is_not(project, home):
    claude_memory(home, project)
    run("attach", write(home / "vault/ports.md", "Staging listens on port 9443.").parent)
    given = told("codex", project)
    assert "parquet.md [agent's claim]" in given
    assert "ports.md — " in given


def test_a_clash_with_claudes_memory_can_be_settled_for_the_users_note(project, home):
    folder = claude_memory(home, project)
    write(folder / "old-port.md", "Staging listens on port 9443.")
    before = contents(folder)
    run("save", "Staging listens on port 7443.", "--name", "new-port")
    assert "1 clash between notes waits for `mnemark review`" in run("status").output
    (item,) = run_json("review")
    assert "its file stays" in item["meanings"]["keep-right"]
    run("review", "rule", item["id"], "keep-right")
    given = told("codex", project)
    assert "new-port.md — " in given
    assert "9443" not in given
    assert (run_json("review"), contents(folder)) == ([], before)
    assert "between notes" not in run("status").output
    run("review", "undo")
    assert [each["id"] for each in run_json("review")] == [item["id"]]
