"""Lasting rules: `feedback` notes whose whole text is the user's checked quote."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from mnemark.core.caller import Caller
from mnemark.core.errors import Refused
from mnemark.notes.catalog import Catalog, Subset
from mnemark.notes.model import LayerName, Note
from mnemark.text.words import words

WITHDRAWN = "withdrawn"


class Scope(StrEnum):
    TASK = "task"
    PROJECT = "project"
    EVERYWHERE = "everywhere"


@dataclass
class LastingRule:
    """A note that `is_rule`, read as one."""

    note: Note

    @property
    def id(self) -> str:
        return self.note.id

    @property
    def text(self) -> str:
        return self.note.body.strip()

    @cached_property
    def words(self) -> list[str]:
        return words(self.text)

    @property
    def at(self) -> str:
        """When the user said it."""
        return str(self.note.source.get("at") or self.note.created)

    @property
    def lifted_at(self) -> str:
        return self.note.text_of("retired_at")

    @property
    def scope(self) -> Scope:
        return Scope.EVERYWHERE if self.note.layer == LayerName.GLOBAL else Scope.PROJECT

    @property
    def is_proposed_everywhere(self) -> bool:
        return self.scope is Scope.PROJECT and self.note.is_set("global_candidate")

    @property
    def pinned(self) -> bool:
        return self.note.is_set("pinned")

    @property
    def explanation(self) -> str:
        """The agent's line on what a terse quote means."""
        return self.note.text_of("explanation")

    @property
    def session(self) -> str:
        return str(self.note.source.get("session", ""))

    @property
    def record(self) -> str:
        return str(self.note.source.get("record", ""))

    def as_dict(self) -> dict[str, Any]:
        names = ("id", "text", "at", "scope", "is_proposed_everywhere", "pinned", "explanation", "session", "record")
        return {name: getattr(self, name) for name in names} | {
            "status": "active" if self.note.is_live else "lifted",
            "judged_by": self.note.text_of("rule"),
            "host": self.note.source.get("host", ""),
            "path": self.note.path,
        }


def lasting_rules(catalog: Catalog) -> list[LastingRule]:
    """Those in force, pinned ones first, then the oldest."""
    return sorted(_rules(catalog, Subset.SENDABLE), key=lambda rule: (not rule.pinned, rule.at))


def lifted_rules(catalog: Catalog) -> list[LastingRule]:
    """One that was withdrawn never ended anything."""
    ended = (rule for rule in _rules(catalog, Subset.RETIRED) if rule.note.text_of("retired") != WITHDRAWN)
    return sorted(ended, key=lambda rule: rule.lifted_at)


def _rules(catalog: Catalog, subset: Subset) -> list[LastingRule]:
    return [LastingRule(note) for note in catalog.rules(subset)]


def with_words(rules: list[LastingRule], text: str) -> LastingRule | None:
    """The last with the same words: "never push" is not "never push --force to release"."""
    spelled = words(text)
    return next((rule for rule in reversed(rules) if rule.words == spelled), None)


def require_user_for_rules(caller: Caller, *notes: Note | None) -> None:
    """An agent ends a rule only by quoting the user, and never brings one back."""
    for note in notes:
        if note and note.is_rule and caller.is_agent:
            advice = "Only they can change it. To end it, use task_update, quoting their words that ended it."
            raise Refused("user-only", f"{note.file_name} is a rule in the user's own words. {advice}")
