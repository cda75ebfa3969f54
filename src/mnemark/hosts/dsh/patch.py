"""Our rows in dsh's patch file, a YAML list. They sit between two comments, so the rest keeps its bytes."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from mnemark.hosts.settings.edits import unparseable

_BEGIN = "# mnemark: begin (written by `mnemark setup dsh`; changes will be overwritten)"
_END = "# mnemark: end"


@dataclass(frozen=True)
class PatchRows:
    path: Path
    summary: str
    rows: Sequence[dict[str, Any]]

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        memo.setdefault("created", text is None)
        text = text or ""
        root = self._list_in(text)
        is_flow = bool(root and root.flow_style)
        if span := self._span(text):
            before, after = text[: span[0]], text[span[1] :]
        elif root and is_flow:
            before, after = text[: root.start_mark.index + 1] + "\n", text[root.start_mark.index + 1 :]
            memo["added_newline"] = True
        else:
            memo["added_newline"] = bool(text) and not text.endswith("\n")
            before, after = (text + "\n" if memo["added_newline"] else text), ""
        form = "  {},\n" if is_flow else " " * (root.start_mark.column if root else 0) + "- {}\n"
        rows = "".join(form.format(json.dumps(row, ensure_ascii=False)) for row in self.rows)
        result = f"{before}{_BEGIN}\n{rows}{_END}\n{after}"
        self._list_in(result)
        return result

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        if not (span := self._span(text)):
            return text
        before, after = text[: span[0]], text[span[1] :]
        if memo.get("added_newline") and (not after or before.endswith("[\n")):
            before = before.removesuffix("\n")
        return None if memo.get("created", True) and not (before + after).strip() else before + after

    def _span(self, text: str) -> tuple[int, int] | None:
        begins, ends, offset = [], [], 0
        for line in text.splitlines(keepends=True):
            if line.strip() == _BEGIN:
                begins.append(offset)
            offset += len(line)
            if line.strip() == _END:
                ends.append(offset)
        if not begins and not ends:
            return None
        if len(begins) != 1 or len(ends) != 1 or ends[0] < begins[0]:
            raise unparseable(self.path, "its `# mnemark: begin` and `# mnemark: end` lines do not make one pair")
        return begins[0], ends[0]

    def _list_in(self, text: str) -> yaml.SequenceNode | None:
        """Nodes, not values, because the file may hold dsh's `!!js` expressions."""
        try:
            root = yaml.compose(text, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            raise unparseable(self.path, " ".join(str(error).split())) from None
        if root is None or isinstance(root, yaml.SequenceNode):
            return root
        if root.value == "":  # only a document marker
            return None
        raise unparseable(self.path, "it is not a YAML list")
