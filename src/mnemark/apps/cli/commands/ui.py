"""The memory page."""

import os
import sys

import click

from mnemark.apps.cli.common import examples, home, no_open_option, port_option, root_option
from mnemark.apps.web.server import PageServer
from mnemark.apps.web.server_state import ServerState
from mnemark.hosts import shell_caller
from mnemark.store.home import Home


@click.command(epilog=examples("mnemark ui", "mnemark ui --port 0 --no-open", "mnemark --project shop ui"))
@port_option
@no_open_option
def ui(port: int | None, no_open: bool) -> None:
    """See, correct and rule on memory in a browser. Serves this machine only, until Ctrl-C."""
    folder = os.path.abspath(root_option("folder") or ".")
    state = ServerState(home(), folder, root_option("project") or "", Home.configured_path(root_option("home")))
    state.caller = shell_caller()
    server = PageServer(state, port)
    announce(server, no_open)
    server.run()


def announce(server: PageServer, no_open: bool) -> None:
    click.echo(f"The memory page is at {server.link()}")
    click.echo("Anyone with that link can read and change your memory. Ctrl-C stops it.")
    if server.state.caller.is_agent:
        click.echo("It was started from an agent's shell, so it has only an agent's authority.")
        click.echo("For the user's, they run `mnemark ui` in their own terminal.")
    # With no display, xdg-open would start a text browser in this terminal.
    has_display = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if has_display and not no_open:
        click.launch(server.link(server.state.launch_token))
