"""Telling a secret from what stands in its place: a reference, a placeholder, a path, a name or code."""

import binascii

from mnemark.text.redact.pattern import compiled

_PLAIN_WORDS = frozenset(
    """true false none null nil undefined required optional string str int bytes text bool boolean number any object
    yes no on off password passwd pass pwd token secret key redacted example changeme placeholder hidden masked empty
    unset missing invalid expired incorrect wrong unknown todo tbd n/a value default disabled enabled ok set prompt
    varchar hashed encrypted latest unchanged same user username""".split()
)
_REFERENCE = (
    r"\$[{(]|\$(?:[A-Z_][A-Z0-9_]*|[a-z_]+\d?|[a-z]+(?:[A-Z][a-z]+)+|\d|env:\w+)(?:$|[^\w$!@#%^&*])|[#%]?\{.*\}|\{\{|"
    r"%\w+%$|%\(\w+\)s|%[sdvq]\b|<[^<>]*>|<[%<]|<[A-Za-z_-]+$|\[[^\[\]]*\]$|\[(?:redacted|purged|private)|"
    r"[!*&@:][a-z_]+$|!(?:Ref|Sub|GetAtt)$|(?:ENC[\[(]|arn:|vault:|env:|file:|secretref:)|--?[a-z][a-z-]*(?:=|$)|"
    r"__\w+__$|[A-Z]+\d?(?:_[A-Z]+\d{0,3})+$|\\[a-z$]"
)
_PLACEHOLDER = (
    r"(?i)your|x{8}|(?:^|[\W_])(?:xxx+|here|placeholder|redacted|example|dummy)(?:$|[\W_])|\.\.\.|…|\*\*\*|•••|"
    r"^(?:change|replace|insert)[ _-]?(?:me|this|with)|\[redacted:"
)
_PLACE = (
    r"(?:~|\.\.?)[/\\]|[A-Za-z]:[\\/]|[a-z][a-z0-9+.-]{1,20}://|/[a-z_.][a-z0-9_.-]*(?:/|$)|/(?:Users|Volumes|Library)/|"
    r"[a-z][a-z0-9_.-]+/[a-z0-9_./-]+$|"
    r"[\w./\\-]+\.(?:pem|key|crt|cer|pub|p8|p12|pfx|jks|json|ya?ml|toml|txt|env|local|conf|gpg|py|[jt]sx?|go|rs|md|sh)\b"
)
_VERSION = (
    r"(?:[~^v]|[<>=~]=? ?)?\d+\.[\dx*]+(?:\.[\dx*]+)*(?:[-+ ,][\w.<>=| -]*)?$|"
    r"(?:workspace|github|npm|link|catalog):|[\d.]+:\d+(?::\d+)?$"
)
_CODE = (
    r"[(\[{]|[&*!@$]?[A-Za-z_][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)+[!?]?(?:$|[(\[<,{])|"
    r"[&*!]?[A-Za-z_][A-Za-z_]+\d{0,3}[A-Za-z_]*!?[(\[<](?:$|[\"'(\[{)\]&*]|[\w.]+(?:$|[,=()\[\]<>]))"
)
_WORD = r"[A-Z]?[a-z]{3,}"


def is_stand_in(value: str) -> bool:
    """Whether it refers to a secret, holds its place, or is plainly something else."""
    if len(value) < 3 or value.lower() in _PLAIN_WORDS or is_filler(value) or not any(map(str.isalnum, value)):
        return True
    if value[0] == "{" and value[1:].rstrip("}").isalnum() and is_generated(value[1:].rstrip("}")):
        return False  # ODBC quotes with braces
    if compiled(_PLACEHOLDER).search(value) or compiled(_REFERENCE).match(value) or compiled(_VERSION).match(value):
        return True
    return bool(compiled(_PLACE).match(value)) and ("://" in value or not is_random(value))


def is_code(value: str) -> bool:
    """An attribute, a call, an index or a generic type."""
    if value[0] in "([{" and is_random(value.strip("([{")):
        return False
    return bool(compiled(_CODE).match(value)) and not (len(value) > 24 and is_random(value))


def is_filler(value: str) -> bool:
    return not value.strip("xX0*._- ") or "x" * 12 in value


def is_wordy(value: str) -> bool:
    """Words and small numbers, as in `pg-auth-v2`, `base64Token` or `cl100k_base`."""
    if not value.isascii():
        return False
    parts = compiled(r"[-_./: ]+").split(value.strip("_"))
    if len(parts) == 1:
        return bool(
            compiled(r"[A-Z]?[a-z]{2,16}\d{0,3}(?:[A-Z][a-z]{2,16}\d{0,3}|In|To|Of|By|On|Is|Id)+").fullmatch(parts[0])
        )
    word = compiled(r"(?:[A-Z]?[a-z]{1,16}(?:[A-Z][a-z]{2,16}){0,5}|[A-Z]{1,16})(?:\d{1,3}[a-z]?)?|\d{0,4}")
    return all(map(word.fullmatch, parts)) and not (len(parts) < 5 and is_random(value) and len(value) > 19)


def is_random(value: str) -> bool:
    """Letters of both cases that mostly form no words."""
    letters = compiled("[A-Za-z]").findall(value)
    capitals = sum(map(str.isupper, letters))
    if len(value) < 8 or not 0.15 * len(letters) < capitals < 0.85 * len(letters):
        return False
    in_words = sum(map(len, compiled(_WORD + r"|(?<![^\W_])[A-Z]{3,}(?![^\W_])").findall(value)))
    return in_words < 0.68 * len(letters) and sum(map(str.isalnum, value)) > 0.8 * len(value)


def is_generated(value: str) -> bool:
    """What a machine would issue as a token: random, or letters and digits that form no name."""
    has_both = bool(compiled(r"\d").search(value)) and not value.isdigit()
    return len(value) >= 8 and " " not in value and not is_wordy(value) and (has_both or is_random(value))


def is_password_like(value: str) -> bool:
    """No word of any language: it has a digit or a symbol in it."""
    return len(value) >= 6 and (bool(compiled(r"[\d!@#$%^&*+=]").search(value)) or is_random(value))


def is_encoded_text(value: str) -> bool:
    try:
        decoded = binascii.a2b_base64(value[: len(value) // 4 * 4])
    except ValueError:
        return False
    return decoded.isascii() and decoded.decode().replace("\n", "").isprintable()
