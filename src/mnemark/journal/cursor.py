"""What is remembered about a file of JSON lines between readings."""

from dataclasses import dataclass, field, fields
from typing import Any, Self


@dataclass
class Facts:
    """What a transcript says about itself. It is stored, so it may hold nothing secret."""

    session: str = ""
    cwd: str = ""
    branch: str = ""
    remote: str = ""
    subagent: bool = False  # the transcript is not the user's own
    # Claude Code
    first_record: str = ""  # which a fork repeats
    # Codex
    has_prompt: bool = False
    has_items: bool = False
    scripted: bool = False
    # dsh
    folder: str = ""  # where the session works now, if it has moved
    trigger: str = ""  # of the compaction under way
    shared: bool = False  # someone other than the owner has spoken
    # Gemini CLI
    idle_since: str = ""
    tokens: int = 0

    def stored(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}


@dataclass
class Stretch:
    """A part of the file that is still to be read, with the reader's `state` at its start."""

    start: int
    end: int | None = None
    state: dict[str, Any] = field(default_factory=dict)

    def stored(self) -> list[Any]:
        return [self.start, self.end, self.state]


@dataclass
class Cursor:
    """What has been read of a transcript, and what has not."""

    facts: Facts
    unread: list[Stretch]  # the last has no end
    base: int = 0  # added to an offset to give a position; it grows when the file is rewritten
    reached: int = 0
    seam: int = 0  # a checksum that shows a rewrite of what comes before `reached`
    size: int | None = None  # of the file when it was last read
    cut_short: bool = False
    recognised: bool = False  # something was said or done in it
    reader: int = 0  # the version that read it
    repeat: Stretch | None = None  # what an earlier version read, to be read again

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> Self:
        parts = {
            "facts": Facts(**_known(Facts, stored["facts"])),
            "unread": [Stretch(*stretch) for stretch in stored["unread"]],
            "repeat": Stretch(*stored["repeat"]) if stored.get("repeat") else None,
        }
        return cls(**_known(cls, stored | parts))

    def stored(self) -> dict[str, Any]:
        return vars(self) | {
            "facts": self.facts.stored(),
            "unread": [stretch.stored() for stretch in self.unread],
            "repeat": self.repeat and self.repeat.stored(),
        }


def _known(record_type: Any, stored: dict[str, Any]) -> dict[str, Any]:
    return {each.name: stored[each.name] for each in fields(record_type) if each.name in stored}
