"""Bare `import` offers only what is not read already."""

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
