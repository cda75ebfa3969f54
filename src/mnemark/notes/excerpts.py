"""Picking out the cited part of a file, and a fingerprint of it that does not depend on where it stands."""

import re
import zlib

from mnemark.text.words import stem

_MOST_COMPARED = 200_000  # lines, in one search
_MOST_ANCHORS = 3
_LINE_CHARACTERS = 1000
_DECLARES = (
    r"\b(?:def|class|function\*?|func(?: \([^)]{0,80}\))?|fn|struct|enum|trait|interface|type|impl|module|const|let"
    r"|var|val|fun|sub|macro|define|table|view|message|resource) {1,4}"
)
_NOT_DECLARATIONS = ("return ", "import ", "from ", "await ", "if ", "new ", "#", "//", "*", "/*", "throw ", "raise ")


def digest(lines: list[str]) -> str:
    """Blank lines, indentation and line ends do not count."""
    kept = [text for line in lines if (text := line.strip())]
    return f"{len(kept)}.{_sum(kept[:1]) & 0xFFFF:04x}.{_sum(kept):08x}"


def locate(lines: list[str], wanted: str) -> tuple[int, int] | None:
    """The first and last line numbers of a run of `lines` that has the digest `wanted`."""
    count, _, rest = wanted.partition(".")
    if not count.isdecimal() or len(count) > 9:
        return None
    if not (length := int(count)):
        return 1, 1
    numbers = [number for number, line in enumerate(lines, 1) if line.strip()]
    kept = [lines[number - 1].strip() for number in numbers]
    starts = [n for n in range(len(kept) - length + 1) if f"{_sum([kept[n]]) & 0xFFFF:04x}" == rest[:4]]
    for start in starts[: max(1, _MOST_COMPARED // length)]:
        if digest(kept[start : start + length]) == wanted:
            return numbers[start], numbers[start + length - 1]
    return None


def symbol_lines(lines: list[str], symbol: str, *, is_prose: bool) -> list[str]:
    """The definition of `name` or `Class.name`, or the section under a heading. Empty if there is none."""
    if is_prose and (section := _section(lines, symbol)):
        return section
    symbol = symbol.removesuffix("()")
    if whole := _definition(lines, symbol):
        return whole
    *outer, name = re.split(r"\.|::", symbol)
    scope = lines
    for part in outer:
        if not (scope := _definition(scope, part)):
            return []
    # Go and Rust define a method outside its type.
    return (_definition(scope, name) or _definition(lines, name)) if outer else []


def anchors(lines: list[str], claim: str) -> list[list[str]]:
    """The few statements of a file that a claim is plainly about: they share a name and a value, or a long name."""
    wanted = _terms(claim)
    scores = []
    for line in lines:
        shared = wanted & _terms(line[:_LINE_CHARACTERS])
        is_specific = any(term[0].isdigit() or "_" in term for term in shared)
        is_remark = line.lstrip().startswith(("#", "//", "*", "/*", "import ", "from "))
        scores.append(len(shared) if len(shared) >= 2 and is_specific and not is_remark else 0)
    best = max(scores, default=0)
    chosen = [n for n, score in enumerate(scores) if score and (score == best or re.search(r"\d", lines[n]))]
    return [_block(lines, n) for n in chosen] if len(chosen) <= _MOST_ANCHORS else []


def _sum(lines: list[str]) -> int:
    return zlib.crc32("\n".join(lines).encode(errors="replace"))


def _terms(text: str) -> set[str]:
    names = re.findall(r"[A-Za-z_]+|\d+(?:\.\d+)*", text)
    spelled = [re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower().strip("_") for name in names]
    parts = {part for name in spelled for part in (name, *name.split("_"))}
    return {stem(part) for part in parts if len(part) > 2 or part.isdecimal()} - {"the", "and", "for"}


def _definition(lines: list[str], name: str) -> list[str]:
    word = rf"(?<![\w$]){re.escape(name)}(?![\w$])"
    naming = [(n, line.strip()[:_LINE_CHARACTERS]) for n, line in enumerate(lines) if name and name in line]
    statements = [(n, line) for n, line in naming if not line.startswith(_NOT_DECLARATIONS)]
    for pattern, candidates in (
        (f"(?i:{_DECLARES}){word}", statements),
        (rf"^(?:export |self\.|\[{{1,2}})?[\"']?{word}[\"']? {{0,40}}(?:[:?+]?=|:|\])", statements),
        (rf"^[\w<>\[\],*&:?@ ]{{0,120}}{word} ?(?:\(.*[{{),:(]$|=)", statements),
        (word, statements),
    ):
        for n, line in candidates:
            if re.search(pattern, line):
                return _block(lines, n)
    return []


def _block(lines: list[str], start: int) -> list[str]:
    """A line, with what is indented under it and the bracket that closes that."""
    indent, end = _indent(lines[start]), start + 1
    is_table = lines[start].startswith("[") and lines[start].rstrip().endswith("]")
    while end < len(lines):
        text = lines[end].strip()
        if is_table:
            if text.startswith("["):
                break
        elif text and _indent(lines[end]) <= indent:
            continues = _indent(lines[end]) == indent and (text[0] in "{})]" or text == "end" or text[:2] == "- ")
            if not continues or (text[:2] == "- " and not lines[start].rstrip().endswith(":")):
                break
        end += 1
    return lines[start:end]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _section(lines: list[str], heading: str) -> list[str]:
    wanted = re.findall(r"[^\W_]+", heading.lower())
    start = depth = 0
    fenced = False
    for n, line in enumerate(lines):
        fenced ^= line.startswith("```")
        level = 0 if fenced else len(line) - len(line.lstrip("#"))
        if depth and 0 < level <= depth:
            return lines[start:n]
        if not depth and level and re.findall(r"[^\W_]+", line.lower()) == wanted:
            start, depth = n, level
    return lines[start:] if depth else []
