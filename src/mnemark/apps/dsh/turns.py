"""The steps of a turn: what is added to a request, which tool calls are refused, and the capture at its end."""

import os
import zlib
from typing import Any

from mnemark.apps.dsh.closed_paths import reaches_memory
from mnemark.apps.dsh.request import Answer, Request
from mnemark.hosts.dsh import speakers
from mnemark.hosts.dsh.transcript import EDIT_TOOLS, SHELLS
from mnemark.hosts.hook_event import Moment, Reply
from mnemark.journal.authorship import without_program_text
from mnemark.journal.reader import text_of
from mnemark.render.block import Block
from mnemark.render.notes import add_notes
from mnemark.render.protocol import protocol
from mnemark.render.quotes import add_rules
from mnemark.render.rules import in_force
from mnemark.text.shell import is_risky

CLOSED = "That path is not available in this conversation."


def step(request: Request) -> Answer:
    """`held` has the digests of what the context still holds from us, so each is sent once a window, or if changed."""
    if not request.has_memory:
        return {}
    held, digests, replies = request.data["held"], {}, []
    messages = (text_of(m["content"]) for m in request.data["messages"] if speakers.is_users_words(m["source"]))
    prompts = list(filter(None, map(without_program_text, messages)))
    if not request.subagent and held.get("protocol") != _digest(rules := protocol(request.config)):
        digests["protocol"] = _digest(rules)
        replies.append(Reply(f"<mnemark>\n{rules}</mnemark>"))
    # Not looked at in mid-turn, when a change is usually a note that the agent has just saved.
    if (prompts or "notes" not in held) and (notes := _notes_digest(request)) != held.get("notes"):
        digests["notes"] = notes
        replies.append(request.send(Moment.START, cause="startup"))
    if not request.subagent:
        # Sent with no prompt too, because it brings the handoff that follows a summary by the model.
        replies.append(request.send(Moment.PROMPT, text="\n".join(prompts), from_user=bool(prompts)))
        command = next(filter(is_risky, request.data["commands"]), "")
        replies.append(request.send(Moment.AFTER_TOOL, command=command, commands_run=len(request.data["commands"])))
    return {
        "context": "\n".join(reply.context for reply in replies if reply.context),
        "digests": digests,
        "notice": " ".join(reply.notice for reply in replies if reply.notice),
    }


def before_tool(request: Request) -> Answer:
    tool, arguments = request.text("tool"), request.data.get("arguments")
    if not isinstance(arguments, dict):
        return {}
    if tool in SHELLS:
        return {"command": str(arguments.get("command", ""))}
    if request.is_shared:
        return {"refusal": CLOSED} if reaches_memory(request, tool, arguments) else {}
    path = arguments.get("file_path")
    if tool not in EDIT_TOOLS or not isinstance(path, str) or not request.has_memory:
        return {}
    path = os.path.join(request.cwd, os.path.expanduser(path))
    as_claude: dict[str, Any] = {"tool": tool.title(), "arguments": {**arguments, "file_path": path}, "paths": [path]}
    reply = request.send(Moment.BEFORE_TOOL, **as_claude)
    return {"refusal": reply.refusal, "context": reply.context}


def stop(request: Request) -> Answer:
    return {"notice": request.send(Moment.STOP).notice} if request.has_memory else {}


def _notes_digest(request: Request) -> int:
    """0 if the notes cannot be read. The start that follows then mends the store, or reports why not."""
    block = Block()
    try:
        with request.workspace() as workspace:
            workspace.catalog.refresh(deadline=request.hook(Moment.START).deadline)
            add_rules(block, in_force(workspace.catalog)[0])
            add_notes(block, workspace.catalog, request.config.brief.budget)
    except Exception:
        return 0
    return _digest(block.render()) + 1


def _digest(text: str) -> int:
    return zlib.crc32(text.encode())
