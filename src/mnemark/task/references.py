"""The agent's words that a terse message needs beside it: the items that it names by number, or the question."""

import re

from mnemark.text.clipping import one_line, size
from mnemark.text.sentences import sentences

_LONGEST_MESSAGE = 400  # characters; in a longer one, a number is rarely a choice
_LONGEST_CHOICE, _OPENING = 120, 20  # in a longer message, only a number that opens it or is marked
_MOST_ITEMS = 5
_CLOSING_CHARACTERS = 900
_ITEM_BYTES = 180
_QUESTION_BYTES = 180
_ENDING_BYTES = 420
# "2. text", "**B)** text", "### Option 2: text", "- [A] text", "| 2 | text |"
_ITEM = (
    r"(?m)^ {0,2}(?:#{1,4} |[-*] |\| )?\**(?:(?:[A-Za-z]{3,9}|方案|案) ?)??[#\[(]?"
    r"(\d{1,2}|[A-H])\**(?:[.):：、）\]]| [|—–-])\**(?!\d)(.{3,})$"
)
# Not part of a version, a path or a name, and not an amount.
_NUMBER = r"(?<![A-Za-z0-9./:_=-])(\d{1,2})(?:\s?[-–]\s?(\d{1,2}))?(?![A-Za-z0-9/:%_-]|\.\d)"
_BEFORE_AN_AMOUNT = r"\b(?:all|the|these|those|first|last|next|top|other|than|to|of|about|in|alle|die) $"
# "wait 3 seconds" and "add 2 columns", but not "I think 2 sounds right".
_AMOUNT = (
    r"(?i)(?<=[a-z] )\d{1,2} (?!(?:does|feels|looks|makes|needs|pls|seems|sounds|thanks|this|works)\b)"
    r"(?:[a-z]{2,20}[a-rt-z]s|ms|px|[kmg]b|sec|min)\b"
)
_OFFERS = r"(?i)\b(?:want me|should (?:i|we)|shall|would you like|do you want|ready to|proceed|soll ich)\b|吗|ますか"
_LETTER = r"(?i:option|variant|方案|案) ?([A-Ha-h])\b|^([A-Ha-h])(?:[.),]|\s*$)|(?<![\w/.-])([B-H])(?![\w/+#-]|\.\w)"


def items_named(message: str, reply: str) -> str:
    """The items of the reply's list that `message` names. Empty if it is unclear which list is meant."""
    if not reply or len(message) > _LONGEST_MESSAGE or not (labels := _labels(message)):
        return ""
    lists = [items for items in _lists(reply) if len(items) > 1]
    fitting = [items for items in lists if all(label in items for label in labels)]
    if len(fitting) > 1 and fitting[-1] is lists[-1] and fitting[-1][labels[0]] in reply[-_CLOSING_CHARACTERS:]:
        del fitting[:-1]  # the choice that the reply ends with
    if len(fitting) != 1 or _counts_something_else(message, fitting[0][labels[0]], reply):
        return ""
    chosen = [one_line(fitting[0][label].replace("**", ""), _ITEM_BYTES) for label in labels[:_MOST_ITEMS]]
    return " […] ".join(chosen)


def closing_question(reply: str) -> str:
    """The question that a reply ends with, if that is short enough to stand alone."""
    last = reply.rstrip("*_ \n").rpartition("\n")[2]
    if not last.endswith(("?", "？")):
        return ""
    said = sentences(last)
    start = len(said) - 1
    while start and said[start - 1].rstrip().endswith(("?", "？")):
        start -= 1
    question = "".join(said[start:]).strip()
    return question if size(question) <= _QUESTION_BYTES else ""


def offer(reply: str) -> str:
    """The question that a reply ends with, if it offers to do something. What a "yes" meant is otherwise unclear."""
    question = closing_question(reply)
    return question if re.search(_OFFERS, question) else ""


def ending(reply: str) -> str:
    """The last few sentences of a reply, where it asks or proposes."""
    kept: list[str] = []
    for sentence in reversed(said := sentences(reply[-4 * _ENDING_BYTES :])):
        if kept and size("".join(kept) + sentence) > _ENDING_BYTES:
            break
        kept.insert(0, sentence)
    return ("[…] " if len(kept) < len(said) else "") + one_line("".join(kept), _ENDING_BYTES, keep_end=True)


def _counts_something_else(message: str, item: str, reply: str) -> bool:
    """ "Layer 2" or "Critical 2" is no item of a list, if the reply has such things elsewhere."""
    noun = re.search(r"\b([a-z]{4,20}) #?\d", message.lower())
    if not noun or noun[1] in item[:30].lower():
        return False
    return re.search(rf"\b{noun[1]}s? #?\d|^[#*]+ ?{noun[1]}", reply.lower(), re.MULTILINE) is not None


def _labels(message: str) -> list[str]:
    labels = ["".join(groups).upper() for groups in re.findall(_LETTER, message)]
    for number in re.finditer(_NUMBER, message):
        before, (first, last) = message[: number.start()].lower(), number.groups()
        is_own_list = not before.rpartition("\n")[2].strip() and re.match(r"[.)] +\S+ \S+ \S+", message[number.end() :])
        is_amount = re.search(_BEFORE_AN_AMOUNT, before) or re.compile(_AMOUNT).match(message, number.start())
        if is_own_list or is_amount:
            continue
        if len(message) > _LONGEST_CHOICE and len(before) > _OPENING and not before.endswith(("#", "option ")):
            continue
        labels += map(str, range(int(first), int(last or first) + 1))
    return sorted(set(labels), key=lambda label: (len(label), label))


def _lists(reply: str) -> list[dict[str, str]]:
    """Each list as {label: line}. A label that comes again begins another list."""
    lists: list[dict[str, str]] = [{}]
    for item in re.finditer(_ITEM, reply):
        if item[1] in lists[-1]:
            lists.append({})
        lists[-1][item[1]] = item[0].lstrip("#-* ")
    return lists
