"""The formats that can be imported."""

from pathlib import Path
from typing import Protocol

from mnemark.features.importers import (
    basic_memory,
    cc_memory,
    claude_code_auto_memory,
    claude_mem,
    codex_memory_guard,
    dsh_plastic_memory,
    dsh_smart_compact,
    engramory,
)
from mnemark.features.importers.model import Reading


class Format(Protocol):
    """A module that knows one tool's store. It only ever reads."""

    NAME: str

    def discover(self, root: Path) -> list[Path]:
        """The stores in their usual places, for the project at `root` and for the machine. It opens none."""

    def read(self, path: Path) -> Reading:
        """Every record under `path`, which exists. Raises Refused if it is no store of this format."""


_ALL: tuple[Format, ...] = (
    engramory,
    cc_memory,
    dsh_plastic_memory,
    dsh_smart_compact,
    codex_memory_guard,
    claude_code_auto_memory,
    claude_mem,
    basic_memory,
)
FORMATS = {module.NAME: module for module in _ALL}
