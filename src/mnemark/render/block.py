"""The one renderer for text bound for a model: it frames, escapes and budgets."""

from mnemark.core.limits import CONTEXT_BYTES, TOOL_RESULT_BYTES
from mnemark.text.clipping import clip, size
from mnemark.text.markup import defuse

# Our headings, in the order in which they are shown. A page can use no others, and no stored line can begin with one.
HEADINGS = {
    "about": "",
    "resumed": "Continuing",
    "warning": "Warning",
    "now": "Now",
    "context": "The agent had just said",
    "leading": "Leading up to it",
    "goal": "Goal",
    "rules": "Rules in force",
    "lifted": "No longer applies",
    "said": "The user also said (in order; where they differ, the later stands)",
    "turn": "This turn, the agent",
    "repository": "Repository",
    "edited": "Edited (latest first; not counting the shell or subagents)",
    "edit_failed": "Edit failed",
    "check": "Last check",
    "needed": "Needed",
    "failed": "Failed",
    "user_commands": "The user ran",
    "steps": "Open steps",
    "unaccounted": "Dropped from the list, never marked done",
    "plans": "Approved plan",
    "checkpoint": "Agent's checkpoint",
    "since": "Since then, the agent",
    "tasks": "Other recent tasks",
    "sessions": "Last sessions",
    "earlier": "The user said in past sessions (excerpts; perhaps meant only for that task; the later stands)",
    "preferences": "Preferences",
    "standing": "Keep in mind",
    "recalled": "Notes that may bear on this",
    "cited": "Notes that cite this file",
    "index": "Index of notes",
    "met_before": "An earlier session met this error",
    "reminder": "Reminder",
    "left_out": "Left out",
}
_NOUNS = {"said": "of the user's sentences", "index": "notes"}
_OPEN, _CLOSE = "<mnemark>", "</mnemark>"
_LEFT_OUT_BYTES = 260
_STEMS = tuple(heading.partition(" (")[0].lower() for heading in HEADINGS.values() if heading)


def escape(text: str, *, first_line_too: bool = False) -> str:
    """Defuse harness tags and our own headings. Everything else that is visible stays byte for byte."""
    text = defuse(text)
    if "\n" not in text and not first_line_too:
        return text
    lines = text.split("\n")
    return "\n".join(
        "> " + line if (n or first_line_too) and _is_heading(line) else line for n, line in enumerate(lines)
    )


def _is_heading(line: str) -> bool:
    start = line.lstrip("#*_ \t")[:80].lower().replace("’", "'")
    return start.startswith(_STEMS) and any(
        start.startswith(stem) and start[len(stem) :].lstrip("*_").startswith((":", "：", " (", " is stale"))
        for stem in _STEMS
    )


def tool_result(code: str, summary: str, body: str = "") -> str:
    """What a tool returns: a stable code and a line of ours, then stored text."""
    head = f"[{code}] {escape(clip(summary, 2000))}"
    if not body:
        return head
    room = TOOL_RESULT_BYTES - size(head) - 100
    shown = clip(escape(clip(body, room + 1), first_line_too=True), room)
    cut = "\nLeft out: the rest. Ask for less at a time." if size(body) > room else ""
    return f"{head}\n{_OPEN}\n{shown}\n{_CLOSE}{cut}"


class Block:
    """Add entries most important first. They are shown by section, and those that do not fit are counted."""

    def __init__(self, budget: int = CONTEXT_BYTES, limit: int = CONTEXT_BYTES) -> None:
        self.limit = limit
        self.budget = budget
        self.used = len(_OPEN) + len(_CLOSE) + 1
        self.left_out: dict[str, int] = {}
        self._sections: dict[str, list[tuple[float, str]]] = {}
        self._remarks: dict[str, str] = {}

    def __bool__(self) -> bool:
        return any(section != "about" for section in self._sections)

    @property
    def room(self) -> int:
        """The bytes left before the host's limit."""
        return self.limit - _LEFT_OUT_BYTES - self.used

    def add(self, section: str, text: str, *, remark: str = "", order: float = 0, vital: bool = False) -> bool:
        """Add an entry if it fits the budget, or for a `vital` one the host's limit.

        An entry that starts with `- ` goes on a line of its own. `remark` follows the heading.
        """
        entry = escape(text)
        cost = size(entry) + 2
        if section not in self._sections:
            cost += size(HEADINGS[section]) + size(escape(remark)) + 2
        if self.used + cost > min(self.limit if vital else self.budget, self.limit) - _LEFT_OUT_BYTES:
            self.leave_out(section)
            return False
        self._remarks.setdefault(section, escape(remark))
        self._sections.setdefault(section, []).append((order, entry))
        self.used += cost
        return True

    def leave_out(self, section: str, count: int = 1) -> None:
        if count:
            self.left_out[section] = self.left_out.get(section, 0) + count

    def render(self) -> str:
        if not self:
            return ""
        lines = [_OPEN]
        for section, heading in HEADINGS.items():
            if entries := [text for _, text in sorted(self._sections.get(section, ()), key=lambda entry: entry[0])]:
                inline = ", ".join(text for text in entries if not text.startswith("- "))
                title = f"{heading}{self._remarks[section]}:" if heading else ""
                lines += [f"{title} {inline}".strip(), *(text for text in entries if text.startswith("- "))]
        if self.left_out:
            counts = (f"{n} {_NOUNS.get(name, name.replace('_', ' '))}" for name, n in self.left_out.items())
            lines.append(f"Left out: {clip(', '.join(counts), 180)}. memory_search and ctx_history reach them.")
        return "\n".join([*lines, _CLOSE])
