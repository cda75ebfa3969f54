"""What the marketplace's plugin runs."""

import os

import click
from mcp.server import MCPServer

from mnemark.apps.cli.common import examples, root_option
from mnemark.apps.mcp.server import Binding, build_server
from mnemark.apps.mcp.stdio import serve
from mnemark.hosts.plugin import is_set_up


@click.command("plugin-mcp", hidden=True, epilog=examples("mnemark plugin-mcp claude-code"))
@click.argument("host", type=click.Choice(["claude-code", "codex"]))
def plugin_mcp(host: str) -> None:
    """Serve the plugin's tools, or none where `mnemark setup` has given the host its own server."""
    # In Codex the two servers share one name, so only one of them is started.
    if host == "claude-code" and is_set_up(host):
        MCPServer("mnemark", log_level="ERROR").run()
    else:
        serve(
            build_server(Binding(os.path.abspath(root_option("folder") or "."), root_option("home"), host)),
            root_option("home"),
        )
