"""What `mnemark setup` changes for a row."""

import os
from importlib.resources import files
from pathlib import Path

from mnemark.core.paths import canonical
from mnemark.hosts.rules_file.rows import Row
from mnemark.hosts.settings.edits import Retired, server_entry
from mnemark.hosts.settings.marked_block import MarkedBlock
from mnemark.hosts.settings.model import Edit, Launcher, Wiring
from mnemark.hosts.settings.yaml_server import YamlServer
from mnemark.render.protocol import protocol
from mnemark.store.checkout import Checkout


def wiring_of(row: Row, folder: str = "") -> Wiring:
    """`folder` is in the project that is to get the rules, if this host keeps them by project."""
    project = _project_at(folder) if folder and row.project_files else None
    advice = f"Restart {row.title} to pick up the change."
    if row.project_files:
        advice += f" It keeps its rules by project: run `mnemark setup {row.name}` in each one that should have them."
    return Wiring(
        row.name,
        row.title,
        is_present=lambda: any(place.folder.is_dir() or place.servers.is_file() for place in row.places()),
        edits=lambda launcher: _edits(row, launcher, project),
        advice=advice,
        has_transcripts=False,
    )


def _project_at(folder: str) -> Path | None:
    root = Checkout.containing(canonical(folder)).root
    return None if root in (canonical("~"), os.path.dirname(root)) else Path(root)


def _edits(row: Row, launcher: Launcher, project: Path | None) -> list[Edit]:
    places = row.places()

    def block(path: Path, most_characters: int = 0) -> MarkedBlock:
        return rules_block(path, launcher, row.header, most_characters)

    edits = [_server(row, launcher, place.servers) for place in places]
    edits += [block(path, place.most_characters) for place in places for path in place.rules]
    # A project's file that the user has deleted stays so, until the host is named there again.
    earlier = {path: root for path in launcher.edited if (root := _root_of(row, path)) and path.exists()}
    roots = dict.fromkeys(filter(None, [*earlier.values(), project]))
    wanted = [path for root in roots for path in (row.choose(root) if row.choose else [root / row.project_files[0]])]
    outdated = [path for path in earlier if not any(other.exists() and other.samefile(path) for other in wanted)]
    return [*edits, *map(block, wanted), *(Retired(block(path)) for path in outdated)]


def rules_block(path: Path, launcher: Launcher, header: str | None = None, most_characters: int = 0) -> MarkedBlock:
    return MarkedBlock(path, "add the rules for using memory", _rules_text(launcher), header, most_characters)


def _root_of(row: Row, path: Path) -> Path | None:
    """The project of which `path` is a rules file."""
    return next((path.parents[name.count("/")] for name in row.project_files if path.match(name)), None)


def _server(row: Row, launcher: Launcher, path: Path) -> Edit:
    command, *arguments = launcher.server(row.name)
    place = ["-C", row.project_placeholder] if row.project_placeholder else []
    entry = {"command": command, "args": [*place, *arguments]}
    if path.suffix != ".yaml":
        return server_entry(path, row.servers_key, entry, row.json5)
    return YamlServer(path, row.servers_key, entry)


def _rules_text(launcher: Launcher) -> str:
    def text(name: str) -> str:
        return files(__package__).joinpath(f"{name}.{launcher.config.language}.md").read_text("utf-8")

    return f"{text('rules')}\n{text('reader') if launcher.read_only else protocol(launcher.config)}"
