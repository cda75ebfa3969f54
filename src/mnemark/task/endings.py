"""Which earlier rules a message ends, or may end."""

from __future__ import annotations

from functools import lru_cache

from mnemark.task import judge
from mnemark.task.classifier import Classifier, Features, evidence
from mnemark.task.subjects import Subject
from mnemark.task.words import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.task.judge import Judged
    from mnemark.task.model import Rule

ENDED, DOUBTFUL, EXCEPTED = "ended", "doubtful", "excepted"

LIFTS, RESTATES, EXCEPTS, UNRELATED = "lifts", "restates", "excepts", "unrelated"
RELATIONS = Classifier("relation", (UNRELATED, LIFTS, RESTATES, EXCEPTS))

_COULD_LIFT = 0.02
_COULD_REPLACE = 0.5
_SURE = 0.6
_SURELY_A_RULE = 0.9
_LIKELY = 0.35
_UNSURE = 0.12
_HINTS_AT_IT = 0.1
_PLAINLY_LIFTS = 0.45
_LEAST_FOR_A_GUESS = 0.03
_CLEAR_LEAD = 1.5  # times the chance of the next rule
_MOST_COMPARED = 40
_TELLING_KINDS = ("adds", "once", "this", "task", "wh", "release", "swap", "henceforth", "lapsed", "allow", "broken")
_SHARED_KINDS = ("ask", "style", "limit", "owned")
_RULE_KINDS = frozenset(("not", "limited", "ask", "self", "owned", "limit", "style", "all", "only"))
_CHANGE_KINDS = frozenset(
    (
        "allow",
        "release",
        "swap",
        "lapsed",
        "whatever",
        "ask",
        "limit",
        "style",
        "henceforth",
        "news",
        "chafes",
        "waives",
    )
)
_GIVING_LEAVE = frozenset(("allow", "release", "waives", "whatever"))
_SWAPPING = ("instead", "switch to", "改用", "换成", "改成")
_TAKES_BACK = (
    "scratch that",
    "never mind",
    "nevermind",
    "forget that",
    "ignore that",
    "that back",
    "当我没说",
    "刚才那条",
)
_ONLY_ONCE = ("this once", "this one time", "for this one", "this time only", "one-off", "就这一次", "这次破例")

# A rule that holds work back until a plan is approved, and the words that approve one.
_PLANNING = (
    *("plan only", "only plan", "just plan", "planning only", "just a plan", "only a plan", "plan first", "plan mode"),
    *("no code", "no edits", "no changes", "any code yet", "implement yet", "anything yet", "files yet"),
    *("just discuss", "只出方案", "只给方案", "先出方案", "先给方案", "先别改", "先不要改", "先别写", "只讨论"),
)
_HANDS_OFF = ("touch any file", "change any file", "edit any file", "modify any file", "不要改任何文件", "别动代码")
_NARROWING = (" in ", " under ", " outside ", "/", "changes to ", "edits to ", "always", "comment")
_APPROVING = (
    *("approved", "go ahead", "implement", "build it", "do it", "make the change", "start coding", "proceed"),
    *("go for it", "通过", "批准", "开始", "动手", "实现", "开干", "去改", "照这个", "按这个", "就这么"),
)
_WITHHOLDING = frozenset(("dont", "not", "no", "before", "how", "wait", "别", "不", "怎"))
_ONLY_GOING_ON = ("go on", "continue", "keep going", "carry on", "继续")

# The same earlier rules meet every later message, and a task keeps fewer texts of rules than this.
_RULE_TEXTS_KEPT = 512
_subject_of_rule = lru_cache(_RULE_TEXTS_KEPT)(Subject)


class Change:
    """A message, seen as something that may end a rule."""

    __slots__ = ("finished", "lift", "message", "reply", "rule", "telling")

    def __init__(self, said: list[Judged], reply: str) -> None:
        self.lift = max(each.lift for each in said)
        self.rule = max(each.rule for each in said)
        self.telling = Subject(max(said, key=lambda each: each.lift + each.rule / 4).sentence.text)
        self.message = Subject(" ".join(each.sentence.text for each in said)[:1500])
        self.reply = Subject(reply[:200])
        self.finished = judge.chance_finished(reply[:300])


def could_change(said: list[Judged]) -> bool:
    """Talking about a rule's subject does not end it."""
    return any(each.lift >= _COULD_LIFT or each.rule >= _COULD_REPLACE for each in said)


def pair_features(rule: Subject, setting: Subject, change: Change) -> Features:
    """Of an earlier rule, with what was said around it, and a later message. Pairs are too few to learn words from."""
    message, telling = change.message, change.telling
    shared, kin = rule.shared(message), rule.kinship(message)
    echoed = rule.shared(change.reply) + rule.kinship(change.reply) / 2
    around = max(setting.shared(message), setting.shared(change.reply))
    covered = shared / (rule.weight + 0.3)
    is_new_rule = change.rule > _COULD_REPLACE
    measures = {
        "lift": evidence(change.lift),
        "lift chance": change.lift,
        "rule": change.rule,
        "shared": min(shared, 1.5),
        "shared in the telling sentence": min(rule.shared(telling), 1),
        "of the rule": 2 * covered,
        "of the message": 2 * shared / (message.weight + 0.3),
        "kin": min(kin, 1.5),
        "echoed": min(echoed, 1),
        "around": min(around, 1),
        "about it and lifts": change.lift * min(shared + kin + echoed + around, 1),
        "about it and states a rule": change.rule * min(shared + kin, 1),
        "about it and finished": change.finished * min(shared + kin, 1),
        "about it and neither": (1 - max(change.lift, change.rule)) * min(shared + kin, 1),
        "lifts for a time": change.lift * ("limited" in rule.kinds),
        "finished": change.finished,
        "states the same": (1 - change.lift) * change.rule * covered * 2,
    }
    signals = {
        **{f"kind {kind}": kind in message.kinds for kind in _TELLING_KINDS},
        "nothing in common": not (shared or kin or echoed or around),
        "no word in common": not shared,
        "an alternative": (is_new_rule or change.lift > _COULD_REPLACE) and rule.has_alternative_in(message),
        "another number": bool(shared + kin and rule.numbers and message.numbers - rule.numbers),
        "the opposite": ("not" in rule.kinds) != ("not" in telling.kinds) and covered > 0.3,
        "both forbid": "not" in rule.kinds and "not" in telling.kinds,
        **{f"both {kind}": kind in rule.kinds and kind in message.kinds for kind in _SHARED_KINDS},
        "repeats it": not rule.words - message.words and ("not" in rule.kinds) == ("not" in message.kinds),
        "was for a time": "limited" in rule.kinds,
    }
    crossed = [f"{old} then {new}" for old in rule.kinds & _RULE_KINDS for new in message.kinds & _CHANGE_KINDS]
    crossed += [f"rule {kind}" for kind in rule.kinds]  # some rules are of a sort that seldom lasts
    return Features(crossed, (name for name, holds in signals.items() if holds), measures)


def endings(rules: list[Rule], said: list[Judged], reply: str, previous: int) -> list[tuple[Rule, str, str]]:
    """(rule, what became of it, the sentence that did it). `previous` is the seq of the message before this one."""
    if not rules or not could_change(said):
        return []
    change, typed = Change(said, reply), " ".join(each.sentence.text for each in said)[:1500].lower()
    ranked = [(rule, *_relation(rule, change)) for rule in _worth_comparing(rules, change)]
    ranked.sort(key=lambda each: -each[2][LIFTS] * (1 if each[0]["status"] == "active" else 0.7))
    found: list[tuple[Rule, str, str]] = []
    explained: set[str] = set()
    is_plain = change.lift >= _PLAINLY_LIFTS
    for rule, about, chances in ranked:
        named = about.words & change.message.words
        is_named_in_full = 3 * len(named) >= 2 * max(len(about.words), 1)
        is_first = all(each[0]["status"] != "active" for each in found)
        if not (is_first or is_named_in_full or named - explained):
            continue  # one message seldom ends two rules, so a second needs words of its own
        least = _UNSURE if is_first and change.lift >= _HINTS_AT_IT else _LIKELY if is_first or is_plain else _SURE
        if chances[LIFTS] + chances[EXCEPTS] < least:
            continue
        by = max(said, key=lambda each: each.lift + each.rule / 4 + about.shared(Subject(each.sentence.text)) / 3)
        if any(cue in typed for cue in _ONLY_ONCE) or chances[EXCEPTS] > chances[LIFTS]:
            found.append((rule, EXCEPTED, by.sentence.text))
        else:
            is_named = is_named_in_full or (is_first and (named or about.has_alternative_in(change.message)))
            is_sure = is_plain and is_named and chances[LIFTS] >= _SURE
            found.append((rule, ENDED if is_sure else DOUBTFUL, by.sentence.text))
        explained |= named
    if any(each[0]["status"] == "active" for each in found) or not is_plain or "once" in change.message.kinds:
        return found
    guesses = [(rule, chances[LIFTS]) for rule, _, chances in ranked if _is_open_to_guesses(rule)]
    return found + _implied(guesses, typed, max(said, key=lambda each: each.lift).sentence.text, previous)


def sets_another(ender: Judged) -> bool:
    """Whether a sentence that ended a rule puts a new one in its place, as opposed to only giving leave."""
    text = ender.sentence.text
    if not _GIVING_LEAVE.isdisjoint(kinds := Subject(text).kinds):
        return ender.rule >= _SURELY_A_RULE
    is_swap = "henceforth" in kinds or any(cue in text.lower() for cue in _SWAPPING)
    return ender.rule >= (_HINTS_AT_IT if is_swap else _COULD_REPLACE)


def outlasts(part: str, other: str) -> bool:
    """Whether only the other part of a sentence was meant for a time, and so is the one to end."""
    return "limited" in Subject(other).kinds - Subject(part).kinds


@lru_cache(_RULE_TEXTS_KEPT)
def holds_back_work(rule: str) -> bool:
    """Whether a rule is "plan only" in some words, and so ends when a plan is approved."""
    text = rule.lower()
    return any(cue in text for cue in (*_PLANNING, *_HANDS_OFF)) and not any(word in text for word in _NARROWING)


def approves(typed: str) -> bool:
    start = typed[:120].lower()
    at = min((found for cue in _APPROVING if (found := start.find(cue)) >= 0), default=-1)
    if at >= 0:
        return not start.rstrip().endswith(("?", "？")) and _WITHHOLDING.isdisjoint(words(start[:at])[-4:])
    return judge.act_of(typed) == judge.GO_AHEAD and not any(cue in start for cue in _ONLY_GOING_ON)


def _relation(rule: Rule, change: Change) -> tuple[Subject, dict[str, float]]:
    """By the clauses that seem to be the rule, or by its whole sentence, whichever is more likely ended."""
    setting, found = _subject_of_rule(rule.get("setting", "")), []
    for about in map(_subject_of_rule, dict.fromkeys((rule.get("core", rule["text"]), rule["text"]))):
        chances = RELATIONS.chances(pair_features(about, setting, change))
        if change.rule >= _COULD_REPLACE and _differs_only_in_choice(about, change.telling):
            chances[LIFTS] = max(chances[LIFTS], _SURE)
        found.append((about, chances))
    return max(found, key=lambda each: each[1][LIFTS])


def _differs_only_in_choice(old: Subject, new: Subject) -> bool:
    """ "Always use npm", then "always use pnpm". Two bans can both hold."""
    is_one_word_apart = len(old.words - new.words) == len(new.words - old.words) == 1
    is_ban = "not" in old.kinds or "not" in new.kinds
    is_other_number = bool(old.words & new.words and old.numbers - new.numbers and new.numbers - old.numbers)
    return is_one_word_apart and not is_ban and (old.has_alternative_in(new) or is_other_number)


def _is_open_to_guesses(rule: Rule) -> bool:
    return rule["status"] == "active" and rule["source"] != "user"


def _worth_comparing(rules: list[Rule], change: Change) -> list[Rule]:
    """Among very many rules, the latest and those that hold a word of the message."""
    older, about = rules[:-_MOST_COMPARED], change.message.words
    return [rule for rule in older if any(word in rule["text"].lower() for word in about)] + rules[-_MOST_COMPARED:]


def _implied(guesses: list[tuple[Rule, float]], typed: str, by: str, previous: int) -> list[tuple[Rule, str, str]]:
    """A message that plainly ends something and names nothing: the rule just given, or the one that fits best."""
    just_given = [rule for rule, _ in guesses if rule["seq"] == previous]
    if len(just_given) == 1 and any(cue in typed[:60] for cue in _TAKES_BACK):
        return [(just_given[0], ENDED, by)]
    if not guesses or len(Subject(typed).words) < 2:
        return []
    least = max(_LEAST_FOR_A_GUESS, guesses[0][1] / _CLEAR_LEAD)
    return [(rule, DOUBTFUL, by) for rule, chance in guesses[:2] if chance >= least]
