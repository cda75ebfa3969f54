"""Bringing one layer of notes and its folders on the remote into agreement."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256

from mnemark.core import files
from mnemark.features.export import layout, note_files
from mnemark.features.export.note_files import NoteFile, free_path, is_note_path, path_key
from mnemark.features.sync import three_way
from mnemark.notes.model import Layer
from mnemark.store.purge_markers import PurgeMarkers
from mnemark.text.redact import storable

# What this machine and the remote last agreed on. A path on the remote: [blob, note id].
Agreed = dict[str, list[str]]

_PURGED = "purged/"


@dataclass
class Side:
    """Notes by id. `held` are files that take no part: path → (id if it is known, why)."""

    notes: dict[str, NoteFile] = field(default_factory=dict)
    held: dict[str, tuple[str, str]] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)  # where each note is on the remote


@dataclass
class Outcome:
    here: list[tuple[NoteFile | None, NoteFile | None]] = field(default_factory=list)
    there: dict[str, bytes | None] = field(default_factory=dict)
    agreed_once_received: Agreed = field(default_factory=dict)
    agreed_once_sent: Agreed = field(default_factory=dict)
    sent: int = 0
    conflicts: list[dict[str, str]] = field(default_factory=list)
    held: list[dict[str, str]] = field(default_factory=list)


class LayerSync:
    """`folders` are the layer's on the remote; new notes go to the first. `contents` has every blob by its id."""

    def __init__(
        self,
        layer: Layer,
        folders: list[str],
        remote: Mapping[str, str],
        agreed: Agreed,
        contents: Mapping[str, bytes],
        purged: PurgeMarkers,
    ) -> None:
        self._layer, self._folders, self._agreed, self._purged = layer, folders, agreed, purged
        self._tombstones = {path.rpartition("/")[2] for path in remote if layout.split(path)[1].startswith(_PURGED)}
        # What was agreed on has passed every check before, which spares parsing it again.
        self._known = {(_in_layer(place), blob): note_id for place, (blob, note_id) in agreed.items()}
        self._base = self._side((place, _in_layer(place), contents.get(blob)) for place, (blob, _) in agreed.items())
        self._theirs = self._side(
            (place, _in_layer(place), contents.get(blob)) for place, blob in remote.items() if _is_note(place)
        )
        self._ours = self._side(("", path, data) for path, data in note_files.stored(layer))

    def outcome(self) -> Outcome:
        result, frozen = Outcome(), self._frozen()
        wanted = self._merged(frozen, result)
        self._dispute_supersessions(wanted, result)
        self._assign_paths(wanted, frozen)
        for conflict in result.conflicts:
            conflict |= {side: wanted[conflict[side]].name for side in ("note", "copy")}
        for key in {**self._base.notes, **self._ours.notes, **self._theirs.notes, **wanted}:
            if key not in frozen:
                self._carry_out(key, wanted.get(key), result)
            elif place := self._base.places.get(key):
                result.agreed_once_received.setdefault(place, self._agreed[place])
                result.agreed_once_sent.setdefault(place, self._agreed[place])
        for where, side in (("here", self._ours), ("remote", self._theirs)):
            result.held += [{"path": storable(p), "where": where, "reason": why} for p, (_, why) in side.held.items()]
        return result

    def _side(self, found: Iterable[tuple[str, str, bytes | None]]) -> Side:
        side = Side()
        # A file copied by hand repeats an id. The live one with the plainest name is the note itself.
        for place, path, data in sorted(found, key=lambda f: (f[1].lower().startswith("archive/"), len(f[1]), f[:2])):
            note_id, why = self._examined(path, data)
            if why or data is None:
                side.held[path] = (note_id, why)
                continue
            key = note_id
            while key in side.notes:
                key += f"@{path}"
            side.notes[key], side.places[key] = NoteFile(note_id, path, data), place
        return side

    def _examined(self, path: str, data: bytes | None) -> tuple[str, str]:
        if data is None:
            return "", note_files.UNREADABLE
        if note_id := self._known.get((path, note_files.blob_id(data))):
            return note_id, ""
        note = note_files.parsed(self._layer, path, data)
        if note.problem:
            return "", f"it cannot be read as a note ({note.problem})"
        return note.id, note_files.why_private(note, files.decode(data))

    def _frozen(self) -> set[str]:
        """Notes that are left as they are on both sides. A held file must not pass for a deleted one."""
        for key, ours in list(self._ours.notes.items()):
            if _tombstone(ours.id) in self._tombstones and ours != self._base.notes.get(key):
                self._ours.held[ours.path] = (ours.id, "a note with its id was purged")
                del self._ours.notes[key]
        frozen = set()
        for side in (self._ours, self._theirs):
            frozen |= {note_id for note_id, _ in side.held.values() if note_id and note_id not in side.notes}
            frozen |= {
                key for key, base in self._base.notes.items() if base.path in side.held and key not in side.notes
            }
        return frozen

    def _merged(self, frozen: set[str], result: Outcome) -> dict[str, NoteFile]:
        wanted: dict[str, NoteFile] = {}
        keys = self._ours.notes.keys() | self._theirs.notes.keys()
        for key in sorted(keys - frozen):
            base, ours, theirs = (side.notes.get(key) for side in (self._base, self._ours, self._theirs))
            if theirs and not ours and self._purged.covers("note", theirs.id):
                result.there[f"{self._folders[0]}/{_PURGED}{_tombstone(theirs.id)}"] = b""
                continue
            if ours and not theirs and _tombstone(ours.id) in self._tombstones:
                continue
            if theirs and theirs != ours:
                base, theirs = self._scrubbed(base), self._scrubbed(theirs)
            merged = three_way.merge(base, ours, theirs)
            if merged.kept:
                wanted[key] = merged.kept
            if merged.rival and merged.rival.id not in keys:
                wanted[merged.rival.id] = merged.rival
                result.conflicts.append({"note": key, "copy": merged.rival.id})
        return wanted

    def _dispute_supersessions(self, wanted: dict[str, NoteFile], result: Outcome) -> None:
        """A successor from one side must not silently retire a note that the other side restored or rewrote."""
        for key, file in wanted.items():
            if file.is_archived or b"supersedes" not in file.data:
                continue
            note = note_files.parsed(self._layer, file.path, file.data)
            disputed = [
                old
                for old in note.list_of("supersedes")
                if old in wanted and not wanted[old].is_archived and not self._had_both(key, old, wanted)
            ]
            if disputed:
                changes = {
                    "supersedes": [old for old in note.list_of("supersedes") if old not in disputed] or None,
                    "conflicts_with": list(dict.fromkeys([*note.list_of("conflicts_with"), *disputed])),
                }
                wanted[key] = file.changed(changes)
                result.conflicts += [{"note": old, "copy": key} for old in disputed]

    def _had_both(self, first: str, second: str, wanted: dict[str, NoteFile]) -> bool:
        sides = (self._ours.notes, self._theirs.notes)
        return any(notes.get(first) == wanted[first] and notes.get(second) == wanted[second] for notes in sides)

    def _scrubbed(self, file: NoteFile | None) -> NoteFile | None:
        return file and NoteFile(file.id, self._purged.scrub(file.path), note_files.scrubbed(file.data, self._purged))

    def _assign_paths(self, wanted: dict[str, NoteFile], frozen: set[str]) -> None:
        """Of two notes that want one name, the one that the remote has there keeps it."""
        taken = set()
        for side in (self._ours, self._theirs):
            taken |= {*map(path_key, side.held), *(path_key(side.notes[k].path) for k in frozen if k in side.notes)}
        displaced = []
        settled = {key for key, file in wanted.items() if getattr(self._theirs.notes.get(key), "path", "") == file.path}
        for key in sorted(wanted, key=lambda key: (key not in settled, key not in self._theirs.notes, key)):
            if path_key(wanted[key].path) in taken:
                displaced.append(key)
            taken.add(path_key(wanted[key].path))
        for key in displaced:
            wanted[key] = wanted[key].changed({}, free_path(wanted[key].path, taken))
            taken.add(path_key(wanted[key].path))

    def _carry_out(self, key: str, wanted: NoteFile | None, result: Outcome) -> None:
        ours, theirs, place = self._ours.notes.get(key), self._theirs.notes.get(key), self._theirs.places.get(key, "")
        new_place = f"{layout.split(place)[0] or self._folders[0]}/{layout.NOTES}{wanted.path}" if wanted else ""
        if ours != wanted:
            result.here.append((ours, wanted))
        if theirs:
            result.agreed_once_received[place] = [theirs.blob, theirs.id]
        if wanted:
            result.agreed_once_sent[new_place] = [wanted.blob, wanted.id]
        if theirs != wanted:
            result.sent += 1
            if theirs:
                result.there.setdefault(place, None)
            if wanted:
                result.there[new_place] = wanted.data


def _in_layer(place: str) -> str:
    return layout.split(place)[1].removeprefix(layout.NOTES)


def _is_note(place: str) -> bool:
    return layout.split(place)[1].startswith(layout.NOTES) and is_note_path(_in_layer(place))


def _tombstone(note_id: str) -> str:
    return sha256(note_id.encode()).hexdigest()[:20]
