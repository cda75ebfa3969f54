"""Taking a tool's arguments as models really send them, and saying plainly what could not be used."""

from typing import Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.mcpserver.tools import Tool
from pydantic import ValidationError

from mnemark.hosts.hook_event import CALL_ARGUMENT
from mnemark.render.block import tool_result

_ADDED_BY_HOSTS = (CALL_ARGUMENT, "wait_for_previous")
_COMMA_SEPARATED = ("tags", "types")  # other lists hold sentences or paths, which may have commas of their own


class ForgivingTool(Tool):
    """Every error starts with a stable code, and an argument that the tool lacks is named in the result."""

    async def run(self, arguments: dict[str, Any], context: Context[Any, Any], convert_result: bool = False) -> Any:
        schemas = self.parameters["properties"]
        given = {name: _as_meant(name, value, schemas[name]) for name, value in arguments.items() if name in schemas}
        remark = ""
        if unknown := [name for name in arguments if name not in schemas and name not in _ADDED_BY_HOSTS]:
            known = ", ".join(schemas) or "none"
            remark = "\n" + tool_result("ignored", f"No such argument: {', '.join(unknown)}. It takes {known}.")
        try:
            text = await super().run({name: value for name, value in given.items() if value is not None}, context)
        except ToolError as error:
            raise ToolError(_reason(error) + remark) from None
        result = text + remark if isinstance(text, str) else text  # or a question for the client
        return self.fn_metadata.convert_result(result) if convert_result else result


def _as_meant(name: str, value: Any, schema: dict[str, Any]) -> Any:
    """None for an argument that is not meant at all: many models fill in every one, with null or an empty string."""
    kind = schema.get("type")
    if value == "" and (kind != "string" or "enum" in schema):
        return None
    if kind == "string" and type(value) in (int, float):
        return str(value)
    if kind != "array" or value is None or (isinstance(value, str) and value.lstrip().startswith("[")):
        return value  # the SDK reads a list that was sent as JSON text
    if isinstance(value, str) and name in _COMMA_SEPARATED:
        return [word.strip() for word in value.split(",") if word.strip()]
    return [_as_meant("", item, schema["items"]) for item in (value if isinstance(value, list) else [value])]


def _reason(error: ToolError) -> str:
    cause = error.__cause__
    if isinstance(cause, ValidationError):
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in cause.errors())
        return tool_result("schema-invalid", f"{'; '.join(problems)}.")
    return str(cause) if isinstance(cause, ToolError) else tool_result("internal", str(error))
