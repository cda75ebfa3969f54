"""The user's standing instructions: which are in force, which may be, and which have ended."""

from __future__ import annotations

from mnemark.task import endings, judge
from mnemark.task.sentences import clauses
from mnemark.task.subjects import Subject
from mnemark.task.words import likeness, topic, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.journal.events import Event
    from mnemark.task.judge import Judged
    from mnemark.task.model import Rule, Said, Task

ACTIVE = 0.5  # training already allows for how few messages set a rule
_POSSIBLE = 0.02
_STANDS_ALONE = 0.85
_LIFTED = 0.5
_WORTH_ENDING = 0.3
_MAYBE_LIFTED = 0.25
_SAME_WORDS = 0.6
_KEPT = {"active": 80, "possible": 60, "lifted": 20}
_TRIM_ABOVE_CHARACTERS = 140
_NOT_PART_OF_IT = 0.1
_MESSAGE_CHARACTERS = 60_000
_TAKEN_AS_A_RULE = "Okay."  # the reply by which part of a known rule is judged

_POINTS_BACK = frozenset(("it", "that", "them", "those", "because", "so", "myself", "otherwise", "因", "否"))


def on_user(task: Task, event: Event) -> None:
    judge_waiting(task, "")
    text, half = event.text, _MESSAGE_CHARACTERS // 2
    text = text if len(text) <= _MESSAGE_CHARACTERS else f"{text[:half]}\n{text[-half:]}"
    task.unjudged = {"text": text, "at": event.at, "seq": event.seq}


def on_agent(task: Task, event: Event) -> None:
    judge_waiting(task, event.text)


def on_approval(task: Task, event: Event) -> None:
    judge_waiting(task, "")
    _end_planning(task, {"text": "", "at": event.at, "seq": event.seq}, "the user approved a plan")


def on_explicit(task: Task, event: Event) -> None:
    """A rule added, pinned or lifted by the user, the agent or the summariser; the quote was checked on the way in."""
    judge_waiting(task, "")
    action, by = event.data["action"], event.data["by"]
    named = event.data.get("rule") or event.text
    said: Said = {
        "text": event.text,
        "at": event.data.get("said_at", event.at),
        "seq": event.data.get("said", event.seq),
    }
    same = [rule for rule in task.rules if named in rule["text"] or (rule["text"] in named and action != "pin")]
    if action == "lift":
        for rule in same:
            if rule["status"] != "lifted" and not (
                by == "summariser" and (rule.get("pinned") or rule["at"] > said["at"])
            ):
                _lift(task, rule, said, named)
                if by == "user":
                    rule["reason"] = "the user lifted it"
    elif by != "summariser" or not any(rule["status"] == "lifted" for rule in same):
        # The summariser repeats what it has read, which may be a rule that has ended since.
        known = [rule for rule in same if rule["status"] == "active" and named in rule["text"]]
        rule = known[-1] if known else _new_rule(said, named, 1.0)
        if not known:
            task.rules = sorted([*(r for r in task.rules if r not in same), rule], key=lambda r: r["at"])
        rule["source"] = by if rule["source"] != "user" else "user"
        if action == "pin":
            rule["pinned"] = True
            rule.pop("qualified_by", None)
    _trim(task)


def judge_waiting(task: Task, reply: str) -> None:
    """Judge the last user message, now that the agent's first reply to it is known or will not come."""
    message, task.unjudged = task.unjudged, None
    if message is None:
        return
    last = task.last_message
    said = judge.judged(message["text"], reply, bool(last and last["seq"] == message["seq"] and last["work"]))
    if not said:
        return
    typed = " ".join(each.sentence.text for each in said)[:1500]
    _end_earlier(task, message, said, reply)
    if any(_is_planning(rule) for rule in task.rules) and endings.approves(typed):
        _end_planning(task, {**message, "text": message["text"][:200]})
    enders = {by["text"] for rule in task.rules if (by := _ender(rule)) and by["seq"] == message["seq"]}
    for each in said:
        if each.sentence.text in enders:
            each.rule = max(each.rule, ACTIVE) if endings.sets_another(each) else min(each.rule, _WORTH_ENDING)
        if each.rule >= _POSSIBLE or each.lift >= _MAYBE_LIFTED:
            _state(task, message, each, _setting_of(each, said, reply))
    task.previous_message = message["seq"]
    _trim(task)


def _ender(rule: Rule) -> Said | None:
    return None if rule["status"] == "active" else rule.get("lifted_by") or rule.get("qualified_by")


def _setting_of(each: Judged, said: list[Judged], reply: str) -> str:
    """ "Leave it alone" is about whatever the sentences beside it and the agent's acknowledgement name."""
    at = said.index(each)
    beside = [other for other in said[max(at - 1, 0) : at + 2] if other is not each and other.rule < ACTIVE]
    is_only_rule = all(other is each or other.rule < ACTIVE for other in said)
    return " ".join([reply[:100] if is_only_rule else "", *(other.sentence.text[:100] for other in beside)]).strip()


def _state(task: Task, message: Said, each: Judged, setting: str) -> None:
    text, chance = _wording(each), round(max(each.rule, min(each.lift, _WORTH_ENDING)), 3)
    about, spelled = topic(text), words(text)
    for rule in task.rules:
        is_exact = len(rule["text"]) - 12 < len(text) < len(rule["text"]) + 12 and words(rule["text"]) == spelled
        if rule["status"] == "lifted":
            if rule["lifted_by"]["text"] == each.sentence.text and each.rule < ACTIVE:
                return  # it is shown with the rule that it ended
        elif is_exact or (rule["status"] == "active" and chance >= ACTIVE and _says_the_same(rule, text, about)):
            rule["count"] += rule["seq"] != message["seq"]
            rule["chance"] = max(rule["chance"], chance)
            rule["status"] = "active" if rule["chance"] >= ACTIVE else rule["status"]
            rule.pop("qualified_by", None)
            return
    task.rules.append(_new_rule(message, text, chance))
    core = " ".join(each.sentence.text[start:end] for start, end, part in each.parts if part >= _LIFTED)
    if core and len(each.parts) > 2:
        task.rules[-1]["core"] = core
    if setting and chance > _WORTH_ENDING:
        task.rules[-1]["setting"] = setting
    is_placed = any(
        rule.get("qualified_by", message)["text"] == each.sentence.text for rule in task.rules if "qualified_by" in rule
    )
    if each.lift >= _LIFTED and chance < ACTIVE and not is_placed:
        task.rules[-1]["may_lift"] = True


def _says_the_same(rule: Rule, text: str, about: set[str]) -> bool:
    """Only if nothing is new: "never push to main" and "never push to release" are two rules."""
    known = topic(rule["text"])
    is_negated = [not {"not", "never", "dont", "no", "不", "别"}.isdisjoint(words(t)) for t in (text, rule["text"])]
    return likeness(about, known) >= _SAME_WORDS and about - {"told", "remember"} <= known and len(set(is_negated)) == 1


def _wording(each: Judged) -> str:
    """A whole sentence, unless it is long and only part of it is the rule."""
    text = each.sentence.text
    if len(text) <= _TRIM_ABOVE_CHARACTERS or each.rule < ACTIVE or "\n" in text:
        return text
    kept = [(start, end) for start, end, chance in each.parts if chance >= _NOT_PART_OF_IT]
    return text[kept[0][0] : kept[-1][1]] if kept else text


def _end_earlier(task: Task, message: Said, said: list[Judged], reply: str) -> None:
    standing = [rule for rule in task.rules if rule["status"] != "lifted" and rule["chance"] > _WORTH_ENDING]
    for rule, fate, sentence in endings.endings(standing, said, reply, task.previous_message):
        by: Said = {**message, "text": sentence}
        if "pinned" in rule:
            continue
        about = " ".join(each.sentence.text for each in said)
        if fate == endings.ENDED:
            _lift(task, rule, by, about)
        elif rule["status"] == "active":
            if fate == endings.DOUBTFUL:
                _split_off_others(task, rule, about)
                rule["status"] = "possible"
            rule["qualified_by"] = by


def _lift(task: Task, rule: Rule, by: Said, about: str) -> None:
    _split_off_others(task, rule, about)
    rule["status"], rule["lifted_by"] = "lifted", by
    rule.pop("qualified_by", None)
    rule.pop("core", None)
    rule.pop("setting", None)


def _split_off_others(task: Task, rule: Rule, about: str) -> None:
    """Where a rule's sentence also holds another rule that `about` does not touch, that becomes a rule of its own."""
    text, touched = rule["text"], Subject(about)
    spans = clauses(text, least_bytes=8) if "\n" not in text and rule["status"] == "active" else []
    closeness = [touched.shared(part) + touched.kinship(part) for part in (Subject(text[a:b]) for a, b in spans)]
    hit = [span for span, close in zip(spans, closeness, strict=True) if close > max(closeness) / 3]
    if not hit:
        return
    start, end = hit[0][0], hit[-1][1]
    if _chance_alone(text[start:end]) < _LIFTED:
        return  # the rule's reason was named, as in "Ana has finished", and the rule goes with it
    for is_before, rest in ((True, text[:start]), (False, text[end:])):
        rest = rest.strip(" ,;:，；：.。-")
        stands_alone = bool(topic(rest)) and _POINTS_BACK.isdisjoint(words(rest))
        if (
            stands_alone
            and not endings.outlasts(text[start:end], rest)
            and (chance := _chance_alone(rest)) >= _STANDS_ALONE
        ):
            task.rules.insert(task.rules.index(rule), _new_rule(rule, rest, round(chance, 3)))
            rule["text"] = rule["text"][start:] if is_before else rule["text"].removesuffix(text[end:])
            rule.pop("core", None)


def _chance_alone(part: str) -> float:
    return max((each.rule for each in judge.judged(part, _TAKEN_AS_A_RULE)), default=0)


def _is_planning(rule: Rule) -> bool:
    return rule["status"] != "lifted" and "pinned" not in rule and endings.holds_back_work(rule["text"])


def _end_planning(task: Task, by: Said, reason: str = "") -> None:
    for rule in task.rules:
        if _is_planning(rule):
            rule["status"], rule["lifted_by"] = "lifted", by
            if reason:
                rule["reason"] = reason


def _new_rule(said: Said, text: str, chance: float) -> Rule:
    status = "active" if chance >= ACTIVE else "possible"
    return {
        "text": text,
        "at": said["at"],
        "seq": said["seq"],
        "status": status,
        "chance": chance,
        "count": 1,
        "source": "classifier",
    }


def _trim(task: Task) -> None:
    """The least certain go first. They are still in the journal."""
    for status, most in _KEPT.items():
        rules = task.rules_with(status)
        if len(rules) > most:
            if status != "lifted":
                rules.sort(
                    key=lambda rule: (
                        rule["source"] != "classifier",
                        rule["count"] > 1 and status == "active",
                        rule["chance"],
                    )
                )
            surplus = {id(rule) for rule in rules[:-most]}
            task.rules = [rule for rule in task.rules if id(rule) not in surplus]
