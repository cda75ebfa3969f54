"""Putting a record's events in the journal."""

from mnemark.core.clock import stamp
from mnemark.core.paths import slug
from mnemark.features.importers.model import Record, digest, document
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.storage import Journal
from mnemark.store.config import Config

_USERS_WORDS = (Kind.USER, Kind.REQUEST, Kind.RULE)
_UPDATES = (Kind.RULE, Kind.REQUEST, Kind.PLAN, Kind.STEP, Kind.CHECKPOINT, Kind.CLOSED)


def session_of(record: Record) -> str:
    """An imported session is kept apart from the host's own, whose transcript may be in the journal too."""
    if record.host:
        return record.host_session if record.host_session.isascii() else slug(record.host_session)
    return f"imp-{digest(str(record.anchor or record.store), record.thread, record.is_task)[:9]}"


def holds_users_words(record: Record) -> bool:
    return any(event.kind in _USERS_WORDS for event in record.events)


def store_events(journal: Journal, record: Record, source_format: str) -> int:
    """Returns how many were new. A key follows from the event, so a changed record adds only what changed."""
    store, session_id = journal.store, session_of(record)
    events = [event for event in record.events if not _touches_excluded(store.config, event)]
    if journal.purged.covers("session", session_id):
        return 0
    if store.caller.is_agent:
        # An agent could have written the source, so it cannot vouch for the user's words in it.
        events = [_hearsay(event) if event.kind in _USERS_WORDS else event for event in events]
    for event in events:
        event.key = f"import-{digest(record.identity, event.kind, event.text, vars(event.data))[:20]}"
        event.at = event.at or stamp()
        if event.kind == Kind.DOCUMENT:
            event.data.source = f"{source_format}:{record.key}"
        elif event.kind in _UPDATES:
            event.data.by = "user" if event.kind in _USERS_WORDS else "agent"
    session = journal.ensure_session(session_id, record.host or source_format, store.root)
    added = journal.append(session, events)
    if not record.is_task and holds_users_words(record):
        # Prompts with no replies would look like a task that is still open.
        end = Event(Kind.CLOSED, "imported history", EventData(by="agent"), "import-end", record.events[-1].at)
        end.position = 1
        journal.append(session, [end])
    return added


def _hearsay(event: Event) -> Event:
    return document(f"Imported as the user's ({event.kind}), unconfirmed", event.text, event.at)


def _touches_excluded(config: Config, event: Event) -> bool:
    path = event.data.path or event.data.input or ""
    is_path = path.startswith("/") and "\0" not in path
    return bool(is_path and config.projects.exclude and config.excludes(path))
