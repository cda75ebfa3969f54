"""The judgements that the fold needs: what a message is, what a reply says of the work, what may be a rule."""

from __future__ import annotations

from mnemark.task import features
from mnemark.task.classifier import Classifier
from mnemark.task.sentences import clauses, composed_text, sentences, without_quotations
from mnemark.task.words import topic, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from mnemark.task.classifier import Features
    from mnemark.task.sentences import Sentence

REQUEST, QUESTION, STATEMENT, GO_AHEAD, CHAT = "request", "question", "statement", "go-ahead", "chat"
DONE, CONTINUING, ASKING, ACKNOWLEDGED = "done", "continuing", "asking", "acknowledged"
LIFTS, RESTATES, EXCEPTS, UNRELATED = "lifts", "restates", "excepts", "unrelated"

ACTS = Classifier("act", (REQUEST, QUESTION, STATEMENT, GO_AHEAD, CHAT))
OUTCOMES = Classifier("outcome", (DONE, CONTINUING, ASKING, ACKNOWLEDGED))
SPANS = Classifier("span", ("neither", "rule", "lift"))
RELATIONS = Classifier("relation", (UNRELATED, LIFTS, RESTATES, EXCEPTS))

# Losing a live request costs more than keeping a finished one, and losing a message more than quoting a "thanks".
_SURE_DONE = 0.6
_DOUBT_IN_REQUESTS = 1.5
_LEAST_FOR_AN_ORDER = 0.85
_NOT_VERBS = frozenset("mind seen heard had been knew thought got saw did done the a on in at when after with".split())
_DOUBT_WHEN_DONE = 10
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
    has_substance = len(message.encode()) > _LONGEST_EMPTY_BYTES or bool(topic(typed) - topic(_PLEASANTRIES))
    if has_substance and chances[GO_AHEAD] + chances[CHAT] > _SURE_EMPTY:
        return STATEMENT
    if has_substance or chances[GO_AHEAD] + chances[CHAT] < _SURE_EMPTY:
        chances[GO_AHEAD] = chances[CHAT] = 0
    return max(chances, key=chances.__getitem__)


def outcome_of(reply: str) -> str:
    chances = OUTCOMES.chances(features.reply_features(reply.strip()))
    if chances[DONE] < _SURE_DONE:
        chances[DONE] = 0
    return max(chances, key=chances.__getitem__)


def reaction_to(reply: str) -> str:
    """How the agent took a message, in a word: agents acknowledge a rule, and simply do a request."""
    if not reply.strip():
        return "none"
    chances = OUTCOMES.chances(features.reply_features(reply.strip()[:300]))
    best = max(chances, key=chances.__getitem__)
    return best if chances[best] > 0.7 else f"perhaps {best}"


def spans_of(sentence: Sentence, reaction: str) -> Iterator[tuple[int, int, Features]]:
    """The whole sentence, then each clause if it has several."""
    text, parts = sentence.text, clauses(sentence.text)
    plain = without_quotations(text)
    yield 0, len(text), features.span_features(plain, sentence, True, reaction)
    for start, end in parts if len(parts) > 1 and plain == text else ():
        yield start, end, features.span_features(text[start:end], sentence, False, reaction)


def judged(message: str, reply: str) -> list[Judged]:
    found, reaction, said = [], reaction_to(reply), sentences(message)
    # What reads like a rule inside a request is often only that request's specification.
    asking = ACTS.chances(features.text_features(" ".join(sentence.text for sentence in said)))
    doubt = 1 if reaction.endswith(ACKNOWLEDGED) else 1 + _DOUBT_IN_REQUESTS * (1 - asking[STATEMENT])
    leads = {sentence.lead for sentence in said}
    for sentence in said:
        whole, *parts = [(start, end, SPANS.chances(span)) for start, end, span in spans_of(sentence, reaction)]
        rule, lift = (_combined(whole[2][key], [part[2][key] for part in parts]) for key in ("rule", "lift"))
        # An agent answers a withdrawal with "okay", not with the answer to a question or a finished job.
        rule, lift = _doubted(rule, doubt), _doubted(lift, doubt * (_DOUBT_WHEN_DONE if reaction.endswith(DONE) else 1))
        lift = 0 if sentence.text.endswith(("?", "？")) else _doubted(lift, 1 + _DOUBT_WHEN_DONE * asking[QUESTION])
        if lift < 0.5 and _is_plain_order(sentence.text):
            rule = max(rule, _LEAST_FOR_AN_ORDER)
        rule = min(rule, _MOST_FOR_A_LEAD) if sentence.text in leads and len(sentence.text) < 40 else rule
        found.append(Judged(sentence, rule, lift, [(start, end, chances["rule"]) for start, end, chances in parts]))
    return found


def relation(rule: str, message: str, said: list[Judged]) -> dict[str, float]:
    """Only meaningful where the two have a `subject` in common."""
    return RELATIONS.chances(relation_features(rule, message, said))


def relation_features(rule: str, message: str, said: list[Judged]) -> Features:
    lifting, ruling = max((s.lift for s in said), default=0), max((s.rule for s in said), default=0)
    return features.pair_features(rule, message, lifting, ruling)


def _is_plain_order(sentence: str) -> bool:
    """ "Never push to main" needs no classifier. "Never works on Safari" and "never seen that" are reports."""
    opening = words(sentence[:60])
    while opening and opening[0] in ("and", "also", "please", "oh", "btw", "remember", "请"):
        del opening[0]
    if sentence.endswith(("?", "？")) or len(opening) < 3:
        return False
    if opening[0] in ("never", "always"):
        is_inflected = opening[1].endswith(("s", "ed", "ing")) and not opening[1].endswith(("ss", "eed", "bring"))
        return not is_inflected and opening[1] not in _NOT_VERBS
    return "".join(opening).startswith(("fromnowon", "永远不", "永远别", "禁止", "严禁", "绝对不"))


def _doubted(chance: float, doubt: float) -> float:
    return chance / (chance + doubt * (1 - chance))


def _combined(whole: float, parts: list[float]) -> float:
    """A rule may be one clause of a rambling sentence; but of many clauses, one will look like a rule by chance."""
    return max(whole, 0.25 * whole + 0.75 * max(parts, default=0))
