"""Where each of these hosts keeps its MCP servers and the rules that it always loads."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from mnemark.hosts.rules_file import hermes, openclaw


@dataclass(frozen=True)
class Places:
    """The host is taken to be installed if its `folder`, or its file of `servers`, is there."""

    folder: Path
    servers: Path
    rules: Sequence[Path] = ()
    most_characters: int = 0  # of a rules file


@dataclass(frozen=True)
class Row:
    """A host that keeps its rules by project has `project_files`, of which `choose` picks if there are several."""

    name: str
    title: str
    places: Callable[[], list[Places]]
    project_files: tuple[str, ...] = ()
    choose: Callable[[Path], list[Path]] | None = None
    servers_key: str = "mcpServers"
    json5: bool = False
    project_placeholder: str = ""  # what the host replaces with the open project's folder
    header: str | None = None  # for a rules file that is ours alone


def _path(default: str | Path, variable: str = "") -> Path:
    return Path(os.path.expanduser(os.environ.get(variable, "").strip() or default)).absolute()


def _inside(folder: Path, servers: str, *rules: str, most_characters: int = 0) -> list[Places]:
    return [Places(folder, folder / servers, [folder / name for name in rules], most_characters)]


def _cline() -> list[Places]:
    folder = _path("~/.cline", "CLINE_DIR")
    data = _path(folder / "data", "CLINE_DATA_DIR")
    servers = _path(data / "settings/cline_mcp_settings.json", "CLINE_MCP_SETTINGS_PATH")
    return [Places(folder, servers, [_path("~/Documents/Cline/Rules/mnemark.md")])]


def _devin() -> list[Places]:
    """It was Windsurf, whose files are wired too where they remain."""
    settings = _path("~/AppData/Roaming", "APPDATA") if sys.platform == "win32" else _path("~/.config")
    places = _inside(settings / "devin", "mcp_config.json", "AGENTS.md")
    if (windsurf := _path("~/.codeium/windsurf")).is_dir():
        places += _inside(windsurf, "mcp_config.json", "memories/global_rules.md", most_characters=6000)
    return places


def _hermes() -> list[Places]:
    default = _path("~/AppData/Local", "LOCALAPPDATA") / "hermes" if sys.platform == "win32" else "~/.hermes"
    return _inside(_path(default, "HERMES_HOME"), "config.yaml")


def _openclaw() -> list[Places]:
    rules = [workspace / "AGENTS.md" for workspace in openclaw.workspaces()]
    return [Places(openclaw.state_folder(), openclaw.config_file(), rules)]


ROWS = (
    Row(
        "cursor",
        "Cursor",
        lambda: _inside(_path("~/.cursor"), "mcp.json"),
        (".cursor/rules/mnemark.mdc",),
        project_placeholder="${workspaceFolder}",
        header="---\ndescription: Long-term memory\nalwaysApply: true\n---\n",
    ),
    Row(
        "kiro",
        "Kiro",
        lambda: _inside(_path("~/.kiro"), "settings/mcp.json", "steering/mnemark.md"),
        header="---\ninclusion: always\n---\n",
    ),
    Row("cline", "Cline", _cline, header=""),
    Row("devin", "Devin Desktop", _devin),
    Row("openclaw", "OpenClaw", _openclaw, servers_key="mcp.servers", json5=True),
    Row("hermes", "Hermes", _hermes, hermes.RULES_FILES, hermes.rules_files, servers_key="mcp_servers"),
)
