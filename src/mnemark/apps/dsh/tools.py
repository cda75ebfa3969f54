"""The MCP server's tools, offered through the plugin so that each call knows its session and folder."""

import asyncio
import os
from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError

from mnemark.api.memory import Memory
from mnemark.apps.dsh.request import Answer, Request
from mnemark.apps.dsh.rollover import require_rollover
from mnemark.apps.mcp.server import Binding, as_tool, run_tool, tool_specs
from mnemark.apps.mcp.spec import ToolSpec
from mnemark.core.errors import MnemarkError, Refused
from mnemark.core.paths import canonical, is_within, relative_to
from mnemark.hosts.dsh import HOST
from mnemark.render.block import tool_result
from mnemark.store.config import Config
from mnemark.store.off_switch import SwitchedOff


def new_context(memory: Memory) -> str:
    """Start a new context window now, from mnemark's handoff. Write ctx_notes first; ctx_history reaches the rest."""
    require_rollover(memory.workspace.config, memory.workspace.caller)
    return tool_result("scheduled", "The rollover happens as soon as this step ends. A receipt follows.")


_NEW_CONTEXT = ToolSpec(new_context, writes=True)


def listed(request: Request) -> Answer:
    """Every tool, since dsh registers them once. `offered` then picks, so a change of config needs no restart."""
    tools = [as_tool(spec, lambda *_: "") for spec in _specs(Config({}))]
    return {"tools": [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in tools]}


def offered(request: Request) -> Answer:
    specs = _specs(request.config, request.read_only or request.subagent) if request.has_memory else []
    return {"tools": [spec.function.__name__ for spec in specs]}


def call(request: Request) -> Answer:
    name, arguments = request.text("tool"), request.data.get("arguments")
    try:
        if request.is_off:
            raise SwitchedOff
        if request.is_shared:
            raise Refused("not-private", "Memory is not available in this conversation.")
        if not request.has_memory:
            raise Refused("excluded", "The user has turned memory off for this folder.")
        spec = next((spec for spec in _specs(request.config) if spec.function.__name__ == name), None)
        if spec is None:
            raise Refused("not-found", f"The tool {name} is turned off.")
        return {"text": _run(request, spec, arguments or {}), "roll_over": spec is _NEW_CONTEXT}
    except MnemarkError as error:
        return {"error": tool_result(error.code, str(error))}
    except ToolError as error:
        return {"error": str(error)}


def _specs(config: Config, reads_only: bool = False) -> list[ToolSpec]:
    return tool_specs(config, reads_only) + ([] if reads_only else [_NEW_CONTEXT])


def _run(request: Request, spec: ToolSpec, arguments: dict[str, Any]) -> str:
    """The SDK checks and converts the arguments, exactly as it does for the MCP server."""
    binding = Binding(request.root, str(request.home.path), HOST, request.read_only)

    def run(_spec: ToolSpec, _meta: object, checked: dict[str, Any]) -> str:
        def rebase_cites(memory: Memory) -> None:
            if checked.get("cites"):
                checked["cites"] = [_from_root(cite, request.cwd, memory.workspace.root) for cite in checked["cites"]]

        return run_tool(spec, binding, request.caller, checked, rebase_cites)

    return str(asyncio.run(as_tool(spec, run).run(arguments, Context())))


def _from_root(cite: str, cwd: str, root: str) -> str:
    """A cite of a file in the agent's current folder, as the project spells it."""
    name = cite.partition("#")[0].partition(":")[0]
    path = canonical(os.path.join(cwd, name))
    return relative_to(path, root) + cite[len(name) :] if os.path.isfile(path) and is_within(path, root) else cite
