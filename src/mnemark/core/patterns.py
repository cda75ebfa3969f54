"""Regular expressions that are compiled when first used. A cold hook imports dozens, and needs few."""

import re
from typing import cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._source = (pattern, flags)

    def __getattr__(self, name: str) -> object:
        value = getattr(re.compile(*self._source), name)
        setattr(self, name, value)
        return value


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Call its methods: the functions of `re` do not accept it."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))
