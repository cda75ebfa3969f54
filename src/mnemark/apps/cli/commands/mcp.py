"""Serving the tools."""

import os

import click

from mnemark.apps.cli.common import examples, root_option
from mnemark.apps.mcp.server import Binding, build_server
from mnemark.apps.mcp.stdio import serve


@click.command(epilog=examples("mnemark mcp", "mnemark -C ~/work/shop mcp --read-only"))
@click.option("--host", default="", help="The agent that is starting it.")
@click.option("--read-only", is_flag=True, help="Offer only reading.")
def mcp(host: str, read_only: bool) -> None:
    """Serve this project's memory over MCP on standard input and output."""
    folder = os.path.abspath(root_option("folder") or ".")
    serve(
        build_server(Binding(folder, root_option("home"), host, read_only, root_option("project") or "")),
        root_option("home"),
    )
