"""A name that says it holds a secret, and the whole value that it is given."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from mnemark.text.redact.pattern import Pattern, Secret, compiled
from mnemark.text.redact.values import is_code, is_generated, is_password_like, is_random, is_stand_in, is_wordy


class Holds(Enum):
    PHRASE = auto()  # words
    PASSWORD = auto()  # anything that a person may choose
    TOKEN = auto()  # what a machine issued
    MAYBE = auto()  # a secret only if the value is long and random


# A search for each is faster than one for all. What follows a stem rules out the commonest other words.
_STEMS = "pass(?!ed|es|ing|age) pw secret token(?!iz) key(?!word) auth(?!or) cred salt psk mnemonic kennwort"
_SEARCHES = [(stem.partition("(")[0], stem) for stem in _STEMS.split()]
_PASSWORD = (
    r"pass(?:word|wort|wd|code)$|"
    r"^(?:pg|db|my|user|admin|root|store|key|ssh|require|smtp)?(?:pass|pwd?)$|^(?:psk|kennwort)$"
)
_TOKEN = r"(?:secret|token|(?:api|access|secret|private|auth|app)key)$|^(?:auth|masterauth|credentials?|creds)$"
_CHOSEN_SECRET = r"SECRET$|(?i:secret_?key(?:_base)?|(?:jwt|session|client|app|cookie|auth|signing)[_.-]?secret)$"
_KEY_KINDS = frozenset(
    """api access secret private account encryption signing master subscription license app auth client admin shared
    preshared service role consumer session hmac jwt aes deploy webhook write""".split()
)
# After the secret's word, these leave it the secret itself. Any other word may make it a fact about one.
_VARIANTS = frozenset(
    "prod production dev development staging stage test live local qa old new value base b data plain v".split()
)
_ABOUT = frozenset(
    """name names id ids file path dir url uri arn ref env var type kind header field label prefix regex pattern
    length count version sock socket fingerprint digest address hint error message""".split()
)
_NOT_SECRET = frozenset(
    """public pub publishable existing pull cache idempotency sort partition primary foreign row object site host page
    next continuation max min num eos bos pad unk stop cancellation first second forgot no has is use show
    recv""".split()
)
_PROSE = frozenset(
    """a an the is are be must should not no to of for and or in at with your you if it this that from as was will
    can please enter required invalid too muss ist nicht""".split()
)
_PROGRAMS = frozenset(
    """psql mysql npm npx pnpm yarn node make docker python pytest uv go cargo rails bundle sh bash sudo ssh gpg git
    java php restic borg terraform""".split()
)
_CLOSE = r"""\\?["'`]?\]?\*{0,2}"""
_QUOTE_NEXT = r"""(?=[bru@]?\\?["'`])"""
_SPACE = r"[ \t]{0,60}+"
# What joins a name to its value. The first that matches counts.
PATTERNS = (
    Pattern("default", "", r":[-=](?=\S)", "${DB_PASSWORD:-«plum»}", "${DB_PASSWORD:-}"),
    Pattern(
        "typed",
        "",
        r"(?:\??: ?[&A-Za-z][\w.\[\]<>|?' ]{0,40}?| string| ?\[\d{0,4}\]) {1,20}+= {0,20}+(?=[\w(]{0,20}+[\"'`=])",
        'API_KEY: str = "«§»"',
        "password: str = given",
    ),
    Pattern(
        "apart",
        "",
        r"""["']?,?\s{1,60}+["']?(?i:(?:parameter)?value)["']? ?[:=] ?|","[vV]alue":|</key>\s{0,40}+<string>|"""
        r"""" \{[^{}]{0,200}?\bdefault {0,20}+= """,
        "- name: DB_PASSWORD⏎  value: «§»",
        "- name: DB_PASSWORD⏎  valueFrom: a1",
    ),
    Pattern(
        "assigned",
        "",
        rf"{_CLOSE}{_SPACE}(?:[:?]=|=>|<-|=(?![=~])|:(?!:)|：)(?:\*\* )?{_SPACE}"
        r"""(?:(?:\\|[|>][-+]?)\r?\n[ \t]{0,60}+|\(?\r?\n[ \t]{1,60}+(?=["']?[^\s:=]{8,4000}+(?:\n|$)))?""",
        'db_password     = "«§»"',
        "password = get_password(user)",
    ),
    Pattern(
        "fallback",
        "",
        rf"""["']?[)\]]? ?(?:\|\||\?\?|\?:|or|\{{|\.unwrap_or\(|by \w{{1,20}}+\() ?{_QUOTE_NEXT}""",
        "env.JWT_SECRET || '«§»'",
        "env.JWT_SECRET || ''",
    ),
    Pattern(
        "argument",
        "",
        rf"""(?:["'], ?(?:default ?= ?)?|\(){_QUOTE_NEXT}""",
        'getenv("DB_PASS", "«§»")',
        '("password", "email")',
    ),
    Pattern(
        "element", "", r""""?>(?=[^<\n]{1,4000}+</)""", "<password>«plum»</password>", "<password>${pw}</password>"
    ),
    Pattern("spaced", "", r"[ \t]{1,60}+(?:[|│] {1,60}+)?", "deploy --token «§»", "the token expired"),
)
_JOINED = r"(?P<rest>[\w.-]{0,60}+(?: \d(?=:))?)(?:" + "|".join(f"(?P<{p.kind}>{p.regex})" for p in PATTERNS) + ")"
_WRAPPER = (
    r"""(?:(?:Secret\w{0,9}|Field|String|Some|\[\]byte)\((?:default=)?(?=["'])|"""
    r""""?\$\{\w{1,60}+:[-=]?+(?![?+])|base64:)?"""
)
_QUOTED = (
    r"""[bru@]?(?:\\"(?P<a>(?:[^"\\\n]|\\[^"\n]){0,%(n)s})|"{3}(?P<b>[^"]{0,%(n)s}+)|"(?P<c>(?:[^"\\\n]|\\.){0,%(n)s})"""
    r"""|'(?P<d>(?:[^'\\\n]|\\.){0,%(n)s})|`(?P<e>[^`\n]{0,%(n)s}+))"""
)
# A separator ends a bare value only where something else plainly begins.
_BARE = r"""(?P<f>(?:(?![;&,][A-Za-z][\w .-]{0,30}=|&&|\\[nr"]|</|["'`](?!\w))[^\s，。；、）]){1,%(n)s})"""
_JUDGED = 300  # only this much of a value is read until it is known to be a secret, which keeps reading linear
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyz0123456789_.-"


def find(text: str, lowered: str, places: list[int]) -> Iterator[Secret]:
    done = 0
    for at in places:
        if at < done or not (joined := compiled(_JOINED).match(text, at)):
            continue
        if joined.lastgroup == "spaced" and _is_in_sentence(joined):
            continue
        before = lowered[max(0, at - 60) : at]
        start, done = at - len(before) + len(before.rstrip(_NAME_CHARACTERS)), joined.end("rest")
        name = text[start:done]
        if before.endswith(("api ", "access ", "secret ", "license ")) and name.lower() == "key":
            name = "api key"
        if (holds := _holds(name)) and (span := _value(joined, start, name, holds)):
            done = span[1]
            yield Secret("secret", *span)


def _is_in_sentence(joined: re.Match[str]) -> bool:
    """The commonest case by far: a plain word follows, and the name is no flag."""
    text, start, end = joined.string, joined.start(), joined.end()
    word = text[end : end + 20].partition(" ")[0]
    return word.isalpha() and word.islower() and "-" not in text[max(0, start - 20) : start]


def places_in(lowered: str) -> list[int]:
    """Where a word for a secret stands."""
    stems = [compiled(regex) for stem, regex in _SEARCHES if stem in lowered]
    return sorted([match.start() for stem in stems for match in stem.finditer(lowered)]) if stems else []


@lru_cache(maxsize=4096)
def _holds(name: str) -> Holds | None:
    words = [word.lower() for word in compiled(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+").findall(name)]
    for index in reversed(range(len(words))):
        word, before, after = words[index], words[:index], words[index + 1 :]
        if word.endswith("passphrase") or word == "mnemonic":
            holds = Holds.PHRASE
        elif compiled(_PASSWORD).search(word):
            holds = Holds.PASSWORD
        elif compiled(_TOKEN).search(word) or (word == "key" and _KEY_KINDS.intersection(before[-1:])):
            holds = Holds.TOKEN
        elif word in ("key", "keys", "salt", "tokens", "secrets"):
            holds = Holds.MAYBE
        else:
            continue
        if _ABOUT.intersection(after) or _NOT_SECRET.intersection(before[-2:]):
            return None
        if _VARIANTS.issuperset(after):
            return holds
        return Holds.MAYBE if holds is Holds.MAYBE or not name.isupper() else Holds.TOKEN
    return None


def _value(joined: re.Match[str], name_start: int, name: str, holds: Holds) -> tuple[int, int] | None:
    text, how = joined.string, joined.lastgroup or ""
    lead = text[max(0, name_start - 200) : name_start]
    wrapper = compiled(_WRAPPER).match(text, joined.end())
    at = wrapper.end() if wrapper else joined.end()
    if not (read := _read(text, at, _JUDGED)):
        return None
    is_default = lead.endswith("${") or "${" in text[joined.end() : at]
    start, end = read.span(read.lastgroup or 0)
    if is_bare := read.lastgroup == "f":
        end = start + len(_trimmed(read[0], is_default))
    value, link = text[start:end], joined[how]
    if lead.endswith(":") and (link == ":" or lead.endswith("[redacted:")):
        return None  # a part of an ARN or a cache key, or our own mark
    if (is_default and link == ":" and value[0] in "?+") or (name == "PWD" and value[0] == "/"):
        return None
    if name == "passwd" and value in ("files", "compat"):
        return None  # nsswitch.conf
    if is_stand_in(value) or (text[at] == "`" and link == "=") or (how == "default" and not is_default):
        return None
    if not is_bare and value[0] in " ,)+." and text[at] not in link and lead.rpartition("\n")[2].count(text[at]) % 2:
        return None  # the quote closes a string, as in "token=" + token
    starts_line = bool(compiled(r"(?:^|\n|\\n)[ \t\d→+-]{0,40}(?:export )?$").search(lead[-50:]))
    rest = text[end : end + 200].partition("\n")[0].partition(" #")[0].rstrip()
    # Here a bare word is a string. In code it would be a variable.
    is_data = is_bare and (
        is_default
        or how in ("element", "apart")
        or (name.startswith("-") and (link == "=" or (holds is Holds.PASSWORD and _ends_arguments(rest))))
        or (link == "=" and (name.isupper() or bool(compiled(r"(?:[?&;]|=[^\s,]+ )$").search(lead[-60:]))))
        or (starts_line and not rest and _is_setting(name, link, lead, value))
    )
    may_be_phrase = holds in (Holds.PHRASE, Holds.PASSWORD) and is_bare and starts_line and how == "assigned"
    if may_be_phrase and (is_data or link.strip() == ":") and _is_phrase(value, rest, holds):
        return start, end + len(rest)
    is_text = is_data or name.startswith("-")
    if is_bare and is_code(value) and not (is_text and is_password_like(value) and not is_wordy(value)):
        return None
    if how == "spaced" and not (name.startswith("-") or _is_column(name, link, lead, starts_line, rest, value)):
        return None
    if how == "argument" and not (name.isupper() and lead[-2:-1] == "(") and not is_generated(value):
        return None
    if not _fits(value, name, holds, is_literal=is_data or not is_bare):
        return None
    if len(read[0]) >= _JUDGED and (whole := _read(text, at, "")):
        end = start + len(_trimmed(whole[0], is_default)) if is_bare else whole.end()
    return start, end


def _read(text: str, at: int, limit: int | str) -> re.Match[str] | None:
    return compiled(f"{_QUOTED}|{_BARE}" % {"n": limit}).match(text, at)


def _trimmed(bare: str, is_default: bool) -> str:
    return bare.partition("}")[0] if is_default else bare.rstrip(".,;:)]}\\|")


def _ends_arguments(rest: str) -> bool:
    return not rest or rest.startswith((" -", " \\"))


def _is_setting(name: str, link: str, lead: str, value: str) -> bool:
    """Whether a line that holds only a name and a value is YAML, INI or the like."""
    if link.strip() == ":":
        return name.isupper() or value.islower()
    return link == "=" or bool(compiled(r"(?m)^\[[\w .-]+\]\r?$").search(lead))


def _is_phrase(first: str, rest: str, holds: Holds) -> bool:
    """Several words without quotes, which are neither a sentence nor a command run with that variable."""
    words = [first.lower(), *rest.split()]
    if not rest.startswith(" ") or _PROSE.intersection(words) or words[1] in _PROGRAMS:
        return False
    return (first.isalpha() or holds is Holds.PHRASE) and all(word.rstrip("!?").isalnum() for word in words)


def _is_column(name: str, link: str, lead: str, starts_line: bool, rest: str, value: str) -> bool:
    """Whether a name and a value with only space between them are a setting or a table's row, not a sentence."""
    if name == "PASS" or "." in name or not is_password_like(value) or is_wordy(value):
        return False
    if value.isalnum() and len(value) >= (12 if is_random(value) else 20):
        return True
    is_row = "|" in link or "│" in link or (starts_line and not rest.strip("\"';"))
    return is_row or lead.endswith(("ENV ", "set ", "setx ", "setenv ", "define ", "-x ", "-gx "))


def _fits(value: str, name: str, holds: Holds, *, is_literal: bool) -> bool:
    """Whether the value is the kind of thing that the name holds."""
    if holds is Holds.MAYBE:
        if name.isupper() and is_literal and len(value) >= 24 and is_random("".join(filter(str.isalnum, value))):
            return True
        if len(value) < 12 or not compiled(r"[\w+/=.~,-]+").fullmatch(value) or not is_generated(value):
            return False
        is_qualified = name.isupper() or "_" in name or "-" in name
        return (is_random(value) and (is_qualified or len(value) >= 20)) or (
            is_qualified and len(value) >= 20 and value.isalnum()
        )
    # "Enter your password", `reset_password`, `password2`: a label or a name.
    mentions = compiled(
        r"(?i)pass(?!\w*\d\d)|pwd|token|secret|密码|密碼|パスワード|비밀번호|ароль|ennwort|ontrase"
    ).search(value)
    is_variable = name.isupper() and is_literal
    if holds is Holds.TOKEN:
        if is_generated(value):
            return value.isascii() or is_literal
        # Kubernetes and the clouds also give a stored secret's name under `secret` or `tlsSecret`.
        is_chosen = " " not in value and bool(compiled(_CHOSEN_SECRET).search(name))
        is_own_name = value.lower().replace("-", "_") in name.lower()
        if is_literal and (is_chosen or is_variable) and not is_own_name and not name.endswith("AUTH"):
            return len(value) >= 8 and (is_chosen or not (is_wordy(value) or value.isalpha()))
        return (
            is_literal
            and len(value) >= 6
            and value.isalnum()
            and is_password_like(value)
            and "auth" not in name.lower()
        )
    if name.lower() == "pass" and not (is_password_like(value) and value[0].isalnum()):
        return False  # more often said of tests
    if name.lower() == "pass" and (value.isdigit() or " " in value or (name == "PASS" and value.startswith("Test"))):
        return False
    if mentions and (not is_password_like(value) or not is_literal or " " in value):
        return is_variable and value.isalnum() and value.lower() not in name.lower().replace("_", "")
    if " " in value:
        words = value.split()
        return not _PROSE.intersection(map(str.lower, words)) or holds is Holds.PHRASE or any(map(is_random, words))
    if not value.isascii() and not compiled(r"[A-Za-z\d]{2}").search(value):
        return is_variable or (is_literal and value.isalpha() and value[0] < "\u2e80")
    return is_literal or (is_password_like(value) and not (value.isidentifier() and is_wordy(value)))
