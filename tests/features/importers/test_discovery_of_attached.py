"""Bare `import` offers only what is not read already."""

from pathlib import Path

from mnemark.notes.layers import claude_slug
from support.sandbox import run, run_json, write


def test_an_attached_folder_is_not_offered(home, project):
    folder = home / ".claude/projects" / claude_slug(str(project)) / "memory"
    write(folder / "MEMORY.md", "- [Tabs](tabs.md)\n")
    write(folder / "tabs.md", "---\nname: tabs\ntype: user\n---\nIndent with tabs.\n")
    assert run_json("import") == []
    run("config", "set", "notes.attach_claude_memory", "false")
    assert [store["path"] for store in run_json("import")] == [str(home / ".claude/projects")]
    run("attach", folder)
    other = write(home / ".claude/projects/-elsewhere/memory/ports.md", "The API is on 8040.\n").parent
    assert [store["path"] for store in run_json("import")] == [str(other)]


def test_an_imported_note_takes_the_place_of_its_attached_file_until_that_changes(home, project, memory):
    folder = home / ".claude/projects" / claude_slug(str(project)) / "memory"
    write(folder / "MEMORY.md", "- [Tabs](user_tabs.md)\n- The API is on 8040.\n")
    write(folder / "user_tabs.md", "---\nname: tabs\ntype: user\n---\nIndent with tabs.\n")
    assert len(memory.notes()) == 2
    run("import", "claude-code-auto-memory", folder)
    assert [note.layer for note in memory.notes()] == ["project", "project"]
    path = Path(next(note.path for note in memory.notes() if "tabs" in note.body))
    write(path, path.read_text().replace("with tabs", "with spaces"))
    assert memory.search("indent", source="notes").total == 1
    write(folder / "user_tabs.md", "Indent Makefiles with tabs.\n")
    assert memory.search("indent", source="notes").total == 2
