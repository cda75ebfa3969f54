"""Finding secrets and private spans. Everything that is stored or injected passes through here."""

from __future__ import annotations

import re

from mnemark.text.private import without_private

# (kind, words of which one must be present, pattern). Group 1, if any, is the secret. A pattern is compiled
# only once its word is seen: compiling them all would cost a hook more than its real work. Each starts at a
# literal or a word edge and bounds what it repeats before it can fail, so matching is linear.
# A word also starts after an escaped line break, a colour code, a percent escape, and a diff's or a default's dash.
_EDGE = (
    r"(?:(?<![A-Za-z0-9_-])|(?<=[nrtmD0-])"
    r"(?:(?<=\\[nrt])|(?<=\[\dm)|(?<=[\[;]\d\dm)|(?<=%3D|%20)|(?<=[\s:]-)|(?<=^-)))"
)
# Between the lines of a private key there may be line numbers, quotes, a diff's marks or a cipher's headers.
_KEY_GAP = r"(?:(?!-----[BE])[\s\S]){0,200}?"
_KEY_LINE = r"[A-Za-z0-9+/=]{20,}+"
_KEY_END = r"-----END [A-Z ]{0,50}-----"
_OTHER_PREFIXES = ("gsk_", "xai-", "pplx-", "dop_v1_", "shpat_", "sbp_", "lin_api_", "ntn_", "r8_", "dapi", "AKID")
_LONG_PREFIXES = ("tvly-", "sb_secret_", "dckr_pat_", "ATATT3x", "nvapi-", "glsa_", "figd_", "tskey-")
_VENDOR_KEYS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    ("anthropic-key", ("sk-ant-",), _EDGE + r"sk-ant-[A-Za-z0-9_-]{20,}"),
    ("openai-key", ("sk-",), _EDGE + r"sk-(?:(?:proj|svcacct|admin|or-v1)-[A-Za-z0-9_-]{20,}|[A-Za-z0-9]{20,})"),
    ("stripe-key", ("k_live_", "k_test_", "whsec_"), _EDGE + r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}"),
    ("github-token", ("ghp_", "gho_", "ghu_", "ghs_", "ghr_"), _EDGE + r"gh[pousr]_[A-Za-z0-9]{20,}"),
    ("github-token", ("github_pat_",), r"github_pat_[A-Za-z0-9_]{22,}"),
    ("gitlab-token", ("glpat-",), r"glpat-[A-Za-z0-9_-]{20,}"),
    ("aws-key", ("AKIA", "ASIA"), _EDGE + r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("aliyun-key", ("LTAI",), _EDGE + r"LTAI[A-Za-z0-9]{12,}"),
    ("google-key", ("AIza", "ya29.", "GOCSPX-"), _EDGE + r"(?:AIza|ya29\.|GOCSPX-)[A-Za-z0-9_-]{28,}"),
    ("slack-token", ("xox", "xapp-"), _EDGE + r"(?:xox[abeprs]|xapp)-[A-Za-z0-9-]{10,}"),
    ("slack-webhook", ("hooks.slack.com",), r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})"),
    ("npm-token", ("npm_",), _EDGE + r"npm_[A-Za-z0-9]{30,}"),
    ("pypi-token", ("pypi-Ag",), r"pypi-Ag[A-Za-z0-9_-]{30,}"),
    ("huggingface-token", ("hf_",), _EDGE + r"hf_[A-Za-z0-9]{30,}"),
    ("sendgrid-key", ("SG.",), _EDGE + r"SG\.[A-Za-z0-9_-]{16,64}\.[A-Za-z0-9_-]{16,}"),
    ("api-key", _OTHER_PREFIXES, _EDGE + f"(?:{'|'.join(_OTHER_PREFIXES)})" + r"[A-Za-z0-9]{32,}"),
    ("api-key", _LONG_PREFIXES, _EDGE + f"(?:{'|'.join(_LONG_PREFIXES)})" + r"(?=[\w-]{0,60}?\d)[\w=-]{24,}"),
    ("telegram-token", ("AA",), r"(?<!\d)\d{8,10}:(AA[A-Za-z0-9_-]{33})(?![A-Za-z0-9_-])"),
    ("age-key", ("AGE-SECRET-KEY-",), r"AGE-SECRET-KEY-[A-Z0-9]{40,}"),
    ("vault-token", ("hvs.",), _EDGE + r"hvs\.[A-Za-z0-9_-]{24,}"),
    ("discord-webhook", ("/api/webhooks/",), r"discord(?:app)?\.com/api/webhooks/\d{1,25}/([A-Za-z0-9_-]{30,})"),
    ("jwt", ("eyJ",), _EDGE + r"eyJ[A-Za-z0-9_-]{8,}+\.eyJ[A-Za-z0-9_-]{8,}+\.[A-Za-z0-9_-]*"),
    (
        "private-key",
        ("PRIVATE KEY",),
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
        rf"(?:(?>(?:[\sA-Za-z0-9+/=\\:,→]++|-(?!----[BE]))+){_KEY_END}"
        rf"|(?>(?:{_KEY_GAP}{_KEY_LINE})+)(?:{_KEY_GAP}{_KEY_END})?)",
    ),
)
_SECRET_NAME = (
    r"(?:passw(?:or)?d|passphrase|[_;]pwd|_pass|secret|token"
    r"|(?:api|access|secret|private|account|encryption|signing|master|subscription)[_-]?key(?:_base)?)"
)
_VALUE = r"""("[^"\n]{1,500}"|'[^'\n]{1,500}'|[^\s"'`,;&，。；]{1,500}+)"""
_PASSWORD_FLAGS = {
    "mysql": r"-p(?!\d{1,5}:\d)",
    "mariadb": r"-p(?!\d{1,5}:\d)",
    "mongo": r"-p (?!\d{1,5}:\d)",
    "sshpass": "-p ?",
    "redis-cli": "-a ",
    "docker login": "-p ",
    "az login": "-p ",
    "sqlcmd": "-P ?",
    "zip": "-P ",
    "ldap": "-w ",
    "keytool": "-[a-z]{0,9}pass ",
    "openssl": "-pass[a-z]{0,4} pass:",
    "htpasswd": r"-[A-Za-z]{0,4}b[A-Za-z]{0,4} \S{1,200} \S{1,100} ",
}
# Kubernetes and ECS give a variable's name and its value apart, on one line or two.
_NAMED_VALUE = r"\bname\"?: ?\"?\w{0,60}?" + _SECRET_NAME + r"\"?,?\s{0,40}+\"?value\"?: ?" + _VALUE
# These are matched without regard to case, and the value must pass _literal_span.
# Where `plain` matched, the context leaves no doubt, and a plain word is a secret too.
_SUSPECTS: tuple[tuple[str, tuple[str, ...], str], ...] = (
    # A slash in the password is not legal, but is common. After digits alone it ends a port instead.
    ("password", ("://",), r"://[^\s:/@]{0,200}+:([^\s/]{1,200}|(?![\d$<{%])[^\s@\"']{1,60})@[\w\[]"),
    ("token", ("://",), r"(?:://(?=\w{20,200}+@)|[?&](?:key|sig|(?:x-amz-)?signature)=)([\w%+/=-]{20,})"),
    (
        "token",
        ("bearer ", "authorization"),
        r"(?:bearer|authorization[\"']?: ?[\"']?(?:basic|token)) ([A-Za-z0-9._~+/=-]{12,})",
    ),
    ("token", ("cookie:",), r"cookie: ?(?=[\w.-]{1,100}+=)([^\n\"'`\\]{20,4000}+)"),
    ("token", ('"auth"',), r'"auth": ?"([A-Za-z0-9+/=]{16,})"'),
    # `AUTH=basic` names a scheme, and `AUTH=https://…` a server.
    ("secret", ("auth=",), r"(?<![a-z])auth=[\"']?(?!\w{1,20}://)(?=[^\s\"']{0,200}?[\d:=])([^\s\"'`,;&]{8,500}+)"),
    ("secret", ("_key",), r"(?:(?-i:(?<!PUBLIC)_KEY)=[\"']?(?:base64:)?|secret_access_key )([\w+/=-]{20,})"),
    ("private-key", ("client-key-data",), r"client-key-data\"?: \"?([\w+/=]{20,})"),
    *(
        ("password", (program,), rf"\b{program}\w{{0,8}} (?:[^\n|;&]{{0,200}}? )??(?-i:{flag})(?P<plain>){_VALUE}")
        for program, flag in _PASSWORD_FLAGS.items()
    ),
    (
        "password",
        ("sudo -s", "-stdin", "chpasswd"),
        r"echo (?:-n )?(?P<plain>)"
        + _VALUE
        + r" ?\| ?(?:sudo (?-i:-S)|(?:sudo )?chpasswd|[^\n|]{1,200}?--password-stdin)",
    ),
    # A connection string, and a variable in a Compose file. In code, such a value would be a name.
    (
        "password",
        ("password=",),
        r"\b(?:host|server|port|user|user id|uid|dbname|database)=[^\s;,]{1,200}+(?: |; ?)password=(?P<plain>)"
        + _VALUE,
    ),
    ("password", ("_password:",), r"(?-i:[A-Z]_PASSWORD: (?P<plain>)([a-z][^\s\"',;(\[]{3,200}+)[ \r]{0,4}$)"),
    (
        "secret",
        ("env ", "setx ", "define("),
        r"(?:\b(?:(?-i:ENV)|setx) |define\([\"'])\w{0,60}?" + _SECRET_NAME + r"(?: |[\"'], ?)" + _VALUE,
    ),
    ("secret", ("gh secret set",), r"gh secret set [^\n|;&]{1,200}? (?:-b|--body)[ =](?P<plain>)" + _VALUE),
    (
        "password",
        ("curl ",),
        r"curl (?:[^\n|;&]{0,300}?\s)?(?:-[a-z]{0,6}u ?|--user[ =])[\"']?[^\s:]{1,100}+:(?!//)([^\s\"']{1,200})",
    ),
    ("password", ("password '", "identified by"), r"(?:(?<![\w'])password|identified by) ('[^'\n]{1,200}')"),
    ("password", ("password",), r"(?:<password>|\blogin \S{1,100}+ password )([^\s<]{1,200}+)"),
    ("password", ("--pass", "token ", "key ", "secret "), r"--[a-z-]{0,20}(?:password|token|api-key|secret) " + _VALUE),
    (
        "secret",
        ("passw", "passphrase", "_pass", "pwd", "secret", "token", "key"),
        _SECRET_NAME + r"""\\?["']?\]?[ \t]{0,4}(?::=|=>|=(?!=)|:(?!:))[ \t]{0,4}(?:\\(?="))?""" + _VALUE,
    ),
    ("password", ("password is", "passphrase is"), r"""pass(?:word|phrase) is:? ("[^"\n]{1,200}"|'[^'\n]{1,200}')"""),
    (
        "password",
        ("password", "passphrase is", "token is", "key is", "secret is", "密码", "口令", "密钥"),
        r"(?:(?:password|passphrase|token|api key|secret) is:? |(?:密码|口令|密钥)[是为:： ]{1,3})"
        r"[\"'`]?([!#-&(-+\--_a-~]{6,200}+)",
    ),
)
_KEY_CHARACTERS = bytes(97 if (c < 128 and chr(c).isalnum()) or chr(c) in "_-./" else 32 for c in range(256))
_LONG_RUN = b"a" * 15  # every vendor's key is at least this long
_PLAIN_WORDS = frozenset(
    """true false none null nil undefined required optional string str int bytes yes no password token secret
    redacted example changeme placeholder""".split()
)


class Secret:
    """A span of text. `certain` means a vendor's key format; otherwise only its context suggests it."""

    __slots__ = ("certain", "end", "kind", "start")

    def __init__(self, kind: str, start: int, end: int, certain: bool) -> None:
        self.kind = kind
        self.start = start
        self.end = end
        self.certain = certain


def find_secrets(text: str) -> list[Secret]:
    """In order, and not overlapping."""
    found = []
    runs = _long_runs(text)
    for kind, words, pattern in _VENDOR_KEYS if runs or "PRIVATE KEY" in text else ():
        for word in words:
            if word in (text if kind == "private-key" else runs):
                found += [Secret(kind, *m.span(m.lastindex or 0), True) for m in re.finditer(pattern, text)]
                break
    lowered = text.replace("İ", "I").lower()  # the one letter that grows in lower case
    for kind, words, pattern in _SUSPECTS:
        lines: dict[int, int] = {}
        for word in words:
            if word in lowered:
                lines.update(_lines_with(word, lowered))
        for start, end in lines.items():
            matches = re.compile(pattern, re.IGNORECASE | re.ASCII).finditer(text, start, end)
            found += [Secret(kind, *span, False) for m in matches if (span := _literal_span(m))]
    if "value" in lowered and ("value:" in lowered or 'value":' in lowered):
        matches = re.finditer(_NAMED_VALUE, text, re.IGNORECASE | re.ASCII)
        found += [Secret("secret", *span, False) for m in matches if (span := _literal_span(m))]
    merged: list[Secret] = []
    for secret in sorted(found, key=lambda s: (s.start, not s.certain)):
        if merged and secret.start < merged[-1].end:
            merged[-1].end = max(merged[-1].end, secret.end)
            merged[-1].certain |= secret.certain
        else:
            merged.append(secret)
    return merged


def redact(text: str, *, suspects: bool = True) -> str:
    """Replace each private span and secret, and keep the rest."""
    text = without_private(text)
    pieces, done = [], 0
    for secret in find_secrets(text):
        if suspects or secret.certain:
            pieces += [text[done : secret.start], f"[redacted:{secret.kind}]"]
            done = secret.end
    return "".join(pieces) + text[done:] if pieces else text


def storable(text: str) -> str:
    """Transcripts hold lone surrogates, which neither SQLite nor UTF-8 accepts."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _long_runs(text: str) -> str:
    """The few stretches that could hold a vendor's key, so that thirty prefixes are not sought in all of the text."""
    data = text.encode("ascii", "replace")
    shape, runs, end = data.translate(_KEY_CHARACTERS) + b" ", [], 0
    while (start := shape.find(_LONG_RUN, end)) >= 0:
        end = shape.find(b" ", start)
        runs.append(text[start:end])
    return " ".join(runs)


def _lines_with(word: str, text: str) -> list[tuple[int, int]]:
    """No suspect spans lines, and matching without regard to case is slow, so only these are looked at."""
    lines, end = [], 0
    while (at := text.find(word, end)) >= 0:
        end = text.find("\n", at) + 1 or len(text)
        lines.append((text.rfind("\n", 0, at) + 1, end))
    return lines


def _literal_span(match: re.Match[str]) -> tuple[int, int] | None:
    """The value's span if it is a secret itself, not a variable, a call, a placeholder or a plain word."""
    start, written = match.start(match.re.groups), match[match.re.groups]
    quoted = written[0] in "\"'"
    value = written[1:-1].removesuffix("\\") if quoted else written.rstrip(".)}]\\")
    start += quoted
    lead = match.string[match.start() : start]
    if len(value) < 3 or value[0] in "$<{%*([-" or value.lower() in _PLAIN_WORDS or not value.isascii():
        return None
    if not value.strip("xX*.") or value.lower().startswith(("your", "~/", "./", "os.", "process.env", "env.")):
        return None
    is_reference = re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+|(?:/[a-z_.-]+)+/?|[\w.]+[(\[].*", value)
    if is_reference or (not quoted and re.fullmatch(r"[A-Za-z_]+(?:\.[A-Za-z_]\w*)+", value)):
        return None
    # In prose and code, `token: expired` and `password = given` are no secrets; in a URL or a shell they are.
    is_assigned = lead.endswith("=") and lead[:-1].isupper() and not lead.endswith(" =")
    is_argument = "plain" in match.re.groupindex or lead.startswith(("://", "curl", "--pass"))
    has_digit = any(c.isdigit() for c in value)
    is_password = "pass" in lead.lower() or not lead.isascii()
    if value.isdigit() and len(value) < 6 and lead.lower().startswith("token"):
        return None  # a count, as in MAX_TOKEN=4096
    looks_random = has_digit and len(value) >= 6 and (is_password or not value.isdigit())
    is_label = " " in value and (not is_password or "pass" in value.lower())  # "Enter your password"
    if is_assigned or is_argument or looks_random or (quoted and not is_label and len(value) >= 6):
        return start, start + len(value)
    return None
