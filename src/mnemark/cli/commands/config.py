"""Reading and changing config.toml."""

import json
from typing import Any

import click

from mnemark.caller import Caller
from mnemark.cli.common import emit, examples, home, json_option, say
from mnemark.settings import SETTINGS

_key_argument = click.argument(
    "key", shell_complete=lambda _, __, typed: [key for key in SETTINGS if key.startswith(typed)]
)


def _values() -> dict[str, Any]:
    from mnemark.config import Config

    return {key: default for key, (default, _, _) in SETTINGS.items()} | Config.load(home()).values


def _change(key: str, value: Any) -> None:
    from mnemark.config_file import update

    if key.startswith(("projects.", "modes.", "llm.", "upkeep.guard")):
        Caller.from_environment().require_user(f"change {key}")
    update(home(), {key: value})


@click.group(
    invoke_without_command=True, epilog=examples("mnemark config", "mnemark config set projects.exclude ~/clients")
)
@json_option
@click.pass_context
def config(context: click.Context, as_json: bool) -> None:
    """Show or change settings."""
    if context.invoked_subcommand is None:
        context.invoke(list_settings, as_json=as_json)


@config.command("list", epilog=examples("mnemark config list --json"))
@json_option
def list_settings(as_json: bool) -> None:
    """Show every setting, with what it does."""
    from mnemark.config_file import definition

    values = _values()
    emit(
        as_json,
        values,
        lambda: (
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n    {definition(key)[2]}"
            for key, value in values.items()
        ),
    )


@config.command(epilog=examples("mnemark config get brief.budget"))
@_key_argument
@json_option
def get(key: str, as_json: bool) -> None:
    """Show one setting."""
    from mnemark.config_file import definition

    value = _values().get(key, definition(key)[0])
    emit(as_json, value, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


@config.command(
    "set", epilog=examples("mnemark config set journal.keep_days 90", "mnemark config set projects.allow ~/work ~/oss")
)
@_key_argument
@click.argument("words", metavar="VALUE...", nargs=-1, required=True)
@json_option
def set_setting(key: str, words: tuple[str, ...], as_json: bool) -> None:
    """Change a setting. A list takes several values."""
    from mnemark.config_file import checked, from_words

    value = checked(key, from_words(key, list(words)))
    _change(key, value)
    emit(as_json, {key: value}, f"{key} = {json.dumps(value, ensure_ascii=False)}")


@config.command(epilog=examples("mnemark config unset brief.budget"))
@_key_argument
def unset(key: str) -> None:
    """Put a setting back to its default."""
    _change(key, None)
    say(f"{key} is back to its default.")


@config.command(epilog=examples("mnemark config edit"))
def edit() -> None:
    """Open config.toml in your editor, then check it."""
    store = home()
    store.ensure(store.path)
    click.edit(filename=store.config)
    _values()
    say(f"{store.config} is valid.")


COMMANDS = (config,)
