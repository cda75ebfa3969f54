"""The inbox: what waits for a ruling. Also the pulse, which keeps an open page current."""

from starlette.responses import JSONResponse, Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import Visit
from mnemark.features.inbox import items as kinds
from mnemark.features.inbox.items import Item, Kind, Verdict

_PAGE_SIZE = 20
_RESOLUTIONS_SHOWN = 8
_PAIR = {Verdict.KEEP_LEFT: "Keep this one", Verdict.KEEP_RIGHT: "Keep this one", Verdict.KEEP_BOTH: "Keep both"}
# kind: (heading, tone, the words on its buttons)
KINDS: dict[str, tuple[str, str, dict[Verdict, str]]] = {
    Kind.SECRET: ("Secret on disk", "bad", {Verdict.ACCEPT: "Mask it in the file"}),
    Kind.CONFLICT: ("Conflict", "warn", _PAIR),
    Kind.INSTRUCTIONS: ("Clashes with the instructions", "warn", _PAIR),
    Kind.BROKEN: ("Broken file", "bad", {}),
    Kind.OUTDATED: ("May be out of date", "warn", {Verdict.KEEP_LEFT: "Still true", Verdict.KEEP_RIGHT: "Forget it"}),
    Kind.DUPLICATE: ("Duplicate", "plain", _PAIR),
    Kind.GLOBAL_CANDIDATE: (
        "Promotion",
        "accent",
        {Verdict.ACCEPT: "Use in every project", Verdict.DISMISS: "Keep it here"},
    ),
    Kind.UNAPPROVED: ("Awaiting approval", "accent", {Verdict.ACCEPT: "Approve", Verdict.DISMISS: "Forget it"}),
    Kind.PROPOSAL: ("Proposed note", "accent", {Verdict.ACCEPT: "Save as a note"}),
    Kind.REPEATED_RULE: ("Repeated rule", "accent", {Verdict.ACCEPT: "Save as a note"}),
    Kind.OVERFLOW: ("More than fits", "plain", {}),
}
_COMPARED = (Kind.CONFLICT, Kind.INSTRUCTIONS, Kind.DUPLICATE)


def show(visit: Visit) -> Response:
    items = sorted(
        change_cache.inbox(visit.site, visit.memory),
        key=lambda item: not change_cache.is_actionable(visit.memory, item),
    )
    paging = visit.paging(len(items), _PAGE_SIZE)
    return visit.page(
        "inbox.html",
        items=paging.of(items),
        paging=paging,
        kinds=KINDS,
        is_final=_is_final,
        compared=_COMPARED,
        meanings=kinds.MEANINGS,
        rulings=visit.memory.upkeep.inbox.resolutions(_RESOLUTIONS_SHOWN),
        live=_version(items),
    )


def rule(visit: Visit) -> Response:
    resolution = visit.memory.upkeep.inbox.resolve(visit["item"], visit["verdict"])
    change_cache.inbox(visit.site, visit.memory, again=True)
    undo = None if _is_final(resolution.kind, resolution.verdict) else ("/inbox/undo", {"ruling": resolution.id})
    return visit.done(visit.language("Settled."), undo=undo)


def undo(visit: Visit) -> Response:
    visit.memory.upkeep.inbox.undo(visit["ruling"] or "none")
    change_cache.inbox(visit.site, visit.memory, again=True)
    return visit.done(visit.language("Undone. It is back in the inbox."))


def pulse(visit: Visit) -> Response:
    memory = visit.memory
    items = change_cache.inbox(visit.site, memory, again=True)
    notes, journal = change_cache.notes_version(memory), change_cache.journal_version(memory)
    versions = {"inbox": _version(items), "notes": notes, "tasks": journal, "session": notes + journal}
    return JSONResponse({"waiting": change_cache.waiting(visit.site, memory), "versions": versions})


def _is_final(kind: str, verdict: str) -> bool:
    """Snapshots hold no secret, so masking one cannot be undone."""
    return (kind, verdict) == (Kind.SECRET, Verdict.ACCEPT)


def _version(items: list[Item]) -> str:
    return change_cache.digest(sorted(item.id for item in items))


ROUTES = (("GET", "/", show), ("POST", "/inbox/rule", rule), ("POST", "/inbox/undo", undo), ("GET", "/pulse", pulse))
