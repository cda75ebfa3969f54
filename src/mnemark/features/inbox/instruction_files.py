"""The project's AGENTS.md and CLAUDE.md: reading their statements, and adding a promoted note to AGENTS.md."""

import os
import re
import textwrap
from collections.abc import Iterator

from markdown_it import MarkdownIt

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import NOTE_BYTES
from mnemark.core.paths import canonical, is_within
from mnemark.store.project_store import ProjectStore
from mnemark.text.markup import defuse_markdown
from mnemark.text.redact import redact
from mnemark.text.sameness import is_same

AGENTS_FILE = "AGENTS.md"
_FILES = (AGENTS_FILE, "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md", "GEMINI.md")
_HEADING = "## Project memory"
_MOST_LINES = 1000
_BULLET = re.compile(r"(?:[-*+]|\d{1,3}[.)]) +")
_TURNS_ROUND = re.compile(r"(?i)\b(?:never|not|no|avoid|forbidden|deprecated|old|bad|anti)\b|n['’]?ts?\b|[不禁勿]")


def instruction_lines(store: ProjectStore) -> list[tuple[str, str]]:
    """(`AGENTS.md:12`, text) for each bullet and paragraph outside code blocks, with secrets masked."""
    found: list[tuple[str, str]] = []
    paths = {canonical(os.path.join(store.root, name)): name for name in reversed(_FILES) if store.root}
    for path, name in reversed(paths.items()):
        try:
            text = files.read_text(path, NOTE_BYTES) if is_within(path, store.root) else ""
        except (OSError, Refused):
            continue
        fenced = continues = False
        for number, raw in enumerate(redact(text).split("\n"), 1):
            line = raw.partition("<!--")[0].strip()
            fenced ^= line.startswith(("```", "~~~"))
            if fenced or not line or line.startswith(("#", "```", "~~~", "|", "@")):
                continues = False
            elif continues and not _BULLET.match(line) and not found[-1][1].endswith((".", "。", ":", "：")):
                found[-1] = (found[-1][0], f"{found[-1][1]} {line}"[:2000])
            else:
                found.append((f"{name}:{number}", _BULLET.sub("", line, count=1) if _BULLET.match(line) else line))
                continues = True
    return found[:_MOST_LINES]


def _plain_statements(text: str) -> Iterator[str]:
    """Whole paragraphs and outer list items, but none that a lead-in or a heading such as "Never" may qualify."""
    text = text.replace("\xa0", " ").removeprefix("\ufeff")
    lines, heading, lead_in = re.split(r"\r\n|\r|\n", text), "", ""
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        block = "\n".join(lines[slice(*token.map)]).strip() if token.map and token.level < 2 else ""
        if token.type == "heading_open":
            heading, lead_in = block, ""
        elif (token.type, token.level) in (("paragraph_open", 0), ("list_item_open", 1)):
            if not lead_in.endswith((":", "：")) and not _TURNS_ROUND.search(heading):
                first, _, rest = (_BULLET.sub("", block, count=1) if token.level else block).partition("\n")
                yield "\n".join([first, *(line.removeprefix("  ") for line in rest.split("\n"))])
            lead_in = lead_in if token.level else block.rstrip("*_")


class AgentsFile:
    """AGENTS.md, written back in the encoding and with the line ends that it came in."""

    def __init__(self, store: ProjectStore) -> None:
        if not store.root or not os.path.isdir(store.root):
            raise Refused("no-workspace", "This project has no checkout here, so it has no AGENTS.md.")
        self.path = canonical(os.path.join(store.root, AGENTS_FILE))
        if not is_within(self.path, store.root):
            raise Refused("link", f"{AGENTS_FILE} links to {self.path}, outside the project. Edit it by hand.")
        self._data = files.read_bytes(self.path, NOTE_BYTES) if os.path.exists(self.path) else b""
        self._encoding = files.encoding_of(self._data)
        self._text = self._data.decode(self._encoding, "replace")
        self._newline = "\r\n" if "\r\n" in self._text else "\n"

    def addition(self, body: str) -> str:
        """What adding a note would append; empty if the file already says it."""
        body = defuse_markdown(body)
        if any(is_same(statement, body) for statement in _plain_statements(self._text)):
            return ""
        headings = [line.strip() for line in self._text.splitlines() if line.startswith("#")]
        lead = self._newline * (not self._text.endswith("\n") and bool(self._text))
        if headings[-1:] != [_HEADING]:
            lead += self._newline * bool(self._text) + _HEADING + self._newline * 2
        return lead + f"- {textwrap.indent(body, '  ').lstrip()}\n".replace("\n", self._newline)

    def append(self, addition: str) -> None:
        self._write(self._text + addition)

    def remove(self, addition: str) -> bool:
        """Take out what `append` added, and leave the heading if later notes stand under it."""
        entry = addition[addition.index("- ") :]
        if addition != entry and self._text.endswith(addition):
            self._write(self._text.removesuffix(addition))
        elif "\n" + entry in self._text:
            self._write("\n".join(self._text.rsplit("\n" + entry, 1)))
        else:
            return False
        return True

    def _write(self, text: str) -> None:
        if not text:
            files.remove(self.path)
        elif files.code_page_of(self._data):
            files.write_atomically(self.path, files.encode_edit(text, self._data, self.path))
        else:
            files.write_atomically(self.path, text.encode(self._encoding))
        self._text = text
