"""Seeing mnemark work without setting it up."""

from collections.abc import Iterator
from itertools import takewhile

import click

from mnemark.apps.cli.common import emit, examples, json_option, no_open_option, port_option
from mnemark.apps.demo import QUESTION, as_only_user
from mnemark.apps.demo import demo as run_demo
from mnemark.render.block import HEADINGS


@click.command(epilog=examples("mnemark demo", "mnemark demo --ui"))
@click.option("--ui", is_flag=True, help="Open the memory page on a made-up project instead.")
@port_option
@no_open_option
@json_option
def demo(ui: bool, port: int | None, no_open: bool, as_json: bool) -> None:
    """Run a made-up session through the real pipeline, in a temporary store."""
    if (ui and as_json) or (not ui and (no_open or port is not None)):
        raise click.UsageError("--port and --no-open go with --ui, and --json without it.")
    if ui:
        _serve(port, no_open)
    else:
        _print_session(as_json)


def _serve(port: int | None, no_open: bool) -> None:
    # Not at the top: the plain demo would pay for the web server.
    from mnemark.apps.cli.commands.ui import announce
    from mnemark.apps.web.server import PageServer
    from mnemark.apps.web.server_state import ServerState

    with run_demo(tour=True) as result:
        server = PageServer(ServerState(result.home, str(result.project), is_demo=True), port)
        announce(server, no_open)  # first, since the browser needs the real HOME
        with as_only_user(result):
            server.run()


def _print_session(as_json: bool) -> None:
    with run_demo() as result, result.open() as memory:
        found = memory.search(QUESTION, limit=3)

        def lines() -> Iterator[str]:
            yield "A made-up session has just been compacted for the second time. Its agent is handed this:\n"
            yield f"{result.handoff}\n\nYou would see one line: {result.notice}\n"
            yield f'In another session you correct the agent, which records it: "{result.correction}"'
            yield "The next session starts with:\n"
            heading, *rest = result.next_brief[result.next_brief.index(HEADINGS["rules"]) :].splitlines()
            yield from (heading, *takewhile(lambda line: line.startswith("- "), rest), "")
            yield f'$ mnemark search "{QUESTION}"'
            for hit in found.hits:
                yield f"{hit.event.role}, in an earlier session" if hit.event else f"{hit.name}.md"
                yield f"  {hit.snippet}"
            yield "\nNothing was kept. `mnemark setup` wires mnemark into your own agents."

        data = {name: getattr(result, name) for name in ("handoff", "notice", "correction", "next_brief")}
        emit(as_json, data | {"search": found.as_dict()}, lines)
