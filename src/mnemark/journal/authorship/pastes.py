"""Finding what a person pasted or quoted into a message. A line in doubt counts as typed."""

from __future__ import annotations

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from mnemark.journal.authorship.lines import Shape, has_voice, is_list_item, is_wordy, shape_of
from mnemark.journal.authorship.marks import Span, marked_spans

_LINES_JUDGED = 300  # from each end: no one types more, so the middle of a longer text is a paste
_LONGEST_REMARK = 200  # characters in the sentence that someone adds after a paste
_LONG_DOCUMENT = 1000
_SHORTEST_JSON = 200
_LONG_OUTPUT = 5  # lines
_ALIKE = 5  # lines that begin alike, and so make a log

_CASUAL = (
    r"(?:[a-zäöü']++,? ){2}(?:\S++ ){4}|[\u3040-\u9fff]|"
    r"(?!\s).{0,200}?\b(?i:can (?:you|we)|could (?:you|we)|i (?:think|want|need|would)|please|let'?s|why|bitte)\b"
)
_HEADING = r"(#{1,4}) \S"
_REVIEW_BADGE = r"(?:High|Medium|Low) Severity\s*$|_?⚠️ Potential issue"
# The headings of a prompt that someone wrote in Markdown.
_PROMPT_HEADING = (
    r"(?i)task|goal|requirement|constraint|rule|instruction|aufgabe|ziel|anforderung|regel"
    r"|タスク|依頼|目的|要件|制約|指示|ルール|やりたい|任务|任務|目标|目標|要求|需求|规则|規則"
)
_NAMES_A_SOURCE = (
    r"(?i)(?<!\bi )(?<!\bwe )\b(?:says|said|wrote|replied|reported|schreibt|schrieb|sagt)(?: this)?\s*[:：]"
    r"|\b(?:got|received) (?:this|these|the following)\b"
    r"|\b(?:feedback|review|comments?|reply|response|e-?mail|message|report) (?:from|by) (?!me\b|my\b)"
    r"|(?<![我先再来])[说說](?:道|的)?[:：]|原文|发来|發來|(?:から|より)の(?:レビュー|指摘|コメント|回答|返信)"
)
_NAMES_OUTPUT = (
    r"(?i)\b(?:errors?|warnings?|logs?|output|trace\w*|fehler\w*|ausgabe)\s*[:：]$"
    r"|(?:报错|報錯|日志|エラー|ログ).{0,9}$"
)


class _Line(NamedTuple):
    start: int
    text: str
    shape: Shape


def paste_spans(text: str) -> list[Span]:
    """Where each paste starts and ends, in order. Pastes with nothing between them are one."""
    if len(text) < _SHORTEST_JSON and "\n" not in text and "<pasted_content" not in text:
        return []
    found, done = list[Span](), 0
    for start, end in marked_spans(text):
        found += [*_unmarked(text, done, start), (start, end)]
        done = end
    spans: list[Span] = []
    for start, end in (*found, *_unmarked(text, done, len(text))):
        touches = spans and not text[spans[-1][1] : start].strip()
        spans.append((spans.pop()[0] if touches else start, end))
    return spans


def _unmarked(text: str, start: int, end: int) -> Iterator[Span]:
    if not text[start:end].strip():
        return
    lines = _lines(text[start:end], start)
    pasted = set[int]()
    if "\n" in text:  # one line alone is the request, whatever it looks like
        paragraphs = _paragraphs(lines)
        pasted.update(_output(lines), _wrapped(lines, paragraphs), _document(lines, paragraphs))
        pasted.update(_introduced(lines, paragraphs))
        pasted.update(list(_islands(lines, pasted)))
    for index, line in enumerate(lines):
        if index in pasted:
            yield line.start, line.start + len(line.text)
        elif (first := line.text.find('{"')) >= 0 and (last := line.text.rfind("}")) - first >= _SHORTEST_JSON:
            yield line.start + first, line.start + last + 1


def _lines(text: str, start: int) -> list[_Line]:
    texts = text.split("\n", _LINES_JUDGED)
    texts += texts.pop().rsplit("\n", _LINES_JUDGED)
    lines = []
    for line in texts:
        lines.append(_Line(start, line, Shape.MACHINE if "\n" in line else shape_of(line)))
        start += len(line) + 1
    # People add their question to the end of the last line that they pasted.
    last = lines[-1].text
    if last.endswith(("?", "？")) and len(last) > 120 and not last.lstrip().startswith((">", "⏺", "●")):
        lines[-1] = lines[-1]._replace(shape=Shape.VOICE)
    return lines


def _paragraphs(lines: list[_Line]) -> list[range]:
    runs = groupby(range(len(lines)), lambda index: lines[index].shape is Shape.BLANK)
    return [range((run := list(indexes))[0], run[-1] + 1) for is_blank, indexes in runs if not is_blank]


def _output(lines: list[_Line]) -> Iterator[int]:
    """A machine's lines, with those among and beside them that show no sign of a person."""
    machine = sorted({*(index for index, line in enumerate(lines) if line.shape is Shape.MACHINE), *_alike(lines)})
    if not machine:
        return
    yield from machine
    for before, after in pairwise([-1, *machine, len(lines)]):
        gap = range(before + 1, after)
        is_inside = before >= 0 and after < len(lines)
        is_quoted = before >= 0 and lines[before].text.startswith(">")  # a reply follows each quotation
        if is_inside and not is_quoted and not any(_interrupts(lines, index) for index in gap):
            yield from gap
            continue
        for side, is_beside_machine in ((gap, before >= 0), (gap[::-1], after < len(lines))):
            for index in side if is_beside_machine else ():
                line = lines[index]
                if line.shape in (Shape.VOICE, Shape.PROSE) or is_list_item(line.text) or has_voice(line.text):
                    break
                yield index


def _islands(lines: list[_Line], pasted: set[int]) -> Iterator[int]:
    """Long output has sentences of its own, even questions. Once it has begun, a person's lines read casually."""
    if len(pasted) < _LONG_OUTPUT:
        return
    colons = [index + 1 for index in range(min(pasted)) if lines[index].text.rstrip().endswith((":", "："))]
    after_start = range(colons[-1] if colons else min(pasted), len(lines))
    for is_pasted, indexes in groupby(after_start, lambda index: index in pasted):
        run = [index for index in indexes if lines[index].shape is not Shape.BLANK]
        is_last = bool(run) and run[-1] > max(pasted)
        if is_pasted or not run or (is_last and len(run) <= 2) or lines[run[0] - 1].text.startswith(">"):
            continue
        if len(run) == 1 and run[0] > min(pasted) and is_wordy(lines[run[0]].text):
            continue  # a remark between two pastes
        if run[0] < min(pasted) and is_list_item(lines[run[0]].text):
            continue  # the person's own list comes before the output
        if not any(re.match(_CASUAL, lines[index].text) and is_wordy(lines[index].text) for index in run):
            yield from run


def _alike(lines: list[_Line]) -> list[int]:
    """A log in no known format still repeats the start of its lines."""
    starts = {
        index: line.text.split(maxsplit=1)[0]
        for index, line in enumerate(lines if len(lines) >= _ALIKE else ())
        if line.shape in (Shape.PROSE, Shape.OTHER)
        and not (is_list_item(line.text) or is_wordy(line.text) or re.match(_HEADING, line.text))
    }
    counts = Counter(starts.values())
    return [index for index, start in starts.items() if counts[start] >= _ALIKE]


def _interrupts(lines: list[_Line], index: int) -> bool:
    """Whether a line between two stretches of output may be the user's."""
    line = lines[index]
    if line.shape is not Shape.PROSE:
        return line.shape is Shape.VOICE
    if lines[index - 1].shape is Shape.BLANK and lines[index + 1].shape is not Shape.OTHER:
        return True
    # Tools capitalise their sentences and print them in English.
    begins_casually = re.match(r"[a-zäöü']++,? [a-zäöü']++[ ,]|[\u3040-\u9fff]", line.text)
    return bool(begins_casually or re.match(r"\d\d?[.)] |- ", line.text)) and is_wordy(line.text)


def _wrapped(lines: list[_Line], paragraphs: list[range]) -> Iterator[int]:
    """An agent's reply copied from a terminal keeps its margin, and its lines break in mid-sentence."""
    for paragraph in paragraphs:
        texts = [lines[index].text for index in paragraph]
        if all(text.startswith("  ") and not has_voice(text) for text in texts) and any(
            len(text) > 70 and not is_list_item(following) for text, following in pairwise(texts)
        ):
            yield from paragraph


def _document(lines: list[_Line], paragraphs: list[range]) -> range:
    """A Markdown document or a review, up to the remarks after it. A prompt written in Markdown is neither."""
    for place, paragraph in enumerate(paragraphs):
        if re.match(_REVIEW_BADGE, lines[paragraph[0]].text):
            title = paragraphs[max(place - 1, 0)]
            has_title = len(title) == 1 and lines[title[0]].shape is Shape.PROSE and lines[title[0]].text[0].isupper()
            return range(title[0] if has_title else paragraph[0], _before_remarks(lines, paragraphs[place:]))
    headings = [(index, len(found[1])) for index, line in enumerate(lines) if (found := re.match(_HEADING, line.text))]
    if len(headings) < 2:
        return range(0)
    start, levels = headings[0][0], [level for _, level in headings]
    body = "\n".join(line.text for line in lines[start:])
    is_polished = len(body) > _LONG_DOCUMENT and (body.count("**") >= 6 or "|---" in body)
    is_introduced = any(line.shape in (Shape.VOICE, Shape.PROSE) for line in lines[:start])
    has_title = levels[0] == 1 and levels.count(1) == 1
    is_prompt = any(re.search(_PROMPT_HEADING, lines[index].text) for index, _ in headings)
    if is_polished or (is_introduced and has_title and not is_prompt):
        return range(start, _before_remarks(lines, [each for each in paragraphs if each.stop > headings[-1][0]]))
    return range(0)


def _before_remarks(lines: list[_Line], paragraphs: list[range]) -> int:
    """Where a paste that runs at least through the first of these paragraphs ends."""
    for before, paragraph in pairwise(paragraphs):
        first = lines[paragraph[0]]
        is_section = len(before) == 1 and re.match(f"{_HEADING}|{_REVIEW_BADGE}", lines[before[0]].text)
        is_plain = first.shape is Shape.PROSE and not is_list_item(first.text) and "**" not in first.text
        is_short = len(first.text) < _LONGEST_REMARK and (paragraph is paragraphs[-1] or is_wordy(first.text))
        is_remark = is_plain and is_short and (paragraph is paragraphs[-1] or not first.text[0].isupper())
        if not is_section and (is_remark or first.shape is Shape.VOICE):
            return before.stop
    return paragraphs[-1].stop


def _introduced(lines: list[_Line], paragraphs: list[range]) -> Iterator[int]:
    """What follows a line such as "the reviewer wrote:" or "this is the error:"."""
    done = 0
    for index, line in enumerate(lines):
        ending = line.text.rstrip("\\ \r")[-80:]
        if index < done or not ending.endswith((":", "：")) or line.shape not in (Shape.VOICE, Shape.PROSE):
            continue
        after = paragraphs[bisect(paragraphs, index + 1, key=lambda each: each.stop) :]
        if not after:
            return
        after[0] = range(max(after[0].start, index + 1), after[0].stop)
        first = lines[after[0].start]
        if first.shape is Shape.MACHINE or is_list_item(first.text):
            continue
        if first.text.startswith(('"', "“", "„", "「")) and first.text.rstrip().endswith(('"', "”", "“", "」")):
            if re.search(_NAMES_A_SOURCE, ending) or len(first.text) > 80:
                yield after[0].start
        elif re.search(_NAMES_A_SOURCE, ending):
            done = _before_remarks(lines, after)
            # With no blank line to go by, the last line may be the user's.
            is_last_in_doubt = done == len(lines) and len(after) == 1 and len(after[0]) > 1
            yield from range(after[0].start, done - is_last_in_doubt)
        elif re.search(_NAMES_OUTPUT, ending) and first.shape is not Shape.VOICE and first.text[0].isupper():
            yield after[0].start
