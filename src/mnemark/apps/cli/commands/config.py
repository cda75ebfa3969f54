"""Reading and changing config.toml."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from mnemark.apps.cli import completion
from mnemark.apps.cli.common import (
    confirm,
    emit,
    examples,
    home,
    is_interactive,
    json_option,
    require_editor,
    say,
    yes_option,
)
from mnemark.core import files
from mnemark.core.caller import Caller
from mnemark.core.errors import MnemarkError, StoreError
from mnemark.features.setup.setting_changes import Review, review
from mnemark.hosts import shell_caller
from mnemark.store.config import Config
from mnemark.store.config_file import checked, definition, from_words, update, values_in
from mnemark.store.setting_checks import doubts
from mnemark.store.settings import SETTINGS

_key_argument = click.argument("key", shell_complete=completion.settings)


def _values() -> dict[str, Any]:
    return {key: setting.default for key, setting in SETTINGS.items()} | Config.load(home()).values


def _change(key: str, value: Any, yes: bool = False) -> list[str]:
    """Returns the warnings that nobody was asked about."""
    found = review(home(), shell_caller(), {key: value})
    asks = bool(found.warnings) and not yes and (found.needs_consent or is_interactive())
    if asks:
        confirm(" ".join(found.warnings), yes)
    update(home(), {key: value})
    return [] if asks else found.warnings


@click.group(
    invoke_without_command=True,
    epilog=examples("mnemark config", "mnemark config set projects.exclude --add ~/clients"),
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
    values = _values()
    emit(
        as_json,
        values,
        lambda: (
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n    {definition(key).meaning}"
            for key, value in values.items()
        ),
    )


@config.command(epilog=examples("mnemark config get brief.budget"))
@_key_argument
@json_option
def get(key: str, as_json: bool) -> None:
    """Show one setting."""
    value = _values().get(key, definition(key).default)
    emit(as_json, value, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


@config.command(
    "set", epilog=examples("mnemark config set journal.keep_days 90", "mnemark config set projects.allow ~/work ~/oss")
)
@_key_argument
@click.argument("words", metavar="VALUE...", nargs=-1, required=True, shell_complete=completion.setting_values)
@click.option("--add", is_flag=True, help="For a list: keep what it holds, and add these.")
@yes_option
@json_option
def set_setting(key: str, words: tuple[str, ...], add: bool, yes: bool, as_json: bool) -> None:
    """Change a setting. A list takes several values, which replace those that it had."""
    value = checked(key, from_words(key, list(words)))
    is_list = isinstance(value, list)
    if add and not is_list:
        raise click.UsageError(f"{key} is not a list. Leave out --add.")
    try:
        before = _values()[key] if is_list else []
    except StoreError:
        if add:
            raise
        before = []  # this may be the very change that mends the file
    if add:
        value = list(dict.fromkeys([*before, *value]))
    warnings = _change(key, value, yes)

    def lines() -> Iterator[str]:
        yield f"{key} = {json.dumps(value, ensure_ascii=False)}"
        # This slip would leave a folder captured that the user takes to be excluded.
        if dropped := [path for path in before if path not in value]:
            yield f"No longer in the list: {', '.join(dropped)}. --add keeps what is there."
        yield from warnings

    emit(as_json, {key: value}, lines)


@config.command(epilog=examples("mnemark config unset brief.budget"))
@_key_argument
@json_option
def unset(key: str, as_json: bool) -> None:
    """Put a setting back to its default. types.NAME removes a type that you added."""
    _change(key, None)
    emit(as_json, {"unset": key}, f"{key} is back to its default.")


def _save_edit(edited: bytes, before: bytes) -> None:
    """A mistake is saved too, so that the typing is not lost. Nothing is deleted while the file has one."""
    key, found = "journal.keep_days", Review([], False)
    with suppress(MnemarkError):
        found = review(home(), Caller(), {key: values_in(files.decode(edited)).get(key)})
    for warning in found.warnings:
        say(warning)
    is_declined = found.needs_consent and not (is_interactive() and click.confirm("Go ahead?", err=True))
    files.write_atomically(home().config, edited)
    if is_declined:
        days = None
        with suppress(MnemarkError):
            days = values_in(files.decode(before)).get(key)
        update(home(), {key: days})
        say(f"{key} was left as it was. `mnemark config set {key} DAYS --yes` changes it without asking.")


@config.command(epilog=examples("mnemark config edit"))
def edit() -> None:
    """Open config.toml in your editor, then check it."""
    shell_caller().require_user("edit the whole of config.toml")
    store = home()
    require_editor(f"Use `mnemark config set`, or change {store.config}.")
    store.ensure(store.path)
    # A copy, so that no session acts on a shorter journal.keep_days before the user has heard what it deletes.
    with tempfile.TemporaryDirectory() as folder:
        draft = Path(folder, store.config.name)
        draft.write_bytes(before := store.config.read_bytes() if store.config.exists() else b"")
        click.edit(filename=str(draft))
        if (edited := draft.read_bytes()) != before:
            _save_edit(edited, before)
    for key, value in _values().items():
        for doubt in doubts(key, value):
            say(f"{key}: {doubt}")
    say(f"{store.config} is valid.")
