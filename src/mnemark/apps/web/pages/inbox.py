"""The inbox: what waits for a ruling. Also the pulse, which keeps an open page current."""

from starlette.responses import JSONResponse, Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import Visit
from mnemark.features.inbox import items as kinds
from mnemark.features.inbox.items import ACCEPT, DISMISS, KEEP_BOTH, KEEP_LEFT, KEEP_RIGHT, Item

_PAGE_SIZE = 20
_RULINGS_SHOWN = 8
_PAIR = {KEEP_LEFT: "Keep this one", KEEP_RIGHT: "Keep this one", KEEP_BOTH: "Keep both"}
# kind: (heading, tone, the words on its buttons)
KINDS: dict[str, tuple[str, str, dict[str, str]]] = {
    kinds.SECRET: ("Secret on disk", "bad", {ACCEPT: "Mask it in the file"}),
    kinds.CONFLICT: ("Conflict", "warn", _PAIR),
    kinds.INSTRUCTIONS: ("Clashes with the instructions", "warn", _PAIR),
    kinds.BROKEN: ("Broken file", "bad", {}),
    kinds.OUTDATED: ("May be out of date", "warn", {KEEP_LEFT: "Still true", KEEP_RIGHT: "Forget it"}),
    kinds.DUPLICATE: ("Duplicate", "plain", _PAIR),
    kinds.GLOBAL_CANDIDATE: ("Promotion", "accent", {ACCEPT: "Use in every project", DISMISS: "Keep it here"}),
    kinds.UNAPPROVED: ("Awaiting approval", "accent", {ACCEPT: "Approve", DISMISS: "Forget it"}),
    kinds.PROPOSAL: ("Proposed note", "accent", {ACCEPT: "Save as a note"}),
    kinds.REPEATED_RULE: ("Repeated rule", "accent", {ACCEPT: "Save as a note"}),
    kinds.OVERFLOW: ("More than fits", "plain", {}),
}
_COMPARED = (kinds.CONFLICT, kinds.INSTRUCTIONS, kinds.DUPLICATE)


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
        rulings=visit.memory.upkeep.rulings(_RULINGS_SHOWN),
        live=_version(items),
    )


def rule(visit: Visit) -> Response:
    ruling = visit.memory.upkeep.rule(visit["item"], visit["verdict"])
    change_cache.inbox(visit.site, visit.memory, again=True)
    undo = None if _is_final(ruling.kind, ruling.verdict) else ("/inbox/undo", {"ruling": ruling.id})
    return visit.done(visit.language("Settled."), undo=undo)


def undo(visit: Visit) -> Response:
    visit.memory.upkeep.undo(visit["ruling"] or "none")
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
    return (kind, verdict) == (kinds.SECRET, ACCEPT)


def _version(items: list[Item]) -> str:
    return change_cache.digest(sorted(item.id for item in items))


ROUTES = (("GET", "/", show), ("POST", "/inbox/rule", rule), ("POST", "/inbox/undo", undo), ("GET", "/pulse", pulse))
