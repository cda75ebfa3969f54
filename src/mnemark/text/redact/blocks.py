"""Secrets that span lines: private keys, whole or cut, and the data of a Kubernetes secret."""

from collections.abc import Iterator

from mnemark.text.redact.pattern import Pattern, Secret, compiled
from mnemark.text.redact.values import is_stand_in

# Between the lines of a private key there may be line numbers, quotes, a diff's marks or a cipher's headers.
_GAP = r"(?:(?!-----[BE])[\s\S]){0,200}?"
_LINE = r"[A-Za-z0-9+/=]{20,}+"
_END = r"-----END [A-Z ]{0,50}-----"
_KEY = Pattern(
    "private-key",
    "PRIVATE",
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
    rf"(?:(?>(?:[\sA-Za-z0-9+/=\\:,→]++|-(?!----[BE]))+){_END}|(?>(?:{_GAP}{_LINE})+)(?:{_GAP}{_END})?)",
    "«-----BEGIN PRIV¦ATE KEY-----⏎‹b64›»",
    "it starts with -----BEGIN PRIV¦ATE KEY----- as usual",
)
# Read backwards from the footer: a short last line, then whole ones.
_KEY_TAIL = Pattern(
    "private-key",
    "PRIVATE",
    r"(?:[\s\S]{0,100}?[A-Za-z0-9+/=]{40,}+)(?>(?:(?:(?!-----)[\s\S]){1,60}?[A-Za-z0-9+/=]{40,}+)*)"
    r"(?:(?:\r?\n|n\\)[A-Za-z0-9+/=]++(?![^\n]))?",
    "«‹b10›⏎‹b64›⏎‹b8›⏎-----END EC PRIV¦ATE KEY-----»",
    "it ends with -----END PRIV¦ATE KEY----- as usual",
)
_PUTTY_KEY = Pattern(
    "private-key",
    "Private-Lines:",
    r"(?<=Private-Lines: )\d{1,3}(?:\s{1,4}[A-Za-z0-9+/=]++(?!\S))+",
    "Private-Lines: «1⏎‹b44›»⏎Private-MAC: a",
    "Private-Lines: a count",
)
_DATA = Pattern(
    "secret",
    "Secret",
    r"""\b(?:data|stringData)\\?"?: ?(?:\{[^{}]*+|\r?\n(?P<indent> {1,20}+)[^\n]*+(?>(?:\n(?P=indent)[^\n]*+)*))""",
    "data:⏎  url: «‹b24›»⏎kind: Secret",
    "data:⏎  url: postgres2⏎kind: ConfigMap⏎---⏎kind: Secret",
)
PATTERNS = (_KEY, _KEY_TAIL, _PUTTY_KEY, _DATA)
_FOOTER = r"-----END [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----"
_ENTRY = r"""(?m)"[ ]?: ?\\?"([^"\\\n]++)|^ ++(?:[\w.-]++: ++["']?([^\n"']++)|([^\s"][^\n]*+))"""


def find(text: str) -> Iterator[Secret]:
    if "PRIVATE KEY" in text:
        yield from (Secret(_KEY.kind, *match.span(), True) for match in compiled(_KEY.regex).finditer(text))
        yield from _key_tails(text)
    if _PUTTY_KEY.triggers in text:
        yield from (Secret(_KEY.kind, *match.span(), True) for match in compiled(_PUTTY_KEY.regex).finditer(text))
    if "Secret" in text and "kind" in text:
        yield from _kubernetes_data(text)


def _key_tails(text: str) -> Iterator[Secret]:
    done = 0
    for footer in compiled(_FOOTER).finditer(text):
        before = text[done : footer.start()]
        if "-----BEGIN" not in before and (lines := compiled(_KEY_TAIL.regex).match(before[::-1])):
            yield Secret(_KEY.kind, footer.start() - lines.end(), footer.end(), True)
        done = footer.end()


def _kubernetes_data(text: str) -> Iterator[Secret]:
    start = 0
    for document in text.split("\n---"):
        end = start + len(document)
        if compiled(r"""\bkind\\?"?: ?\\?["']?Secret\b""").search(document):
            for data in compiled(_DATA.regex).finditer(text, start, end):
                for entry in compiled(_ENTRY).finditer(text, *data.span()):
                    if not is_stand_in(entry[group := entry.lastindex or 0][:300]):
                        yield Secret(_DATA.kind, *entry.span(group))
        start = end + len("\n---")
