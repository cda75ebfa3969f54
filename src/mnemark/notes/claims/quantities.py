"""Numbers as people write them, brought to one spelling: `half an hour`, `30 min` and `三十分钟` are one value."""

import re
from decimal import Decimal

_DAY = 86_400
_UNITS: dict[str, tuple[str, int | Decimal]] = {
    spelling: (dimension, factor)
    for spellings, dimension, factor in (
        ("ms millisecond milliseconds 毫秒", "duration", Decimal("0.001")),
        ("s sec secs second seconds 秒 秒钟", "duration", 1),
        ("min mins minute minutes 分钟", "duration", 60),
        ("h hr hrs hour hours 小时 个小时", "duration", 3600),
        ("d day days 天", "duration", _DAY),
        ("week weeks 周 星期 个星期", "duration", 7 * _DAY),
        ("month months 个月", "duration", Decimal("30.4375") * _DAY),
        ("year years 年", "duration", Decimal("365.25") * _DAY),
        ("byte bytes 字节", "size", 1),
        ("kb kib kilobyte kilobytes", "size", 1 << 10),
        ("mb mib megabyte megabytes 兆", "size", 1 << 20),
        ("gb gib gigabyte gigabytes", "size", 1 << 30),
        ("tb terabyte terabytes", "size", 1 << 40),
        ("% percent", "percent", 1),
        ("times 次 个 条 位 名 台 份", "number", 1),
        ("k thousand", "number", 1000),
        ("万", "number", 10_000),
        ("million", "number", 1_000_000),
    )
    for spelling in spellings.split()
}
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_NUMBER_WORDS = dict(zip(_SMALL, range(20), strict=True)) | dict(zip(_TENS, range(20, 100, 10), strict=True))
_DIGITS = dict(zip("零一二三四五六七八九两", (*range(10), 2), strict=True))
_POWERS = {"十": 10, "百": 100, "千": 1000}
_PHRASES = (
    (r"\bhalf an? (?=hour|minute|day|year)|半个?(?=小时|分钟|天|年)", "0.5 "),
    (r"\b(?:an?|a single) (?=(?:second|minute|hour|day|week|month|year)\b(?<!a second))", "1 "),
    (r"\bonce 1 (?=hour|day|week|month|year)", "every "),
    (r"\btwice\b", "2 times"),
    (r"\bmidnight\b|午夜", "0:00"),
    (r"\bnoon\b", "12:00"),
    (r"百分之(\d{1,3})", r"\1%"),
    (r"(?<=\d),(?=\d{3}\b)", ""),
    (r"(?<=\d)-(?=[a-z]{2})", " "),
    (r"每(?=周[一二三四五六日]|星期)", ""),
)
_SPELLED = re.compile(
    rf"\b(?:({'|'.join(_TENS)})[- ](?=(?:{'|'.join(_SMALL[1:10])})\b))?({'|'.join(_NUMBER_WORDS)})\b( hundred\b)?", re.I
)
_CHINESE = re.compile(
    r"(?:(?<=百分之)|(?<![周期统唯同第每]))(?!百分)([零一二三四五六七八九两十百千]{1,8}+)"
    r"(?=[秒天周年个次条位名台份点万兆行人]|分钟|小时|星期|毫秒|空格|[，。；,. ]|$)"
)
_LATE = ("pm", "下午", "晚上", "傍晚")
_UNIT = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_END = r"(?![A-Za-z0-9_]|[./:@=-][A-Za-z0-9])"
QUANTITY = (
    r"(?P<part>凌晨|早上|早晨|上午|中午|下午|傍晚|晚上)? ?(?P<hour>\d{1,2})"
    rf"(?::(?P<minute>\d\d)(?: ?(?P<late>[AaPp][Mm]))?{_END}| ?(?P<half>[AaPp][Mm]){_END}| ?点(?P<thirty>半)?钟?)"
    rf"|(?P<date>\d{{4}}-\d\d-\d\d){_END}"
    rf"|(?P<amount>\d{{1,15}}(?:\.\d{{1,6}})?) ?(?P<unit>(?i:{_UNIT}))(?:(?<![A-Za-z])|{_END})"
    rf"|[vV]?(?P<plain>\d{{1,20}}+(?:\.\d{{1,9}}+){{0,3}}+){_END}"
)


def with_digits(text: str) -> str:
    text = _SPELLED.sub(_spelled_number, text)
    if not text.isascii():
        text = _CHINESE.sub(lambda match: _chinese_number(match[1]), text)
    for pattern, replacement in _PHRASES:
        text = re.sub(pattern, replacement, text)
    return text


def quantity(match: re.Match[str]) -> tuple[str, str] | None:
    """(dimension, value) if `match`, of a pattern that includes QUANTITY, is one."""
    if match["hour"]:
        hour, half = int(match["hour"]), (match["late"] or match["half"] or match["part"] or "").lower()
        hour = hour % 12 + 12 if half in _LATE else hour % 12 if half == "am" else hour
        return "clock", f"{hour}:{match['minute'] or ('30' if match['thirty'] else '00')}"
    if match["date"]:
        return "date", match["date"]
    if match["amount"]:
        dimension, factor = _UNITS[match["unit"].lower()]
        return dimension, f"{(Decimal(match['amount']) * factor).normalize():f}"
    return ("number", match["plain"]) if match["plain"] else None


def _spelled_number(match: re.Match[str]) -> str:
    value = sum(_NUMBER_WORDS.get(word.lower(), 0) for word in match.groups("")[:2])
    return str(value * 100 if match[3] else value)


def _chinese_number(text: str) -> str:
    if not set(text) & _POWERS.keys():
        return "".join(str(_DIGITS[character]) for character in text)
    total = digit = 0
    for character in text:
        if character in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[character], 0
        else:
            digit = _DIGITS[character]
    # 一百八 is 180.
    is_clipped = text[-1] in _DIGITS and text[-2] in _POWERS
    return str(total + digit * (_POWERS[text[-2]] // 10 if is_clipped else 1))
