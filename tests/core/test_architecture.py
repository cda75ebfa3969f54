import ast
import os
from pathlib import Path

import pytest

from support.sandbox import OUTSIDE, ROOT

SOURCE = ROOT / "src/mnemark"
ENTRY_POINTS = {"cli", "web", "mcp", "hook", "demo"}
OUTER = ENTRY_POINTS | {"memory", "lifecycle", "wiring", "importers", "transfer"}
# package or module: what it must not import
FORBIDDEN = {
    "journal": OUTER | {"notes", "search", "brief", "upkeep"},
    "task": OUTER | {"notes", "upkeep"},
    "notes": OUTER,
    "search": OUTER,
    "brief": OUTER,
    "upkeep": ENTRY_POINTS | {"memory", "importers"},
    "transfer": ENTRY_POINTS | {"memory"},
    "importers": ENTRY_POINTS | {"memory"},
    "lifecycle": ENTRY_POINTS | {"memory", "wiring"},
    "memory": ENTRY_POINTS,
}
PURE = [
    "redact",
    "mask",
    "brief/page",
    *(f"task/{name}" for name in ("fold", "model", "messages", "statements", "rules", "explicit", "turns")),
    *(f"task/{name}" for name in ("references", "steps", "plan_text", "carried", "checks", "command_log")),
]


def imports(path):
    """What a module imports at run time."""
    tree = ast.parse(path.read_text())
    tree.body = [
        node for node in tree.body if not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test))
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", FORBIDDEN)
def test_imports_point_inward(part):
    paths = list((SOURCE / part).rglob("*.py")) or [SOURCE / f"{part}.py"]
    ours = ((path.name, name.split(".")[1]) for path in paths for name in imports(path) if name.startswith("mnemark."))
    assert [(file, name) for file, name in ours if name in FORBIDDEN[part]] == []


@pytest.mark.parametrize("module", PURE)
def test_the_logic_in_the_middle_does_no_input_or_output(module):
    touching = ("os", "sqlite3", "time", "subprocess", "mnemark.files", "mnemark.workspace", "mnemark.clock")
    assert [name for name in imports(SOURCE / f"{module}.py") if name.startswith(touching)] == []


def test_tests_run_in_a_scratch_home(tmp_path):
    assert Path.home().is_relative_to(tmp_path.resolve())
    assert os.environ["HOME"] != OUTSIDE.get("HOME")
    assert not {"MNEMARK_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"} & set(os.environ)
