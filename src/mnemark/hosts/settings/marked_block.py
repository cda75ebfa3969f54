"""Our part of a Markdown file that the user also writes in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mnemark.core import files
from mnemark.core.errors import Refused
from mnemark.core.limits import SETTINGS_BYTES
from mnemark.hosts.settings.edits import not_ours

BEGIN, END = "<!-- mnemark:begin -->", "<!-- mnemark:end -->"


@dataclass(frozen=True)
class MarkedBlock:
    """`content` between two markers, which count only as whole lines outside code fences.

    With a `header`, the file is one that we start, so a file of that name without markers is someone else's.
    `most_characters` is as much of the file as the host reads.
    """

    path: Path
    summary: str
    content: str
    header: str | None = None
    most_characters: int = 0

    def apply(self, text: str | None, memo: dict[str, Any]) -> str:
        block = f"{BEGIN}\n{self.content.strip()}\n{END}\n"
        if text is not None and (around := self._around(text)):
            result = around[0] + block + around[1]
        elif text and text.strip() and self.header is not None:
            raise not_ours(self.path)
        else:
            gap = ""
            if text and self.header is None:
                gap = "\n" if text.endswith("\n") else "\n\n"
            memo.update(created=text is None, gap=gap)
            result = (text or "" if self.header is None else self.header) + gap + block
        if 0 < self.most_characters < len(result):
            raise Refused(
                "too-large",
                f"{self.path} would have {len(result):,} characters with mnemark's rules, and its host reads "
                f"{self.most_characters:,}. Nothing was changed. Shorten it and try again.",
            )
        return result

    def undo(self, text: str, memo: dict[str, Any]) -> str | None:
        if not (around := self._around(text)):
            return text
        before, after = around
        gap = memo.get("gap", "\n")
        if before.endswith("\n\n"):
            before = before.removesuffix(gap[:1] if after else gap)
        is_bare = (before + after).strip() in ("", (self.header or "").strip())
        return None if is_bare and memo.get("created", True) else before + after

    def _around(self, text: str) -> tuple[str, str] | None:
        """What comes before and after our block; None if there is none."""
        lines = text.split("\n")
        markers = _markers(lines)
        if not markers:
            return None
        if [lines[number].rstrip() for number in markers] != [BEGIN, END]:
            places = ", ".join(str(number + 1) for number in markers[:10])
            raise Refused(
                "markers-ambiguous",
                f"{self.path} has mnemark's markers out of order, unpaired or repeated (line {places}). "
                "Nothing was changed. Leave one pair of them, or none, and try again.",
            )
        return "".join(f"{line}\n" for line in lines[: markers[0]]), "\n".join(lines[markers[1] + 1 :])


def has_other_text(path: Path) -> bool:
    """Whether the file holds anything besides our block."""
    before, _, rest = (files.read_text(path, SETTINGS_BYTES) if path.is_file() else "").partition(BEGIN)
    return bool(before.strip() or rest.partition(END)[2].strip())


def _markers(lines: list[str]) -> list[int]:
    """A fence that is never closed hides nothing, or a block added below it could not be found again."""
    found: list[int] = []
    fence, before_fence = "", 0
    for number, line in enumerate(lines):
        bare = line.strip()
        if line.rstrip() in (BEGIN, END):
            found.append(number)
        elif fence and bare.startswith(fence) and not bare.strip(fence[0]):
            fence = ""
            del found[before_fence:]
        elif not fence and bare.startswith(("```", "~~~")) and "`" not in bare.lstrip("`"):
            fence, before_fence = bare[: len(bare) - len(bare.lstrip(bare[0]))], len(found)
    return found
