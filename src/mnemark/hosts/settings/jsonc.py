"""Editing JSON in place, so that a settings file keeps its layout and comments. Undoing an edit restores its bytes."""

import json
import math
import re
from dataclasses import dataclass, field
from typing import Any

from mnemark.core.limits import NESTING

_GAP = re.compile(r"(?>(?:\s++|//[^\n]*+|/\*.*?\*/)*)", re.DOTALL)
_DECODER = json.JSONDecoder()
_JSON5_STRING = re.compile(r"""(["'])((?>(?:(?!\1)[^\\\n]|\\.)*))\1""", re.DOTALL)
_JSON5_NAME = re.compile(r"(?!\d)[\w$]+")
_JSON5_NUMBER = re.compile(r"[+-]?(?:NaN|Infinity|0[xX][0-9a-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)")
_JSON5_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}


@dataclass
class _Node:
    """`lead` is where a member starts: at its key, if it has one. `comma` is the index of the one after it."""

    lead: int
    start: int
    end: int = 0
    comma: int | None = None
    key: str = ""
    value: Any = None
    children: list["_Node"] = field(default_factory=list)


def loads(text: str, json5: bool = False) -> Any:
    """JSON that may have comments and trailing commas, or else JSON5. Raises ValueError."""
    return _parse(text, json5).value


def patched(text: str, wanted: Any, json5: bool = False) -> str:
    """`text`, changed as little as it takes to hold `wanted`."""
    step = next(iter(re.findall(r"(?m)^[ \t]+(?=[\"'\w])", text[:2000])), "  ")
    while (root := _parse(text, json5)).value != wanted:
        text = _one_change(text, root, wanted, step)
    return text


def _parse(text: str, json5: bool) -> _Node:
    root = _value(text, _skip(text, 0), 0, json5)
    if (end := _skip(text, root.end)) != len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return root


def _skip(text: str, index: int) -> int:
    gap = _GAP.match(text, index)
    return gap.end() if gap else index


def _scalar(text: str, start: int, json5: bool) -> tuple[Any, int]:
    """A value that equals itself, as NaN does not, and where it ends."""
    if json5 and (string := _JSON5_STRING.match(text, start)):
        return _JSON5_ESCAPE.sub(_unescaped, string[2]), string.end()
    if json5 and (number := _JSON5_NUMBER.match(text, start)):
        return number[0], number.end()  # as text: no number in such a file is read or written
    value, end = _DECODER.raw_decode(text, start)
    if isinstance(value, float) and not math.isfinite(value):
        raise json.JSONDecodeError(f"{text[start:end][:20]} is not a number that JSON can hold", text, start)
    return value, end


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else _ESCAPED.get(code, code)


def _key(text: str, start: int, json5: bool) -> tuple[str, int]:
    if json5 and (name := _JSON5_NAME.match(text, start)):
        return name[0], name.end()
    if not text.startswith(('"', "'") if json5 else '"', start):
        raise json.JSONDecodeError("Expecting a name in double quotes", text, start)
    return _scalar(text, start, json5)


def _value(text: str, start: int, depth: int, json5: bool) -> _Node:
    node = _Node(start, start)
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        node.value, node.end = _scalar(text, start, json5)
        return node
    if depth > 4 * NESTING:
        raise json.JSONDecodeError("Nested too deeply", text, start)
    index = _skip(text, start + 1)
    while not text.startswith(closer, index):
        lead, key = index, ""
        if closer == "}":
            key, index = _key(text, index, json5)
            if not text.startswith(":", index := _skip(text, index)):
                raise json.JSONDecodeError("Expecting ':'", text, index)
            index = _skip(text, index + 1)
        child = _value(text, index, depth + 1, json5)
        child.lead, child.key = lead, key
        node.children.append(child)
        if text.startswith(",", index := _skip(text, child.end)):
            child.comma, index = index, _skip(text, index + 1)
        elif not text.startswith(closer, index):
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, index)
    node.end = index + 1
    node.value = {c.key: c.value for c in node.children} if closer == "}" else [c.value for c in node.children]
    return node


def _one_change(text: str, node: _Node, wanted: Any, step: str) -> str:
    children = node.children
    if isinstance(node.value, dict) and isinstance(wanted, dict):
        for index, child in reversed(list(enumerate(children))):
            if child.key not in wanted:
                return _without(text, node, index)
            if node.value[child.key] != wanted[child.key]:
                return _one_change(text, child, wanted[child.key], step)
        key = next(key for key in wanted if key not in node.value)
        return _with(text, node, f"{json.dumps(key, ensure_ascii=False)}: ", wanted[key], step)
    if isinstance(node.value, list) and isinstance(wanted, list):
        index = next((n for n, child in enumerate(children) if wanted[n : n + 1] != [child.value]), len(children))
        if index == len(children):
            return _with(text, node, "", wanted[index], step)
        if len(children) > len(wanted):
            return _without(text, node, index)
        return _one_change(text, children[index], wanted[index], step)
    return text[: node.start] + json.dumps(wanted, ensure_ascii=False) + text[node.end :]


def _indent_at(text: str, index: int) -> str:
    line = text[text.rfind("\n", 0, index) + 1 : index]
    return line[: len(line) - len(line.lstrip())]


def _with(text: str, node: _Node, label: str, value: Any, step: str) -> str:
    last = node.children[-1] if node.children else None
    if last and "\n" not in text[node.start : last.lead]:
        return f"{text[: last.end]}, {label}{json.dumps(value, ensure_ascii=False)}{text[last.end :]}"
    outer = _indent_at(text, node.start)
    indent = _indent_at(text, last.lead) if last else outer + step
    member = f"\n{label}{json.dumps(value, ensure_ascii=False, indent=step)}".replace("\n", "\n" + indent)
    if last is None:
        return f"{text[: node.start + 1]}{member}\n{outer}{text[node.start + 1 :]}"
    # A comment on the last member's line stays on that line.
    end = last.end if last.comma is None else last.comma + 1
    remark = re.match(r"[ \t]*//[^\n]*|", text[end : end + 2000])
    cut = end + (remark.end() if remark else 0)
    if last.comma is None:
        return f"{text[:end]},{text[end:cut]}{member}{text[cut:]}"
    return f"{text[:cut]}{member},{text[cut:]}"


def _without(text: str, node: _Node, index: int) -> str:
    child = node.children[index]
    end = child.end if child.comma is None else child.comma + 1
    before = text[: child.lead].rstrip()
    if len(node.children) == 1:
        rest = (
            text[end:].removeprefix("\n" + _indent_at(text, node.start))
            if len(before) == node.start + 1
            else text[end:]
        )
        return before + rest
    gap = before[node.children[index - 1].end if index else node.start :]
    if "//" in gap.rpartition("\n")[2] and not text[end:].lstrip(" \t").startswith("\n"):
        before += "\n"
    comma = node.children[index - 1].comma if child.comma is None else None
    return (before if comma is None else before[:comma] + before[comma + 1 :]) + text[end:]
