"""The upkeep tools."""

from mnemark.mcp.spec import ToolSpec

TOOLS: tuple[ToolSpec, ...] = ()
