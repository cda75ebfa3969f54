"""The guard on an index that an agent edits itself. This part runs for every Markdown edit, so it only picks files."""

import os

from mnemark.core.paths import canonical
from mnemark.hosts.claude_code import config_folder
from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.notes.layers import claude_memory
from mnemark.notes.model import INDEX_FILE
from mnemark.render.block import Block
from mnemark.session.edit_preview import predict
from mnemark.session.index_cap import HOW_TO_SHRINK, OK, OVER, index_name
from mnemark.session.workspace import Workspace

ENGRAMORY_FOLDER = ".engramory-memory"
_ENGRAMORY_STATE = ".engramory-codex-state.json"
_SUBAGENT_FOLDERS = ("agent-memory", "agent-memory-local")


def check_edit(workspace: Workspace, hook: HookEvent) -> Reply:
    """A `refusal` denies the edit; a `context` is a warning. The guard never approves anything."""
    known = _known_indexes(workspace)
    spelled = [os.path.join(hook.cwd, os.path.expanduser(path)) for path in hook.paths if "\0" not in path]
    indexes = {
        real
        for path in spelled
        if (real := canonical(path)) in known or _lies_in_a_store(os.path.abspath(path)) or _lies_in_a_store(real)
    }
    if not indexes:
        return Reply()
    block, refused = Block(), False
    for path in sorted(indexes):
        if (predicted := predict(hook, path)) is None:
            continue
        before, after = predicted
        if after.grew_past_cap(before):
            refused = True
            warning = f"Edit refused: {path} would grow to {after}, and what is past the cap is never loaded."
        elif after.state == OVER:
            warning = f"After this edit {path} is still over its cap: {after}."
        elif after.state != OK and (after.lines > before.lines or after.bytes > before.bytes):
            warning = f"After this edit {path} is near its cap: {after}."
        else:
            continue
        block.add("warning", f"{warning} {HOW_TO_SHRINK} An edit that shrinks it always passes.")
    return Reply(refusal=block.render()) if refused else Reply(block.render())


def _known_indexes(workspace: Workspace) -> set[str]:
    """Where this project's indexes really are, so that one reached through a link is still recognised."""
    paths = [*workspace.config.upkeep.guard_paths, os.environ.get("ENGRAMORY_INDEX_PATH")]
    paths.append(os.path.join(ENGRAMORY_FOLDER, index_name()))
    folders = list(workspace.attachments.of(workspace.project))
    if claude := claude_memory(workspace):
        folders.append(claude.folder)
    paths += [os.path.join(folder, INDEX_FILE) for folder in folders]
    return {canonical(os.path.join(workspace.root, os.path.expanduser(path))) for path in paths if path}


def _lies_in_a_store(path: str) -> bool:
    """Whether `path` is the index of an Engramory store, or of Claude Code's memory for any project or subagent."""
    folder, name = os.path.split(path)
    if name.lower() not in (INDEX_FILE.lower(), index_name().lower()):
        return False
    if os.path.basename(folder).lower() == ENGRAMORY_FOLDER or os.path.exists(os.path.join(folder, _ENGRAMORY_STATE)):
        return True
    owner = os.path.dirname(folder)
    settings, claude = os.path.dirname(owner), canonical(config_folder())
    if os.path.basename(owner) in _SUBAGENT_FOLDERS:
        return os.path.basename(settings) == ".claude" or canonical(settings) == claude
    return os.path.basename(folder) == "memory" and canonical(settings) == canonical(os.path.join(claude, "projects"))
