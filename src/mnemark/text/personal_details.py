"""Masking personal details in exports and in lines that mnemark derives. The user's own quotes stay whole."""

from __future__ import annotations

import re

_EMAIL = (
    r"(?<![\w.+/:-])(?!git@)[A-Za-z0-9._+-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}(?![A-Za-z0-9-]|:[\w/~])"
)
_NUMBERS = (
    ("[id]", r"(?<![0-9A-Za-z])(?:[1-9]\d{5}(?:19|20)\d\d[01]\d[0-3]\d\d{3}[\dXx]|\d{3}-\d\d-\d{4})(?![0-9A-Za-z-])"),
    (
        "[phone]",
        r"(?<![0-9A-Za-z_.=#/-])(?:\+\d{1,3}(?:[ -]?\(?\d{1,4}\)?){2,4}[ -]?\d{4}|1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
        r"|\(\d{3}\) ?\d{3}-\d{4}|\d{3}[-.]\d{3}[-.]\d{4}|0\d{2,3}-\d{7,8})(?![0-9A-Za-z_-])",
    ),
)
_COMPANY = (
    r"\b(?:[A-Z][\w&'-]{0,30},? ){1,4}(?:Inc|LLC|Ltd|Limited|GmbH|Corp|Corporation|PLC|LLP|AG|Co)\b\.?"
    r"|[^\W\d的在是和与给为了向从]{2,16}(?:有限公司|有限责任公司|集团)"
)


def mask(text: str, *, companies: bool = False) -> str:
    """Phone numbers, e-mail addresses and national ids (Chinese and US); company names if asked."""
    if "@" in text:
        text = re.sub(_EMAIL, "[email]", text, flags=re.ASCII)
    if sum(map(text.count, "0123456789")) >= 9:
        for label, pattern in _NUMBERS:
            text = re.sub(pattern, label, text)
    return re.sub(_COMPANY, "[company]", text) if companies else text
