"""Which earlier rules a message ends, or may end."""

from __future__ import annotations

from mnemark.task import judge
from mnemark.task.features import kinds_in
from mnemark.task.words import subject, topic, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.task.judge import Judged
    from mnemark.task.model import Rule

ENDED, DOUBTFUL, EXCEPTED = "ended", "doubtful", "excepted"

_COULD_LIFT = 0.1
_SURE = 0.5
_UNSURE = 0.3
_PLAINLY_LIFTS = 0.6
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
_RESTRICTS = frozenset(("ask", "self", "owned", "limited"))
_CHOOSES = frozenset(("use", "using", "用"))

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


def endings(rules: list[Rule], said: list[Judged], reply: str, previous: int) -> list[tuple[Rule, str, str]]:
    """(rule, what became of it, the sentence that did it). `previous` is the seq of the message before this one."""
    telling = [each for each in said if each.lift >= _COULD_LIFT or each.rule >= _SURE]
    if not telling:
        return []  # talking about a rule's subject does not end it
    plainest = max(telling, key=lambda each: each.lift)
    typed = " ".join(each.sentence.text for each in (said if plainest.lift >= _SURE else telling))[:1500]
    about = subject(typed)
    if plainest.lift >= _SURE and judge.reaction_to(reply).endswith(judge.ACKNOWLEDGED):
        about |= subject(reply[:200])  # "you can load images yourself" names no rule, but "I'll flash it" does
    related = [(rule, judge.relation(_core(rule), typed, said)) for rule in rules if about & subject(_core(rule))]
    related.sort(key=lambda pair: -pair[1][judge.LIFTS] * _closeness(pair[0], about))
    found: list[tuple[Rule, str, str]] = []
    for rule, chances in related:
        known = topic(_core(rule))
        by = max(telling, key=lambda each: each.lift + 0.3 * bool(known & topic(each.sentence.text))).sentence.text
        if found and 2 * len(known & topic(typed)) < max(len(known), 1):
            continue  # one message seldom ends two rules, so a second must be named in full
        if any(cue in typed.lower() for cue in _ONLY_ONCE) or chances[judge.EXCEPTS] >= max(
            _UNSURE, chances[judge.LIFTS]
        ):
            found.append((rule, EXCEPTED, by))
        elif chances[judge.LIFTS] >= _UNSURE:
            found.append((rule, ENDED if chances[judge.LIFTS] >= _SURE else DOUBTFUL, by))
    if found or plainest.lift < _PLAINLY_LIFTS:
        return found
    return _implied([rule for rule in rules if _is_open_to_guesses(rule)], typed, plainest.sentence.text, previous)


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


def _is_open_to_guesses(rule: Rule) -> bool:
    return rule["status"] == "active" and rule["source"] != "user"


def _core(rule: Rule) -> str:
    return rule.get("core", rule["text"])


def _kinds(text: str) -> set[str]:
    return set(kinds_in(text, words(text)))


def _closeness(rule: Rule, about: set[str]) -> float:
    is_for_a_time = "limited" in _kinds(rule["text"])
    return len(about & subject(_core(rule))) + 2 * is_for_a_time + (rule["status"] == "active")


def _implied(active: list[Rule], typed: str, by: str, previous: int) -> list[tuple[Rule, str, str]]:
    """A message that plainly ends something and names nothing: the rule just given, or the only one that fits."""
    just_given = [rule for rule in active if rule["seq"] == previous]
    if len(just_given) == 1 and any(cue in typed[:60].lower() for cue in _TAKES_BACK):
        return [(just_given[0], ENDED, by)]
    kinds, fitting = _kinds(typed), []
    if "once" in kinds or len(topic(typed)) < 2:
        return []
    if kinds & {"allow", "release"}:
        fitting.append([rule for rule in active if "limited" in _kinds(rule["text"])])
        fitting.append([rule for rule in active if _RESTRICTS & _kinds(rule["text"])])
    if "swap" in kinds:
        fitting.append([rule for rule in active if _CHOOSES.intersection(words(_core(rule)))])
    return next(([(rules[0], DOUBTFUL, by)] for rules in fitting if len(rules) == 1), [])
