"""Writing a source's records, each at most once. A run can be cut short at any point and started again.

A note's id and an event's key follow from the record, so what was written but not yet entered in the ledger is
recognised. The ledger is what remembers a record after its note or session has been deleted.
"""

from collections import defaultdict
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from mnemark.core.errors import Excluded, Refused
from mnemark.core.files import read_bytes
from mnemark.core.limits import NOTE_BYTES
from mnemark.features.importers.drafting import COMPANION_TYPES, Drafter
from mnemark.features.importers.history import holds_users_words, session_of, store_events
from mnemark.features.importers.ledger import GLOBAL_SCOPE, Imported, Known, Ledger
from mnemark.features.importers.model import Draft, Origin, Reading, Record, digest, document
from mnemark.features.importers.reading import as_text, is_markdown, labelled, moment
from mnemark.features.importers.report import Entry, Outcome, Report
from mnemark.features.importers.routing import Destination, Router
from mnemark.notes.file_changes import checksum
from mnemark.notes.model import LayerName, Note
from mnemark.notes.writer import NoteWriter
from mnemark.session.workspace import Workspace
from mnemark.store.project import Project
from mnemark.text.redact import find_secrets

_BATCH = 250  # records for each hold on the locks, which hooks and tools are waiting for
_BODY_BYTES = NOTE_BYTES - 100_000
_EXCLUDED = "memory is off for its project"


@dataclass
class _Job:
    """`earlier` is what another version of the record became."""

    record: Record
    entry: Entry
    scope: str = ""
    version: str = ""
    lineage: str = ""
    note_id: str = ""
    earlier: Imported | None = None


def run(workspace: Workspace, reading: Reading, report: Report) -> None:
    with closing(Ledger(workspace, dry_run=report.dry_run)) as ledger:
        _Run(workspace, ledger, report).write(reading)


class _Run:
    def __init__(self, workspace: Workspace, ledger: Ledger, report: Report) -> None:
        self.workspace, self.ledger, self.report = workspace, ledger, report
        self.is_agent = workspace.caller.is_agent
        self.purged = workspace.purge_markers()
        self.drafter = Drafter(workspace.config, self.purged)
        self.note_ids: dict[tuple[object, str], str] = {}

    def write(self, reading: Reading) -> None:
        clean = self.drafter.clean
        jobs = [
            _Job(r, Entry(clean(str(r.store)), clean(r.key), Outcome.IMPORTED, clean(r.remark)))
            for r in reading.records
        ]
        self.report.records = [job.entry for job in jobs]
        self.report.advice += reading.advice
        routed = self._routed([job for job in jobs if not self._is_left_out(job)])
        # Every note's id must be known before the first is written, since links cross projects.
        everywhere = self.ledger.known([GLOBAL_SCOPE])
        for destination, own in routed.items():
            known = self.ledger.known([destination.id, destination.absorbs])
            for job in own:
                self._look_up(job, destination, everywhere if job.record.origin.is_global else known)
        for destination, own in routed.items():
            self._write_project(destination, [job for job in own if job.entry.outcome is Outcome.IMPORTED])
        self._advise(jobs)

    def _is_left_out(self, job: _Job) -> bool:
        record, draft = job.record, job.record.note
        if draft and len(draft.body.encode(errors="replace")) > _BODY_BYTES and not _is_withheld(draft):
            text = f"{labelled(draft.fields | draft.extras)}\n\n{draft.body}"
            record.note, record.events = None, [document(draft.name, text, moment(draft.fields.get("updated")))]
            job.entry.reason = "too long for a note, so kept as history"
        if draft and not (draft.body.strip() or draft.fields.get("description") or draft.extras or record.events):
            record.skipped = record.skipped or "it is empty"
        if not record.note and record.host_session and self.purged.covers("session", record.host_session):
            record.skipped = record.skipped or "its session was purged"
        if record.skipped:
            self._skip(job, record.skipped)
        return bool(record.skipped)

    def _skip(self, job: _Job, reason: str) -> None:
        entry = job.entry
        entry.outcome, entry.reason, entry.into, entry.session = Outcome.SKIPPED, self.drafter.clean(reason), "", ""

    def _routed(self, jobs: list[_Job]) -> dict[Destination, list[_Job]]:
        router = Router(self.workspace, self.ledger, self.report.advice, dry_run=self.report.dry_run)
        destinations: dict[Origin, Destination | None] = {}
        routed: dict[Destination, list[_Job]] = defaultdict(list)
        for job in jobs:
            origin = job.record.origin
            if origin not in destinations:
                try:
                    destinations[origin] = router.destination(origin)
                except Excluded:
                    destinations[origin] = None
            if destination := destinations[origin]:
                routed[destination].append(job)
            else:
                self._skip(job, _EXCLUDED)
        waiting = (Project(d.id, d.name).key for d in routed if d.is_unlinked)
        self.report.unlinked = list(dict.fromkeys(waiting))
        return routed

    def _look_up(self, job: _Job, destination: Destination, known: Known) -> None:
        record, entry, version = job.record, job.entry, job.record.version
        job.scope = GLOBAL_SCOPE if record.origin.is_global else destination.id
        job.version, job.lineage = self.ledger.salted(version), self.ledger.salted(record.lineage)
        found = known.versions.get(job.version)
        if self.is_agent and not found and _needs_user(record):
            # Entered apart, so that the user's own run can still do what an agent's may not.
            job.version = self.ledger.salted(version, "by an agent")
            found = known.versions.get(job.version)
        job.earlier = known.lineages.get(job.lineage)
        if record.note:
            job.note_id = (found or job.earlier or Imported()).note or "i" + digest(version)[:13]
            self.note_ids[record.store, record.identity] = job.note_id
        entry.project = (
            LayerName.GLOBAL if _is_global(record) and not self.is_agent else f"{destination.name}-{destination.id}"
        )
        entry.into = "task" if record.is_task else "history"
        if record.note:
            entry.into = "archive" if _is_retired(record.note) else "note"
        entry.session = session_of(record) if record.events else ""
        if found:
            entry.outcome = Outcome.ALREADY_THERE
        else:
            known.versions[job.version] = Imported(job.note_id)

    def _write_project(self, destination: Destination, jobs: list[_Job]) -> None:
        if not jobs or not destination.exists:
            return
        with ExitStack() as stack:
            workspace = self.workspace
            try:
                if destination.id != workspace.project.id:
                    workspace = stack.enter_context(workspace.of_project(Project(destination.id, destination.name)))
            except Excluded:
                for job in jobs:
                    self._skip(job, _EXCLUDED)
                return
            workspace.catalog.refresh()
            writer = NoteWriter(workspace.catalog)
            # Each batch looks over the links so far, so the notes that add to them go last.
            jobs = sorted(jobs, key=lambda job: bool(job.record.note and job.record.note.supersedes))
            for start in range(0, len(jobs), _BATCH):
                self._write_batch(workspace, writer, jobs[start : start + _BATCH])

    def _write_batch(self, workspace: Workspace, writer: NoteWriter, jobs: list[_Job]) -> None:
        dry_run = self.report.dry_run
        checksums: dict[str, str] = {}
        if with_notes := [(job, job.record.note) for job in jobs if job.record.note]:
            with nullcontext() if dry_run else writer.bulk():
                for job, draft in with_notes:
                    try:
                        checksums[job.version] = self._write_note(writer, job, draft)
                    except Refused as error:
                        self._skip(job, str(error).rstrip("."))
        jobs = [job for job in jobs if job.entry.outcome is not Outcome.SKIPPED]
        for job in (job for job in jobs if job.record.events):
            if self.purged.covers("session", job.entry.session) and not job.record.note:
                self._skip(job, "its session was purged")
            job.entry.redacted |= any(find_secrets(event.readable) for event in job.record.events)
        if dry_run:
            return
        jobs = [job for job in jobs if job.entry.outcome is not Outcome.SKIPPED]
        if with_events := [job for job in jobs if job.record.events]:
            with workspace.journal.transaction():
                for job in with_events:
                    if not store_events(workspace.journal, job.record, self.report.format) and not job.record.note:
                        job.entry.outcome = Outcome.ALREADY_THERE
        self.ledger.add([(j.scope, j.version, j.lineage, j.note_id, checksums.get(j.version, "")) for j in jobs])

    def _write_note(self, writer: NoteWriter, job: _Job, draft: Draft) -> str:
        """Returns the checksum of the note, if it is as this import made it."""
        catalog, entry = writer.catalog, job.entry
        present = next(iter(catalog.with_id(job.note_id)), None)
        if self.purged.covers("note", job.note_id):
            raise Refused("purged", "its note was purged")
        if job.earlier and job.earlier.note:
            if present is None or present.checksum != job.earlier.checksum:
                raise Refused(
                    "changed", "it differs from when it was imported, but its note was changed or removed here"
                )
            entry.reason = entry.reason or "it replaces the version imported before"
        elif present:
            entry.outcome, entry.note = Outcome.ALREADY_THERE, present.name
            return ""
        draft.retired = draft.retired or ("forgotten" if _is_retired(draft) else "")
        layer = catalog.layer(LayerName.GLOBAL if _is_global(job.record) and not self.is_agent else LayerName.PROJECT)
        name, fields, body = self.drafter.finish(draft, self._own_fields(job, draft), layer.folder)
        entry.note = name
        entry.redacted = f"{fields}{body}".count("[redacted:") > f"{draft}".count("[redacted:")
        if self.report.dry_run:
            return ""
        if present:
            note = writer.update(present, _dropped_keys(present, fields) | fields, body)
            note = writer.move(note, layer, {}, archived=bool(draft.retired))
        else:
            note = writer.create(layer, name, fields, body, archived=bool(draft.retired))
        entry.note = note.name
        return note.checksum

    def _own_fields(self, job: _Job, draft: Draft) -> dict[str, Any]:
        record = job.record

        def ids(identities: list[str]) -> list[str]:
            return list(filter(None, (self.note_ids.get((record.store, own)) for own in dict.fromkeys(identities))))

        said_by = "agent" if self.is_agent and draft.said_by == "user" else draft.said_by
        source = {"said_by": said_by, "session": record.host_session}
        is_candidate = self.is_agent if _is_global(record) else draft.fields.get("global_candidate")
        return {
            "id": job.note_id,
            "source": {key: value for key, value in source.items() if value},
            "imported": {"format": self.report.format, "record": record.key, **_file_checksum(record)},
            "global_candidate": bool(is_candidate) and not draft.retired,
            "retired": draft.retired,
            "supersedes": ids(draft.supersedes),
            "superseded_by": next(iter(ids([draft.superseded_by])), ""),
            "conflicts_with": ids(draft.conflicts_with),
        }

    def _advise(self, jobs: list[_Job]) -> None:
        workspace, advice = self.workspace, self.report.advice
        records = [job.record for job in jobs if job.entry.outcome is Outcome.IMPORTED]
        if self.is_agent and any(map(_needs_user, records)):
            advice.append(
                "An agent ran this import, so global notes are only candidates and nothing counts as the user's own "
                "words. Running it again from the user's terminal changes both."
            )
        types = {as_text(record.note.fields.get("type")).lower() for record in records if record.note}
        if types.intersection(COMPANION_TYPES) and not workspace.config.modes.companion:
            advice.append("Some notes have companion types. `mnemark config set modes.companion true` turns those on.")


def _file_checksum(record: Record) -> dict[str, str]:
    """By which the catalog knows the record's file, if its folder is attached too."""
    path = record.store / record.key.partition("#")[0]
    with suppress(OSError, Refused):
        if is_markdown(path):
            return {"checksum": checksum(read_bytes(path, NOTE_BYTES))}
    return {}


def _is_global(record: Record) -> bool:
    return record.origin.is_global and record.note is not None


def _needs_user(record: Record) -> bool:
    return _is_global(record) or holds_users_words(record) or bool(record.note and record.note.said_by == "user")


def _is_retired(draft: Draft) -> bool:
    """A format with no statuses of its own may still have notes that someone marked."""
    marks = (as_text(draft.extras.get(key)).lower() for key in ("status", "retired"))
    return bool(draft.retired) or any(mark in ("archived", "superseded", "deleted", "forgotten") for mark in marks)


def _is_withheld(draft: Draft) -> bool:
    return _is_retired(draft) or any((draft.fields | draft.extras).get(key) for key in ("private", "unapproved"))


def _dropped_keys(note: Note, fields: dict[str, Any]) -> dict[str, None]:
    return dict.fromkeys(key for key in note.meta if key not in fields and key not in ("name", "digest"))
