"""The process that DeepSeek Harness's plugin talks to."""

import click

from mnemark.apps.cli.common import examples, home
from mnemark.apps.dsh.bridge import main


@click.command("dsh-bridge", hidden=True, epilog=examples("mnemark dsh-bridge"))
@click.option("--read-only", is_flag=True, help="Offer only reading.")
def dsh_bridge(read_only: bool) -> None:
    """Answer the dsh plugin on standard input and output. dsh starts this itself."""
    main(home(), read_only)
