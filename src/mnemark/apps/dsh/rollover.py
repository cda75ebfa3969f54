"""Compaction with no model call: when it is due, the summary that is given to dsh, and the receipt."""

from typing import Any

from mnemark.apps.dsh.request import Answer, Request
from mnemark.core.caller import Caller
from mnemark.core.errors import Refused
from mnemark.core.limits import CONTEXT_BYTES
from mnemark.hosts.dsh import speakers, thresholds
from mnemark.hosts.hook_event import Moment
from mnemark.render.block import tool_result
from mnemark.render.handoff import handoff_text
from mnemark.session.capture import capture
from mnemark.session.handoff import hand_over
from mnemark.session.workspace import Workspace
from mnemark.store.config import Config
from mnemark.task.current import current_task
from mnemark.text.clipping import size

POINTERS = "\nEverything earlier is kept: ctx_history searches and reads it, and ctx_notes has your own notes."
_BYTES_PER_TOKEN = 4  # dsh's estimate, by which a summary must be smaller than what it replaces
_FRAME_TOKENS = 130  # what dsh puts around a summary
_OUR_CODE = "mnemark:"
_TOO_SMALL = "The conversation is still too short: the handoff would be no smaller than what it replaces."
# Sessions rolled over for being full, and still measured as full. Another rollover would not help them.
_still_full: set[str] = set()


def require_rollover(config: Config, caller: Caller) -> None:
    if not config.dsh.rollover:
        raise Refused("rollover-off", "Rollover is turned off. `mnemark config set dsh.rollover true` turns it on.")
    if caller.subagent or caller.read_only:
        who = "A subagent's conversation" if caller.subagent else "A host wired as a reader"
        raise Refused("not-recorded", f"{who} is not recorded, so there is no handoff for it.")


def pressure(request: Request) -> Answer:
    """Learn where dsh will compact, for the reminder's sake, and say whether the last band has been reached."""
    if request.subagent or not request.has_memory:
        return {}
    rolls_over = request.config.dsh.rollover and not request.read_only and bool(request.data["automatic"])
    window = int(request.data.get("window") or 0)
    thresholds.report(window, request.data["settings"], rolls_over=rolls_over)
    point = request.config.task.compaction_tokens or thresholds.compaction_point(window)
    if not rolls_over or not 0 < point <= request.data["used"]:
        _still_full.discard(request.session)
        return {}
    is_due = request.session not in _still_full
    _still_full.add(request.session)
    return {"roll_over": is_due}


def summary(request: Request) -> Answer:
    """`text` is the summary and `refusal` stops the compaction. With neither, the model writes a summary."""
    try:
        if not request.has_memory:
            raise Refused("no-memory", "Memory is not available in this conversation.")
        if request.data["ours"]:
            require_rollover(request.config, request.caller)
        if refusal := request.send(Moment.BEFORE_COMPACTION, cause=request.text("trigger")).refusal:
            return {"code": "held", "refusal": refusal, "notice": refusal}
        require_rollover(request.config, request.caller)
        with request.workspace() as workspace:
            return _handoff(request, workspace)
    except Refused as error:
        # A model could do no better with too little to replace. Otherwise dsh's own compaction must still work.
        is_final = request.data["ours"] or error.code == "too-small"
        return {"code": error.code, "refusal": str(error)} if is_final else {}


def abandoned(request: Request) -> Answer:
    """A compaction that was begun did not take place, so its receipts are taken back."""
    if request.has_memory and not request.subagent:
        with request.workspace() as workspace:
            if session := capture(workspace, request.hook(Moment.AFTER_COMPACTION)):
                compactions = current_task(workspace.journal, session).compactions
                workspace.journal.deliveries.withdraw_compactions(session.id, after=compactions)
    return {}


def receipt(request: Request) -> Answer:
    """How a rollover that we started has ended. `errors` is dsh's chain of causes, the deepest last."""
    errors = request.data["errors"]
    ours = next((error for error in errors if str(error.get("code")).startswith(_OUR_CODE)), None)
    if not request.data["engine"]:
        code, cause = "no-engine", "This session's preset has no compaction engine."
    elif ours:
        code, cause = ours["code"].removeprefix(_OUR_CODE), ours["message"]
    elif errors and errors[0].get("code") == "busy":
        code, cause = "busy", "The agent is at work, or is being compacted. Try again when it is idle."
    elif errors:
        code, cause = "dsh-refused", f"dsh says: {errors[-1]['message']}"
    elif not (tokens := request.data.get("tokens")):
        code, cause = "too-small", "There is nothing to replace yet."
    else:
        text = f"About {tokens:,} tokens were replaced by the handoff, with no model call. ctx_history reaches them."
        return {"ok": True, "text": tool_result("rolled-over", text)}
    return {"ok": False, "text": tool_result(code, f"No rollover. {cause}")}


def _handoff(request: Request, workspace: Workspace) -> Answer:
    hook = request.hook(Moment.START, cause="compact", deadline=None)
    session = capture(workspace, hook)
    if hook.faults and not session:
        raise hook.faults[0]
    task = current_task(workspace.journal, session) if session else None
    text = handoff_text(workspace, session, task) if session and task else ""
    if not (session and task and text and _is_recorded(workspace, session.id, request.data["messages"])):
        raise Refused(
            "not-recorded", "Part of this conversation is not in mnemark's journal, so a handoff would lose it."
        )
    room = (request.data["tokens"] - _FRAME_TOKENS) * _BYTES_PER_TOKEN - len(POINTERS)
    if size(text) > room:
        raise Refused("too-small", _TOO_SMALL)
    # The brief follows at the next step, but after an overflow dsh repeats its request with no step between.
    with_notes = request.text("trigger") == "overflow" and room >= CONTEXT_BYTES
    reply = hand_over(workspace, hook, session, task, task.compactions + 1, with_notes=with_notes)
    return {"text": reply.context + POINTERS, "notice": reply.notice if request.config.brief.notices else ""}


def _is_recorded(workspace: Workspace, session: str, messages: list[dict[str, Any]]) -> bool:
    """The first prompt is missing after `setup --no-history`, and the last if capture has stopped."""
    keys = [str(message["id"]) for message in messages if speakers.is_users_words(message["source"])]
    return all(workspace.journal.history.has_key(session, key) for key in keys[:1] + keys[-1:])
