"""The MCP server: binds the tools to one project, works out who is calling, and is their one error boundary."""

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools import Tool
from mcp.types import Tool as ListedTool
from mcp.types import ToolAnnotations

from mnemark.api.memory import Memory
from mnemark.apps.mcp import folders, health_tools, note_tools, rule_tools, task_tools, upkeep_tools
from mnemark.apps.mcp.arguments import ForgivingTool
from mnemark.apps.mcp.spec import ToolSpec
from mnemark.core.caller import Caller
from mnemark.core.errors import MnemarkError, Refused, StoreError
from mnemark.core.paths import canonical
from mnemark.core.version import VERSION
from mnemark.hosts.hook_event import CALL_ARGUMENT, call_digest
from mnemark.render.block import tool_result
from mnemark.render.protocol import protocol
from mnemark.search.options import is_semantic
from mnemark.session.recall_by_meaning import load_in_background
from mnemark.session.recovery import recover
from mnemark.store import faults
from mnemark.store.checkout import Checkout
from mnemark.store.config import Config
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch, SwitchedOff

_CHAT_HOSTS = ("openclaw", "hermes")  # anyone may be talking to these, and MCP does not say who
_RETIRED_TOOL = "on_prompt"
_CALL = "mnemark/call"
_CLAUDE_CALL = "claudecode/toolUseId"


@dataclass(frozen=True)
class Binding:
    """What a server was started for: the `project` if one was named, or else that of `folder`."""

    folder: str
    home: str | None = None
    host: str = ""
    read_only: bool = False
    project: str = ""


class _Server(MCPServer):
    async def list_tools(self) -> list[ListedTool]:
        return [tool for tool in await super().list_tools() if tool.name != _RETIRED_TOOL]


def tool_specs(config: Config, read_only: bool = False) -> list[ToolSpec]:
    specs = [*note_tools.TOOLS, *task_tools.TOOLS]
    if config.upkeep.tools:
        specs += [*upkeep_tools.TOOLS, *health_tools.TOOLS, *rule_tools.TOOLS]
    return [spec for spec in specs if not (read_only and spec.writes) or spec.for_readers]


def build_server(binding: Binding) -> MCPServer:
    try:
        config = Config.load(Home.locate(binding.home))
    except StoreError:
        config = Config({})  # each call will say what is wrong

    is_unplaced = not binding.project and folders.names_no_project(binding.folder)
    main_checkout = Checkout.containing(canonical(binding.folder)).main

    def call(spec: ToolSpec, meta: Mapping[str, Any], arguments: dict[str, Any]) -> str:
        caller = Caller(is_agent=True, host=binding.host, read_only=binding.read_only)
        if is_unplaced:
            return _run_unplaced(spec, binding, caller, arguments, meta)
        # A session often outlives the worktree that it began in.
        bound = binding if os.path.isdir(binding.folder) else replace(binding, folder=main_checkout)
        return run_tool(spec, bound, caller, arguments, lambda memory: _identify(memory, meta))

    added = folders.PARAMETERS if is_unplaced else ()
    tools = [as_tool(spec, call, added) for spec in tool_specs(config, binding.read_only)]
    tools.append(Tool.from_function(_say_nothing, name=_RETIRED_TOOL, structured_output=False))
    if is_semantic(config):
        load_in_background(Home.locate(binding.home), config)
    return _Server("mnemark", instructions=protocol(config), version=VERSION, tools=tools, log_level="ERROR")


def _run_unplaced(
    spec: ToolSpec, binding: Binding, caller: Caller, arguments: dict[str, Any], meta: Mapping[str, Any]
) -> str:
    """Serve the folder that the call names, else its session's, else the client's. With none, only global notes."""
    named, roots = arguments.pop("folder"), arguments.pop("roots")
    bound = binding

    def locate(memory: Memory) -> str:
        nonlocal bound
        projects = memory.workspace.projects
        _, began_in = projects.of_session(caller.session) or (None, "")
        if folder := began_in or folders.only_root(roots):
            bound = replace(binding, folder=folder)
            return ""
        is_new_note = spec.function is note_tools.memory_save and not (
            arguments["id"] or arguments["action"] == "update"
        )
        if is_new_note and arguments["scope"] != "global":
            raise Refused("no-project", f"Nothing was saved: the project is not known. {folders.ADVICE}")
        bound = replace(binding, project=projects.placeholder().id)
        reach = f"Only global memory was used; proposals for it wait in `mnemark --project {bound.project} review`."
        return "\n" + tool_result("no-project", f"{reach} For a project's memory: {folders.ADVICE}")

    def identify(memory: Memory) -> None:
        if not caller.session:
            _identify(memory, meta)

    if named and folders.is_project_path(named):
        return run_tool(spec, replace(binding, folder=canonical(named)), caller, arguments, identify)
    remark = run_tool(ToolSpec(locate), binding, caller, {}, identify)
    return run_tool(spec, bound, caller, arguments, identify) + remark


def run_tool(
    spec: ToolSpec,
    binding: Binding,
    caller: Caller,
    arguments: Mapping[str, Any],
    identify: Callable[[Memory], None] | None = None,
) -> str:
    """Raises ToolError, whose text starts with a stable code. Tools run in threads, so each call opens the store."""
    home = Home.locate(binding.home)

    def attempt() -> str:
        with Memory.open(binding.folder, home=home.path, caller=caller, project=binding.project) as memory:
            if binding.host in _CHAT_HOSTS and memory.workspace.config.modes.audience == "social":
                raise Refused("not-private", "Social mode is on and this host does not say who is speaking.")
            if identify:
                identify(memory)
            faults.mark_fired(home, caller.host or "mcp", "tool")
            return spec.function(memory, **arguments)

    try:
        try:
            return attempt()
        except Exception as error:
            if not recover(home, binding.folder, "", error, binding.project):
                raise
            return attempt()
    except MnemarkError as error:
        raise ToolError(tool_result(error.code, str(error))) from None
    except Exception as error:
        message = faults.log(home, f"tool {spec.function.__name__}", error).message
        raise ToolError(tool_result("internal", f"{message}. The user can see this in `mnemark status`.")) from None


def as_tool(
    spec: ToolSpec,
    call: Callable[[ToolSpec, Mapping[str, Any], dict[str, Any]], str],
    added: Sequence[inspect.Parameter] = (),
) -> Tool:
    """`added` are parameters that `call` takes for itself."""

    def bound(context: Context, **arguments: Any) -> str:
        return call(spec, _meta_of(context), arguments)

    signature = inspect.signature(spec.function)
    memory, *parameters = signature.parameters.values()
    context = memory.replace(name="context", annotation=Context)
    bound.__signature__ = signature.replace(parameters=[context, *parameters, *added])  # type: ignore[attr-defined]
    bound.__annotations__ |= {parameter.name: parameter.annotation for parameter in added}
    # Nothing is destroyed and nothing leaves the machine; saying so lets Codex run a tool unasked.
    hints = ToolAnnotations(read_only_hint=not spec.writes, destructive_hint=False, open_world_hint=False)
    tool = ForgivingTool.from_function(
        bound,
        name=spec.function.__name__,
        description=" ".join((spec.function.__doc__ or "").split()),
        context_kwarg="context",
        annotations=hints,
        meta={"anthropic/alwaysLoad": True} if spec.always_visible else None,
        structured_output=False,
    )
    definitions, properties = tool.parameters.pop("$defs", {}), tool.parameters["properties"]
    tool.parameters["properties"] = {name: _lean(schema, definitions) for name, schema in properties.items()}
    return tool


def _say_nothing() -> str:
    """Hosts wired by 0.1.0 call this with each prompt until setup is run again, and would show an error without it."""
    return ""


def _meta_of(context: Context) -> Mapping[str, Any]:
    try:
        request = context.request_context
    except ValueError:  # called in process, with no request
        return {}
    arguments = (request.params or {}).get("arguments") or {}
    call = ((request.params or {}).get("name"), arguments)
    return {**(request.meta or {}), CALL_ARGUMENT: arguments.get(CALL_ARGUMENT), _CALL: call}


def _is_subagent(meta: Mapping[str, Any]) -> bool:
    turn = meta.get("x-codex-turn-metadata")
    return isinstance(turn, dict) and turn.get("thread_source") == "subagent"


def _lean(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Without the empty defaults and null alternatives, which cost tokens and tell a model nothing.

    Without references too, which some providers' APIs refuse.
    """
    options: Sequence[dict[str, Any]] = schema.get("anyOf", ())
    if len(options) == 2 and options[1] == {"type": "null"}:
        schema = options[0]
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
        properties = {name: _lean(inner, definitions) for name, inner in schema["properties"].items()}
        schema = {"type": "object", "properties": properties}
    if "items" in schema:
        schema = {**schema, "items": _lean(schema["items"], definitions)}
    return {key: value for key, value in schema.items() if key != "default" or value}


def _identify(memory: Memory, meta: Mapping[str, Any]) -> None:
    """Raises SwitchedOff if the call comes from a session that is kept out of memory."""
    caller, switch = memory.workspace.caller, OffSwitch(memory.workspace.home)
    if switch.is_out(str(meta.get(CALL_ARGUMENT) or meta.get(_CLAUDE_CALL) or "")):
        raise SwitchedOff
    if thread := meta.get("threadId"):
        caller.host, caller.session = "codex", str(meta.get("sessionId") or thread)
        caller.subagent = _is_subagent(meta)
    elif call_id := meta.get(CALL_ARGUMENT):
        caller.session, caller.subagent = memory.workspace.journal.deliveries.maker_of(str(call_id)) or ("", False)
    elif call_id := meta.get(_CLAUDE_CALL):
        caller.host = "claude-code"
        # The server's own variable goes stale at /clear, so it serves only when no hook saw the call.
        fallback = (os.environ.get("CLAUDE_CODE_SESSION_ID", ""), False)
        caller.session, caller.subagent = memory.workspace.journal.deliveries.maker_of(str(call_id)) or fallback
    elif _CALL in meta and not caller.session:
        digest = call_digest(caller.host, *meta[_CALL])
        if maker := memory.workspace.journal.deliveries.take_maker_of(digest):
            caller.session, caller.subagent = maker
        elif switch.is_out(digest):
            raise SwitchedOff
    if switch.is_out(caller.session):
        raise SwitchedOff
