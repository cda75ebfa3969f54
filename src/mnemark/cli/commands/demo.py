"""Seeing mnemark work without setting it up."""

from collections.abc import Iterator

import click

from mnemark.cli.common import emit, examples, json_option


@click.command(epilog=examples("mnemark demo"))
@json_option
def demo(as_json: bool) -> None:
    """Run a made-up session through the real pipeline, in a temporary store."""
    from mnemark.demo import QUESTION
    from mnemark.demo import demo as run_demo

    with run_demo() as result, result.open() as memory:
        found = memory.search(QUESTION, limit=3)

        def lines() -> Iterator[str]:
            yield "A made-up session has just been compacted for the second time. Its agent is handed this:\n"
            yield f"{result.handoff}\n\nYou would see one line: {result.notice}\n"
            yield f'$ mnemark search "{QUESTION}"'
            for hit in found.hits:
                yield f"{hit.event.role}, in an earlier session" if hit.event else f"{hit.name}.md"
                yield f"  {hit.snippet}"
            yield "\nNothing was kept. `mnemark setup` wires mnemark into your own agents."

        emit(as_json, {"handoff": result.handoff, "notice": result.notice, "search": found.as_dict()}, lines)


COMMANDS = (demo,)
