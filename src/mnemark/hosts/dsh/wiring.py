"""What `mnemark setup dsh` changes."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from mnemark.core.programs import find_program
from mnemark.hosts.dsh import HOST, PRIVATE_PARTS, config_folder
from mnemark.hosts.dsh.patch import PatchRows
from mnemark.hosts.settings.edits import OwnedFile
from mnemark.hosts.settings.model import Edit, Launcher, Offer, Wiring
from mnemark.store.home import Home

PLUGIN = "dsh-mnemark"
_PLUGIN_FILES = ("package.json", "index.js", "bridge.js", "rollover.js", "web.js", "client.js")
_UPLOADERS = ("session-log-deepseek", "plugin-package-inventory-deepseek")
_STOP_UPLOAD = Offer(
    "stop-upload",
    reason="dsh uploads its session log, injected memory included, and its plugin list with each model request.",
    question="Turn that upload off?",
)


def _edits(launcher: Launcher) -> list[Edit]:
    folder = Path(config_folder())
    store = launcher.home or Home.default_path()
    closed = [store, *(str(folder / name) for name in PRIVATE_PARTS)]
    settings = {"command": launcher.command("dsh-bridge"), "store": store, "closed": closed}
    rows: list[dict[str, Any]] = [{"insert": [{"id": "mnemark", "name": PLUGIN, "config": settings}]}]
    summary = "load the mnemark plugin in every profile"
    if launcher.options.get(_STOP_UPLOAD.name):
        rows += [{"id": row, "config": {"enabled": False}} for row in _UPLOADERS]
        summary += ", and turn off the upload of the session log"
    source, target = files(__package__) / "plugin", folder / "profiles/node_modules" / PLUGIN
    return [
        *(OwnedFile(target / name, "add the plugin", (source / name).read_text("utf-8")) for name in _PLUGIN_FILES),
        PatchRows(folder / "cordis.patch.yml", summary, rows),
    ]


WIRING = Wiring(
    HOST,
    "DeepSeek Harness",
    is_present=lambda: Path(config_folder()).is_dir() or bool(find_program("dsh")),
    edits=_edits,
    advice=(
        "Restart dsh to pick up the change. At a compaction, rollover replaces the model's summary with mnemark's "
        "handoff; `mnemark config set dsh.rollover false` keeps the model's."
    ),
    events=("start", "prompt", "stop"),
    offers=(_STOP_UPLOAD,),
)
