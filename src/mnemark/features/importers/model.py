"""What a format's reader makes of a store. Nothing here has been redacted yet."""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mnemark.journal.events import Event, EventData, Kind


@dataclass(frozen=True)
class Origin:
    """The project that a source names: by `path`, by `name` or by Claude Code's `slug`. Empty if it names none."""

    path: str = ""
    name: str = ""
    slug: str = ""
    is_global: bool = False


NOWHERE = Origin()
EVERYWHERE = Origin(is_global=True)


@dataclass
class Draft:
    """A note to be written. `fields` mean what they mean to mnemark; `extras` are the source's other keys.

    `retired` is empty, forgotten or superseded. Links hold the `identity` of other records of the same store.
    """

    name: str
    body: str
    fields: dict[str, Any] = field(default_factory=dict)
    extras: dict[str, Any] = field(default_factory=dict)
    said_by: str = ""
    retired: str = ""
    supersedes: list[str] = field(default_factory=list)
    superseded_by: str = ""
    conflicts_with: list[str] = field(default_factory=list)

    def supersede(self, own: str, loser: "Record") -> None:
        """Retire `loser` in favour of this note, whose record's identity is `own`."""
        if loser.note:
            loser.note.retired, loser.note.superseded_by = "superseded", own
            self.supersedes.append(loser.identity)


@dataclass
class Record:
    """One file, row or section of a source: a note, journal events, both, or the reason why it is `skipped`.

    `key` names it in the report. `identity` stays the same when the source edits it; `content` does not, and
    leaves out counters and file times. Events go to the imported session called `thread`, which is listed as a
    task if `is_task`. `host_session` is the conversation that the record came from, if the source knows.
    """

    store: Path
    key: str
    identity: str
    origin: Origin = NOWHERE
    content: Any = ""
    note: Draft | None = None
    events: list[Event] = field(default_factory=list)
    thread: str = "documents"
    is_task: bool = False
    host: str = ""  # if set, the events join `host_session` itself, a session of this host
    host_session: str = ""
    skipped: str = ""
    remark: str = ""
    anchor: Path | None = None  # what stays put, if the store's own folder may be renamed

    @property
    def version(self) -> str:
        return digest(self.identity, self.content)

    @property
    def lineage(self) -> str:
        return digest(str(self.anchor or self.store), self.identity)


@dataclass
class Reading:
    """Every record of a source, and what the user should be told about it."""

    records: list[Record] = field(default_factory=list)
    advice: list[str] = field(default_factory=list)


@dataclass
class Source:
    """Makes the records of one store."""

    store: Path
    origin: Origin = NOWHERE

    def key_of(self, place: Path | str) -> str:
        return place.relative_to(self.store).as_posix() if isinstance(place, Path) else place

    def record(self, place: Path | str, content: Any, identity: str = "", **parts: Any) -> Record:
        key = self.key_of(place)
        return Record(self.store, key, identity or key, self.origin, content, **parts)

    def document(self, place: Path | str, title: str, text: str, at: str, **parts: Any) -> Record:
        if not text.strip():
            return self.skip(place, "it is empty")
        return self.record(place, [title, text], events=[document(title, text, at)], **parts)

    def skip(self, place: Path | str, reason: str) -> Record:
        return self.record(place, "", skipped=reason)


def document(title: str, text: str, at: str) -> Event:
    return Event(Kind.DOCUMENT, text.strip(), EventData(title=title), at=at)


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]
