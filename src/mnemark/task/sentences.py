"""Splitting a message into the sentences that a person composed, leaving out what they pasted or quoted."""

from __future__ import annotations

import re

LONGEST = 300  # a rule is a sentence or two
_LONGEST_ROUTINE = 900
_CHARACTERS_JUDGED = 12_000  # from each end of a long message
_MOST_SENTENCES = 120
_BULLETS = ("- ", "* ", "• ", "+ ", "· ")
_NOT_ENDS = ("e.g", "i.e", " vs", " eg", " ie", "z.b", "approx", "incl")
_ROUTINE_OPENERS = ("order", "whenever", "every time", "routine", "steps", "when ", "顺序", "每次", "流程", "步骤")
_MACHINE_LINE = (
    r"\s{4}|\t|[>$#{}<|@]|//|/\*|--\s|\[[\w:. -]{1,30}\]|\d{4}[-/]\d\d|\d\d:\d\d|at [\w.<$]+ ?\(|File \"|Traceback|"
    r"(?:TRACE|DEBUG|INFO|NOTICE|WARN|ERROR|FATAL|CRIT|SEVERE|PANIC|FAIL|PASS|SKIP|TODO|FIXME|HINT|DETAIL)[A-Z]*[ :\]]|"
    r"(?:SELECT|FROM|WHERE|INSERT|UPDATE|CREATE|ALTER) |E {2,}|npm (?:ERR|WARN)|"
    r"[\w.]{0,60}(?:Error|Exception|Warning|error|warning|fatal|hint|panic)(?:\[\w+\])?:|[\w./-]{1,120}:\d+:"
)
# A line that ends in a colon may introduce someone else's words, or a machine's. Only the first may be a list.
_QUOTING = (
    r"\b(?:says|said|wrote|sent|paste[ds]?|pasting|ticket|e?mail|readme|translate|slack|got this|from the)\b|"
    r"原文|邮件|写着|写的|(?<![先我再])说(?![明下一几两三个])|翻译|工单|发来"
)
_SHOWING = r"\b(?:logs?|output|errors?|\w*trace\w*|messages?|comments?|text|docs|getting)\b|日志|报错|输出|文档|内容"
_OWN_LIST = ("rule", "convention", "constraint", "remember", "i said", "规则", "规矩", "约定", "要求", "规范", "注意")


class Sentence:
    """A stretch of a message, with where it stands. `lead` is the line that introduced its list."""

    __slots__ = ("in_list", "is_first", "is_last", "lead", "text")

    def __init__(self, text: str, in_list: bool, lead: str) -> None:
        self.text = text
        self.in_list = in_list
        self.lead = lead
        self.is_first = self.is_last = False


def sentences(message: str) -> list[Sentence]:
    """Each `text` is a substring of `message`."""
    found: list[Sentence] = []
    lead, skip_to = "", 0
    lines = message.split("\n")
    composed = _composed(lines)
    seen = 0
    for index, line in enumerate(lines):
        seen += len(line) + 1
        if (
            index < skip_to
            or not composed[index]
            or _CHARACTERS_JUDGED < seen - len(line) < len(message) - _CHARACTERS_JUDGED
        ):
            continue
        text = line.strip()
        item = _list_item(text)
        if routine := _routine(lines, index):
            found.append(Sentence("\n".join(routine).strip(), False, ""))
            skip_to = index + len(routine)
            continue
        pieces = _split((item or text)[: 2 * _CHARACTERS_JUDGED])
        found += [Sentence(piece, bool(item), lead) for piece in pieces]
        if not item:
            lead = pieces[-1] if pieces and text.endswith((":", "：")) else lead if len(pieces) == 1 else ""
    if len(found) > _MOST_SENTENCES:
        del found[_MOST_SENTENCES // 2 : -_MOST_SENTENCES // 2]
    if found:
        found[0].is_first = found[-1].is_last = True
    return found


def composed_text(message: str) -> str:
    """The message without what was pasted or quoted into it."""
    lines = message.split("\n")
    return "\n".join(line for line, is_composed in zip(lines, _composed(lines), strict=True) if is_composed)


def clauses(sentence: str, least_bytes: int = 12) -> list[tuple[int, int]]:
    """Where a sentence's clauses start and end. A fragment too short to stand alone joins its neighbour."""
    spans: list[tuple[int, int]] = []
    start = 0
    for gap in (*re.finditer(r"[,;:] |[，；：]| [-–—]+ | (?=(?:oh and|and|but|also|btw) )", sentence), None):
        end = gap.start() if gap else len(sentence)
        if len(sentence[start:end].encode()) >= least_bytes or not gap:
            if spans and len(sentence[start:end].encode()) < least_bytes:
                start = spans.pop()[0]
            spans.append((start, end))
            start = gap.end() if gap else end
    return spans


def without_quotations(sentence: str) -> str:
    """Someone else's sentence inside quotation marks is not the user's; a quoted name or two is."""
    if not any(mark in sentence for mark in '"“「«') and " '" not in sentence:
        return sentence
    pattern = r'"[^"]*+"|“[^“”]*+”|「[^「」]*+」|«[^«»]*+»|(?<= )\'[^\']*+\'(?!\w)'
    return re.sub(pattern, lambda quoted: quoted[0] if len(quoted[0].encode()) < 18 else " QUOTE ", sentence)


def _composed(lines: list[str]) -> list[bool]:
    if len(lines) == 1:
        return [bool(lines[0].strip())]
    flags, fence, pasted = [], "", 0
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        text = line.strip()
        if fence or text.startswith(("```", "~~~", '"""')):
            flags.append(False)
            if fence:
                fence = "" if text.startswith(fence) or text.endswith(fence) else fence
            elif text.count(text[:3]) == 1:
                fence = text[:3]
        elif not text:
            flags.append(False)
            pasted = 1 if pasted == 1 else 0  # a paste ends at the first blank line after it began
        elif pasted:
            flags.append(False)
            pasted = 2
        else:
            is_code = text.endswith(("{", ");", "};")) or (re.match(_MACHINE_LINE, line) and not _list_item(text))
            flags.append(not is_code)
            if text.endswith((":", "：")):
                pasted = _introduces_paste(text[-50:].lower(), following.strip())
    return flags


def _introduces_paste(ending: str, following: str) -> bool:
    if any(word in ending for word in _OWN_LIST):
        return False
    return bool(re.search(_QUOTING, ending) or (not _list_item(following) and re.search(_SHOWING, ending)))


def _list_item(text: str) -> str:
    if text.startswith(_BULLETS):
        return text[2:].strip()
    digits = len(text) - len(text.lstrip("0123456789"))
    after = text[digits : digits + 2]
    if 0 < digits < 3 and after[:1] in (".", ")", "、", "）") and len(after) == 2 and not after[1].isdigit():
        return text[digits + 1 :].strip()
    return ""


def _routine(lines: list[str], index: int) -> list[str]:
    """An introduction and the numbered steps under it, which only make sense together."""
    opener = lines[index].strip().lower()
    if not opener.endswith((":", "：")) or not any(word in opener for word in _ROUTINE_OPENERS):
        return []
    end = index + 1
    while end < len(lines) and lines[end].strip()[:1].isdigit() and _list_item(lines[end].strip()):
        end += 1
    routine = lines[index:end]
    return routine if len(routine) > 2 and sum(map(len, routine)) <= _LONGEST_ROUTINE else []


def _split(line: str) -> list[str]:
    pieces, start = [], 0
    for end in (*re.finditer(r"(?<![.!?])[.!?]++(?= |$)|[。！？]++", line), None):
        stop = end.end() if end else len(line)
        piece = line[start:stop]
        if (
            end
            and end[0] == "."
            and (piece[:-1].lower().endswith(_NOT_ENDS) or (piece[-3:-1].strip(" (").isdigit() and len(piece) < 5))
        ):
            continue
        if (
            end
            and len(piece) < LONGEST
            and (piece.count('"') % 2 or piece.count("`") % 2 or piece.count("“") > piece.count("”"))
        ):
            continue
        start = stop
        if piece := piece.strip():
            pieces += _within_limit(piece)
    return pieces


def _within_limit(sentence: str) -> list[str]:
    if len(sentence) <= LONGEST:
        return [sentence]
    spans: list[tuple[int, int]] = []
    for start, end in clauses(sentence):
        if spans and end - spans[-1][0] <= LONGEST // 2:
            start = spans.pop()[0]
        spans.append((start, end))
    return [sentence[start:end] for start, end in spans if end - start <= LONGEST]
