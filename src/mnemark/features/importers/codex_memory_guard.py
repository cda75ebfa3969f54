"""Codex Memory Guard: a handoff, decisions and lessons in free Markdown at the top of a project."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from mnemark.core.errors import Refused
from mnemark.features.importers import origins, reading
from mnemark.features.importers.model import NOWHERE, Draft, Origin, Reading, Record, Source
from mnemark.features.importers.reading import as_text
from mnemark.journal.events import Event, EventData, Kind, ListedStep

NAME = "codex-memory-guard"
_MARKER = "MEMORY_WORKFLOW.md"
_BOILERPLATE = "it is the tool's own instructions"
_PLACEHOLDERS = ("（待填写）", "（无）", "(todo)", "(none)", "无", "none")
_ID = r"(?:[A-Z]{1,5}|(?<![a-z])(?i:dec|les))-\d{1,9}"
_BULLET = re.compile(r"(?m)^(?:[-*+]|\d{1,3}[.)]) +(\S.*(?:\n[ \t]+\S.*)*)")
_GONE = r"(?:superseded|replaced|deprecated|obsolete|revoked|已?被?(?:替代|取代|废弃|作废)|已失效)"
_STATUS = re.compile(r"(?i)[-*| \t]{0,8}(?:status|状态)[* ]{0,3}[:：](.*)")
_MARKED = re.compile(rf"(?i)[(\[（【] ?(?:{_GONE}|失效)[^)\]）】]{{0,60}}[)\]）】]|^[-* ]{{0,4}}~~|^{_GONE}(?: \w+)?$")
_SUCCESSOR = re.compile(rf"(?i:(?:superseded|replaced)[ -]by)\W{{1,6}}({_ID})|[被由] ?({_ID}) ?[替取]代")
_PREDECESSOR = re.compile(rf"(?:(?i:supersedes|replaces)|(?<![被已])[替取]代了?)[:：* ]{{0,6}}({_ID})")
_CONDITION = re.compile(r"(?i)失效条件|invalid|until|\bif\b|\bwhen\b|\bonce\b|如果")
_FROM_USER = re.compile(r"(?im)^[-* \t]{0,8}(?:source|来源)[* ]{0,3}[:：][* ]{0,4}(?:(?:the )?user\b|用户)")


def discover(root: Path) -> list[Path]:
    return [root] if (root / _MARKER).is_file() else []


def read(path: Path) -> Reading:
    root = path.parent if path.is_file() and reading.is_markdown(path) else path
    if root.name == "memory" and reading.child(root.parent, _MARKER):
        root = root.parent
    readers: dict[str, Callable[[Source, Path], Iterator[Record]]] = {
        "HANDOFF.md": _handoff,
        "DECISIONS.md": _entries,
        "LESSONS.md": _entries,
        _MARKER: _boilerplate,
        "PRE_COMPACTION_CHECKLIST.md": _boilerplate,
    }
    present = {file: read_one for name, read_one in readers.items() if (file := reading.child(root, name))}
    if not present:
        raise reading.not_a_store(path, "Codex Memory Guard", f"the project's folder, which holds {_MARKER}")
    source, found = Source(root, _origin(root)), Reading()
    for file, read_one in present.items():
        found.records += reading.read_file(source, file, partial(read_one, source))
    if (root / "memory").is_dir() and not (root / "memory").is_symlink():
        found.records += reading.read_folder(source, root / "memory", partial(_memory_file, source))
    return found


def _origin(root: Path) -> Origin:
    if (here := origins.checkout_at(root)) != NOWHERE:
        return here
    for path in sorted(root.glob("memory/inbox/pending-*.json"), reverse=True):
        try:
            if named := as_text(reading.object_in(path).get("project_root")):
                return Origin(path=named)
        except (OSError, Refused):
            continue
    return NOWHERE


def _boilerplate(source: Source, path: Path) -> Iterator[Record]:
    yield source.skip(path, _BOILERPLATE)


def _memory_file(source: Source, path: Path) -> Iterator[Record]:
    if path.name.startswith("pending-") and path.suffix == ".json":
        data = reading.object_in(path)
        at = reading.moment(data.get("captured_at")) or reading.modified(path)
        session = as_text(data.get("session_id"))
        yield source.document(path, "Compaction record", reading.labelled(data), at, host_session=session)
    elif path.name.lower() == "readme.md":
        yield source.skip(path, _BOILERPLATE)
    elif reading.is_markdown(path) and (path.stem[:4].isdecimal() or not _is_shared(source.store / "memory")):
        at = reading.moment(path.stem[:10]) or reading.modified(path)
        yield source.document(path, "Unconfirmed observations", reading.text_in(path), at)
    else:
        yield source.skip(path, reading.UNKNOWN_FILE)


def _is_shared(folder: Path) -> bool:
    """cc-memory and Engramory once used the same folder name."""
    return (folder / "memory.db").exists() or (folder / "MEMORY.md").exists()


def _bullets(text: str) -> list[str]:
    items = (" ".join(item.split()) for item in _BULLET.findall(text))
    return [item for item in items if item.lower() not in _PLACEHOLDERS]


def _handoff(source: Source, path: Path) -> Iterator[Record]:
    """The whole text is the checkpoint. Only the six-section layout is known well enough to give steps too."""
    text, at = reading.text_in(path), reading.modified(path)
    parts = list(reading.headings(text))
    if not any(
        line.strip("-* ").lower() not in ("", *_PLACEHOLDERS) for *_, body in parts for line in body.split("\n")
    ):
        yield source.skip(path, "it was never filled in")
        return
    events = []
    sections = [(level, _bullets(body)) for level, _, body in parts if level > 1]
    if [level for level, _ in sections[:6]] == [2] * 6 and len(sections[0][1]) == 1:
        (goal,), _, milestones, blockers, next_steps, _ = (items for _, items in sections[:6])
        statuses = (("done", milestones), ("blocked", blockers), ("pending", next_steps))
        steps = [ListedStep(text=item, status=status) for status, items in statuses for item in items]
        events.append(Event(Kind.PLAN, "", EventData(goal=goal, criteria=[], steps=steps, closed=[]), at=at))
    events.append(Event(Kind.CHECKPOINT, text.strip(), EventData(title="HANDOFF.md", replace=True), at=at))
    yield source.record(path, text, events=events, thread="handoff", is_task=True)


def _split(text: str) -> Iterator[tuple[str, str, str]]:
    """Each entry's title and text, and the heading that it is grouped under."""
    parts = list(reading.headings(text))
    numbered = [level for level, title, _ in parts if re.search(_ID, title)]
    # With no ids, a heading that only introduces deeper ones is a group.
    filled = [level for level, _, body in parts if level > 1 and body.strip()]
    depth = min(numbered or filled or [7])
    entries: list[tuple[str, list[str], str]] = []
    group, is_open = "", False
    for level, title, body in parts:
        if level > depth and is_open:
            entries[-1][1].append(f"{'#' * level} {title}\n\n{body}")
        elif is_open := level >= depth:
            entries.append((title, [body], group))
        else:
            group = title if level > 1 else ""
            entries += [("", [item], group) for item in _loose_entries(body)]
    for title, pieces, under in entries:
        yield title, "\n\n".join(pieces).strip(), under


def _loose_entries(text: str) -> list[str]:
    """Text under no entry's heading: each item of a list, each row of a table, and the rest together."""
    rest, rows = [], []
    header: list[str] = []
    for line in _BULLET.sub("", text).split("\n"):
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if not line.startswith("|"):
            header = []
            rest.append(line)
        elif not header:
            header = cells
        elif line.strip("|-: "):
            labels = header[1:] + [""] * len(cells)
            rows.append("\n".join([cells[0], *(f"- {a}: {b}" for a, b in zip(labels, cells[1:], strict=False) if b)]))
    items = [item for item in _BULLET.findall(text) if item.strip().lower() not in _PLACEHOLDERS]
    return [entry for entry in ("\n".join(rest).strip(), *items, *rows) if entry]


def _entries(source: Source, path: Path) -> Iterator[Record]:
    written = reading.day(reading.modified(path))
    records: dict[str, Record] = {}
    seen: Counter[str] = Counter()
    for title, body, group in _split(reading.text_in(path)):
        first = title or body.partition("\n")[0]
        label = match[0].upper() if (match := re.search(_ID, first[:40])) else first[:60]
        seen[label] += 1
        if seen[label] > 1:
            label += f" ({seen[label]})"
        fields = {"description": first, "title": title, "topic": path.stem.lower(), "group": group}
        fields |= {"created": written, "updated": written}
        draft = Draft(first, body, {**fields, "aliases": [label] if match else []})
        draft.said_by = "user" if _FROM_USER.search(body) else "agent"
        draft.retired = "superseded" if _is_replaced(first, body, group) else ""
        records[label] = source.record(f"{path.name}#{label}", [title, body], note=draft)
    for record in records.values():
        _link(record, records)
    for record in records.values():
        record.content.append(record.note and record.note.retired)
    yield from records.values() or [source.skip(path, "it is empty")]


def _statements(*texts: str) -> list[str]:
    """The lines that say how things stand. An invalidation condition only says how they might."""
    return [line for text in texts for line in text.split("\n") if _STATUS.match(line) or not _CONDITION.search(line)]


def _is_replaced(title: str, body: str, group: str) -> bool:
    if _MARKED.search(title) or _MARKED.search(group):
        return True
    for line in _statements(title, body):
        status = _STATUS.match(line)
        if _SUCCESSOR.search(line) or (status and re.match(rf"(?i)\W{{0,8}}(?:{_GONE}|失效)", status[1])):
            return True
    return False


def _link(record: Record, records: dict[str, Record]) -> None:
    assert record.note
    text = "\n".join(_statements(record.note.name, record.note.body))
    pairs = [(records.get((english or chinese).upper()), record) for english, chinese in _SUCCESSOR.findall(text)]
    pairs += [(record, loser) for label in _PREDECESSOR.findall(text) if (loser := records.get(label.upper()))]
    for winner, loser in pairs:
        if winner and winner.note and winner is not loser and loser.identity not in winner.note.supersedes:
            winner.note.supersede(winner.identity, loser)
