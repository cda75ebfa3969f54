"""Rebuild src/mnemark/task/weights.bin from training/data, and print how well held-out rows are judged.

    uv run python training/train.py [FILE]     FILE is written instead, if it is given

The data is model-written and model-labelled; training/README.md gives its format.
"""

import math
import random
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import numpy as np
from corpus import Exchange, Pair, load
from regression import Example, Problem, stored

from mnemark.task import classifier, endings, features, judge, rules
from mnemark.task.classifier import Classifier
from mnemark.task.sentences import composed_text, sentences
from mnemark.task.subjects import Subject
from mnemark.task.words import topic

SEED = 7
FOLDS = 4
COMMONEST = 800  # messages, in which a word says nothing of their subject
EVERYDAY = 8  # a session has many more finished one-off exchanges for each rule than the data has
RULES_MET = 30  # by each message, by chance


@dataclass
class Opinion:
    """What word classifiers that were not trained on an exchange make of it."""

    reading: judge.Reading
    reaction: dict[str, float]


def placed(each: Exchange, texts: list[str]) -> Iterator[int]:
    offset = 0
    for text in texts:
        yield (offset := each.message.index(text, offset))


def word_examples(each: Exchange) -> Iterator[tuple[Classifier, Example]]:
    held = {label for _, _, label in each.marked}
    if each.act:
        yield judge.ACTS, (features.text_features(composed_text(each.message).strip()), {each.act}, 1.0)
    if each.reply:
        yield judge.OUTCOMES, (features.reply_features(each.reply), {each.outcome}, 1.0)
        yield judge.REACTIONS, (judge.reaction_features(each.reply), held, 1.0)
    said = sentences(each.message) if each.is_marked else []
    if said:
        yield judge.MESSAGES, (judge.message_features(said), held, 1.0 if each.act else 0.7)
    for sentence, offset in zip(said, placed(each, [sentence.text for sentence in said]), strict=True):
        spans = list(judge.spans_of(sentence))
        # A pair's message is marked as a whole, so which of its parts ends the rule is not known.
        for start, end, span in spans if each.act else spans[: len(said) == 1]:
            yield judge.SPANS, (span, each.labels(offset + start, offset + end), 1.0 if each.act else 0.7)


def fit_words(groups: list[list[Exchange]], table: np.ndarray) -> dict[Exchange, Opinion]:
    """Later classifiers learn how far to trust these, so they are shown judgements of rows that were held out."""
    fold_of = {each: index % FOLDS for index, group in enumerate(groups) for each in group}
    examples = [(model, example, fold) for each, fold in fold_of.items() for model, example in word_examples(each)]
    problems = []
    for model in (judge.ACTS, judge.OUTCOMES, judge.REACTIONS, judge.MESSAGES, judge.SPANS):
        own = [(example, fold) for owner, example, fold in examples if owner is model]
        problem = Problem(model, [example for example, _ in own], penalty=0.5, steps=25)
        problems.append((problem, np.array([fold for _, fold in own])))
    opinions = {}
    for fold in range(FOLDS):
        partial = table.copy()
        for problem, folds in problems:
            problem.fit(partial, folds != fold)
        for each in (each for each in fold_of if fold_of[each] == fold):
            opinions[each] = Opinion(judge.Reading(each.message), judge.reaction_to(each.reply))
    for problem, _ in problems:
        problem.fit(table)
    return opinions


def sentence_examples(each: Exchange, opinion: Opinion, report: dict[str, float]) -> Iterator[Example]:
    """Each sentence in every way that an agent may take it. `report` is the reaction of a reply about other work."""
    texts = [sentence.text for sentence in opinion.reading.said]
    labels = [each.labels(at, at + len(text)) for text, at in zip(texts, placed(each, texts), strict=True)]
    is_request, is_report = each.act == judge.REQUEST, each.outcome in (judge.DONE, judge.CONTINUING)
    views = [
        ({}, 0.3),
        (judge.after_work({}), 0.5 if is_request else 0.1),
        (judge.after_work(opinion.reaction if is_report else report), 0.3 if each.marked else 0.5),
    ]
    if each.reply:
        views.append((opinion.reaction, 1 if each.outcome != judge.DONE else 0.5 if each.marked else EVERYDAY))
    for reaction, weight in views:
        for label, found in zip(labels, judge.sentence_features(opinion.reading, reaction), strict=True):
            yield found, label, weight


def relation_examples(pairs: list[Pair], said: dict[Exchange, list[judge.Judged]]) -> Iterator[Example]:
    """The written pairs, and many chance meetings of a message with a rule that it has nothing to do with."""
    changes = {each: endings.Change(found, each.reply) for each, found in said.items() if endings.could_change(found)}
    for pair in pairs:
        if change := changes.get(pair.later):
            weight = 1.0 if pair.later.act else 0.4  # a bare pair has no reply, and is more oblique than most
            yield endings.pair_features(Subject(pair.rule), Subject(pair.setting), change), {pair.relation}, weight
    known: dict[bool, list[tuple[Subject, Subject]]] = {True: [], False: []}
    for each in said:
        for text in each.texts(judge.RULE) if each.act and not each.texts(judge.LIFT) else ():
            known[text.isascii()].append(rule := (Subject(text), Subject(each.reply[:100])))
            if change := changes.get(each):
                yield endings.pair_features(*rule, change), {endings.RESTATES}, 0.1
    chance = random.Random(SEED)
    for each, change in changes.items():
        lifts = each.texts(judge.LIFT)
        weight = 0.06 if lifts or not each.act else 0.1 if each.marked else 0.7
        for index, (rule, setting) in enumerate(chance.sample(known[each.message.isascii()], RULES_MET)):
            is_near = rule.shared(change.message) or rule.shared(change.reply) or rule.kinship(change.message)
            if (is_near or index < 3) and not may_well_end(each, change, rule):
                share = 1 if is_near else RULES_MET / 3
                yield endings.pair_features(rule, setting, change), {endings.UNRELATED}, weight * share
        # Within one session, messages and rules share a subject far more often than they do by chance.
        if each.act and not lifts:
            near = [
                pair for pair in known[each.message.isascii()] if not pair[0].words.isdisjoint(change.message.words)
            ]
            near = [pair for pair in near if not may_well_end(each, change, pair[0])]
            for rule, setting in sorted(near, key=lambda pair: -pair[0].shared(change.message))[:3]:
                yield endings.pair_features(rule, setting, change), {endings.UNRELATED}, weight / 2


def may_well_end(each: Exchange, change: endings.Change, rule: Subject) -> bool:
    is_same_subject = rule.has_alternative_in(change.message) or rule.shared(change.message) > rule.weight / 2
    return bool(each.marked) and is_same_subject


def count_words(exchanges: list[Exchange], table: np.ndarray) -> None:
    for word, count in sorted(Counter(word for each in exchanges for word in topic(each.message)).items()):
        slot, commonness = classifier.count_slot(word), min(math.log(count) / math.log(COMMONEST), 1)
        table[slot] = max(table[slot], commonness * 127 * classifier.STEP)


def figures(opinions: dict[Exchange, Opinion], said: dict[Exchange, list[judge.Judged]]) -> dict[str, float]:
    written = [each for each in said if each.act]
    acts = [(each.act, opinions[each].reading.acts) for each in written]
    found = {"act_accuracy": mean(act == max(chances, key=chances.__getitem__) for act, chances in acts)}
    for label in (judge.RULE, judge.LIFT):
        recalled, right = [], []
        for each in written:
            marked, taken = each.texts(label), [s.sentence.text for s in said[each] if getattr(s, label) >= 0.5]
            recalled += [any(mark in text or text in mark for text in taken) for mark in marked]
            right += [any(mark in text or text in mark for mark in marked) for text in taken]
        found |= {f"{label}_recall": mean(recalled), f"{label}_precision": mean(right)}
    plain = [each for each in written if not each.marked and each.outcome == judge.DONE]
    found["everyday_taken_for_rules"] = mean(any(s.rule >= rules.ACTIVE for s in said[each]) for each in plain)
    return found


def train() -> tuple[bytes, dict[str, float]]:
    """In order, since each classifier uses the judgements of those before it."""
    groups, pairs = load()
    random.Random(SEED).shuffle(groups)
    table = np.zeros(classifier.TABLE_SIZE + classifier.COUNTS_SIZE)
    count_words([each for group in groups for each in group], table)
    opinions = fit_words(groups, table)
    reports = [known.reaction for each, known in opinions.items() if each.outcome in (judge.DONE, judge.CONTINUING)]
    chance = random.Random(SEED)
    written = [(each, known, chance.choice(reports)) for each, known in opinions.items() if each.act]
    examples = [example for row in written for example in sentence_examples(*row)]
    Problem(judge.SENTENCES, examples, penalty=3.0, steps=80).fit(table)
    said = {each: judge.weighed(known.reading, known.reaction) for each, known in opinions.items()}
    Problem(endings.RELATIONS, list(relation_examples(pairs, said)), penalty=1.5, steps=80).fit(table)
    return stored(table), figures(opinions, said)


def main() -> None:
    weights, found = train()
    Path(sys.argv[1] if sys.argv[1:] else classifier.WEIGHTS_FILE).write_bytes(weights)
    for name, figure in found.items():
        print(f"{name} {figure:.3f}")


if __name__ == "__main__":
    main()
