"""A note, and the layers that notes live in."""

import os
import unicodedata
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any

INDEX_FILE = "MEMORY.md"
ARCHIVE = "archive"


class LayerName(StrEnum):
    """In the order that a note's name is looked up."""

    PROJECT = "project"
    GLOBAL = "global"
    TEAM = "team"
    ATTACHED = "attached"


LAYERS = tuple(name.value for name in LayerName)


class Status(StrEnum):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    BROKEN = "broken"


@dataclass(frozen=True)
class Layer:
    """A folder of notes. `host` names the agent that loads this folder itself, and so is not sent it.

    `is_agents` says that an agent writes its notes.
    """

    name: LayerName
    folder: str
    writable: bool = True
    host: str = ""
    is_agents: bool = False


@dataclass(slots=True, eq=False, repr=False)
class Note:
    """`name` is the file's stem. `problem` says why it is broken.

    `valid_from` and `valid_to` are UTC stamps or empty. `meta` is the whole frontmatter, every scalar as text.
    `checksum` is of the file's bytes; pass it back as `expected` to refuse a write over a change.
    """

    # In the order of the catalog's columns.
    path: str
    layer: LayerName
    folder: str
    id: str
    name: str
    type: str
    description: str
    body: str
    status: Status = Status.ACTIVE
    problem: str = ""
    created: str = ""
    updated: str = ""
    valid_from: str = ""
    valid_to: str = ""
    importance: int = 3
    checksum: str = ""
    meta: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"<Note {self.name} ({self.layer}, {self.status})>"

    @property
    def file_name(self) -> str:
        """As it is shown: like `name`, it is masked if it holds a key."""
        return self.name + self.path[-3:]

    @property
    def shown_path(self) -> str:
        return os.path.join(os.path.dirname(self.path), self.file_name)

    @property
    def has_key_in_name(self) -> bool:
        return self.name.startswith("redacted-") and not self.path.endswith(self.file_name)

    @property
    def is_live(self) -> bool:
        return self.status in (Status.ACTIVE, Status.BROKEN)

    @property
    def title(self) -> str:
        return self.text_of("title") or self.text_of("name") or self.name

    @property
    def tags(self) -> list[str]:
        return self.list_of("tags")

    @property
    def source(self) -> dict[str, Any]:
        source = self.meta.get("source")
        return source if isinstance(source, dict) else {}

    @property
    def said_by(self) -> str:
        """user, agent or tool; `repository` for a team note, whatever it claims; empty if not recorded."""
        return "repository" if self.layer == LayerName.TEAM else str(self.source.get("said_by", ""))

    @property
    def is_rule(self) -> bool:
        """Its text is the user's own words, and `rule` says who judged that they last."""
        is_own = self.layer in (LayerName.PROJECT, LayerName.GLOBAL)
        return is_own and bool(self.text_of("rule")) and self.type == "feedback" and self.said_by == "user"

    @property
    def is_users(self) -> bool:
        """The user said it, or wrote its file in the store by hand."""
        return self.said_by == "user" or (not self.said_by and self.layer != LayerName.ATTACHED)

    @property
    def is_unapproved(self) -> bool:
        """Imported or written by a subagent, and not yet accepted."""
        return self.is_set("unapproved") or "reviewed" not in self.meta.get("delegation", ("reviewed",))

    def text_of(self, key: str) -> str:
        value = self.meta.get(key)
        return value.strip() if isinstance(value, str) else ""

    def is_set(self, key: str) -> bool:
        return self.text_of(key).lower() in ("true", "yes", "on", "1")

    def list_of(self, key: str) -> list[str]:
        """A list, whether it was written as one or as words between commas."""
        value = self.meta.get(key)
        items = value.replace("，", ",").split(",") if isinstance(value, str) else value
        return [item.strip() for item in items or () if isinstance(item, str) and item.strip()]

    def as_dict(self) -> dict[str, Any]:
        names = [*(column.name for column in fields(self)), "title", "tags", "said_by"]
        return {name: getattr(self, name) for name in names} | {"path": self.shown_path}


def folded(name: str) -> str:
    """Names match whatever their case, Unicode form and choice of space, `-` or `_`."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name)
    return name.strip().casefold().removesuffix(".md").replace("_", "-").replace(" ", "-")
