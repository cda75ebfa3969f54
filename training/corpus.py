"""The training data, as README.md describes it."""

from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from mnemark.task import endings, judge

DATA = Path(__file__).with_name("data")
ACTS = dict(zip("RQSGT", judge.ACTS.labels, strict=True))
OUTCOMES = dict(zip("DCAK", judge.OUTCOMES.labels, strict=True))
RELATIONS = {**dict(zip("NLSX", endings.RELATIONS.labels, strict=True)), "R": endings.LIFTS}
MARKS = {"⟦": judge.RULE, "〖": judge.RULE, "⟪": judge.LIFT}


@dataclass(eq=False)
class Exchange:
    message: str
    reply: str = ""
    act: str = ""
    outcome: str = ""
    marked: list[tuple[int, int, str]] = field(default_factory=list)
    is_marked: bool = True  # whether no marks means no rules

    def texts(self, label: str) -> list[str]:
        return [self.message[start:end] for start, end, each in self.marked if each == label]

    def labels(self, start: int, end: int) -> set[str]:
        """Of a stretch of the message."""
        return {
            label
            for first, last, label in self.marked
            if min(last, end) - max(first, start) >= 0.6 * min(last - first, end - start)
        }


@dataclass
class Pair:
    rule: str
    setting: str
    later: Exchange
    relation: str


def load() -> tuple[list[list[Exchange]], list[Pair]]:
    """The exchanges, in groups that must stay on one side of a split, and the pairs."""
    groups = [[_exchange(*row)] for text in _texts("exchanges") for row in _rows(text)]
    pairs = []
    for story in (block for text in _texts("stories") for block in text.split("\n\n")):
        first, *rest = group = [_exchange(*row) for row in _rows(story)]
        groups.append(group)
        ended = story.partition("〖")[2].partition("〗")[0] or first.texts(judge.RULE)[0]
        for rule, later in product(first.texts(judge.RULE), rest):
            setting = f"{first.reply[:100]} {first.message.replace(rule, '')[:200]}"
            relation = endings.LIFTS if rule == ended and later.texts(judge.LIFT) else endings.UNRELATED
            pairs.append(Pair(rule, setting, later, relation))
    for code, rule, message in (row for text in _texts("pairs") for row in _rows(text)):
        labels = {"L": [judge.LIFT], "R": [judge.LIFT, judge.RULE]}.get(code, [])
        later = Exchange(message, marked=[(0, len(message), label) for label in labels], is_marked=bool(labels))
        groups.append([later])
        pairs.append(Pair(rule, "", later, RELATIONS[code]))
    return groups, pairs


def _texts(kind: str) -> list[str]:
    return [path.read_text("utf-8") for path in sorted(DATA.glob(f"{kind}-*.txt"))]


def _rows(text: str) -> list[list[str]]:
    return [line.replace("⏎", "\n").split(" ¦ ") for line in text.splitlines() if line.strip()]


def _exchange(act: str, annotated: str, outcome: str = "", reply: str = "") -> Exchange:
    message, opened, marked = "", [], []
    for character in annotated:
        if character in MARKS:
            opened.append((len(message), MARKS[character]))
        elif character in "⟧〗⟫":
            start, label = opened.pop()
            marked.append((start, len(message), label))
        else:
            message += character
    return Exchange(message, reply, ACTS[act], OUTCOMES.get(outcome, ""), marked)
