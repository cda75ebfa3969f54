"""From a source's note to the name, frontmatter and body that the store will take."""

import re
from collections import Counter
from typing import Any

from mnemark.core.limits import NESTING
from mnemark.core.paths import slug
from mnemark.features.importers.model import Draft
from mnemark.features.importers.reading import as_text, moment
from mnemark.journal.cleaning import clean_text
from mnemark.notes.model import folded
from mnemark.notes.note_types import DEFAULT_TYPE, note_types, type_named
from mnemark.notes.parsing import summary_of
from mnemark.store.config import Config
from mnemark.store.purge_markers import PurgeMarkers

COMPANION_TYPES = ("moment", "upcoming", "self")
_NAME_WORDS = 6
_DESCRIPTION_CHARACTERS = 400
_VALUE_CHARACTERS = 4000
_HEADER_CHARACTERS = 30_000
_PLAIN_KEY = re.compile(r"\w[\w .-]{0,70}")
_VALIDITY = ("validFrom", "validTo", "valid_from", "valid_to")
# Keys that mnemark acts on, and that a source's file must not be able to set by using the same word.
_OURS = frozenset(
    """id name source status retired supersedes superseded_by conflicts_with sync_conflict delegation digest
    allow_secret contains_secret metadata imported cited cites""".split()
)


class Drafter:
    def __init__(self, config: Config, purged: PurgeMarkers) -> None:
        self._types = note_types(config)
        self._purged = purged
        self._names: Counter[tuple[str, bool, str]] = Counter()

    def finish(self, draft: Draft, ours: dict[str, Any], folder: str) -> tuple[str, dict[str, Any], str]:
        """Redacted before anything is cut or turned into a name, so that no part of a secret survives."""
        body, fields = self.clean(draft.body).strip("\n"), self._cleaned("", draft.fields)
        description = " ".join(as_text(fields.get("description")).split())
        if len(description) > _DESCRIPTION_CHARACTERS:
            body = body if description[:100] in " ".join(body.split()) else f"{description}\n\n{body}"
            description = summary_of(description)
        body = body if body.strip() else description or as_text(fields.get("title"))
        fields["description"] = description or summary_of(_without_heading(body))
        fields["type"] = self._type(written := as_text(fields.get("type")))
        fields["original_type"] = written if written.lower() != fields["type"] else ""
        wanted = self.clean(draft.name)
        name = slug(wanted) or "-".join(slug(fields["description"], 40).split("-")[:_NAME_WORDS]) or "note"
        if draft.name and not fields.get("title") and folded(wanted) != folded(name):
            fields["title"] = wanted[:200]  # so that links to its old name still find it
        taken = {"", folded(name), folded(as_text(fields.get("title")))}
        fields["aliases"] = [
            alias for alias in dict.fromkeys(fields.get("aliases") or ()) if folded(alias) not in taken
        ]
        header = {key: value for key, value in (fields | self._cleaned("", ours)).items() if value}
        overflow = _add_extras(header, self._cleaned("", draft.extras))
        return self._numbered(folder, bool(draft.retired), name), header, "\n\n".join((body, *overflow))

    def clean(self, text: str) -> str:
        return clean_text(text.replace("\0", ""), self._purged)

    def _cleaned(self, key: str, value: Any, depth: int = 0) -> Any:
        if isinstance(value, dict | list) and depth >= NESTING // 2:
            value = as_text(value)
        if isinstance(value, dict):
            return {self.clean(own): self._cleaned(own, item, depth + 1) for own, item in value.items()}
        if isinstance(value, list):
            return [self._cleaned(key, item, depth + 1) for item in value]
        if not isinstance(value, str) or not value:
            return value
        # `password: …` is known for a secret only together with its key.
        return self.clean(f"{key}: {value}").removeprefix(f"{key}: ")

    def _type(self, word: str) -> str:
        known = type_named(word, self._types)
        return known.name if known else word.lower() if word.lower() in COMPANION_TYPES else DEFAULT_TYPE

    def _numbered(self, folder: str, is_retired: bool, name: str) -> str:
        """The store would find a free name itself, but by trying every number each time."""
        self._names[folder, is_retired, name] += 1
        count = self._names[folder, is_retired, name]
        return f"{name[:50]}-{count}" if count > 1 else name


def _without_heading(body: str) -> str:
    first, _, rest = body.lstrip().partition("\n")
    return rest if first.startswith("# ") and rest.strip() and not rest.lstrip().startswith("#") else body


def _add_extras(header: dict[str, Any], extras: dict[str, Any]) -> list[str]:
    """Add the source's other keys to `header`. Returns, as lines for the body, those that it cannot hold."""
    overflow, room = [], _HEADER_CHARACTERS
    for key, value in extras.items():
        text = as_text(value)
        if not _PLAIN_KEY.fullmatch(key) or len(text) > min(room, _VALUE_CHARACTERS):
            overflow.append(f"{key}: {text}")
            continue
        room -= len(key) + len(text) + 10
        is_unreadable_date = key in _VALIDITY and not moment(value)
        is_taken = key in header or key.lower() in _OURS or is_unreadable_date
        header[f"original_{key}" if is_taken else key] = value
    return overflow
