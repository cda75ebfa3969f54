"""Which project a call is about, when the server was started in a folder that holds many, such as `/` or home."""

import os
from contextlib import suppress
from inspect import Parameter
from typing import Annotated, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from mcp import MCPError
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.resolve import ListRoots, Resolve
from mcp.types import ListRootsRequest, ListRootsResult
from pydantic import Field, ValidationError

from mnemark.core.paths import canonical
from mnemark.store.checkout import Checkout, CheckoutKind, shared_folders

ADVICE = "Call again with `folder`: the absolute path of the project that you are working in."
_ROOTS_SECONDS = 5


def names_no_project(folder: str) -> bool:
    place = canonical(folder)
    is_shared = place in shared_folders() or place == os.path.dirname(place)
    return is_shared and Checkout.containing(place).kind is not CheckoutKind.PIN


def is_project_path(folder: str) -> bool:
    return os.path.isabs(os.path.expanduser(folder)) and not names_no_project(folder)


def only_root(roots: ListRootsResult) -> str:
    """The client's open folder. Empty if it has none, or has several projects open."""
    addresses = [urlsplit(str(root.uri)) for root in roots.roots]
    paths = [url2pathname(address.path) for address in addresses if address.netloc in ("", "localhost")]
    folders = [canonical(path) for path in paths if os.path.isdir(path) and not names_no_project(path)]
    return folders[0] if len({Checkout.containing(folder).main for folder in folders}) == 1 else ""


async def _ask_for_roots(context: Context[Any, Any], folder: str) -> ListRoots | ListRootsResult:
    """With each call, since one server may outlast the folder that its client had open."""
    offered = context.client_capabilities
    roots = ListRootsResult(roots=[])
    if not is_project_path(folder) and offered and offered.roots is not None:
        if not context.session.can_send_request:
            return ListRoots()  # the client answers by making the call again
        with suppress(MCPError, ValidationError):
            roots = await context.session.send_request(ListRootsRequest(), ListRootsResult, _ROOTS_SECONDS)
    return roots


PARAMETERS = (
    Parameter(
        "folder",
        Parameter.KEYWORD_ONLY,
        default="",
        annotation=Annotated[str, Field(description="Absolute path of the project. Always give it.")],
    ),
    Parameter("roots", Parameter.KEYWORD_ONLY, annotation=Annotated[ListRootsResult, Resolve(_ask_for_roots)]),
)
