"""Wordings so plain that no classifier may overrule them."""

from __future__ import annotations

from mnemark.task.sentences import clauses, without_quotations
from mnemark.task.words import words

_OPENERS = frozenset(
    "and also but please pls oh ok okay btw remember important rule make be sure to 请 还 有 另 外 记 住".split()
)
_NOT_VERBS = frozenset(
    """mind seen heard had been knew thought got saw did done the a an on in at when after with before for that this
    again once me ran went came took made felt found good nice happy fun one two null zero empty true false""".split()
)
_HENCEFORTH = ("from now on ", "going forward ", "from here on ", "从 现 在 起 ", "从 现 在 开 始 ", "今 后 ")
_FORBIDDING = ("do not ever ", "dont ever ", "you must never ", "you must always ", "you should never ")
_FORBIDDING_ZH = (
    "永 远 不 要 ",
    "永 远 别 ",
    "始 终 使 用 ",
    "严 禁 ",
    "绝 对 不 ",
    "以 后 都 ",
    "以 后 别 ",
    "以 后 不 要 ",
)
_PERMITTING = frozenset(("can", "may", "free", "fine", "ok", "need", "longer", "可", "随"))
_WITHDRAWING = (
    *(f"{verb} what i {said}" for verb in ("forget", "ignore", "disregard") for said in ("said", "told")),
    *("disregard my", "ignore my earlier", "i take that back", "i take it back", "no longer applies"),
    *("is lifted", "been lifted", "that rule is gone", "forget that rule", "drop that rule", "forget the rule"),
    *("当我没说", "那条作废", "那条取消", "限制解除", "限制取消", "我收回"),
)
_UNFINISHED = (
    *("still need", "still have to", "still fail", "am now", "i'm now", "next i", "i'll now", "now i'll", "then i'll"),
    *("not yet", " yet.", "haven't", " so far", "in progress", "next is", "next step", "next up", "moving on to"),
    *("还没", "尚未", "接下来", "下一步", "正在", "还差", "还需要", "还剩"),
)


def is_order(sentence: str, may_lift: bool) -> bool:
    """ "Never push to main" is one. "Never works on Safari" and "never seen that" are reports."""
    if sentence.endswith(("?", "？")):
        return False
    own = without_quotations(sentence)
    # Further in, a bare "never" often goes on describing a bug, so there it needs an "and" after a comma.
    starts = [at for at, _ in clauses(own) if not at or (own.startswith("and ", at) and own[at - 2] == ",")]
    return any(_opens_with_order(words(own[at : at + 80]), may_lift) for at in starts)


def is_withdrawal(sentence: str) -> bool:
    text = without_quotations(sentence).lower()
    return any(phrase in text for phrase in _WITHDRAWING) and not text.endswith(("?", "？")) and "n't " not in text


def leaves_work(reply: str) -> bool:
    """Whether a reply ends by saying that something remains, whatever it has finished."""
    ending = reply[-160:].lower().replace("’", "'")
    return any(phrase in ending for phrase in _UNFINISHED)


def _opens_with_order(opening: list[str], may_lift: bool) -> bool:
    while opening and opening[0] in _OPENERS:
        del opening[0]
    if len(opening) < 3:
        return False
    spelled = " ".join(opening)
    if opening[:2] == ["禁", "止"]:
        return "的" not in opening  # 禁止访问的页面 is a page, not a ban
    if opening[0] in ("never", "always"):
        is_inflected = opening[1].endswith(("s", "ed", "ing")) and not opening[1].endswith(("ss", "eed", "bring"))
        is_about_one_thing = opening[0] == "always" and ("in that" in spelled or "on that" in spelled)
        return not (is_inflected or is_about_one_thing or opening[1] in _NOT_VERBS)
    is_permission = may_lift and not _PERMITTING.isdisjoint(opening)
    return not is_permission and spelled.startswith((*_HENCEFORTH, *_FORBIDDING, *_FORBIDDING_ZH))
