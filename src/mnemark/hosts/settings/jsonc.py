"""Editing JSON in place, so that a settings file keeps its layout and comments. Undoing an edit restores its bytes."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from mnemark.core.limits import NESTING

_GAP = re.compile(r"(?>(?:\s++|//[^\n]*+|/\*.*?\*/)*)", re.DOTALL)
_DECODER = json.JSONDecoder()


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


def loads(text: str) -> Any:
    """JSON that may have comments and trailing commas. Raises ValueError."""
    return _parse(text).value


def patched(text: str, wanted: Any) -> str:
    """`text`, changed as little as it takes to hold `wanted`."""
    step = next(iter(re.findall(r"(?m)^[ \t]+(?=\")", text[:2000])), "  ")
    while (root := _parse(text)).value != wanted:
        text = _one_change(text, root, wanted, step)
    return text


def _parse(text: str) -> _Node:
    root = _value(text, _skip(text, 0), 0)
    if (end := _skip(text, root.end)) != len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return root


def _skip(text: str, index: int) -> int:
    gap = _GAP.match(text, index)
    return gap.end() if gap else index


def _value(text: str, start: int, depth: int) -> _Node:
    node = _Node(start, start)
    closer = {"{": "}", "[": "]"}.get(text[start : start + 1])
    if closer is None:
        node.value, node.end = _DECODER.raw_decode(text, start)
        return node
    if depth > 4 * NESTING:
        raise json.JSONDecodeError("Nested too deeply", text, start)
    index = _skip(text, start + 1)
    while not text.startswith(closer, index):
        lead, key = index, ""
        if closer == "}":
            if not text.startswith('"', index):
                raise json.JSONDecodeError("Expecting a name in double quotes", text, index)
            key, index = _DECODER.raw_decode(text, index)
            if not text.startswith(":", index := _skip(text, index)):
                raise json.JSONDecodeError("Expecting ':'", text, index)
            index = _skip(text, index + 1)
        child = _value(text, index, depth + 1)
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
    if "//" in before.rpartition("\n")[2].rpartition('"')[2] and not text[end:].lstrip(" \t").startswith("\n"):
        before += "\n"
    comma = node.children[index - 1].comma if child.comma is None else None
    return (before if comma is None else before[:comma] + before[comma + 1 :]) + text[end:]
