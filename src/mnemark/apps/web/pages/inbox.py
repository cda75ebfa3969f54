"""The inbox: what waits for a ruling. Also the pulse, which keeps an open page current."""

from starlette.responses import JSONResponse, Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest
from mnemark.features.inbox import items as kinds
from mnemark.features.inbox.items import Item, ItemKind, Verdict

_PAGE_SIZE = 20
_RESOLUTIONS_SHOWN = 8
_PAIR = {Verdict.KEEP_LEFT: "Keep this one", Verdict.KEEP_RIGHT: "Keep this one", Verdict.KEEP_BOTH: "Keep both"}
# kind: (heading, tone, the words on its buttons)
KINDS: dict[str, tuple[str, str, dict[Verdict, str]]] = {
    ItemKind.SECRET: ("Secret on disk", "bad", {Verdict.ACCEPT: "Mask it in the file"}),
    ItemKind.CONFLICT: ("Conflict", "warn", _PAIR),
    ItemKind.INSTRUCTIONS: ("Clashes with the instructions", "warn", _PAIR),
    ItemKind.BROKEN: ("Broken file", "bad", {}),
    ItemKind.OUTDATED: (
        "May be out of date",
        "warn",
        {Verdict.KEEP_LEFT: "Still true", Verdict.KEEP_RIGHT: "Forget it"},
    ),
    ItemKind.DUPLICATE: ("Duplicate", "plain", _PAIR),
    ItemKind.GLOBAL_CANDIDATE: (
        "Promotion",
        "accent",
        {Verdict.ACCEPT: "Use in every project", Verdict.DISMISS: "Keep it here"},
    ),
    ItemKind.UNAPPROVED: ("Awaiting approval", "accent", {Verdict.ACCEPT: "Approve", Verdict.DISMISS: "Forget it"}),
    ItemKind.PROPOSAL: ("Proposed note", "accent", {Verdict.ACCEPT: "Save as a note"}),
    ItemKind.REPEATED_RULE: ("Repeated rule", "accent", {Verdict.ACCEPT: "Save as a note"}),
    ItemKind.OVERFLOW: ("More than fits", "plain", {}),
}
_COMPARED = (ItemKind.CONFLICT, ItemKind.INSTRUCTIONS, ItemKind.DUPLICATE)


def show(request: PageRequest) -> Response:
    items = sorted(
        change_cache.inbox(request.state, request.memory),
        key=lambda item: not change_cache.is_actionable(request.memory, item),
    )
    paging = request.paging(len(items), _PAGE_SIZE)
    return request.page(
        "inbox.html",
        items=paging.of(items),
        paging=paging,
        kinds=KINDS,
        is_final=_is_final,
        compared=_COMPARED,
        meanings=kinds.MEANINGS,
        rulings=request.memory.upkeep.inbox.resolutions(_RESOLUTIONS_SHOWN),
        live=_version(items),
    )


def resolve(request: PageRequest) -> Response:
    resolution = request.memory.upkeep.inbox.resolve(request["item"], request["verdict"])
    change_cache.inbox(request.state, request.memory, again=True)
    undo = None if _is_final(resolution.kind, resolution.verdict) else ("/inbox/undo", {"ruling": resolution.id})
    return request.done(request.language("Settled."), undo=undo)


def undo(request: PageRequest) -> Response:
    request.memory.upkeep.inbox.undo(request["ruling"] or "none")
    change_cache.inbox(request.state, request.memory, again=True)
    return request.done(request.language("Undone. It is back in the inbox."))


def pulse(request: PageRequest) -> Response:
    memory = request.memory
    items = change_cache.inbox(request.state, memory, again=True)
    notes, journal = change_cache.notes_version(memory), change_cache.journal_version(memory)
    versions = {"inbox": _version(items), "notes": notes, "log": journal}
    versions |= dict.fromkeys(("rules", "tasks", "session"), notes + journal)
    return JSONResponse({"waiting": change_cache.waiting(request.state, memory), "versions": versions})


def _is_final(kind: str, verdict: str) -> bool:
    """Snapshots hold no secret, so masking one cannot be undone."""
    return (kind, verdict) == (ItemKind.SECRET, Verdict.ACCEPT)


def _version(items: list[Item]) -> str:
    return change_cache.digest(sorted(item.id for item in items))


ROUTES = (
    ("GET", "/", show),
    ("POST", "/inbox/resolve", resolve),
    ("POST", "/inbox/undo", undo),
    ("GET", "/pulse", pulse),
)
