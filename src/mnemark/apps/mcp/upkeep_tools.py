"""The tools for the inbox, promotion and snapshots."""

from typing import Literal

from mnemark.api.memory import Memory
from mnemark.api.upkeep import Upkeep
from mnemark.apps.mcp.owners import grouped_by_owner, note_owner
from mnemark.apps.mcp.spec import ToolSpec
from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.features import model
from mnemark.features.inbox.items import Item
from mnemark.features.inbox.promote import Promoted, promote_all
from mnemark.features.inbox.scan import scan_notes
from mnemark.features.projects import other_projects
from mnemark.notes.model import LAYERS, LayerName
from mnemark.notes.records import Snapshot
from mnemark.render.block import tool_result
from mnemark.session.workspace import Workspace
from mnemark.text.clipping import clip, one_line
from mnemark.text.wording import counted

_MOST_ITEMS = 40
_JUDGE = (
    "Judge each pair yourself. If one replaces or repeats the other, call memory_save with action update on the one "
    "to keep and `supersedes` the other. If you cannot tell, ask the user. If both hold, do nothing."
)


def memory_confirm(
    memory: Memory,
    action: Literal["list", "refresh", "resolve", "undo", "accept-subagent"] = "list",
    memoryId: str = "",
    decisionId: str = "",
    verdict: Literal["keep-left", "keep-right", "keep-both", "accept", "dismiss"] | None = None,
    allowCrossWorkspace: bool = False,
) -> str:
    """The inbox. list: what waits for a ruling. resolve: give the user's `verdict` on `decisionId` (left is the
    older side). undo: take that ruling back. refresh: you checked that the stale note `memoryId` still holds.
    accept-subagent: let the unapproved note `memoryId` be shown."""
    if action == "list":
        items = memory.upkeep.inbox.items()
        return tool_result("ok", f"{len(items)} waiting", "\n".join(map(_item_text, items[:_MOST_ITEMS])))
    if action in ("refresh", "accept-subagent"):
        with note_owner(memory, _needed(memoryId, "memoryId"), allowCrossWorkspace) as upkeep:
            if action == "refresh":
                return tool_result("refreshed", f"{upkeep.notes.confirm(memoryId).file_name} is confirmed as of today.")
            return tool_result("accepted", upkeep.notes.approve(memoryId).file_name)
    if action == "resolve" and not verdict:
        raise Refused("schema-invalid", "Give a verdict.")

    def has_decision(workspace: Workspace) -> bool:
        if action == "undo":
            return any(
                decisionId in (resolution.id, resolution.item) for resolution in Upkeep(workspace).inbox.resolutions(-1)
            )
        return any(item.id == decisionId for item in Upkeep(workspace).inbox.items())

    with other_projects.owner(
        memory.workspace, _needed(decisionId, "decisionId"), has_decision, allowCrossWorkspace
    ) as owner:
        if action == "undo":
            return tool_result("undone", f"{Upkeep(owner).inbox.undo(decisionId).item} is back in the inbox.")
        resolution = Upkeep(owner).inbox.resolve(decisionId, verdict or "")
        return tool_result(
            "resolved", f"{resolution.verdict} on {resolution.item}. [auto-snapshot] {resolution.snapshot}"
        )


def memory_promote(
    memory: Memory,
    ids: list[str],
    target: Literal["global", "agents-md"] = "global",
    dismiss: bool = False,
    allowCrossWorkspace: bool = False,
) -> str:
    """global: propose notes for every project; the user approves with `mnemark review`. agents-md: add them to
    this repository's AGENTS.md, only if the user asks. dismiss: withdraw the proposal."""
    results: list[Promoted] = []
    with grouped_by_owner(memory, ids, allowCrossWorkspace) as groups:
        for upkeep, references in groups:
            results += promote_all(upkeep.notes.writer, references, target, dismiss=dismiss)
    outcome = next((result.outcome for result in results if result.outcome != "already"), "already")
    summary = "Only the user can make a note global: they approve it with `mnemark review`."
    lines = [f"- {result.note.file_name}: {result.outcome} ({result.path})" for result in results]
    return tool_result(outcome, summary if outcome == "proposed" else counted(len(results), "note"), "\n".join(lines))


def memory_snapshot(
    memory: Memory,
    action: Literal["create", "list", "show", "restore"] = "list",
    snapshotId: str = "",
    memoryIds: list[str] | None = None,
    description: str = "",
    overwriteChanged: bool = False,
    allowCrossWorkspace: bool = False,
) -> str:
    """Undo. A snapshot precedes every update, forget, ruling and promotion. create: of `memoryIds`, or of all notes.
    restore: all of `snapshotId`, or its `memoryIds`; a note that changed again since needs overwriteChanged."""
    if action == "list":
        snapshots = memory.upkeep.snapshots.recent()
        return tool_result(
            "ok", f"{counted(len(snapshots), 'snapshot')}, newest first", "\n".join(map(_heading, snapshots))
        )
    if action == "create":
        if not memoryIds:
            return tool_result("created", memory.upkeep.snapshots.create((), description).id)
        with grouped_by_owner(memory, memoryIds, allowCrossWorkspace) as groups:
            made = [upkeep.snapshots.create(references, description).id for upkeep, references in groups]
        return tool_result("created", ", ".join(made))
    finds = other_projects.has_snapshot(_needed(snapshotId, "snapshotId"))
    with other_projects.owner(memory.workspace, snapshotId, finds, allowCrossWorkspace) as owner:
        if action == "show":
            snapshot = Upkeep(owner).snapshots.get(snapshotId)
            texts = [f"- {v.file}:\n{clip(v.text or '(did not exist)', 4000)}" for v in snapshot.versions]
            return tool_result("ok", snapshot.id, "\n".join([_heading(snapshot), *texts]))
        result = Upkeep(owner).snapshots.restore(snapshotId, memoryIds or (), overwrite_changed=overwriteChanged)
    groups_of_names = (
        ("restored", result.restored),
        ("already as in the snapshot", result.unchanged),
        ("changed since, so left as they are without overwriteChanged", result.skipped),
    )
    body = "\n".join(f"- {lead}: {', '.join(names)}" for lead, names in groups_of_names if names)
    code = "changed-meanwhile" if result.skipped and not result.restored else "restored"
    undo = f" [auto-snapshot] {result.snapshot}" if result.snapshot else ""
    return tool_result(code, f"{counted(len(result.restored), 'note')} restored.{undo}", body)


def memory_scan(
    memory: Memory,
    scope: Literal["all-visible", "all", "workspace", "global"] = "all-visible",
    scopes: list[str] | None = None,
    layers: Literal["rule", "semantic", "full"] = "full",
) -> str:
    """Look for duplicates, contradictions and outdated notes; what is found goes to the inbox. layers rule: only
    the checks that need no judgement. Otherwise, with no model configured, it gives you pairs of notes to judge."""
    wanted = set(scopes or [scope])
    layer = (
        {"workspace": LayerName.PROJECT, "global": LayerName.GLOBAL}.get(wanted.pop(), "") if len(wanted) == 1 else ""
    )
    upkeep = memory.upkeep
    scan = scan_notes(upkeep.inbox, layer)
    summary, pairs = "", scan.pairs if layers != "rule" else []
    if layers != "rule" and model.is_configured(memory.workspace.config):
        run = model.scan(memory.workspace, (layer,) if layer else LAYERS)
        summary, pairs = "".join(f" [{code}]" for code in run.codes) + f" {run.summary}", []
    elif layers != "rule":
        summary = " [semantic-unavailable] No model is configured." + (f" {_JUDGE}" if pairs else "")
    found = {item.id: item for item in [*upkeep.inbox.items(), *scan.found]}.values()
    items = [item for item in found if not layer or not item.notes or layer in [note.layer for note in item.notes]]
    lines = [_item_text(item) for item in items[:_MOST_ITEMS]]
    for older, newer in pairs:
        lines += ["- pair:", *(f"  {n.file_name} ({n.updated}): {one_line(n.body, 300)}" for n in (older, newer))]
    compared = f"{scan.scanned} of {scan.total} notes compared"
    counts = f"{compared}; {len(items)} in the inbox; {counted(len(pairs), 'pair')} to judge."
    return tool_result("ok", counts + summary, "\n".join(lines))


def _needed(value: str, name: str) -> str:
    if not value:
        raise Refused("schema-invalid", f"This action needs {name}.")
    return value


def _item_text(item: Item) -> str:
    lines = [f"- {item.id} [{item.kind}] {one_line(item.summary, 400)}"]
    for place, side in (("left", item.left), ("right", item.right)):
        lines += [f"  {place}, {side.label}: {one_line(side.text, 300)}"] if side else []
    verdicts = (f"{v} ({'user only' if v in item.user_only else meaning})" for v, meaning in item.meanings.items())
    return "\n".join([*lines, f"  verdicts: {', '.join(verdicts)}"])


def _heading(snapshot: Snapshot) -> str:
    names = one_line(", ".join(version.name for version in snapshot.versions), 200)
    return f"- {snapshot.id} {clock.local(snapshot.at)} {snapshot.operation}: {names} {snapshot.description}".rstrip()


TOOLS = (
    ToolSpec(memory_scan, writes=True, for_readers=True),
    ToolSpec(memory_confirm, writes=True, for_readers=True),
    ToolSpec(memory_promote, writes=True),
    ToolSpec(memory_snapshot, writes=True, for_readers=True),
)
