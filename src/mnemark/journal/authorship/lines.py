"""Telling from its shape whether one line is a machine's or a person's."""

from __future__ import annotations

import re
from enum import Enum, auto

_JUDGED = 300  # characters from each end of a line, which also bounds the cost of every pattern
_WORDY = 0.6
_PADDING = " " * 12  # a line copied from a terminal fills its width

# No one begins a sentence so, whatever words follow.
_SURELY_MACHINE = r"""(?x)
    \s*+(?: >(?![=.<_]) | [⏺⎿❯➜│┃├└┌╭╰╔║╚⎯] | [●◇◆✓✔✗✘✕✖⨯─━═](?!.*[\u3040-\u9fff])  # these also head Japanese lists
      | \$\ \S | [\w.-]++@[\w.-]++[: ].*[$%\#]\  | PS\ [A-Z]:\\ | [A-Z]:\\[^>]*+> | (?:\*\ )?commit\ [0-9a-f]{40}
      | \[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d | \[?\d\d:\d\d:\d\d | [A-Z][a-z]{2}\ ++\d++\ \d\d:\d\d:
      | [\[{]++\s*+" | "[^"]++":\s*+[\["{\dtfn] | //\  | /\*
      | @@\ - | diff\ --git | (?:\+\+\+|---)\ [ab]/ | [+-](?:\t|\ {4})
      | \|(?:\s|$|.*\|\s*+$) | \[\d++/\d++\]\  | -H\ ['"] )
"""
_LIKELY_MACHINE = r"""(?x)
    \s*+(?: (?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|FAIL|FAILED|PASS|PASSED)(?:$|[ :\]])
      | \[(?i:debug|info|warn\w*|error)\]
      | [\w.]*(?:Error|Exception|Warning)\b(?:\ ?\[\w++\])?:
      | (?:error|warning|fatal|hint|panic|remote)(?:\[\w++\]|\ TS\d++)?:
      | Uncaught\  | Traceback\ \( | Caused\ by: | npm\ (?:ERR|WARN|error|warn|notice) | E\ {3}
      | File\ "[^"]++",\ line
      | at\ .*:\d++\)?\s*+$ | at\ \S++\ ?\(
      | [\w./\\@-]++(?::\d++:|\(\d++,\d++\):) | \d++\ ++\| | ===\ [A-Z] | ---\ [A-Z]{4}
      | (?:GET|POST|PUT|PATCH|DELETE)\ \S++\ \d{3}\b | [\])}]++[;,]?\s*+$ | \^++~*+\s*+$
      | </?(?:div|span|p|a|ul|li|button|input|form|template|script|svg|[A-Z][a-z]\w*+)\b[^<>]*+>\s*+(?:$|<)
      | <[\w-]++\ [\w:@-]++=
      | (?:def|class)\ \w++[(:].*(?<=:)\s*+$ | from\ [\w.]++\ import\  | import\ .*\ from\ ['"]
      | (?:const|let|var)\ \w++\ = | [\w.]++\ :=\  | (?:SELECT|INSERT\ INTO|CREATE\ TABLE|ALTER\ TABLE)\  )
    | .*(?:[{]|\);|\};)\s*+$
"""
_VOICE = (
    r"(?i)(?<![\w./-])(?:i|i'm|i’m|im|i'd|i've|we|let'?s|let’s|pls|btw|hmm+|(?:can|could|would|did|do) you"
    r"|ich|wir|bitte|kannst|mach)(?![\w/=-]|\.\w)|[^\s?] ?[?？]++(?:\s*$| [A-Z])"
    r"|[我你吗嗎吧呢]|帮|幫|一下|ください|お願い|ほしい|たい|[して]て。?\s*$"
)
_LIST_ITEM = r"\s*+(?:[-*•・]|\d{1,2}[.)、）]|[A-Za-z][.)] )"
_WORD = r"[(\"'“]?[^\W\d_]++(?:['’-][^\W\d_]++)*[)\"'”.,:;!?…]*"
_CJK = r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"


class Shape(Enum):
    BLANK = auto()
    MACHINE = auto()  # a log, code, a terminal or a quotation
    VOICE = auto()  # someone speaking for themselves, or asking
    PROSE = auto()  # words, which could be anyone's
    OTHER = auto()  # indented, or mostly symbols: it goes with what is next to it


def shape_of(line: str) -> Shape:
    line = line.rstrip("\r\\")  # a backslash is how a new line is typed in some terminals
    if not line.strip():
        return Shape.BLANK
    if len(line) > 2 * _JUDGED:
        line = line[:_JUDGED] + line[-_JUDGED:]
    if re.match(_SURELY_MACHINE, line):
        return Shape.MACHINE
    is_indented = line.startswith(("  ", "\t"))
    if not is_indented and has_voice(line):
        return Shape.VOICE
    if not is_list_item(line) and re.match(_LIKELY_MACHINE, line):
        return Shape.MACHINE
    if is_indented and line.endswith(_PADDING) and not has_voice(line):
        return Shape.MACHINE
    return Shape.PROSE if not is_indented and _is_prose(line) else Shape.OTHER


def has_voice(line: str) -> bool:
    return bool(re.search(_VOICE, line[:_JUDGED]) or re.search(_VOICE, line[-_JUDGED:]))


def is_list_item(line: str) -> bool:
    return bool(re.match(_LIST_ITEM + r"(?![-*\d])", line))


def is_wordy(line: str) -> bool:
    """Whether it is mostly words, as against numbers, paths and symbols."""
    tokens = line[:_JUDGED].split()
    words = sum(bool(re.fullmatch(_WORD, token)) for token in tokens)
    return words > _WORDY * len(tokens) or bool(re.search(_CJK, line[:_JUDGED]))


def _is_prose(line: str) -> bool:
    begins_with_a_word = re.match(r" ?[^\W\d_][^\s:/.]*+(?:\s|\.?$)", line)
    return bool(begins_with_a_word) or is_list_item(line) or is_wordy(line)
