"""Numbers as people write them, brought to one spelling."""

import re

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_ENGLISH = dict(zip(_SMALL, range(20), strict=True)) | dict(zip(_TENS, range(20, 100, 10), strict=True))
_CHINESE = dict(zip("一二三四五六七八九两", (*range(1, 10), 2), strict=True))
# Inside a name, such as one-off or docs/two, a number word is no number.
_SPELLED = (
    rf"(?ai)(?<![\w/.-])(?:({'|'.join(_TENS)})[- ]({'|'.join(_SMALL[1:10])})|({'|'.join(_ENGLISH)}))(?![\w/-]|\.\w)"
)
_DIGIT = f"[{''.join(_CHINESE)}]"
_NO_NUMERAL = rf"[^\d{''.join(_CHINESE)}零十百千万亿]"
_SPELLED_IN_CHINESE = rf"(?:^|(?<={_NO_NUMERAL}))(?:({_DIGIT}?)(十))?({_DIGIT}?)(?=$|{_NO_NUMERAL})"
_GROUPED = r"(?<![\d,.])\d{1,3}(?:,\d{3}){1,5}(?!,?\d)"


def with_digits(text: str) -> str:
    """English and Chinese numbers under a hundred in digits, and 1,000 as 1000."""
    text = re.sub(_SPELLED, lambda match: str(sum(_ENGLISH[word.lower()] for word in match.groups() if word)), text)
    if not text.isascii():
        text = re.sub(_SPELLED_IN_CHINESE, _from_chinese, text)
    return re.sub(_GROUPED, lambda match: match[0].replace(",", ""), text)


def _from_chinese(match: re.Match[str]) -> str:
    tens = _CHINESE.get(match[1], 1) if match[2] else 0
    return f" {10 * tens + _CHINESE.get(match[3], 0)} " if match[0] else ""
