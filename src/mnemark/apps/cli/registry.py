"""Every top-level command: where it is defined, and how --help lists it."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import click

_NO_LIMIT = 10_000


@dataclass(frozen=True)
class Entry:
    """`target` is module:name in `commands/`. `summary` fits on one line of an 80-column terminal."""

    target: str
    summary: str = ""


SECTIONS = {
    "Daily use": {
        "setup": Entry("setup:setup", "Wire the agents on this machine."),
        "status": Entry("status:status", "Show whether the hooks fire, and any fault."),
        "ui": Entry("ui:ui", "See and correct memory in a browser."),
        "search": Entry("search:search", "Search notes and past conversations."),
        "log": Entry("log:log", "Show what was done in past sessions."),
        "why": Entry("log:why", "Show a file's edits, and what was said around them."),
        "task": Entry("task:task", "See, steer or resume a session's task."),
        "rules": Entry("rules:rules", "List, add or lift the rules that last."),
        "save": Entry("notes:save", "Save one fact."),
        "list": Entry("notes:list_notes", "List the notes."),
        "forget": Entry("notes:forget", "Move notes to the archive."),
        "review": Entry("review:review", "Settle conflicts and proposals."),
    },
    "Try, configure and remove": {
        "demo": Entry("demo:demo", "See it work on a made-up session."),
        "config": Entry("config:config", "Show or change settings."),
        "pause": Entry("pause:pause", "Keep sessions out of memory for a while."),
        "unpause": Entry("pause:unpause", "Turn memory on again."),
        "uninstall": Entry("setup:uninstall", "Take mnemark out of the agents' settings."),
    },
    "Look back": {
        "trace": Entry("trace:trace", "Find exact text in conversations, or replay one."),
        "brief": Entry("brief:brief", "Show what a session was given, and why."),
    },
    "More on notes": {
        "show": Entry("notes:show", "Show a note."),
        "edit": Entry("notes:edit", "Open a note in your editor."),
        "update": Entry("notes:update", "Change a note's text or details."),
        "supersede": Entry("notes:supersede", "Replace a note with a new one."),
        "restore": Entry("notes:restore", "Bring a note back from the archive."),
        "source": Entry("review:source", "Show the conversation that a note came from."),
        "topics": Entry("stats:topics", "List the notes by topic."),
        "types": Entry("stats:types", "List the note types."),
    },
    "Keep notes true": {
        "doctor": Entry("doctor:doctor", "Check the notes' health."),
        "confirm": Entry("review:confirm", "Say that a stale note still holds."),
        "check": Entry("doctor:check", "Measure a MEMORY.md against the size caps."),
        "distill": Entry("model:distill", "Have the optional model propose notes."),
        "consolidate": Entry("model:consolidate", "Have the optional model find duplicates and clashes."),
    },
    "Undo and delete": {
        "versions": Entry("undo:versions", "Show a note's earlier versions."),
        "snapshot": Entry("undo:snapshot", "Undo changes to notes."),
        "prune": Entry("undo:prune", "Delete old archived notes and snapshots."),
        "purge": Entry("undo:purge", "Destroy a note, a session or a leaked key."),
    },
    "Share and carry": {
        "promote": Entry("review:promote", "Move notes to global memory or AGENTS.md."),
        "share": Entry("share:share", "Move a note into the repository, for the team."),
        "attach": Entry("attach:attach", "Read a folder of notes where it is."),
        "detach": Entry("attach:detach", "Stop reading an attached folder."),
        "sync": Entry("sync:sync", "Merge with other machines through a git remote."),
        "import": Entry("importing:import_", "Bring in another tool's memory, or an export."),
        "export": Entry("export:export", "Write everything to a folder or a .zip."),
    },
    "The store": {
        "project": Entry("project:project", "List, pin, relink and merge projects."),
        "stats": Entry("stats:stats", "Count notes, history and their use."),
        "sql": Entry("stats:sql", "Run a read-only SQL query."),
        "ingest": Entry("setup:ingest", "Read agents' transcripts now."),
        "index": Entry("search:index", "Bring the search index up to date now."),
        "move": Entry("move:move", "Move the store to another folder."),
        "mcp": Entry("mcp:mcp", "Serve the tools over MCP."),
    },
}
_HIDDEN = {"dsh-bridge": Entry("dsh:dsh_bridge"), "plugin-mcp": Entry("plugin:plugin_mcp")}
LISTED = {name: entry for section in SECTIONS.values() for name, entry in section.items()}
_ENTRIES = LISTED | _HIDDEN


class LazyCommands(Mapping[str, click.Command]):
    """Imports a command's module when the command is asked for, so that a run pays only for its own."""

    def __getitem__(self, name: str) -> click.Command:
        command: click.Command = pkgutil.resolve_name(f"mnemark.apps.cli.commands.{_ENTRIES[name].target}")
        _keep_summaries_whole(command)
        return command

    def __iter__(self) -> Iterator[str]:
        return iter(_ENTRIES)

    def __len__(self) -> int:
        return len(_ENTRIES)


def _keep_summaries_whole(command: click.Command) -> None:
    """click cuts a summary short to fit its line, unless it was given one; then it wraps it."""
    command.short_help = command.get_short_help_str(_NO_LIMIT)
    if isinstance(command, click.Group):
        for child in command.commands.values():
            _keep_summaries_whole(child)
