"""The words that tell what a piece of text is about."""

from __future__ import annotations

import re

_EMPTY = frozenset(
    """a about actually after again all also always am an and any anymore anything are as at back be because been
    before being btw but by can cant could did do does doing done dont each else ever every everything fine for
    forget from get go going good got had has have here hey how i if ill im in instead into is isnt it its ive
    just keep know let lets like lol longer make me mind more must my need never nevermind no not now of off oh
    ok okay on one only or our out over please pls really rule said scratch should so still stop stuff sure than
    thanks that thats the their them then there these they thing things this those to too up us use used using
    want was way we well were what when where which while why will with wont would yeah yes you your youre
    de el la los las en es que und der die das ich le les et du um""".split()
)
_EMPTY_PAIRS = frozenset(
    """不要 可以 现在 以后 之后 之前 一律 必须 不用 不能 所有 这个 那个 我们 已经 一下 就行
    直接 还是 还有 另外 刚才 规则 的话 时候 一个 不许 禁止 记得 记住 统一 使用 改成 改用
    开始 自己 什么 没有 不再 算了 对了 一次 一个 一遍 东西""".split()
)
_EMPTY_CHARACTERS = "的了吧呢啊吗嘛我你他都就也是在和与把被给别不用要先再这那请"
_ENDINGS = ("ations", "ation", "ments", "ment", "ings", "ing", "ies", "ed", "es", "s", "ly")


def is_unspaced(character: str) -> bool:
    """Chinese and Japanese are written without spaces."""
    return "\u3040" <= character <= "\u9fff"


def words(text: str) -> list[str]:
    """Lower-case words with no apostrophes; each Chinese or Japanese character is one."""
    text = text.lower().replace("'", "").replace("’", "")
    if not text.isascii():
        text = "".join([f" {c} " if "\u3040" <= c <= "\u9fff" else c for c in text])
    return re.findall(r"[^\W_]+", text)


def stem(word: str) -> str:
    for ending in _ENDINGS if word.endswith(_ENDINGS) else ():
        if word.endswith(ending) and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word[: -len(ending)]
            break
    word = word[:-1] if len(word) > 3 and word[-1] in "ey" else word
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1].isalpha() else word


def topic(text: str) -> set[str]:
    """Stems of the words that carry meaning; for unspaced scripts, pairs of characters."""
    found, previous = set(), ""
    for word in words(text):
        if not is_unspaced(word[0]):
            previous = ""
            if word not in _EMPTY and (len(word) > 1 or word.isdigit()):
                found.add(stem(word))
            continue
        if previous and previous + word not in _EMPTY_PAIRS and not {previous, word} & set(_EMPTY_CHARACTERS):
            found.add(previous + word)
        previous = word
    return found


def likeness(first: set[str], second: set[str]) -> float:
    return len(first & second) / len(first | second) if first or second else 0.0
