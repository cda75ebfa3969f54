"""Frontmatter as people and models really write it.

Each key is read on its own, as YAML where that works and as plain text where it does not, and is rewritten on
its own. So one odd line spoils nothing, and whatever an update does not touch survives byte for byte.
"""

import json
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import yaml

from mnemark.core.errors import Refused
from mnemark.core.limits import FRONTMATTER_BYTES, NESTING

_KEY = re.compile(r"""["']?([^\s:：#"'\-\[{][^:："']{0,80}+)["']?(?::(?!//)|：)[ \t]*+""")
_FENCE = re.compile(r"(?m)^(?:---|\.\.\.)[ \t]*$")
_BARE = re.compile(r"[^\W_][^\x00-\x1f\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff:#\[\]{},]*")
_NOT_TEXT = re.compile(r"(?i)y|n|yes|no|on|off|true|false|null|[\d._+e-]+|0[xob]\w+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\dZ)?")
_UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")
_CAMEL_KEYS = {
    key.lower(): key
    for key in (
        *("validFrom", "validTo", "createdAt", "updatedAt", "lastConfirmedAt", "deletedAt", "globalCandidate"),
        *("originSessionId", "sessionId", "sourceMode", "versionOf", "versionEndedAt", "versionReason"),
    )
}
_PROSE_KEYS = ("name", "title", "description", "summary")
_LOADER: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class Document:
    """A note's text, split into header entries and body. Raises Refused if the header is beyond reading."""

    def __init__(self, text: str) -> None:
        self.entries: list[list[str]] = []  # each a key's line with the lines that follow it
        self.body = text
        first, _, rest = text.lstrip().partition("\n")
        if first.rstrip() != "---":
            return
        fence = _FENCE.search(rest)
        if fence is None:
            raise Refused("unclosed-fence", "its frontmatter has no closing `---` line")
        if fence.start() > FRONTMATTER_BYTES:
            raise Refused("too-large", f"its frontmatter is over {FRONTMATTER_BYTES:,} characters")
        self.entries = _entries(textwrap.dedent(rest[: fence.start()]).split("\n")[:-1])
        self.body = rest[fence.end() + 1 :]

    def fields(self) -> dict[str, Any]:
        """Every scalar is text. Keys under `metadata:` count as the note's own."""
        fields = _fields(self.entries)
        nested = fields.get("metadata")
        return {**nested, **fields} if isinstance(nested, dict) else fields

    def update(self, changes: Mapping[str, Any]) -> None:
        """Set each key, where it stands. A value of None removes the key."""
        for key, value in changes.items():
            line = [] if value is None else [f"{key}: {_written(value)}"]
            own = [entry for entry in self.entries if _key(entry) == key]
            for entry in own:
                remarks = [text for text in entry[1:] if text.startswith("#")]
                comment = _split_comment(key, entry[0])[1] if line else ""
                entry[:] = [text + comment for text in line if entry is own[-1]] + remarks
            if not self._update_nested(key, line) and not own and line:
                self.entries.append(line)

    def _update_nested(self, key: str, line: list[str]) -> bool:
        for entry in (entry for entry in self.entries if _key(entry) == "metadata"):
            for index, text in enumerate(entry[1:], 1):
                indent = _indent(text)
                if _key([text.lstrip()]) == key and indent == _indent(entry[1]):
                    end = index + 1
                    while end < len(entry) and _indent(entry[end]) > indent:
                        end += 1
                    entry[index:end] = [text[:indent] + new for new in line]
                    return True
        return False

    def __str__(self) -> str:
        header = "".join(line + "\n" for entry in self.entries for line in entry)
        return f"---\n{header}---\n{self.body}" if header else self.body


def id_in(text: str) -> str:
    """The id in a header that is otherwise beyond reading. If its closing line is lost, a blank one ends it."""
    first, _, rest = text[:FRONTMATTER_BYTES].lstrip().partition("\n")
    end = _FENCE.search(rest) or re.search(r"\n\n|\Z", rest)
    lines = rest[: end.start()].split("\n") if end and first.rstrip() == "---" else []
    found = [line for line in sorted(lines, key=_indent) if _key([line.lstrip()]) == "id"]
    return _split_comment("id", _KEY.sub("", found[0].strip(), count=1))[0].strip("\"'") if found else ""


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def key_meant(written: str) -> str:
    """A key in the letter case that readers look for."""
    return _CAMEL_KEYS.get(written.lower()) or (written.lower() if written.istitle() or written.isupper() else written)


def _key(entry: list[str]) -> str:
    match = _KEY.match(entry[0]) if entry else None
    return key_meant(match[1].strip()) if match else ""


def _entries(lines: list[str]) -> list[list[str]]:
    entries: list[list[str]] = []
    for number, line in enumerate(lines, 2):
        if _KEY.match(line):
            entries.append([line])
        elif entries and (_key(entries[-1]) or not line.strip() or line.startswith("#")):
            entries[-1].append(line)
        elif not line.strip() or line.startswith("#"):
            entries.append([line])
        else:
            raise Refused("not-object", f"line {number} of its frontmatter is not `key: value`")
    return entries


def _fields(entries: list[list[str]], depth: int = 0) -> dict[str, Any]:
    return {key: _value(key, entry, depth) for entry in entries if (key := _key(entry))}


def _split_comment(key: str, line: str) -> tuple[str, str]:
    """In prose `fix #12` is text, so a comment there needs two spaces before it."""
    at = line.find("  # " if key in _PROSE_KEYS else " #")
    if at < 0 or line[:at].count('"') % 2:
        return line, ""
    kept = line[:at].rstrip()
    return kept, line[len(kept) :]


def _value(key: str, entry: list[str], depth: int) -> Any:
    first = _KEY.sub("", entry[0], count=1).rstrip()
    more = [line for line in entry[1:] if not line.startswith("#")]
    nested = textwrap.dedent("\n".join(more)).strip("\n").split("\n")
    if first[:1] in ("", "#") and _KEY.match(nested[0]) and depth < NESTING:
        return _fields(_entries(nested), depth + 1)
    if not first or first[0] in "\"'[{|>#":
        value = _as_yaml("\n".join([f"value: {first}", *more]))
        if isinstance(value, str) or (value is not None and key not in _PROSE_KEYS):
            return value
        if first.startswith(("[", "{")) and key not in _PROSE_KEYS and first.count("[") != first.count("]"):
            raise Refused("yaml-parse", f"the list in `{key}:` is not closed")
    text = " ".join([_split_comment(key, first)[0], *(line.strip() for line in more)]).strip()
    if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'":
        return text[1:-1].replace("\\" + text[0], text[0])
    return text


def _as_yaml(text: str) -> Any:
    try:
        depth = 0
        for event in yaml.parse(text, _LOADER):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            # On far deeper nesting the parser gives up before it has reported any.
            if depth > NESTING or (not depth and "[" * 4 * NESTING in text):
                raise Refused("too-deep", f"its frontmatter nests more than {NESTING} deep")
            if isinstance(event, yaml.AliasEvent):
                return None  # aliases can expand without bound
        loaded = yaml.load(text, _LOADER)
    except (yaml.YAMLError, ValueError):
        return None
    return loaded["value"] if list(loaded) == ["value"] else None


def _written(value: Any) -> str:
    """One line of valid YAML, which a line-by-line reader also understands."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_written(str(key))}: {_written(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_written, value)) + "]"
    if not isinstance(value, str):
        return json.dumps(value)
    is_bare = _BARE.fullmatch(value) and value == value.strip() and not _NOT_TEXT.fullmatch(value)
    if is_bare or _DATE.fullmatch(value):
        return value
    return _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", json.dumps(value, ensure_ascii=False))
