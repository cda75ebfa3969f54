"""Rebuild src/mnemark/task/weights.bin from training/data.

    uv run python training/train.py            write the weights
    uv run python training/train.py --check    hold out a fifth of the data and print how well it is judged

The data is model-written and model-labelled; training/README.md gives its format.
"""

import random
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np

from mnemark.task import classifier, features, judge
from mnemark.task.classifier import Classifier, Features
from mnemark.task.sentences import composed_text, sentences
from mnemark.task.words import subject, topic

DATA = Path(__file__).with_name("data")
SEED = 7
ACTS = dict(zip("RQSGT", judge.ACTS.labels, strict=True))
OUTCOMES = dict(zip("DCAK", judge.OUTCOMES.labels, strict=True))
RELATIONS = dict(zip("NLSX", judge.RELATIONS.labels, strict=True))
MARKS = {"⟦": "rule", "⟪": "lift"}

Example = tuple[Features, str, float]  # features, label, weight


@dataclass
class Exchange:
    act: str
    message: str
    outcome: str
    reply: str
    marked: list[tuple[int, int, str]]


def rows(path: Path) -> list[list[str]]:
    return [line.replace("⏎", "\n").split(" ¦ ") for line in path.read_text("utf-8").splitlines() if line.strip()]


def exchange(act: str, annotated: str, outcome: str, reply: str) -> Exchange:
    message, opened, marked = "", [], []
    for character in annotated:
        if character in MARKS:
            opened.append((len(message), MARKS[character]))
        elif character in "⟧⟫":
            start, label = opened.pop()
            marked.append((start, len(message), label))
        else:
            message += character
    return Exchange(ACTS[act], message, OUTCOMES[outcome], reply, marked)


def span_examples(each: Exchange) -> list[Example]:
    """Each span twice: as the agent took it, and with no reply, so that the words alone must also do."""
    examples = []
    for reaction, weight in ((judge.reaction_to(each.reply), 0.5), ("none", 0.5)):
        offset = 0
        for sentence in sentences(each.message):
            offset = each.message.index(sentence.text, offset)
            for start, end, span in judge.spans_of(sentence, reaction):
                covered = {
                    label
                    for first, last, label in each.marked
                    if min(last, offset + end) - max(first, offset + start) >= 0.6 * min(last - first, end - start)
                }
                examples += [(span, label, weight / max(len(covered), 1)) for label in sorted(covered) or ["neither"]]
    return examples


def related(pairs: list[list[str]]) -> list[list[str]]:
    return [pair for pair in pairs if subject(pair[1]) & subject(pair[2])]


def lift_examples(pairs: list[list[str]]) -> list[Example]:
    """A one-sentence message that ends a rule is also an example of a lift."""
    messages = [sentences(message) for relation, _, message in related(pairs) if relation == "L"]
    return [(next(judge.spans_of(said[0], "none"))[2], "lift", 0.7) for said in messages if len(said) == 1]


def relation_examples(pairs: list[list[str]], exchanges: list[Exchange], chance: random.Random) -> list[Example]:
    """The written pairs, and many chance meetings of a rule with a later message that shares a word with it."""
    rules = [(e.message[start:end]) for e in exchanges for start, end, label in e.marked if label == "rule"]
    topics = [topic(rule) for rule in rules]
    labelled = [(rule, message, RELATIONS[relation], 1.0) for relation, rule, message in related(pairs)]
    for each in exchanges:
        about = topic(each.message)
        met = [
            rule
            for rule, known in zip(rules, topics, strict=True)
            if len(about & known) == 1 and rule not in each.message
        ]
        if met and not any(label == "lift" for _, _, label in each.marked):
            labelled.append((chance.choice(met), each.message, judge.UNRELATED, 0.4))
    return [
        (judge.relation_features(rule, message, judge.judged(message, "")), label, weight)
        for rule, message, label, weight in labelled
    ]


def fit(model: Classifier, examples: list[Example], table: np.ndarray, penalty: float) -> None:
    """Multinomial logistic regression with an L2 penalty, by full-batch Adam; adds the weights into `table`."""
    owners, slots, values = [], [], []
    for index, (each, _, _) in enumerate(examples):
        for group, value in ((each.words, each.word_scale), (each.signals, 1.0)):
            slots += model.slots(sorted(group))
            owners += [index] * len(group)
            values += [value] * len(group)
    used, columns = np.unique(slots, return_inverse=True)
    owner, value = np.array(owners), np.array(values)
    truth = np.array([[label == name for _, label, _ in examples] for name in model.labels], dtype=float)
    importance = np.array([weight for _, _, weight in examples])
    weights = np.zeros((len(model.labels), len(used)))
    mean, spread = np.zeros_like(weights), np.zeros_like(weights)
    for step in range(1, 151):
        scores = np.array([np.bincount(owner, row[columns] * value, len(examples)) for row in weights])
        odds = np.exp(scores - scores.max(axis=0))
        errors = (odds / odds.sum(axis=0) - truth) * importance
        gradient = np.array([np.bincount(columns, row[owner] * value, len(used)) for row in errors]) + penalty * weights
        mean, spread = 0.9 * mean + 0.1 * gradient, 0.99 * spread + 0.01 * gradient**2
        rate = 0.05 * (1 - step / 160)
        weights -= rate * (mean / (1 - 0.9**step)) / (np.sqrt(spread / (1 - 0.99**step)) + 1e-8)
    for index, row in enumerate(weights):
        np.add.at(table, used + index, row)
    classifier.use_weights(stored(table))


def stored(table: np.ndarray) -> bytes:
    return np.clip(np.round(table / classifier.STEP), -127, 127).astype(np.int8).tobytes()


def train(exchanges: list[Exchange], pairs: list[list[str]]) -> bytes:
    """In order, since each classifier uses the judgements of those before it."""
    table = np.zeros(classifier.TABLE_SIZE)
    acts = [(features.text_features(composed_text(e.message).strip()), e.act, 1.0) for e in exchanges]
    fit(judge.ACTS, acts, table, penalty=0.5)
    fit(judge.OUTCOMES, [(features.reply_features(e.reply), e.outcome, 1.0) for e in exchanges], table, penalty=0.5)
    spans = [example for each in exchanges for example in span_examples(each)]
    # The relation classifier learns how far to trust the span classifier, so at first that must not know the pairs.
    fit(judge.SPANS, spans, table.copy(), penalty=1.0)
    relations = relation_examples(pairs, exchanges, random.Random(SEED))
    fit(judge.SPANS, spans + lift_examples(pairs), table, penalty=1.0)
    fit(judge.RELATIONS, relations, table, penalty=2.0)
    return stored(table)


def check(exchanges: list[Exchange], pairs: list[list[str]]) -> dict[str, float]:
    counts: Counter[str] = Counter()
    for each in exchanges:
        counts["act"] += judge.act_of(each.message) == each.act
        counts["outcome"] += judge.outcome_of(each.reply) == each.outcome
        rules = [each.message[start:end] for start, end, label in each.marked if label == "rule"]
        found = [said.sentence.text for said in judge.judged(each.message, each.reply) if said.rule >= 0.5]
        counts.update(rules=len(rules), found=len(found))
        counts["recalled"] += sum(any(rule in text or text in rule for text in found) for rule in rules)
        counts["right"] += sum(any(rule in text or text in rule for rule in rules) for text in found)
    for relation, rule, message in (pairs := related(pairs)):
        chances = judge.relation(rule, message, judge.judged(message, ""))
        counts["relation"] += max(chances, key=chances.__getitem__) == RELATIONS[relation]
    return {
        "act_accuracy": counts["act"] / len(exchanges),
        "outcome_accuracy": counts["outcome"] / len(exchanges),
        "rule_recall": counts["recalled"] / counts["rules"],
        "rule_precision": counts["right"] / counts["found"],
        "relation_accuracy": counts["relation"] / len(pairs),
    }


def main() -> None:
    exchanges = [exchange(*row) for path in sorted(DATA.glob("exchanges-*.txt")) for row in rows(path)]
    pairs = [row for path in sorted(DATA.glob("pairs*.txt")) for row in rows(path)]
    if "--check" not in sys.argv:
        Path(classifier.WEIGHTS_FILE).write_bytes(train(exchanges, pairs))
        return
    chance = random.Random(SEED)
    chance.shuffle(exchanges)
    pairs.sort(key=lambda pair: crc32(pair[1].encode()))  # so that a rule's pairs stay on one side
    held, held_pairs = len(exchanges) // 5, len(pairs) // 5
    train(exchanges[held:], pairs[held_pairs:])
    for name, figure in check(exchanges[:held], pairs[:held_pairs]).items():
        print(f"{name} {figure:.3f}")


if __name__ == "__main__":
    main()
