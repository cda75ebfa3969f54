"""When a command fails or the user pastes an error that an earlier session got past, say so once."""

import time
import zlib
from itertools import islice

from mnemark.hosts.hook_event import HookEvent
from mnemark.journal.deliveries import Delivery, DeliveryKind, Mark
from mnemark.journal.events import Kind
from mnemark.render.fixes import fix_hint
from mnemark.session.workspace import Workspace
from mnemark.task.failures import Failure, error_key, failure_of, pasted_keys
from mnemark.task.fixes import Fix, failure_in
from mnemark.task.known_errors import KnownErrors

_SECONDS_FOR_UPDATING = 0.5  # a longer backlog is shared among several hooks


def after_command(workspace: Workspace, hook: HookEvent) -> str:
    if not workspace.config.recall.errors or not (failures := _failures(workspace, hook)):
        return ""
    known = _updated(workspace)
    hints = (_once(workspace, hook, known.for_failure(failure, hook.session)) for failure in failures)
    return next(filter(None, hints), "")


def for_prompt(workspace: Workspace, hook: HookEvent) -> str:
    if not workspace.config.recall.errors or hook.subagent or not (lines := pasted_keys(hook.text)):
        return ""
    return _once(workspace, hook, _updated(workspace).for_pasted(lines, hook.session))


def _failures(workspace: Workspace, hook: HookEvent) -> list[Failure]:
    """From the hook if it has the output, since the transcript may not have it yet."""
    if hook.output:
        found = [failure_of(hook.command, hook.output, hook.has_failed)]
    else:
        latest = workspace.journal.history.latest_first(hook.session, (Kind.COMMAND,))
        found = list(map(failure_in, islice(latest, hook.commands_run)))
    return list(filter(None, found))


def _updated(workspace: Workspace) -> KnownErrors:
    known = KnownErrors(workspace.journal)
    known.update(time.monotonic() + _SECONDS_FOR_UPDATING)
    return known


def _once(workspace: Workspace, hook: HookEvent, fix: Fix | None) -> str:
    if fix is None or not hook.session:
        return ""
    deliveries, name = workspace.journal.deliveries, f"{zlib.crc32(error_key(fix.error).encode()):08x}"
    # The mark settles a race between hooks, but lasts only until the next compaction.
    was_told = any(told.cause == name for told in deliveries.of(hook.session, DeliveryKind.ERROR))
    if was_told or not deliveries.claim(hook.session, Mark.ERROR, name):
        return ""
    hint = fix_hint(fix)
    deliveries.add(hook.session, Delivery(DeliveryKind.ERROR, hint, cause=name))
    return hint
