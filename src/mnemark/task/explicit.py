"""Standing instructions that are explicit beyond doubt.

This is the one heuristic that asserts, so every doubt returns nothing: a missed rule is still quoted.
"""

import re

from mnemark.text.sentences import LONGEST

# An order counts only if it is about the agent's work, since "always keep the sidebar open" is about the product.
# Some verbs show that by themselves, and others only with their object.
_WORK_VERB = r"""(?: amend | answer\ in | ask | branch | bump | commit | deploy | edit | force[- ]?push | hard-?code
    | install | merge | mock | prefer | push | rebase | reformat | reply\ in | run | squash | tell\ me | test | touch
    | use )"""
_PLAIN_VERB = r"(?: add | change | check | create | delete | keep | modify | put | skip | update | work | write )"
_WORK_OBJECT = r"""(?: branch(?:es)? | changelog | code | comments? | commits? | dependenc(?:y|ies) | docs | docstrings?
    | lockfile | migrations? | PRs? | readme | repo | tests? )"""
_WORK = rf"(?: {_WORK_VERB} \ (?! into\b | out\b ) | {_PLAIN_VERB} \ (?:\S+\ ){{0,3}} {_WORK_OBJECT} \b )"
_ALWAYS = rf"(?:please\ )? (?: always | never(?:,?\ ever)? | (?:do\ not|don['’]?t)\ ever ) \ {_WORK}"
_ORDER = rf"(?:please\ )? (?: (?: always | never | only | do\ not | don['’]?t )\ )? {_WORK}"
_HENCEFORTH = r"(?: from\ now\ on | from\ here\ on(?:\ out)? | going\ forward )"

_CHINESE_HENCEFORTH = "(?: 以[后後] | 今后 | [从從][现現]在 (?:[开開]始|起) )"
_CHINESE_ALWAYS = "(?: 都 | 一律 | 不要 | 不[许許] | 禁止 | [别別]再 | [统統]一 | 必[须須] )"
_CHINESE_WORK = (
    "(?: 提交 | 推送 | 合[并併] | 部署 | 回[答复覆] | 注释 | 註解 | 测试 | 測試 | [动動改碰用跑写寫] | commit | push )"
)
_JAPANESE_WORK = "(?: コミット | プッシュ | マージ | テスト | 編集 | 回答 | [触使書答] | commit | push )"
_JAPANESE_ORDER = r"(?: ください | 下さい | ないで | こと | 回答して | 使って | 書いて | 答えて ) ね? [。！!]? $"
_JAPANESE_ALWAYS = "(?: 今後は? | これからは | 常に | 決して | ルール[:：] )"
_GERMAN_WORK = "(?: antworte | benutze? | committe? | frage? | nutze? | pushe? | teste | verwende )"
_GERMAN_HENCEFORTH = r"(?: ab\ jetzt | ab\ sofort | von\ nun\ an | in\ zukunft | (?:zu)?künftig )"

_OPENING = r"^ (?: (?: and | also | but | btw | no | oh | ok | okay | so | und | 另外 | 还有 | あと ) [,，、\ ]+ ){0,3}"
_CLAUSE = r"(?: ^ | [,;，；、]\ ? | \ [-–—]\ ) (?: (?:and|also|but|so|und)\ )?"

# A mark that is cheap to look for, what may come before the rule in its sentence, and how the rule begins.
_FORMS = (
    ("always|ever", _OPENING, _ALWAYS),
    (_HENCEFORTH, _OPENING, rf"{_ORDER} [^,;]* {_HENCEFORTH} [.!]* $"),
    (_HENCEFORTH, _CLAUSE, rf"{_HENCEFORTH} [,:]?\ (?: we\ | I\ want\ you\ to\ )? {_ORDER}"),
    ("remember|merk", _OPENING, r"(?: remember(?:\ this)? | merke?\ dir ) :\ \S+\ \S+\ \S"),
    ("rule:", _OPENING, rf"(?: (?:new|one|house|ground|standing)\ )? rule:\ (?: {_ORDER} | no\ \w )"),
    ("[后後在]", _CLAUSE, rf"{_CHINESE_HENCEFORTH} .{{0,20}}? {_CHINESE_ALWAYS} .{{0,12}}? {_CHINESE_WORK}"),
    ("永|[则則]", _OPENING, rf"(?: 永[远遠] | [规規][则則][:：] ) (?:不要|[别別]|不[许許]) .{{0,12}}? {_CHINESE_WORK}"),
    ("住|覚", _OPENING, r"(?: [请請]?[记記]住 | 覚えておいて(?:ください)? ) [:：] .{4}"),
    ("[てでといね]", _CLAUSE, rf"{_JAPANESE_ALWAYS} (?=.*{_JAPANESE_WORK}) .* {_JAPANESE_ORDER}"),
    ("immer|nie", _OPENING, rf"(?:bitte\ )? {_GERMAN_WORK} \ (?:bitte\ )? (?:immer|nie|niemals) \ (?!wieder|noch)"),
    (_GERMAN_HENCEFORTH, _CLAUSE, rf"(?: bitte\ {_GERMAN_HENCEFORTH} | {_GERMAN_HENCEFORTH} \ bitte ) \ "),
    ("regel:", _OPENING, r"regel:\ (?: bitte | nie | niemals | keine? ) \ "),
)  # fmt: skip

_DOUBT = r"""
    # a question, or the heading of a list
    [?？] | [吗嗎呢]。?$ | [:：]$
    # for a while only
    | \b(?: for\ now | today | tomorrow | tonight | until | yet | this\ (?:time|once|step|one) | heute | vorerst )\b
    | 暂时 | 暫時 | 今天 | 明天 | 这次 | 這次 | 再说 | 再說 | 今回 | 今日 | 一旦
    # a permission, a report or a joke
    | \b(?: you\ (?:can|may) | any\ ?more | myself | says | said | lol | haha | never\ .*\ before\W*$ )\b
    | 可以 | 可能 | 不用 | 不必 | と(?:言|書いてあ) | ので
    # about the product
    | \b(?: (?:if|when)\ (?:an?|the|its?|there) | should | shall | must | users? | customers? | button | soll\w* )\b
    | 用[户戶] | 页面 | 頁面 | 按钮 | [显顯]示 | ユーザー | 画面 | 表示
"""
_QUOTATION = r"""["“„「『«`:：]|(?<!\w)'"""


def explicit_rule(sentence: str) -> str:
    """The verbatim stretch of `sentence` that is plainly a standing instruction, or ""."""
    text = sentence.strip()
    if len(text) > LONGEST:
        return ""
    for mark, before, rule in _FORMS:
        if _search(mark, text) and (found := _search(f"{before}(?P<rule>{rule})", text)):
            start = found.start("rule")
            return "" if _search(_DOUBT, text) or _search(_QUOTATION, text[:start]) else text[start:]
    return ""


def _search(pattern: str, text: str) -> re.Match[str] | None:
    # Compiled on first use: most sentences need only the marks.
    return re.search(pattern, text, re.IGNORECASE | re.VERBOSE)
