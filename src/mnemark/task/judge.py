"""The judgements that the fold needs: what a message is, what a reply says of the work, what may be a rule."""

from __future__ import annotations

from mnemark.task import features, plain
from mnemark.task.classifier import Classifier, Detector, Features, evidence
from mnemark.task.sentences import clauses, composed_text, sentences, without_quotations
from mnemark.task.words import topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mnemark.task.sentences import Sentence

REQUEST, QUESTION, STATEMENT, GO_AHEAD, CHAT = "request", "question", "statement", "go-ahead", "chat"
DONE, CONTINUING, ASKING, ACKNOWLEDGED = "done", "continuing", "asking", "acknowledged"
RULE, LIFT = "rule", "lift"  # a replacement is both

ACTS = Classifier("act", (REQUEST, QUESTION, STATEMENT, GO_AHEAD, CHAT))
OUTCOMES = Classifier("outcome", (DONE, CONTINUING, ASKING, ACKNOWLEDGED))
# These three judge the words alone; the last weighs what they found against the sentence's surroundings.
SPANS = Detector("span", (RULE, LIFT))
MESSAGES = Detector("message", (RULE, LIFT))
REACTIONS = Detector("reaction", (RULE, LIFT))
SENTENCES = Detector("sentence", (RULE, LIFT))

# Losing a live request costs more than keeping a finished one, and losing a message more than quoting a "thanks".
_SURE_DONE = 0.5
_SURE_DONE_AFTER_WORK = 0.75
_SURE_REQUEST = 0.75
_LEAST_IF_PLAIN = 0.85
_MOST_FOR_A_LEAD = 0.3  # "a few rules:" introduces rules and is none
_SURE_EMPTY = 0.6
_LONGEST_EMPTY_BYTES = 70
_PLEASANTRIES = """yep yup ya sure fine right alright cool great perfect nice awesome brilliant lovely excellent
    ahead continue carry proceed resume sounds looks works lgtm ship plan approved agreed exactly correct start
    kk thank thx ty cheers much lot job work hi hello morning bye sí si vale dale ja gut weiter oui gracias danke merci
    继续 接着 开始 没问题 方案 通过 同意 好滴 谢谢 辛苦 多谢 收到 不错 搞定 动手 开干 这么干"""


class Judged:
    """A sentence, with the chances that it states a rule and that it lifts one. `parts` are its clauses' chances."""

    __slots__ = ("lift", "parts", "rule", "sentence")

    def __init__(self, sentence: Sentence, rule: float, lift: float, parts: list[tuple[int, int, float]]) -> None:
        self.sentence = sentence
        self.rule = rule
        self.lift = lift
        self.parts = parts


def act_of(message: str) -> str:
    typed = composed_text(message).strip()
    if not typed:
        return REQUEST  # a bare paste asks for something to be done about it
    chances = ACTS.chances(features.text_features(typed))
    # Only a message that brings up nothing of its own may be passed over.
    if chances[GO_AHEAD] + chances[CHAT] < _SURE_EMPTY:
        chances[GO_AHEAD] = chances[CHAT] = 0
    elif len(message.encode()) > _LONGEST_EMPTY_BYTES or topic(typed) - topic(_PLEASANTRIES):
        return STATEMENT
    return max(chances, key=chances.__getitem__)


def only_sets_rules(message: str) -> bool:
    """ "Use tabs" reads like a request, and asks for no work."""
    reading = Reading(message)
    said = weighed(reading, {})
    return reading.acts[REQUEST] < _SURE_REQUEST and min((max(s.rule, s.lift) for s in said), default=0) >= 0.5


def outcome_of(reply: str, has_worked: bool) -> str:
    chances = OUTCOMES.chances(features.reply_features(reply.strip()))
    if chances[DONE] < (_SURE_DONE_AFTER_WORK if has_worked else _SURE_DONE) or plain.leaves_work(reply):
        chances[DONE] = 0
    return max(chances, key=chances.__getitem__)


def chance_finished(reply: str) -> float:
    """That a reply reports a job done or answers a question, as replies to a withdrawal seldom do."""
    return OUTCOMES.chances(features.reply_features(reply.strip()))[DONE] if reply.strip() else 0.0


class Reading:
    """What a message's words alone suggest: its act, and for each sentence the chances of the whole and its clauses."""

    __slots__ = ("acts", "holds", "said", "spans")

    def __init__(self, message: str) -> None:
        self.said = sentences(message)
        whole = message_features(self.said)
        self.acts, self.holds = ACTS.chances(whole), MESSAGES.chances(whole)
        self.spans = [
            [(start, end, *_rule_and_lift(SPANS.chances(span))) for start, end, span in spans_of(sentence)]
            for sentence in self.said
        ]


def message_features(said: list[Sentence]) -> Features:
    return features.text_features(" ".join(without_quotations(sentence.text) for sentence in said))


def spans_of(sentence: Sentence) -> Iterator[tuple[int, int, Features]]:
    """The whole sentence, then each clause if it has several."""
    text, parts = sentence.text, clauses(sentence.text)
    own = without_quotations(text)
    yield 0, len(text), features.span_features(own, sentence)
    for start, end in parts if len(parts) > 1 and own == text else ():
        yield start, end, features.span_features(text[start:end], sentence, text[:start], text[end:])


def reaction_features(reply: str) -> Features:
    return features.text_features(reply.strip()[:300])


def reaction_to(reply: str) -> dict[str, float]:
    """How the agent took a message: agents acknowledge a rule or its end, and simply do a request."""
    if not reply.strip():
        return {}
    start = reaction_features(reply)
    took, outcome = REACTIONS.chances(start), OUTCOMES.chances(features.reply_features(reply.strip()[:300]))
    return {"replied": 1, **{f"reply {name}": evidence(chance) for name, chance in (took | outcome).items()}}


def after_work(reaction: dict[str, float]) -> dict[str, float]:
    """A reply that follows work reports on the work, and so says less about the message."""
    return {f"{name} after work": value for name, value in reaction.items()} or {"worked": 1}


def sentence_features(reading: Reading, reaction: dict[str, float]) -> Iterator[Features]:
    best = [(max(span[2] for span in spans), max(span[3] for span in spans)) for spans in reading.spans]
    for index, (sentence, (whole, *parts)) in enumerate(zip(reading.said, reading.spans, strict=True)):
        others = best[:index] + best[index + 1 :]
        measures = {
            "rule": evidence(whole[2]),
            "lift": evidence(whole[3]),
            "best rule": evidence(best[index][0]),
            "best lift": evidence(best[index][1]),
            "rule and lift": evidence(best[index][0]) * best[index][1],
            "weakest clause": evidence(min((part[2] for part in parts), default=whole[2])),
            "sentences": min(len(others), 6) / 3,
            "clauses": min(len(parts), 5) / 3,
            "length": min(len(sentence.text.encode()), 150) / 75,
            "another rule": max((rule for rule, _ in others), default=0),
            "another lift": max((lift for _, lift in others), default=0),
            **{f"act {act}": evidence(reading.acts[act]) for act in (REQUEST, QUESTION, STATEMENT)},
        }
        # A reply says most of the sentence that it can only be about.
        is_foremost = all(sum(best[index]) >= sum(other) for other in others)
        measures.update({f"{name} {is_foremost}": value for name, value in reaction.items()})
        measures.update({f"holds {name} {is_foremost}": evidence(chance) for name, chance in reading.holds.items()})
        if "worked" in reaction:
            # Work begun without a word was asked for by some sentence, and with no other it must be this one.
            measures["worked on this"] = min((rule for rule, _ in others), default=1)
        signals = {
            "alone": not others,
            "foremost": is_foremost,
            "first": bool(others) and sentence.is_first,
            "last": bool(others) and sentence.is_last,
            "listed": sentence.in_list,
            "asks": sentence.text.endswith(("?", "？")),
        }
        yield Features((), (name for name, holds in signals.items() if holds), measures)


def judged(message: str, reply: str, has_worked: bool = False) -> list[Judged]:
    reaction = reaction_to(reply)
    return weighed(Reading(message), after_work(reaction) if has_worked else reaction)


def weighed(reading: Reading, reaction: dict[str, float]) -> list[Judged]:
    found, leads = [], {sentence.lead for sentence in reading.said}
    for sentence, spans, each in zip(reading.said, reading.spans, sentence_features(reading, reaction), strict=True):
        rule, lift = _rule_and_lift(SENTENCES.chances(each))
        lift = 0 if sentence.text.endswith(("?", "？")) else lift
        if plain.is_withdrawal(sentence.text):
            lift = max(lift, _LEAST_IF_PLAIN)
        elif plain.is_order(sentence.text, may_lift=lift >= 0.5):
            rule = max(rule, _LEAST_IF_PLAIN)
        rule = min(rule, _MOST_FOR_A_LEAD) if sentence.text in leads and len(sentence.text) < 40 else rule
        found.append(Judged(sentence, rule, lift, [(start, end, chance) for start, end, chance, _ in spans[1:]]))
    return found


def _rule_and_lift(chances: dict[str, float]) -> tuple[float, float]:
    return chances[RULE], chances[LIFT]
