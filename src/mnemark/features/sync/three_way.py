"""Merging two versions of one note. A fact is never spliced: texts that disagree both survive."""

from dataclasses import dataclass, replace
from typing import Any

from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.features.export.note_files import NoteFile
from mnemark.notes.frontmatter import Document
from mnemark.notes.model import ARCHIVE

CONFLICT = "sync_conflict"
_RETIREMENT = ("retired", "retired_at", "retired_reason", "superseded_by")
# Keys that record what happened to a note. Two machines may disagree on them without disagreeing on the fact.
_BOOKKEEPING = ("id", "name", "created", "updated", "source", "confirmed", "fingerprints", "digest", *_RETIREMENT)
_BODY, _COMMENTS = " body", " comments"  # no key can begin with a space


@dataclass
class Merged:
    """`kept` has the note's id; None if it is gone. `rival` is the other side of a conflict, under a new id."""

    kept: NoteFile | None
    rival: NoteFile | None = None


def merge(base: NoteFile | None, ours: NoteFile | None, theirs: NoteFile | None) -> Merged:
    """`base` is the version that both sides last agreed on."""
    if ours == theirs:
        return Merged(ours)
    if ours is None or theirs is None:
        left = ours or theirs
        assert left is not None
        if left != base:
            return Merged(left)  # new, or changed on one side while the other deleted it
        return Merged(None if left.is_archived else archived(left, "its file was removed"))
    if base in (ours, theirs):
        return Merged(theirs if base == ours else ours)
    return _combined(base, ours, theirs) or _conflict(ours, theirs)


def archived(file: NoteFile, reason: str) -> NoteFile:
    marks = {"retired": "forgotten", "retired_at": clock.stamp(), "retired_reason": reason}
    return file.changed(marks, f"{ARCHIVE}/{file.name}.md")


def _combined(base: NoteFile | None, ours: NoteFile, theirs: NoteFile) -> Merged | None:
    """Each side's changes together, if they are to different keys."""
    old, mine, other = _parts(base), _parts(ours), _parts(theirs)
    was_archived = bool(base and base.is_archived)
    leader = ours if base and theirs.path == base.path else theirs
    if ours.is_archived != theirs.is_archived:
        leader, stayed = (ours, other) if ours.is_archived != was_archived else (theirs, mine)
        if base and any(stayed.get(key) != old.get(key) for key in {*stayed, *old} if key not in _BOOKKEEPING):
            return None
    changes: dict[str, Any] = {}
    for key in (key for key in {**mine, **other} if mine.get(key) != other.get(key)):
        if key in _RETIREMENT:
            changes |= {key: mine.get(key)} if leader is ours else {}
        elif other.get(key) == old.get(key):
            changes[key] = mine.get(key)
        elif mine.get(key) != old.get(key) and key not in _BOOKKEEPING:
            return None
    if _COMMENTS in changes:
        return None
    if isinstance(mine.get("updated"), str) and mine["updated"] > str(other.get("updated", "")):
        changes["updated"] = mine["updated"]
    if not changes:
        return Merged(replace(theirs, path=leader.path))
    document = theirs.document()
    document.body = changes.pop(_BODY, document.body)
    document.update(changes)
    return Merged(NoteFile(theirs.id, leader.path, str(document).encode()))


def _conflict(ours: NoteFile, theirs: NoteFile) -> Merged:
    """The id stays with the retired version, which a successor may name, or else with the one sent first."""
    kept, rival = (ours, theirs) if ours.is_archived and not theirs.is_archived else (theirs, ours)
    if rival.is_archived:
        return Merged(kept, rival.copy({}))
    earlier = rival.document().fields().get("conflicts_with")
    against = [*(earlier if isinstance(earlier, list) else ()), kept.id, kept.document().fields().get("superseded_by")]
    marks = {
        "conflicts_with": list(dict.fromkeys(other for other in against if other and isinstance(other, str))),
        CONFLICT: "retired" if kept.is_archived else "edited",
    }
    return Merged(kept, rival.copy(marks))


def _parts(file: NoteFile | None) -> dict[str, Any]:
    try:
        document = file.document() if file else Document("")
        fields = document.fields()
    except Refused:
        return {}
    if isinstance(fields.get("metadata"), dict):
        del fields["metadata"]  # its keys are among the note's own
    comments = [line[line.index("# ") :] for entry in document.entries for line in entry if "# " in line]
    return {**fields, _COMMENTS: comments, _BODY: document.body.strip("\n") + "\n" if file else None}
