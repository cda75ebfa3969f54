"""The page's words. English is the key; `zh.json` has the Chinese."""

import json
import re
import time
from functools import cache
from importlib.resources import files

from mnemark.core import clock

_LONGEST_PHRASE = 400


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self._words = translations(code)

    def __call__(self, text: str, /, **values: object) -> str:
        said = self._words.get(text, text)
        return said.format(**values) if values else said

    def count(self, number: int, one: str, many: str) -> str:
        return self(one if number == 1 and many not in self._words else many, n=f"{number:,}")

    def phrase(self, text: str) -> str:
        """Words that another part of mnemark has already filled in, such as a note's label."""
        if text in self._words or len(text) > _LONGEST_PHRASE:
            return self(text)
        for pattern, said in _phrases(self.code):
            if match := pattern.fullmatch(text):
                return said.format(**match.groupdict())
        return text

    def age(self, stored: str) -> str:
        try:
            elapsed = time.time() - clock.seconds_of(stored)
        except (ValueError, OverflowError, OSError):
            return stored
        if elapsed >= 60 * clock.DAY:
            return clock.local(stored)[:10]
        if elapsed >= clock.DAY:
            return self.count(int(elapsed // clock.DAY), "{n} day ago", "{n} days ago")
        if elapsed >= 3600:
            return self("{n} h ago", n=int(elapsed // 3600))
        return self("{n} min ago", n=int(elapsed // 60)) if elapsed >= 60 else self("just now")


@cache
def _catalogue(code: str) -> dict[str, dict[str, str]]:
    if code == "en":
        return {"page": {}, "phrases": {}}
    return dict(json.loads(files(__package__).joinpath(f"{code}.json").read_text("utf-8")))


@cache
def translations(code: str) -> dict[str, str]:
    return _catalogue(code)["phrases"] | _catalogue(code)["page"]


@cache
def _phrases(code: str) -> list[tuple[re.Pattern[str], str]]:
    return [
        (re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", re.escape(english))), said)
        for english, said in _catalogue(code)["phrases"].items()
        if "{" in english
    ]
