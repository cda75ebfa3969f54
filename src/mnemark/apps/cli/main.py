"""The entry point: the top options, and the commands' one error boundary."""

import contextlib
import io
import json
import os
import sqlite3
import sys
from typing import Any, NoReturn, TextIO

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import examples
from mnemark.apps.cli.guidance import GuidedGroup
from mnemark.apps.cli.registry import LazyCommands
from mnemark.core.errors import MnemarkError
from mnemark.core.programs import ignore_current_folder
from mnemark.core.version import VERSION
from mnemark.hosts import shell_caller
from mnemark.store.home import Home
from mnemark.text.markup import defuse
from mnemark.text.redact import redact


class _DefusedStream:
    """What a command prints in an agent's shell is read by a model, as a hook's output is."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(defuse(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


class _ErrorBoundary(GuidedGroup):
    def main(self, *arguments: Any, **options: Any) -> Any:
        options["windows_expand_args"] = False  # or a note that mentions $TOKEN would be saved with its value
        if not shell_caller().is_agent:
            return super().main(*arguments, **options)
        options["color"] = False
        with (
            contextlib.redirect_stdout(_DefusedStream(sys.stdout)),
            contextlib.redirect_stderr(_DefusedStream(sys.stderr)),
        ):
            return super().main(*arguments, **options)

    def invoke(self, context: click.Context) -> Any:
        wants_json = "--json" in context.args
        try:
            return super().invoke(context)
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            advised = self.advised(error)
            if wants_json:
                _print_json_error("usage", redact(advised.format_message()))
            raise advised from None
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except MnemarkError as error:
            _fail(wants_json, error.code, str(error))
        except OSError as error:
            place = f": {error.filename}" if error.filename else ""
            _fail(
                wants_json,
                "file-error",
                f"{error.strerror or error}{place}. Check the path, its permissions and the free space.",
            )
        except Exception as error:
            # Not at the top: --help would pay for the whole store.
            from mnemark.session.recovery import recover
            from mnemark.store import faults

            home, options = Home.locate(context.params["home"]), context.params
            context.close()
            if mended := recover(home, options["folder"] or ".", "", error, options["project"] or ""):
                _fail(wants_json, "damaged", f"{mended} Run the command again.")
            if isinstance(error, sqlite3.OperationalError):
                _fail(
                    wants_json,
                    "store-unavailable",
                    f"{home.path} cannot be used now: {error}. Check its permissions and free space, then try again.",
                )
            _fail(
                wants_json,
                "internal",
                f"{faults.log(home, 'command', error).message}. This is a bug; the details are in {home.log}.",
            )


def _fail(wants_json: bool, code: str, message: str) -> NoReturn:
    message = redact(message)
    if wants_json:
        _print_json_error(code, message)
    raise click.ClickException(f"{message} [{code}]")


def _print_json_error(code: str, message: str) -> None:
    click.echo(json.dumps({"error": {"code": code, "message": message}}))


@click.group(
    cls=_ErrorBoundary,
    commands=LazyCommands(),
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "token_normalize_func": str.lower,
    },
    epilog=examples("mnemark demo", "mnemark setup", 'mnemark search "why did we keep the retry wrapper"'),
)
@click.version_option(VERSION, prog_name="mnemark")
@click.option("-C", "folder", type=click.Path(file_okay=False), help="Run as if started in this folder.")
@click.option(
    "--project",
    metavar="NAME",
    help="Use this project instead of the current folder's.",
    shell_complete=completion.projects,
)
@click.option("--home", type=click.Path(file_okay=False), help="The store. Default: $MNEMARK_HOME or ~/.mnemark.")
@click.pass_context
def cli(context: click.Context, folder: str | None, project: str | None, home: str | None) -> None:
    """Long-term memory and task continuity for coding agents."""
    # Entering it makes every relative path on the line start there. A missing one is reported by what opens it.
    if folder and os.path.isdir(folder := os.path.expanduser(folder)):
        context.params["folder"] = os.path.abspath(folder)
        try:
            context.with_resource(contextlib.chdir(folder))
        except FileNotFoundError:  # the folder to come back to has been removed
            os.chdir(folder)


def main() -> None:
    if sys.getfilesystemencoding() == "ascii":  # other letters in arguments and file names would be lost
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    ignore_current_folder()
    cli(prog_name="mnemark")
