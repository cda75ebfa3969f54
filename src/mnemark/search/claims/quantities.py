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
        ("dollar dollars usd 美元", "usd", 1),
        ("euro euros eur 欧元", "eur", 1),
        ("gbp 英镑", "gbp", 1),
        ("yuan rmb cny 元 块钱", "cny", 1),
        ("st nd rd th 号", "ordinal", 1),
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
_MONTHS = "January February March April May June July August September October November December".split()
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in _MONTHS)
_DAY_OF_YEAR = (
    rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<month>{_MONTH})\b",
    rf"\b(?P<month>{_MONTH}) (?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?\b",
    r"(?<!\d)(?P<month>\d\d?) ?月 ?(?P<day>\d\d?) ?[日号]",
)
_AMOUNT = r"(\d{1,15}(?:\.\d{1,6})?)(?![\w.]\w|[A-Za-z0-9])"
_PHRASES = (
    (r"(?<=\d),(?=\d{3}(?!\d))", ""),
    (rf"\${_AMOUNT}", r"\1 usd"),
    (rf"€{_AMOUNT}", r"\1 eur"),
    (rf"£{_AMOUNT}", r"\1 gbp"),
    (r"\bfirst(?:-| (?=[a-z]))", "1st "),
    (r"\bthird(?:-| )(?!party)", "3rd "),
    (r"每个?月 ?(\d\d?) ?[日号]", r"每月\1号"),
    (r"\bevery (?:other|second) (?=day|week|month|year)", "every 2 "),
    (r"\b(?:biweekly|fortnightly|every fortnight)\b", "every 2 weeks"),
    (r"\btwice\b", "2 times"),
    # A rate: "100 requests a minute".
    (r"(\d ?(?!for|in |within|after)[A-Za-z]{1,15}) an? (?=second|minute|hour|day|week|month|year)", r"\1 per "),
    (r"\bhalf an? (?=hour|minute|day|year)|半个?(?=小时|分钟|天|年)", "0.5 "),
    (r"\b(?:an?|a single) (?=(?:second|minute|hour|day|week|month|year)\b(?<!a second))", "1 "),
    (r"\bonce 1 (?=hour|day|week|month|year)", "every "),
    (r"\bmidnight\b|午夜", "0:00"),
    (r"\bnoon\b", "12:00"),
    (r"百分之(\d{1,3})", r"\1%"),
    (r"(?<=\d)(?:-(?=[a-z]{2})|(?=(?:px|kg|km|cm|mm|fps|[kMG]?Hz)\b))", " "),
    (r"\baround (?=\d)", ""),
    (r"(每[^，。；]{1,30}?)(?<!\d)(?:1|一)次", r"\1"),
    (r"每(?=周[一二三四五六日]|星期)", ""),
    # Every 30 days is not for 30 days.
    (r"(?i)(?:\b(?:once )?every |每隔? ?)(?=\d)", " interval "),
)
_SPELLED = re.compile(
    rf"\b(?:({'|'.join(_TENS)})[- ](?=(?:{'|'.join(_SMALL[1:10])})\b))?({'|'.join(_NUMBER_WORDS)})\b( hundred\b)?", re.I
)
_CHINESE = re.compile(
    r"(?:(?<=百分之)|(?<![周统唯同第每])(?<!星期))(?!百分)([零一二三四五六七八九两十百千]{1,8}+)"
    r"(?=[秒天周年个次条位名台份点万兆行人元号]|分钟|小时|星期|毫秒|空格|[，。；,. ]|$)"
)
_LATE = ("pm", "下午", "晚上", "傍晚")
_UNIT = "|".join(map(re.escape, sorted(_UNITS, key=len, reverse=True)))
_END = r"(?![A-Za-z0-9_]|[./:@=-][A-Za-z0-9])"
QUANTITY = (
    r"(?P<part>凌晨|早上|早晨|上午|中午|下午|傍晚|晚上)? ?(?P<hour>\d{1,2})"
    rf"(?::(?P<minute>\d\d)(?: ?(?P<late>[AaPp][Mm]))?{_END}| ?(?P<half>[AaPp][Mm]){_END}| ?点(?P<thirty>半)?钟?)"
    rf"|(?P<date>(?:\d{{4}}|-)-\d\d-\d\d){_END}"
    rf"|(?P<amount>\d{{1,15}}(?:\.\d{{1,6}})?) ?(?P<unit>(?i:{_UNIT}))(?:(?<![A-Za-z])|{_END})"
    rf"|[vV]?(?P<plain>(?:(?<= )-)?\d{{1,20}}+(?>(?:\.\d{{1,9}}+){{0,3}})){_END}"
)


def with_digits(text: str) -> str:
    text = _SPELLED.sub(_spelled_number, text)
    if not text.isascii():
        text = _CHINESE.sub(lambda match: _chinese_number(match[1]), text)
    for pattern in _DAY_OF_YEAR:
        text = re.sub(pattern, _day_of_year, text)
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


def _day_of_year(match: re.Match[str]) -> str:
    """As ISO 8601 writes a date with no year."""
    month = match["month"]
    number = int(month) if month.isdigit() else [name[:3] for name in _MONTHS].index(month[:3]) + 1
    return f" --{number:02}-{int(match['day']):02} "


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
