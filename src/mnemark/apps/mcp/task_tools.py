"""The tools for the task, the agent's checkpoints and earlier context windows."""

from collections.abc import Iterable
from typing import Literal

from pydantic import BaseModel

from mnemark.api.memory import Memory
from mnemark.apps.mcp.note_tools import event_line
from mnemark.apps.mcp.spec import ToolSpec
from mnemark.core import clock
from mnemark.core.errors import NotFound, Refused
from mnemark.features.log.lines import history_lines, log_lines
from mnemark.journal.events import Event, Kind
from mnemark.notes.rules import Scope, with_words
from mnemark.render.block import Block, tool_result
from mnemark.render.quotes import add_rules
from mnemark.render.rules import in_force
from mnemark.search.results import snippet
from mnemark.session.context_budget import Budget
from mnemark.task.plans import Closure
from mnemark.text.clipping import clip
from mnemark.text.wording import counted

_MOST_HITS = 50
_EVENT_BYTES = 24_000
_BYTES_PER_TOKEN = 3
_LARGEST_SEQ = 2**63 - 1  # that SQLite can be asked for


# Gemini's API refuses an object that names no properties.
class ClosedStep(BaseModel):
    step: str = ""
    action: str = ""
    reason: str = ""


def task_update(
    memory: Memory,
    rule: str = "",
    scope: Literal["task", "project", "everywhere"] | None = None,
    explanation: str = "",
    lift: str = "",
    quote: str = "",
    request: str = "",
    plan: list[str] | None = None,
    close: list[ClosedStep] | None = None,
    goal: str | None = None,
    criteria: list[str] | None = None,
    step: str = "",
    status: Literal["pending", "in_progress", "blocked", "done", "dropped"] = "done",
    reason: str = "",
    resume: str = "",
    finished: bool = False,
) -> str:
    """Record what must outlast this context; with no arguments, show it and the rules in force. rule, request: the
    user's exact words. scope: where the rule holds. explanation: one line, if its words are unclear alone.
    lift: the words of a rule that ended, with quote: their words ending it. plan: all steps; each unfinished step
    left out needs close: [{step, action: done|dropped|merged, reason}]. step + status: update or add one.
    resume: take over a listed task by id. finished: close the task."""
    tasks, done = memory.tasks, []
    if resume:
        return "[resumed] This session now carries that task.\n" + tasks.resume(resume)
    if plan is not None or close or goal is not None or criteria is not None:
        closures = [Closure(c.step, c.action, c.reason) for c in close or ()]
        dropped = tasks.set_plan(plan, closures, goal=goal, criteria=criteria)
        done.append(f"plan set; [criteria-dropped] {'; '.join(dropped)}" if dropped else "plan set")
    if request:
        tasks.set_request(request)
        done.append("request set")
    if lift:
        lifted = tasks.lift_rule(lift, quote)
        done.append(f"lifted: {lifted}")
        if kept := with_words(memory.rules.all(), lifted):
            done.append(f"for this task only, until the user runs `mnemark rules lift {kept.id}`")
    if rule:
        added = tasks.add_rule(rule, scope=Scope(scope) if scope else None, explanation=explanation)
        done.append(f"in force: {added}")
        if kept := with_words(memory.rules.all(), added):
            done.append(f"it lasts (the user drops it with `mnemark rules lift {kept.id}`)")
            done += ["the user will be asked about other projects"] * kept.is_proposed_everywhere
        elif not scope:
            done.append('for this task only (if it is meant for later work too, send it again with scope "project")')
    if step:
        done.append(f"{status}: {tasks.set_step(step, status, reason)}")
    if finished:
        tasks.close(reason=reason)
        done.append("task closed")
    if done:
        return tool_result("updated", "; ".join(done))
    if not memory.workspace.caller.session:  # a host with no hooks has no task, and gets the rules only here
        block, rules = Block(), memory.rules.all()
        add_rules(block, in_force(memory.workspace.catalog)[0])
        return f"[ok] {counted(len(rules), 'lasting rule')}; no task is known here.\n{block.render()}".rstrip()
    return f"[ok] The task as it stands.\n{tasks.handoff()}".rstrip()


def ctx_notes(
    memory: Memory,
    action: Literal["write", "append", "read", "search", "list"],
    content: str = "",
    title: str = "",
    segment: int = 0,
    keyword: str = "",
) -> str:
    """Your working notes for this session: findings, decisions, next step. The latest comes back after
    compaction. write replaces them; append adds a segment."""
    if action in ("write", "append"):
        memory.tasks.write_checkpoint(content, title, replace=action == "write")
        return tool_result("saved", f"Checkpoint written ({counted(len(memory.tasks.checkpoints()), 'segment')}).")
    segments = list(enumerate(memory.tasks.checkpoints(), 1))
    if action == "search":
        segments = [(n, event) for n, event in segments if _required(keyword) in event.readable.casefold()]
    elif action == "read" and segment:
        if not 0 < segment <= len(segments):
            raise NotFound(f"There are {len(segments)} segments; there is no segment {segment}.")
        segments = [segments[segment - 1]]
    texts = [
        f"- segment {n}, {clock.local(event.at)}: {event.data.title or '(untitled)'}"
        + ("" if action == "list" else f"\n{event.text}")
        for n, event in segments
    ]
    return tool_result("ok" if texts else "no-match", counted(len(texts), "segment"), "\n".join(texts))


def ctx_history(
    memory: Memory,
    action: Literal["list", "read", "search", "log", "why"] = "list",
    seqs: list[int] | None = None,
    keyword: str = "",
    archivedOnly: bool = True,
    offset: int = 0,
    since: str = "",
    until: str = "",
    allProjects: bool = False,
    path: str = "",
) -> str:
    """This session before its compactions: list the windows, search for a keyword, or read events whole by
    seq (also those memory_search found; offset pages a long one). log: what past sessions did (since: a date,
    yesterday, 7d). why: who asked for each edit of the file at path."""
    if action == "log":
        log = memory.log(since, until, offset=offset, all_projects=allProjects)
        return _page(counted(len(log.entries), "session"), log_lines(log, with_project=allProjects), log.next_offset)
    if action == "why":
        history = memory.why(path or keyword, offset=offset)
        summary = f"{counted(len(history.changes), 'recorded change')} to {history.path}"
        return _page(summary, history_lines(history), history.next_offset)
    if action == "read":
        return _read(memory, seqs or [], max(0, offset))
    windows: list[list[Event]] = [[]]
    for event in memory.tasks.events():
        windows[-1].append(event)
        if event.kind in (Kind.COMPACTION, Kind.ADOPTED):
            windows.append([])
    if action == "list":
        lines = [_window_line(n, events, n == len(windows)) for n, events in enumerate(windows, 1)]
        return tool_result("ok", counted(len(windows), "window"), "\n".join(lines))
    wanted = _required(keyword)
    earlier, current = (
        [e for window in part for e in window if e.kind != Kind.THINKING and wanted in e.readable.casefold()]
        for part in (windows[:-1], windows[-1:])
    )
    # A compaction may not have reached the transcript yet, so a miss also looks in what seems to be current.
    hits = earlier if archivedOnly and earlier else earlier + current
    lines = [
        f"- seq {e.seq} {clock.local(e.at)} {e.role}: {snippet(e.readable, [wanted], 160)}" for e in hits[-_MOST_HITS:]
    ]
    return tool_result("ok" if hits else "no-match", f"{len(lines)} of {len(hits)}", "\n".join(lines))


def get_context_remaining(memory: Memory) -> str:
    """Tokens used, and left before the host compacts."""
    budget = Budget(memory.workspace, memory.tasks.session())
    if not budget.used or not budget.compacts_at:
        return tool_result("unknown", "The host has not reported enough about this session's context yet.")
    window = f" (its window is {budget.window:,})" if budget.window else ""
    advice = " Write a checkpoint to ctx_notes now." if budget.is_near else ""
    return tool_result(
        "ok",
        f"{budget.used:,} used; about {budget.remaining:,} remain before compaction at "
        f"{budget.compacts_at:,}{window}.{advice}",
    )


def _page(summary: str, lines: Iterable[str], next_offset: int | None) -> str:
    body, more = "\n".join(lines), f"; more at offset {next_offset}" if next_offset else ""
    return tool_result("ok" if body else "no-match", summary + more, body)


def _required(keyword: str) -> str:
    if not keyword.strip():
        raise Refused("schema-invalid", "search needs a keyword.")
    return keyword.strip().casefold()


def _window_line(number: int, events: list[Event], is_current: bool) -> str:
    name = f"- window {number} (current)" if is_current else f"- window {number}"
    if not events:
        return f"{name}: empty"
    tokens = sum(len(event.readable.encode()) for event in events) // _BYTES_PER_TOKEN
    first = next((event_line(event, 100) for event in events if event.kind == Kind.USER), "")
    extent = f"seq {events[0].seq}-{events[-1].seq}, {len(events)} events, about {tokens:,} tokens kept"
    return f"{name}: {extent}\n  {first}".rstrip()


def _read(memory: Memory, seqs: list[int], offset: int) -> str:
    if not seqs:
        raise Refused("schema-invalid", "read needs seqs, from list or search.")
    texts = []
    for seq in seqs[:_MOST_HITS]:
        event = memory.workspace.journal.history.event(seq) if 0 < seq <= _LARGEST_SEQ else None
        if event is None:
            texts.append(f"- seq {seq}: no such event")
            continue
        rest = event.readable[offset:]
        text = clip(rest, _EVENT_BYTES)
        more = f"\n(continues at offset {offset + len(text) - 1})" if text != rest else ""
        texts.append(f"- seq {seq} {clock.local(event.at)} {event.role}:\n{text}{more}")
    return tool_result("ok", counted(len(texts), "event"), "\n".join(texts))


TOOLS = (
    ToolSpec(task_update, writes=True, for_readers=True),
    ToolSpec(ctx_notes, writes=True, for_readers=True),
    ToolSpec(ctx_history),
    ToolSpec(get_context_remaining),
)
