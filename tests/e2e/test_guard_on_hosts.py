"""Do the real hosts obey the index guard, and tell the model why?"""

import re

import pytest

from support.real_hosts import Claude, Codex, script, sent, setup

pytestmark = pytest.mark.host

FULL = "".join(f"- fact {number}\n" for number in range(200))


def test_claude_cannot_grow_its_own_full_index_but_can_shrink_it(home, project, model):
    index = home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(project)) / "memory/MEMORY.md"
    index.parent.mkdir(parents=True)
    index.write_bytes(FULL.replace("\n", "\r\n").encode())
    claude = Claude(project, model)
    setup("claude-code")

    def edit(old, new):
        return {"tool": "Edit", "input": {"file_path": str(index), "old_string": old, "new_string": new}}

    read = {"tool": "Read", "input": {"file_path": str(index)}}
    model.script(read, edit("- fact 198\n", "- fact 198\n- one too many\n"), edit("- fact 199\n", ""), {"text": "ok"})
    claude.run("Remember one more thing.")
    assert "would grow to 201 of 200 lines" in sent(model)
    assert index.read_text() == FULL.replace("- fact 199\n", "")


def test_codex_cannot_grow_a_full_engramory_index_but_can_shrink_it(project, model):
    index = project / ".engramory-memory/MEMORY.md"
    index.parent.mkdir()
    index.write_text(FULL)
    codex = Codex(project, model)
    setup("codex")
    codex.trust_hooks()

    def patch(lines):
        return script("apply_patch", f"*** Begin Patch\n*** Update File: {index}\n@@\n{lines}\n*** End Patch\n")

    model.script(patch(" - fact 198\n+- one too many"), patch("-- fact 199"), {"text": "ok"})
    codex.run("Remember one more thing.")
    assert "would grow to 201 of 200 lines" in sent(model)
    assert index.read_text() == FULL.replace("- fact 199\n", "")
