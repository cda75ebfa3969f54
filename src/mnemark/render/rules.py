"""What outlasts a session: the rules in force, and the user's earlier words that nobody has judged."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from mnemark.core import clock
from mnemark.notes.catalog import Catalog
from mnemark.notes.rules import LastingRule, Scope, lasting_rules, lifted_rules, with_words
from mnemark.render.block import HEADINGS, Block
from mnemark.render.quotes import quoted
from mnemark.task.candidates import Later
from mnemark.task.model import Candidate, Rule, RuleSource, RuleStatus, Said, Task
from mnemark.text.clipping import size
from mnemark.text.words import words

_QUOTE_BYTES = 1000
_DAY_BYTES, _LINE_BYTES = 14, 3
_MOST_CONSIDERED = 120


def in_force(catalog: Catalog, task: Task | None = None) -> tuple[list[Rule], list[Rule]]:
    """The lasting rules with those of a task, each once, and the task's rules that have ended here or elsewhere."""
    active, lifted = (task.active_rules, task.lifted_rules) if task else ([], [])
    try:
        lasting, ended = lasting_rules(catalog), lifted_rules(catalog) if active else []
    except sqlite3.OperationalError:  # a cache of notes that is locked or has no room must not cost the handoff
        return active, lifted
    own: list[Rule] = []
    stated: dict[str, Rule] = {}
    for rule in active:
        if same := with_words(lasting, rule.text):
            stated[same.id] = rule
        elif has_ended(rule, ended):
            lifted.append(replace(rule, status=RuleStatus.LIFTED, later=[]))
        else:
            own.append(replace(rule, scope=""))
    # Only the user ends a rule for all projects, but their words set it aside for one task.
    aside = [words(rule.text) for rule in lifted]
    lasting = [rule for rule in lasting if rule.scope is Scope.PROJECT or rule.words not in aside]
    shown = [_as_rule(rule, stated.get(rule.id)) for rule in lasting]
    return [*shown, *own], [rule for rule in lifted if not with_words(lasting, rule.text)]


def with_lifts(catalog: Catalog, task: Task) -> Task:
    """The task, with its copy of each lasting rule that was lifted elsewhere lifted too."""
    if task.active_rules:
        ended = {(rule.text, rule.at) for rule in in_force(catalog, task)[1]}
        for rule in task.active_rules:
            if (rule.text, rule.at) in ended:
                rule.status, rule.later = RuleStatus.LIFTED, []
    return task


def has_ended(said: Said, lifted: list[LastingRule]) -> bool:
    """Whether the lasting rule with these words was lifted since they were said."""
    same = with_words(lifted, said.text)
    return same is not None and same.lifted_at >= said.at


def _as_rule(rule: LastingRule, stated: Rule | None) -> Rule:
    shown = Rule(rule.text, rule.at, 0, source=RuleSource.USER, pinned=rule.pinned)
    if stated:
        shown.seq, shown.later = stated.seq, stated.later
    shown.scope, shown.explanation = rule.scope, rule.explanation
    return shown


def add_candidates(block: Block, candidates: Sequence[Candidate], most_bytes: int) -> int:
    """The likeliest that fit, each with any later words that bear on it, in order by day. Returns how many."""
    room, later = min(most_bytes, block.room) - size(HEADINGS["earlier"]), Later(candidates)
    chosen: dict[str, Candidate] = {}
    days: set[str] = set()
    for candidate in [each for each in candidates if each.is_offered][:_MOST_CONSIDERED]:
        new = [each for each in (candidate, *later.than(candidate)) if each.id not in chosen]
        new_days = {clock.day(each.at) for each in new} - days
        cost = sum(size(quoted(each.text, _QUOTE_BYTES)) + _LINE_BYTES for each in new) + _DAY_BYTES * len(new_days)
        if cost <= room:
            room, days = room - cost, days | new_days
            chosen |= {each.id: each for each in new}
    in_order = sorted(chosen.values(), key=lambda each: each.place)
    for day, said in groupby(in_order, key=lambda each: clock.day(each.at)):
        block.add("earlier", "\n  ".join([f"- {day}", *(quoted(each.text, _QUOTE_BYTES) for each in said)]), vital=True)
    return len(chosen)
