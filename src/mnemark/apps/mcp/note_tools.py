"""The tools for notes and search. Their descriptions are read by a model in every session, so they are short."""

from typing import Any, Literal

from mnemark.api.dates import coming_day, past_moment
from mnemark.api.memory import Memory
from mnemark.apps.mcp.owners import grouped_by_owner, note_owner
from mnemark.apps.mcp.spec import ToolSpec
from mnemark.core import clock
from mnemark.features.notes.source import find_source
from mnemark.journal.deliveries import Delivery, DeliveryKind, ShownNote
from mnemark.journal.events import Event
from mnemark.notes.labels import labels
from mnemark.notes.model import LayerName
from mnemark.render.block import tool_result
from mnemark.render.notes import entry
from mnemark.search.results import Hit
from mnemark.text.clipping import one_line
from mnemark.text.wording import counted, short_id

_USUAL_HITS, _MOST_HITS = 10, 50
_MOST_NEIGHBOURS = 5
_MOST_OPENED = 20
_SOURCES = {"memory": "notes", "dialogue": "history", "both": "all"}
_CODE_MEANINGS = {
    "global-candidate": "saved in this project and proposed to the user for global memory",
    "update-global-candidate": "the change holds in this project, and is proposed to the user for the global note",
    "cross-bucket-supersede": "the global note is replaced in this project only",
    "quote-not-found": "the user did not type that quote, so the note counts as your claim",
}


def memory_save(
    memory: Memory,
    content: str = "",
    name: str = "",
    type: str = "",
    summary: str = "",
    tags: list[str] | None = None,
    quote: str = "",
    cites: list[str] | None = None,
    action: Literal["create", "update"] = "create",
    id: str = "",
    supersedes: list[str] | None = None,
    scope: Literal["workspace", "global"] = "workspace",
    sourceMode: str = "",
    confidence: float = 0,  # unused; dsh-plastic-memory's tool had it
    importance: int | None = None,
    topic: str = "",
    validFrom: str = "",
    validTo: str = "",
    force: bool = False,
    allowSecret: bool = False,
) -> str:
    """Save one lasting fact, or update the note `id` (or name). type: user, feedback, project, reference.
    summary: one line. tags: synonyms. quote: the user's exact words, if they said it. cites: path, path#symbol
    or path:10-20 that it is about. supersedes: notes it replaces. scope global only proposes it to the user."""
    details: dict[str, Any] = {
        "description": summary or None,
        "tags": tags,
        "cites": cites,
        "supersedes": supersedes or (),
        "valid_from": coming_day(validFrom) or None,
        "valid_to": coming_day(validTo) or None,
        "importance": importance,
        "topic": topic or None,
        "quote": quote,
        "observed": sourceMode == "environment-observed",
        "allow_secret": allowSecret,
    }
    if action == "update" or id:
        with note_owner(memory, id or name, allowed=False):
            saved = memory.update(id or name, content or None, type=type or None, overwrite_edits=force, **details)
    else:
        layer = LayerName.GLOBAL if scope == "global" else LayerName.PROJECT
        saved = memory.save(content, name or None, type or "project", force=force, layer=layer, **details)
    lines = [f"[{code}] {_CODE_MEANINGS.get(code, '')}".rstrip() for code in saved.codes]
    for lead, notes in (
        ("It clashes with these; the user will rule", saved.conflicts),
        ("Near it; update one of these instead if it is the same fact", saved.neighbours),
    ):
        lines += [f"{lead}:", *(entry(memory.workspace.catalog, note, "line") for note in notes)] if notes else []
    what = "Already known as" if saved.outcome == "duplicate" else "Saved as"
    return tool_result(
        saved.outcome, f"{what} {saved.note.file_name} (id {saved.note.id}): {saved.path}", "\n".join(lines)
    )


def memory_search(
    memory: Memory,
    query: str,
    source: Literal["both", "notes", "history", "memory", "dialogue", "all"] = "both",
    types: list[str] | None = None,
    scope: Literal["all-visible", "workspace", "global", "all-projects"] = "all-visible",
    limit: int = _USUAL_HITS,
    match: Literal["any", "all"] = "any",
    role: str = "",
    host: str = "",
    since: str = "",
    until: str = "",
    tools: bool = False,
    retired: bool = False,
    neighbours: int = 0,
) -> str:
    """Search notes and every agent's past conversations in this project. Use key words. role: user, agent.
    tools: also commands and output. retired: also old notes. neighbours: messages around a hit."""
    found = memory.search(
        query,
        "notes" if types else _SOURCES.get(source, source),
        min(limit, _MOST_HITS) if limit > 0 else _USUAL_HITS,
        all_projects=scope == "all-projects",
        neighbours=min(neighbours, _MOST_NEIGHBOURS),
        layer={"workspace": LayerName.PROJECT, "global": LayerName.GLOBAL}.get(scope, ""),
        types=types or (),
        match_all=match == "all",
        since=past_moment(since),
        until=past_moment(until, end=True),
        role=role,
        host=host,
        tools=tools,
        retired=retired,
    )
    body = "\n".join(_hit_text(hit, memory) for hit in found.hits)
    codes = "".join(f" [{code}]" for code in found.codes)
    return tool_result("ok" if found.hits else "no-match", f"{len(found.hits)} of {found.total}{codes}", body)


def memory_get(memory: Memory, ids: list[str]) -> str:
    """Open notes by name or id."""
    notes = [memory.get(reference) for reference in ids[:_MOST_OPENED]]
    if session := memory.workspace.caller.session:
        opened = [ShownNote(note.id, note.name) for note in notes]
        memory.workspace.journal.deliveries.add(session, Delivery(DeliveryKind.OPENED, notes=opened))
    texts = []
    for note in notes:
        facts = [
            f"id {note.id}",
            note.type,
            f"updated {note.updated}",
            *labels(memory.workspace.catalog, note),
            note.shown_path,
        ]
        texts.append(f"- {note.file_name} [{'; '.join(facts)}] — {note.description}\n{note.body}")
    summary = counted(len(notes), "note")
    if len(ids) > len(notes):
        summary += f" of the {len(ids)} asked for; ask again for the rest"
    return tool_result("ok", summary, "\n\n".join(texts))


def memory_forget(memory: Memory, ids: list[str], reason: str = "", allowCrossWorkspace: bool = False) -> str:
    """Archive notes that are wrong or no longer needed, by name or id. The user can restore them."""
    archived, snapshots = [], []
    with grouped_by_owner(memory, ids, allowCrossWorkspace) as groups:
        for upkeep, paths in groups:
            archived += [note.file_name for note in upkeep.notes.forget_all(paths, reason)]
            snapshots.append(upkeep.notes.writer.recording.id)
    return tool_result("archived", f"{', '.join(archived)} [auto-snapshot] {', '.join(snapshots)}")


def memory_source(memory: Memory, memoryId: str, window: int = 8) -> str:
    """Show who said a note, the conversation around it, and whether it was edited by hand since."""
    source = find_source(memory.workspace, memory.get(memoryId), window)
    summary = source.summary + (" [hand-edited]" if source.hand_edited else "")
    return tool_result(
        "ok" if source.origin else "no-source", summary, "\n".join(event_line(e, 1000) for e in source.events)
    )


def event_line(event: Event, most_bytes: int) -> str:
    return (
        f"- seq {event.seq} {clock.local(event.at)} {event.role}: {one_line(event.readable, most_bytes, keep_end=True)}"
    )


def _hit_text(hit: Hit, memory: Memory) -> str:
    elsewhere = [] if hit.project == memory.project.key else [f"project {hit.project}"]
    if hit.note:
        facts = "; ".join([hit.note.type, *hit.labels, *elsewhere, hit.note.shown_path])
        return f"- {hit.note.file_name} [{facts}]: {hit.snippet}"
    assert hit.event
    place = "; ".join(
        [f"seq {hit.event.seq}", clock.local(hit.event.at), f"session {short_id(hit.event.session)}", *elsewhere]
    )
    later = [f"  later, the user ({clock.local(e.at)}): {one_line(e.text, 300)}" for e in filter(None, [hit.later])]
    return "\n".join(
        [f"- {hit.event.role} [{place}]: {hit.snippet}", *later, *("  " + event_line(e, 300) for e in hit.neighbours)]
    )


TOOLS = (
    ToolSpec(memory_save, writes=True, always_visible=True),
    ToolSpec(memory_search, always_visible=True),
    ToolSpec(memory_get),
    ToolSpec(memory_forget, writes=True),
    ToolSpec(memory_source),
)
