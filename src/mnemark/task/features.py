"""What the classifiers look at. Change this, and the weights must be rebuilt."""

from __future__ import annotations

from functools import lru_cache
from itertools import pairwise

from mnemark.task.classifier import Features
from mnemark.task.shapes import shape
from mnemark.task.words import is_unspaced, stem, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.task.sentences import Sentence

# Words that do the same job, so that what is learnt of one holds for the rest. Chinese ones are matched anywhere.
_KINDS = {
    "all": "always every everywhere everything all any anything anywhere each whenever throughout ever nothing "
    "whatever across siempre immer toujours sempre всегда 所有 一律 统一 都 每次 任何 凡是 全部 永远 始终 一概 必ず "
    "常に",
    "not": "never dont no not without avoid cant cannot wont mustnt shouldnt nobody none nunca nie nicht kein keine "
    "jamais pas não не никогда 不要 别 不能 不许 不准 禁止 不用 严禁 勿 不得 ないで",
    "must": "must has have should needs required mandatory stays stay remain goes gets 必须 得 务必 需要 应该 只能",
    "only": "only just solo nur только 只 仅",
    "later": "onwards forward future henceforth until default rest 以后 今后 往后 之后 后面 从现在 默认 期间",
    "aside": "btw fyi ps remember note heads reminder important rule rules convention policy 对了 记住 注意 提醒 "
    "规矩 规范 约定",
    "adds": "also too either another additionally plus 另外 还有 也 此外 同样",
    "we": "we our were us ours team teams repo company client house 我们 咱们 团队 公司 项目 客户 甲方",
    "self": "myself mine ill 我自己 我来",
    "ask": "ask asking check tell confirm approval permission okay 问我 确认 同意 告诉我",
    "limit": "under max maximum limit budget cap capped least most below over within minimum pinned stuck frozen "
    "locked support supports compatible 以内 上限 最多 不超过 至少 兼容 锁",
    "owned": "owns belongs theirs alone touch limits hands generated vendored readonly untouched 碰 归 负责 只读",
    "style": "lowercase uppercase spelling indent tabs spaces naming prefix comments docstrings emoji emojis "
    "answers replies english tone commits 注释 命名 缩进 回答 回复 中文 英文",
    "task": "add fix rename make write create remove delete move update bump change implement build refactor "
    "extract convert replace split port migrate generate show find look investigate clean set wire hook turn swap "
    "sort draft plot rerun revert 加 修 写个 改成 删 帮我 看下 看看 实现 生成 查",
    "broken": "fails failing failed broken crashes crash error errors bug wrong throws hangs stuck blank missing "
    "doesnt isnt keeps returns shows flaky slow weird twice 报错 失败 崩 挂了 不对 卡 没反应 不显示 总是 一直",
    "this": "this that here these those it 这个 这里 那个 这次 一下",
    "once": "once today tonight temporarily quick quickly exception 这一次 今天 临时 破例",
    "wh": "what whats why how where wheres which who does is are whos 什么 为什么 怎么 哪 吗 为啥 是不是",
    "end": "anymore longer lifted over dropped scratch forget ignore cancel nevermind mind earlier said ended gone "
    "done 作废 取消 解除 不用管 不再 收回 算了 之前 刚才 撤销 结束",
    "allow": "can free fine allowed ahead may welcome okay 可以 随便 放开 允许",
    "swap": "instead switch switched switching moved moving now actually rather changed upgraded raised 改用 换成 "
    "改为 现在",
    "past": "was had used yesterday ago last told says said wrote apparently 以前 昨天 上次 他说",
    "ack": "understood noted got okay ok will sure right acknowledged gotcha 明白 好的 收到 记住 了解 知道",
    "next": "next ill let going looking checking starting remaining remains still yet left need needs trying 接下来 "
    "下一步 正在 还没 还剩 先 继续 还有 还差",
    "done": "done fixed added renamed removed updated finished complete passes pass passing green 已 完成 好了 通过",
}
# Turns of phrase that end or replace an arrangement, matched against the words with single spaces between them.
_PHRASES = {
    "release": "no longer|any more|anymore|dont have to|dont need to|no need|fair game|go back to|you can|feel free|"
    "is fine|are fine|is over|is ok|take back|changed my mind|never mind|stop |got merged|landed|不 用|不 必|可 以|"
    "就 行|恢 复",
    "lapsed": "after all|changed my mind|change of plan|what i said|i said earlier|i told you|was wrong|take back|"
    "take that back|turns out|no longer|any more|anymore|is lifted|is over|is back|are back|back to|is done|finished|"
    "merged|landed|scratch that|scrap th|forget what|forget the|forget about|doesnt apply|ya no|nicht mehr|wieder|"
    "之 前 说|刚 才 说|前 面 说|作 废|取 消|解 除|结 束 了|完 了|改 回|不 用 再|不 用 了",
    "news": "shipped|landed|merged|approved|signed off|sign off|upgraded|arrived|finished|is done|s done|went out|"
    "came back|came through|gave us|gave you|gave me|decided|settled|agreed|talked to|spoke to|turns out|apparently|"
    "finally|got bumped|we moved|weve moved|migrated|update|correction|heads up|good news|resolved|expired|retired|"
    "过 了|完 了|好 了|批 了|定 了|到 了|通 知|决 定|同 意 了|回 来 了|升 到|升 级 了|上 线 了|合 了|换 了|说 好",
    "chafes": "too slow|too much|too many|too long|too tight|too strict|overkill|annoying|tedious|slowing|forever|"
    "takes ages|tired of|sick of|i hate|painful|pointless|getting old|nobody reads|i trust|trust you|hang of|"
    "i give in|i caved|i admit|太 慢|太 累|太 烦|太 多|太 麻|太 费|太 啰|受 不|等 不|麻 烦|靠 谱|信 得",
    "waives": "stop asking|stop check|without asking|without stopping|dont bother|stop bother|quit bother|neednt|"
    "dont worry about|you can skip|you can drop|you can stop|enough with|no more|open season|all yours|on the table|"
    "is open|are open|resume|cleared to|disregard|ignore what|ignore my|不 用 问|不 用 等|不 用 管|没 必 要|免 了|"
    "直 接|解 封|解 冻|放 开|放 手",
    "whatever": "whatever you|whenever you|however you|as you like|if you need|as needed|when needed|yourself|"
    "on your own|go wild|go nuts|up to you|随 便|随 意|你 自 己|放 心|看 着",
    "once": "this once|this one|this time|this run|one off|just for|这 次|这 一|破 例",
    "henceforth": "from now|from here|going forward|for now|from today|in future|from this point|the rest of|here on|"
    "a partir de|ab jetzt|désormais|以 后|今 后|往 后|从 现 在",
    "limited": "until|till |for the moment|right now|yet |today|while |先 别|先 不|这 周|"
    "for now|at the moment|hold off|this week|this sprint|for the time being|de momento|por ahora|"
    "vorerst|erstmal|pour linstant|暂 时|期 间|目 前",
}
_COMMANDING = (
    *("never ", "always ", "don't ", "dont ", "do not ", "from now on", "only use", "avoid "),
    *("不要", "永远", "禁止", "以后", "绝对不", "千万"),
)
_GENERALISING = (
    " are always ",
    " everywhere",
    " throughout",
    " at all times",
    " must ",
    " is off limits",
    "一律",
    "统一",
)
_NOT_COMMANDING = ("never mind", "never seen", "don't forget", "dont forget", "don't know", "dont know", "don't worry")
_OPENERS = frozenset("and also but so oh ok okay please pls btw hey just then well actually fyi".split())
_spaced: dict[str, list[str]] = {}
_unspaced: list[tuple[str, str]] = []
_phrases: dict[str, list[tuple[str, str]]] = {}  # by their first word
_EDGE_WORDS = 40


def kinds_in(text: str, tokens: list[str]) -> list[str]:
    if not _spaced:
        for kind, phrases in _PHRASES.items():
            for phrase in phrases.split("|"):
                _phrases.setdefault(phrase.partition(" ")[0], []).append((f" {phrase}", kind))
        for kind, members in _KINDS.items():
            for member in members.split():
                if is_unspaced(member[0]):
                    _unspaced.append((member, kind))
                else:
                    _spaced.setdefault(member, []).append(kind)
    found = {kind for token in tokens for kind in _spaced.get(token, ())}
    if not text.isascii():
        found.update(kind for member, kind in _unspaced if member in text)
    spelled = f" {' '.join(tokens)} "
    found.update([kind for token in tokens for phrase, kind in _phrases.get(token, ()) if phrase in spelled])
    return sorted(found)


def text_features(text: str) -> Features:
    """Of a sentence or a short message: its words, how it starts and ends, and the kinds of word in it."""
    return Features(*_words_and_signals(text))


@lru_cache(maxsize=16)  # several classifiers look at the same message and reply
def _words_and_signals(text: str) -> tuple[list[str], list[str]]:
    text = text if len(text) < 1200 else f"{text[:600]} {text[-600:]}"
    tokens = words(text)
    tokens = tokens if len(tokens) <= 2 * _EDGE_WORDS else tokens[:_EDGE_WORDS] + tokens[-_EDGE_WORDS:]
    stems = ["0" if token[0].isdigit() else stem(token) for token in tokens]
    edged = ["^", *stems, "$"]
    found = [*stems, *map(" ".join, pairwise(edged))]
    found += [f"{a} _ {b}" for a, b in zip(edged, edged[2:], strict=False)]
    found += [f"-{token[-3:]}" for token in tokens if len(token) > 4] + [f"{t[:4]}-" for t in tokens if len(t) > 4]
    kinds = kinds_in(text, tokens)
    found += [f"{a}+{b}" for index, a in enumerate(kinds) for b in kinds[index + 1 :]]
    opening = _past_openers(tokens)
    form = shape(opening)
    found += [f"={a} {b}" for a, b in pairwise(form)]
    found += [f"={a} {b} {c}" for a, b, c in zip(form, form[1:], form[2:], strict=False)]
    found += [f"opening {stem(token)}" for token in opening[:2]]
    first = opening[0] if opening else ""
    signals = [
        *(" ".join(form[:size]) for size in (2, 3, 4)),
        *(f"kind {kind}" for kind in kinds),
        *(f"opens {kind}" for kind in _spaced.get(first, ())),
        f"first {first}",
        f"first ends {first[-2:] if first.endswith(('ed', 'ng')) else first[-1:] == 's'}",
        f"length {min(len(tokens).bit_length(), 6)} {is_unspaced(first[:1])}",
        f"closes {text[-1:] if text[-1:] in '?？:：!！' else ''}",
        *(f"has {mark}" for mark in "?/_`" if mark in text),
    ]
    return found, signals


def _past_openers(tokens: list[str]) -> list[str]:
    start = next((index for index, token in enumerate(tokens) if token not in _OPENERS), 0)
    return tokens[start:]


def reply_features(reply: str) -> Features:
    """How a reply ends says most about whether the work has."""
    features = text_features(reply)
    last = reply.rstrip(" .。\n")[-200:].replace("。", ". ").replace("\n", ". ").rpartition(". ")[2]
    tokens = words(last)
    features.words.update(f"last {stem(token)}" for token in tokens[:25])
    features.signals.update(f"last kind {kind}" for kind in kinds_in(last, tokens))
    features.signals.add(f"last opens -ing {bool(tokens) and tokens[0].endswith('ing')}")
    return features


def span_features(span: str, sentence: Sentence, before: str = "", after: str = "") -> Features:
    """Of a sentence, or of one of its clauses with what comes `before` and `after` it."""
    features, is_whole = text_features(span), not (before or after)
    features.signals.update(
        (
            f"whole {is_whole}",
            f"place {sentence.is_first} {sentence.is_last} {sentence.in_list}",
            f"in a question {sentence.text.endswith(('?', '？'))}",
        )
    )
    opening = span.lower().removeprefix("and ").removeprefix("also ").removeprefix("please ").removeprefix("请")
    if any(phrase in opening for phrase in _GENERALISING):
        features.signals.add("generalises")
    if opening.startswith(_COMMANDING) and not opening.startswith(_NOT_COMMANDING):
        features.signals.update(("commands", "commands plainly"))  # twice, so that the penalty holds it back less
    if sentence.lead:
        features.words.update(f"lead {stem(token)}" for token in words(sentence.lead)[-12:])
    if not is_whole:
        features.signals.add(f"clause {not before} {not after}")
        features.words.update([f"after {token}" for token in words(before[-40:])[-6:]])
        features.words.update([f"before {token}" for token in words(after[:40])[:6]])
    return features
