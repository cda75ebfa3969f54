"""How a tool is declared."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class ToolSpec:
    """`function` takes a Memory, then the tool's parameters, and returns text from `tool_result`.

    Its name and docstring are the tool's. `writes` is false only if no argument can make it change anything.
    `for_readers` keeps a tool that can write on a read-only server, for the sake of its reading actions.
    """

    function: Callable[..., str]
    writes: bool = False
    for_readers: bool = False
    always_visible: bool = False
