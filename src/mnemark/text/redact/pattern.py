"""What a pattern is, and what it finds."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache


@dataclass(slots=True)
class Secret:
    """A span of text. `certain` means a vendor's key format; otherwise only its context or randomness suggests it."""

    kind: str
    start: int
    end: int
    certain: bool = False


@dataclass(slots=True)
class Pattern:
    """`regex` is compiled only once one of `triggers` is seen: compiling all would cost a hook too much.

    Spaces divide the triggers, and ␣ is a space within one.
    A regex starts at a literal or a word's edge and bounds what it repeats before it can fail, so matching is linear.
    The tests run `catches` and `spares`, which are templates: see tests/support/made_up.py.
    """

    kind: str
    triggers: str
    regex: str
    catches: str
    spares: str


def by_start(patterns: Iterable[Pattern], start_of: Callable[[str], str]) -> dict[str, list[tuple[str, Pattern]]]:
    """Triggers with their patterns, under their first characters, so that few need to be sought."""
    index: dict[str, list[tuple[str, Pattern]]] = {}
    for pattern in patterns:
        for trigger in (word.replace("␣", " ") for word in pattern.triggers.split()):
            index.setdefault(start_of(trigger), []).append((trigger, pattern))
    return index


@cache
def compiled(regex: str) -> re.Pattern[str]:
    return re.compile(regex, re.ASCII)
