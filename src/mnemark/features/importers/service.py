"""Finding other tools' stores and importing them, for the CLI and the facade."""

import os
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from mnemark.core import files
from mnemark.core.errors import Excluded, NotFound, Refused
from mnemark.core.paths import canonical, is_within
from mnemark.features.importers import claude_code_auto_memory
from mnemark.features.importers.formats import FORMATS
from mnemark.features.importers.reading import private_span_advice
from mnemark.features.importers.report import Report
from mnemark.features.importers.runner import run
from mnemark.notes.layers import layers_of
from mnemark.notes.model import LayerName
from mnemark.session.workspace import Workspace
from mnemark.store.checkout import Checkout


@dataclass(frozen=True)
class FoundStore:
    format: str
    path: str

    @property
    def command(self) -> str:
        return shlex.join(("mnemark", "import", self.format, self.path))

    def as_dict(self) -> dict[str, str]:
        return {"format": self.format, "path": self.path, "command": self.command}


def discover(folder: str | os.PathLike[str]) -> list[FoundStore]:
    """The stores of the project that `folder` is in, and those kept for the whole machine. It opens none of them."""
    start = canonical(folder)
    checkout = Checkout.containing(start)
    found = []
    for module in FORMATS.values():
        for root in dict.fromkeys((checkout.main, checkout.root, start)):
            try:
                found += [FoundStore(module.NAME, str(path)) for path in module.discover(Path(root))]
            except (OSError, ValueError, RuntimeError):
                continue  # a folder that cannot be entered, or a setting that names no folder
    return list(dict.fromkeys(found))


def _unattached(store: FoundStore, attached: list[str]) -> list[FoundStore]:
    """The store, or else those of its projects' folders that are not attached."""
    is_of_many = store.format == claude_code_auto_memory.NAME
    folders = claude_code_auto_memory.memory_folders(Path(store.path)) if is_of_many else [Path(store.path)]
    left = [folder for folder in folders if not any(is_within(canonical(folder), each) for each in attached)]
    return [store] if left == folders else [FoundStore(store.format, str(folder)) for folder in left]


def format_named(word: str) -> str:
    """A key of FORMATS, however its case and hyphens were typed."""
    by_letters = {name.replace("-", ""): name for name in FORMATS}
    if name := by_letters.get("".join(filter(str.isalnum, word.lower()))):
        return name
    lead = "Give the FORMAT before the PATH" if os.path.exists(word) else f"There is no format {word[:100]!r}"
    raise Refused("unknown-format", f"{lead}. Use {', '.join(FORMATS)} or mnemark.")


class Imports:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def discover(self) -> list[FoundStore]:
        """What `discover` finds for this project, and in the checkouts of every other that memory is on for.

        A folder that is attached is read where it is, and needs no import.
        """
        workspace = self._workspace
        folders = [folder for project in workspace.projects.all() for folder in workspace.projects.folders(project)]
        served = [
            f for f in dict.fromkeys((workspace.root, *folders)) if os.path.isdir(f) and workspace.config.serves(f)
        ]
        found = dict.fromkeys(store for folder in served or ["."] for store in discover(folder))
        attached = [*workspace.attachments.of_every_project()]
        for project in workspace.projects.all():
            with suppress(Excluded), workspace.of_project(project) as other:
                attached += [layer.folder for layer in layers_of(other) if layer.name == LayerName.ATTACHED]
        return [part for store in found for part in _unattached(store, attached)]

    def run(self, source_format: str, path: str | os.PathLike[str], *, dry_run: bool = False) -> Report:
        """Import what is new in a store, which is only read. Raises Refused if it is not of that format."""
        workspace, source = self._workspace, Path(canonical(path))
        module = FORMATS[format_named(source_format)]
        if not source.exists():
            raise NotFound(f"There is no {source}. `mnemark import` shows the stores on this machine.")
        if is_within(str(source), canonical(workspace.home.path)):
            raise Refused("own-store", f"{source} is inside mnemark's own store. Give another tool's.")
        if not dry_run:
            workspace.caller.require_write()
        reading, report = module.read(source), Report(module.NAME, str(source), dry_run)
        reading.advice += private_span_advice(reading.records)
        if dry_run:
            run(workspace, reading, report)
        else:
            with files.locked(workspace.home.state / "imports.lock"):
                run(workspace, reading, report)
        return report
