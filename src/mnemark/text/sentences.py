"""Splitting what a person typed into sentences."""

import re
from collections.abc import Iterator

from mnemark.core.patterns import lazy_pattern

LONGEST = 300  # characters, white space at either end aside

_LINE = lazy_pattern(r"\s*+[^\r\n]++\s*+")
# Code and short quotations are matched so that the stops inside them are passed over.
_STOP = lazy_pattern(
    r"""
    `[^`]{1,200}+` | (?<!\w)"[^"]{1,200}+" | “[^“”]{1,200}+” | „[^„“]{1,200}+“ | 「[^「」]{1,200}+」
    | (?P<stop>
        (?<![.!?]) [.!?]++ [)\]*]*+ \s++
        | [。！？]++ [）」』”]*+ \s*+
        | (?<=[^\x00-\u04ff]) [!?]++ \s*+
    )""",
    re.VERBOSE,
)
_NOT_AN_END = lazy_pattern(
    r"""(?:
        (?<![\w./-]) (?: e\.?g | i\.?e | vs | cf | approx | incl | esp | mrs? | dr
                         | z\.?\ ?b | d\.\ ?h | u\.\ ?a | (?-i:[zdu]) | bzw | bspw | ca | ggf | evtl | inkl | vgl | nr )
        | (?: ^ | [:,;]\ ) [\s(#*-]* (?: \d\d? | [a-z] )   # a list marker
        | \s \.?                                           # a folder, as in "git add ."
        | \.\.                                             # an ellipsis
    ) \. \Z""",
    re.VERBOSE | re.IGNORECASE,
)
_CLAUSE_GAPS = (
    lazy_pattern(r"[;；]\s*|(?:\.\.\.|…|\s[-–—]{1,2})\s+"),
    lazy_pattern(r"[,:]\s+|[，、：]\s*"),
    lazy_pattern(r"\s(?=(?:and|but|also|so|then|because|und|aber)\s)"),
    lazy_pattern(r"\s+"),
)


def sentences(text: str) -> list[str]:
    """The sentences of `text`, each with the white space after it, so that joined they give `text` back."""
    if text.isspace():
        return [text]
    return [piece for line in _LINE.findall(text) for sentence in _at_stops(line) for piece in _at_clauses(sentence)]


def _at_stops(line: str) -> Iterator[str]:
    start = 0
    for found in _STOP.finditer(line):
        if not found["stop"]:
            continue
        before = line[max(start, found.start() - 16) : found.start() + len(found["stop"].rstrip())]
        if not _NOT_AN_END.search(before):
            yield line[start : found.end()]
            start = found.end()
    if start < len(line):
        yield line[start:]


def _at_clauses(sentence: str) -> Iterator[str]:
    start, position, end = 0, len(sentence) - len(sentence.lstrip()), len(sentence.rstrip())
    while end - position > LONGEST:
        gaps = (gap.search(sentence, position + LONGEST // 3, position + LONGEST) for gap in _CLAUSE_GAPS)
        position = next((gap.end() for gap in gaps if gap), position + LONGEST)
        while sentence[position].isspace():
            position += 1
        yield sentence[start:position]
        start = position
    yield sentence[start:]
