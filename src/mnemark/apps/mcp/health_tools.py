"""The health tool."""

from typing import Literal

from mnemark.api.memory import Memory
from mnemark.apps.mcp.spec import ToolSpec
from mnemark.features.doctor import examine
from mnemark.notes.model import LAYERS, LayerName
from mnemark.render.block import tool_result

_SCOPES = {"global": (LayerName.GLOBAL,), "workspace": (LayerName.PROJECT, LayerName.TEAM, LayerName.ATTACHED)}
_LISTED_OF_A_KIND = 8


def memory_health(memory: Memory, scope: Literal["all-visible", "all", "workspace", "global"] = "all-visible") -> str:
    """Check memory without changing it: a score, how full each index is, and findings with their fixes."""
    report = examine(memory.workspace, layers=_SCOPES.get(scope, LAYERS))
    lines = [f"Index of {index.layer} notes: {index.fill}" for index in report.indexes]
    lines += [line for group in report.groups for line in group.lines(_LISTED_OF_A_KIND)]
    return tool_result("healthy" if report.ok else "issues-found", f"{report.summary}.", "\n".join(lines))


TOOLS = (ToolSpec(memory_health),)
