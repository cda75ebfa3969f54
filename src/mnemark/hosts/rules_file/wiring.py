"""What `mnemark setup` changes for a row."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Any

from mnemark.core.paths import canonical
from mnemark.hosts.rules_file.rows import Row
from mnemark.hosts.settings.edits import server_entry, settings_in
from mnemark.hosts.settings.marked_block import MarkedBlock
from mnemark.hosts.settings.model import Edit, Launcher, Wiring
from mnemark.hosts.settings.yaml_server import YamlServer
from mnemark.render.protocol import protocol
from mnemark.store.checkout import Checkout


def wiring_of(row: Row, folder: str = "") -> Wiring:
    """`folder` is in the project that is to get the rules, if this host keeps them by project."""
    project = _project_at(folder) if folder and _is_by_project(row) else None
    advice = f"Restart {row.title} to pick up the change."
    if _is_by_project(row):
        advice += f" It keeps its rules by project: run `mnemark setup {row.name}` in each one that should have them."
    return Wiring(
        row.name,
        row.title,
        is_present=lambda: _folder(row).is_dir(),
        edits=lambda launcher: [_server(row, launcher), *_rules(row, launcher, project)],
        advice=advice,
        has_transcripts=False,
    )


def _is_by_project(row: Row) -> bool:
    return row.rules[0].startswith("./")


def _project_at(folder: str) -> Path | None:
    root = Checkout.containing(canonical(folder)).root
    return None if root in (canonical("~"), os.path.dirname(root)) else Path(root)


def _folder(row: Row) -> Path:
    return Path(os.environ.get(row.variable) or row.folder).expanduser()


def _server(row: Row, launcher: Launcher) -> Edit:
    command, *arguments = launcher.server(row.name)
    place = ["-C", row.project_placeholder] if row.project_placeholder else []
    entry = {**row.entry, "command": command, "args": [*place, *arguments]}
    path = _folder(row) / row.servers
    if path.suffix != ".yaml":
        return server_entry(path, row.servers_key, entry)
    return YamlServer(path, row.servers_key, entry)


def _rules(row: Row, launcher: Launcher, project: Path | None) -> list[Edit]:
    """The file that is wanted now, and those that earlier setups edited and the user has not deleted."""
    names = {Path(name).name for name in row.rules}
    paths = [path for path in launcher.edited if path.name in names and path.exists()]
    if project:
        candidates = [project / name for name in row.rules]
        paths.append(next(filter(Path.exists, candidates), project / (row.new_rules or row.rules[0])))
    elif not _is_by_project(row):
        paths.append(_global_rules(row))
    content = _rules_text(launcher)
    return [
        MarkedBlock(path, "add the rules for using memory", content, row.header, row.most_characters)
        for path in dict.fromkeys(paths)
    ]


def _global_rules(row: Row) -> Path:
    path = _folder(row) / Path(row.rules[0]).expanduser()
    setting: Any = settings_in(_folder(row) / row.servers) if row.workspace_key else None
    for key in row.workspace_key.split("."):
        setting = setting.get(key) if isinstance(setting, dict) else None
    return _folder(row) / os.path.expanduser(setting) / path.name if setting and isinstance(setting, str) else path


def _rules_text(launcher: Launcher) -> str:
    def text(name: str) -> str:
        return files(__package__).joinpath(f"{name}.{launcher.config.language}.md").read_text("utf-8")

    return f"{text('rules')}\n{text('reader') if launcher.read_only else protocol(launcher.config)}"
