"""What the shell offers for an argument when Tab is pressed.

Every command imports this, so each completer imports what only it needs.
"""

from collections.abc import Callable, Iterable

import click
from click.shell_completion import CompletionItem

import mnemark
from mnemark.store.settings import SETTINGS

Completer = Callable[[click.Context, click.Parameter, str], list[str]]
_LATEST = 30


def _among(words: Callable[[click.Context], Iterable[str]]) -> Completer:
    def complete(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
        try:
            return [word for word in dict.fromkeys(words(context)) if word.startswith(typed)]
        except Exception:  # it would be printed into the line being typed; the command itself reports it
            return []

    return complete


def _in_memory(words: Callable[["mnemark.Memory"], Iterable[str]]) -> Completer:
    def read(context: click.Context) -> list[str]:
        given = context.find_root().params
        with mnemark.Memory.open(given["folder"] or ".", home=given["home"], project=given["project"] or "") as memory:
            return list(words(memory))

    return _among(read)


def _hosts(context: click.Context) -> Iterable[str]:
    from mnemark.hosts import wirings

    return wirings()


def _formats(context: click.Context) -> Iterable[str]:
    from mnemark.features.importers.formats import FORMATS

    return (*FORMATS, "mnemark")


def _types(memory: "mnemark.Memory") -> Iterable[str]:
    from mnemark.notes.note_types import note_types

    return note_types(memory.workspace.config)


def _values(context: click.Context) -> Iterable[str]:
    setting = SETTINGS[context.params["key"]]
    return ("true", "false") if isinstance(setting.default, bool) else setting.choices


def files(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, "file")]


def folders(context: click.Context, parameter: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, "dir")]


hosts = _among(_hosts)
formats = _among(_formats)
settings = _among(lambda _: SETTINGS)
setting_values = _among(_values)
types = _in_memory(_types)
notes = _in_memory(lambda memory: (note.name for note in memory.notes()))
retired_notes = _in_memory(lambda memory: (note.name for note in memory.notes(status="retired")))
projects = _in_memory(lambda memory: (project.key for project in memory.workspace.projects.all()))
sessions = _in_memory(lambda memory: (session.id for session in memory.workspace.journal.sessions(limit=_LATEST)))
inbox_items = _in_memory(lambda memory: (item.id for item in memory.upkeep.inbox.items()))
snapshots = _in_memory(lambda memory: (taken.id for taken in memory.upkeep.snapshots.recent(_LATEST)))
