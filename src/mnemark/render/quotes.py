"""Quoting the user: whole messages, rules, and as much of the rest as fits."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from mnemark.core import clock
from mnemark.render.block import Block
from mnemark.task.messages import is_reply
from mnemark.task.model import Message, Rule, Statement, Task, is_quoted_in
from mnemark.task.statements import precedence
from mnemark.text.clipping import clip, one_line, size

_HEADING_BYTES = 80
_MOST_PASTES_SHOWN = 2
_SCOPES = {"project": "this project", "everywhere": "all projects"}


def quoted(text: str, most_bytes: int) -> str:
    """Further lines are indented, so that none reads as an entry of ours."""
    text = re.sub(r"\n(?:[ \t\r]*\n)+", "\n", clip(text.strip(), most_bytes, keep_end=True))
    return '"' + text.replace("\n", "\n  ") + '"'


def pointer(seq: int) -> str:
    return f"ctx_history seq {seq}" if seq > 0 else "on another machine"


def message_text(message: Message, most_bytes: int) -> str:
    """What was typed comes first in the budget; a paste gets an excerpt."""
    typed = [passage for passage in message.passages if not passage.pasted]
    pastes = len(message.passages) - len(typed)
    share = max(most_bytes * 3 // 4 if pastes else most_bytes, 1) / max(size(message.typed), 1)
    excerpt = max(most_bytes - size(message.typed), most_bytes // 4) // 2 // max(pastes, 1)
    parts = [
        _paste(one_line(passage.text, max(excerpt, 120), keep_end=True), passage.pasted, message.seq)
        if passage.pasted
        else quoted(passage.text, max(int(size(passage.text) * share), 120))
        for passage in message.passages
    ]
    return " · ".join(parts) + (f" (whole: {pointer(message.seq)})" if share < 1 and not pastes else "")


def rule_line(rule: Rule) -> str:
    where = _SCOPES.get(rule.scope)
    facts = [clock.day(rule.at), where] if where else [clock.local(rule.at)]
    facts += ["pinned"] * rule.pinned + [f"said {rule.count} times"] * (rule.count > 1)
    gloss = f" · the agent's reading: {one_line(rule.explanation, 200)}" if rule.explanation else ""
    later = (f" · later, {clock.local(said.at)}: {quoted(said.text, 400)}" for said in rule.later)
    return f"- {quoted(rule.text, 1200)} ({', '.join(facts)}){gloss}{''.join(later)}"


def add_rules(block: Block, rules: Sequence[Rule]) -> list[Rule]:
    """Returns those that were shown. A rule and the later words about it stand or fall together."""
    shown = []
    for place, rule in sorted(enumerate(rules), key=lambda pair: (not pair[1].pinned, -pair[1].count, -pair[0])):
        if block.used > block.limit * 0.7:  # leave room for the steps, however many rules there are
            block.leave_out("rules")
        elif block.add("rules", rule_line(rule), order=place, vital=True):
            shown.append(rule)
    return shown


def unsaid(statements: Iterable[Statement], rules: Sequence[Rule]) -> list[Statement]:
    """Without those that are shown as a rule, or beside one."""
    shown = [said for rule in rules for said in (rule, *rule.later, rule.lifted_by) if said and said.text]
    return [each for each in statements if not any(is_quoted_in(each, said) and each.seq <= said.seq for said in shown)]


def add_statements(block: Block, task: Task, statements: Sequence[Statement], room: int) -> None:
    """All of them if they fit in `room` more bytes, and otherwise the weightiest. They are shown in order."""
    room = min(room, block.room) - _HEADING_BYTES
    chosen: dict[int, list[Statement]] = {}
    costs: dict[int, int] = {}
    count = 0
    for _, equals in groupby(sorted(statements, key=precedence(task), reverse=True), precedence(task)):
        statement, *others = equals  # of one message
        group = sorted([*chosen.get(statement.message, ()), statement, *others], key=lambda each: each.place)
        cost = size(statements_line(group)) + 2
        room -= cost - costs.get(statement.message, 0)
        if room < 0:
            break  # not `continue`: what outweighs an earlier statement may be what ended it
        chosen[statement.message], costs[statement.message] = group, cost
        count += 1 + len(others)
    omitted = {statement.message for statement in statements} - chosen.keys()
    numbers = sorted(chosen)
    for before, number in zip([0, *numbers], numbers, strict=False):
        gap = "- […]\n" if any(before < other < number for other in omitted) and _is_reply(chosen[number]) else ""
        block.add("said", gap + statements_line(chosen[number]), order=number, vital=True)
    block.leave_out("said", len(statements) - count)


def _is_reply(statements: Sequence[Statement]) -> bool:
    """It would seem to answer whatever is shown above it."""
    return not statements[0].context and is_reply(statements[0].text)


def statements_line(statements: Sequence[Statement]) -> str:
    """Some or all of one message, with each gap marked."""
    first, parts, pastes = statements[0], [], 0
    for is_pasted, group in groupby(enumerate(statements), key=lambda pair: bool(pair[1].pasted)):
        if is_pasted:
            for _, paste in group:
                parts += [_paste(paste.text, paste.pasted, paste.seq)] if pastes < _MOST_PASTES_SHOWN else []
                pastes += 1
            continue
        text = ""
        for index, statement in group:
            follows = statements[index - 1].place + 1 if index else 0
            text = (text if statement.place == follows else f"{text.rstrip()} […] ".lstrip()) + statement.text
        is_cut = statement is statements[-1] and not statement.is_last
        parts.append(quoted(text.rstrip() + (" […]" if is_cut else ""), 20_000))
    said = " · ".join(parts)
    if first.is_choice:
        said = f"chose {said}"
    remarks = [first.occasion, first.context and f"after the agent's {quoted(first.context, 420)}"]
    return f"- {clock.local(first.at)} {said}".replace("-  ", "- ", 1) + "".join(f" ({r})" for r in remarks if r)


def _paste(excerpt: str, pasted: int, seq: int) -> str:
    if "[…]" not in excerpt:
        return f"pasted «{excerpt}»"
    amount = f"{pasted / 1000:.0f} KB" if pasted >= 1000 else f"{pasted} bytes"
    return f"pasted {amount} ({pointer(seq)}) «{excerpt}»"
