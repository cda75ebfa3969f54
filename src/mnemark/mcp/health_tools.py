"""The health tools."""

from mnemark.mcp.spec import ToolSpec

TOOLS: tuple[ToolSpec, ...] = ()
