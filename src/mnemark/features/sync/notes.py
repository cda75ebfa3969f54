"""Bringing one layer of notes and its folders on the remote into agreement."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import sha256

from mnemark.core import files
from mnemark.features.export import layout, note_files
from mnemark.features.export.note_files import NoteFile, free_path, is_note_path, path_key
from mnemark.features.sync import three_way
from mnemark.features.sync.ancestry import Ancestry
from mnemark.store.purge_markers import PurgeMarkers
from mnemark.text.private import without_private
from mnemark.text.redact import storable

# What this machine and the remote last agreed on. A path on the remote: [blob, note id].
Agreed = dict[str, list[str]]

_PURGED, _PRIVATE = "purged/", "private/"


@dataclass
class Side:
    """Notes by id. `held` are files that take no part: path → (id if it is known, why)."""

    notes: dict[str, NoteFile] = field(default_factory=dict)
    held: dict[str, tuple[str, str]] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)  # where each note is on the remote
    withheld: dict[str, NoteFile] = field(default_factory=dict)  # those of `held` that are notes


@dataclass
class Outcome:
    here: list[tuple[NoteFile | None, NoteFile | None]] = field(default_factory=list)
    there: dict[str, bytes | None] = field(default_factory=dict)
    agreed_once_received: Agreed = field(default_factory=dict)
    agreed_once_sent: Agreed = field(default_factory=dict)
    sent: int = 0
    conflicts: list[dict[str, str]] = field(default_factory=list)
    held: list[dict[str, str]] = field(default_factory=list)
    changed: list[dict[str, str]] = field(default_factory=list)
    withdrawn: list[NoteFile] = field(default_factory=list)  # removed here, since another machine made them private
    settled: set[str] = field(default_factory=set)


class LayerSync:
    """New notes go to the first of the layer's folders on the remote. `contents` has every blob by its id."""

    def __init__(
        self,
        ancestry: Ancestry,
        remote: Mapping[str, str],
        agreed: Agreed,
        contents: Mapping[str, bytes],
        purged: PurgeMarkers,
    ) -> None:
        self._ancestry, self._layer, self._folders = ancestry, ancestry.layer, ancestry.folders
        self._agreed, self._purged = agreed, purged
        self._tombstones, self._private = _markers(remote, _PURGED), _markers(remote, _PRIVATE)
        # What was agreed on has passed every check before, which spares parsing it again.
        self._known = {(_in_layer(place), blob): note_id for place, (blob, note_id) in agreed.items()}
        self._base = self._remote_side({place: blob for place, (blob, _) in agreed.items()}, contents)
        self._theirs = self._remote_side(remote, contents)
        self._ours = self._side(("", path, data) for path, data in note_files.stored(self._layer))
        self._rescued: list[NoteFile] = []
        self._shared_again: set[str] = set()

    def outcome(self) -> Outcome:
        result = Outcome()
        self._drop_restored_twins(result)
        self._withdraw_private(result)
        self._follow_private_markers(result)
        frozen = self._frozen()
        wanted = self._merged(frozen, result)
        self._dispute_successors(wanted, result)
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

    def _remote_side(self, blobs: Mapping[str, str], contents: Mapping[str, bytes]) -> Side:
        return self._side((place, _in_layer(place), contents.get(blobs[place])) for place in filter(_is_note, blobs))

    def _side(self, found: Iterable[tuple[str, str, bytes | None]]) -> Side:
        side = Side()
        # A file copied by hand repeats an id. The live one with the plainest name is the note itself.
        for place, path, data in sorted(found, key=lambda f: (f[1].lower().startswith("archive/"), len(f[1]), f[:2])):
            note_id, why = self._examined(path, data)
            if why or data is None:
                side.held[path] = (note_id, why)
                if note_id and data:
                    side.withheld[note_id] = NoteFile(note_id, path, data)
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

    def _drop_restored_twins(self, result: Outcome) -> None:
        """A backup copied over the folder brings back files that have since been archived or renamed."""
        ours = self._ours.notes
        for key in [key for key, file in ours.items() if key != file.id and key not in self._base.notes]:
            note_id = ours[key].id
            if ours[key] == self._base.notes.get(note_id):
                ours[key], ours[note_id] = ours[note_id], ours[key]
                if not self._ancestry.is_among(ours[key], self._ancestry.history.ever):
                    result.here.append((twin := ours.pop(key), None))  # never synced, so it is kept, in the archive
                    self._rescued.append(three_way.archived(twin.copy({}), "an older copy came back"))
                    continue
            if key not in self._theirs.notes and self._ancestry.is_among(ours[key], self._ancestry.history.ever):
                result.here.append((ours.pop(key), None))
                result.changed.append(_change(ours[note_id], "here", "an older copy of it was removed"))

    def _withdraw_private(self, result: Outcome) -> None:
        """A note made private leaves the remote and the other machines. Only its own machine has agreed the marker."""
        own = _markers(self._agreed, _PRIVATE)
        for note_id, ours in self._ours.withheld.items():
            theirs, marker = self._theirs.notes.get(note_id), _tombstone(note_id)
            if note_id in self._ours.notes or not (self._hides(ours, theirs) if theirs else marker in own):
                continue
            place = self._private.get(marker, f"{self._folders[0]}/{_PRIVATE}{marker}")
            result.agreed_once_sent[place] = ["", note_id]
            if marker in own:
                result.agreed_once_received[place] = ["", note_id]
            if theirs:
                result.there |= {place: b"", self._theirs.places[note_id]: None}
                result.sent += 1
                result.changed.append(_change(theirs, "remote", "removed, since it is private now"))
                copy = theirs.copy({"private": True})
                if theirs != self._base.notes.get(note_id, theirs) and copy.id not in self._ours.withheld:
                    result.here.append((None, copy))  # an edit from elsewhere, which would be gone from there
                del self._theirs.notes[note_id]
                self._base.notes.pop(note_id, None)

    def _follow_private_markers(self, result: Outcome) -> None:
        """For notes that are not private here, although the remote says so."""
        own = _markers(self._agreed, _PRIVATE)
        for note_id, ours in list(self._ours.notes.items()) if self._private else ():
            marker = _tombstone(note_id)
            if marker not in self._private or note_id in self._theirs.notes:
                continue
            if marker in own:
                place = self._private[marker]
                result.agreed_once_received[place] = ["", note_id]
                if self._ancestry.predates_last_sync(ours):
                    result.agreed_once_sent[place] = ["", note_id]
                    why = "it was private, and an older file has come back; edit it to share it"
                    self._ours.held[self._ours.notes.pop(note_id).path] = (note_id, why)
                else:
                    result.there[place] = None
                    result.changed.append(_change(ours, "remote", "shared again, since it is no longer private"))
                    self._shared_again.add(note_id)
                continue
            del self._ours.notes[note_id]
            if ours == self._base.notes.get(note_id):
                del self._base.notes[note_id]
                result.here.append((ours, None))
                result.withdrawn.append(ours)
                result.changed.append(_change(ours, "here", "removed, since another machine made it private"))
            else:
                self._ours.held[ours.path] = (note_id, "another machine made it private")

    def _hides(self, ours: NoteFile, sent: NoteFile) -> bool:
        """Whether it is marked private, or a private span now covers words that were sent."""
        note, public = (note_files.parsed(self._layer, file.path, file.data) for file in (ours, sent))
        text = files.decode(ours.data)
        hidden = _words(text) - _words(without_private(text))
        return note.is_set("private") or bool(hidden & _words(public.body) - {"private"})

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
        wanted = {file.id: file for file in self._rescued}
        keys = self._ours.notes.keys() | self._theirs.notes.keys()
        for key in sorted(keys - frozen):
            base, ours, theirs = (side.notes.get(key) for side in (self._base, self._ours, self._theirs))
            if theirs and not ours and self._purged.covers("note", theirs.id):
                result.there[f"{self._folders[0]}/{_PURGED}{_tombstone(theirs.id)}"] = b""
                continue
            if ours and not theirs and _tombstone(ours.id) in self._tombstones:
                continue
            agreed, base = base, None if key in self._shared_again else self._ancestry.base(base, ours, theirs)
            if theirs and theirs != ours:
                base, theirs = base if base is ours else self._scrubbed(base), self._scrubbed(theirs)
            merged = three_way.merge(base, ours, theirs)
            if merged.kept:
                wanted[key] = merged.kept
            if agreed and merged.kept and ours != merged.kept and (not ours or base is ours != agreed):
                what = "its file was older, and was brought up to date" if ours else "its file was missing, and is back"
                result.changed.append(_change(merged.kept, "here", what))
            if merged.rival and merged.rival.id not in keys:
                wanted[merged.rival.id] = merged.rival
                result.conflicts.append({"note": key, "copy": merged.rival.id})
        return wanted

    def _dispute_successors(self, wanted: dict[str, NoteFile], result: Outcome) -> None:
        """Each side replaced one note with a successor of its own."""
        live = [key for key, file in wanted.items() if not file.is_archived and b"supersedes" in file.data]
        sides = (self._ours.notes, self._theirs.notes)
        mine, others = ([key for key in live if key not in side or side[key].is_archived] for side in reversed(sides))
        replaced = {key: self._replaced_by(key, wanted) for key in (*mine, *others)} if mine and others else {}
        for key in mine if replaced else ():
            rivals = [other for other in others if other not in mine and replaced[key] & replaced[other]]
            note = note_files.parsed(self._layer, wanted[key].path, wanted[key].data)
            if rivals := [other for other in rivals if other not in note.list_of("conflicts_with")]:
                wanted[key] = wanted[key].changed({"conflicts_with": [*note.list_of("conflicts_with"), *rivals]})
                result.conflicts += [{"note": other, "copy": key} for other in rivals]

    def _replaced_by(self, key: str, wanted: dict[str, NoteFile]) -> set[str]:
        """The ids that a note supersedes, directly or through those."""
        found: set[str] = set()
        waiting = [key]
        while waiting:
            if file := wanted.get(waiting.pop()):
                new = set(note_files.parsed(self._layer, file.path, file.data).list_of("supersedes")) - found
                found |= new
                waiting += new
        return found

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
        result.settled.add(key)
        for where, old in (("here", ours), ("remote", theirs)):
            if old and old != wanted and (what := self._loss(old, wanted)):
                result.changed.append(_change(self._scrubbed(old) or old, where, what))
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

    def _loss(self, old: NoteFile, new: NoteFile | None) -> str:
        """What a person should hear of this change, if anything."""
        if new is None:
            return "removed"
        if new.is_archived != old.is_archived:
            return "archived" if new.is_archived else ""
        before = self._ancestry.history.until_last
        # A file here that is behind the remote's is one of the earlier versions itself.
        is_current = old in (self._base.notes.get(old.id), self._theirs.notes.get(old.id))
        return "reverted to an earlier version" if is_current and self._ancestry.is_among(new, before) else ""


def _change(file: NoteFile, where: str, what: str) -> dict[str, str]:
    return {"note": storable(file.name), "where": where, "what": what}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))


def _markers(places: Iterable[str], kind: str) -> dict[str, str]:
    """Each one's place, by its name."""
    return {place.rpartition("/")[2]: place for place in places if layout.split(place)[1].startswith(kind)}


def _in_layer(place: str) -> str:
    return layout.split(place)[1].removeprefix(layout.NOTES)


def _is_note(place: str) -> bool:
    return layout.split(place)[1].startswith(layout.NOTES) and is_note_path(_in_layer(place))


def _tombstone(note_id: str) -> str:
    return sha256(note_id.encode()).hexdigest()[:20]
