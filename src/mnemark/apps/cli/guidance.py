"""Helping a person find the command that they want: the list in --help, and advice on a mistyped line."""

import click

# Each summary fits on one line of an 80-column terminal. A command that is not named here is listed last.
SECTIONS = {
    "Start": {
        "demo": "See it work on a made-up session.",
        "setup": "Wire the agents on this machine.",
        "status": "Show whether the hooks fire, and any fault.",
        "ui": "See and correct memory in a browser.",
        "config": "Show or change settings.",
        "uninstall": "Take mnemark out of the agents' settings.",
    },
    "Find": {
        "search": "Search notes and past conversations.",
        "trace": "Find exact text in conversations, or replay one.",
        "task": "See, steer or resume a session's task.",
        "brief": "Show what a session was given, and why.",
    },
    "Notes": {
        "save": "Save one fact.",
        "list": "List the notes.",
        "show": "Show a note.",
        "edit": "Open a note in your editor.",
        "update": "Change a note's text or details.",
        "supersede": "Replace a note with a new one.",
        "forget": "Move notes to the archive.",
        "restore": "Bring a note back from the archive.",
        "source": "Show the conversation that a note came from.",
        "topics": "List the notes by topic.",
        "types": "List the note types.",
    },
    "Keep notes true": {
        "review": "Settle conflicts and proposals.",
        "confirm": "Say that a stale note still holds.",
        "doctor": "Check the notes' health.",
        "check": "Measure a MEMORY.md against the size caps.",
        "distill": "Have the optional model propose notes.",
        "consolidate": "Have the optional model find duplicates and clashes.",
    },
    "Undo and delete": {
        "versions": "Show a note's earlier versions.",
        "snapshot": "Undo changes to notes.",
        "prune": "Delete old archived notes and snapshots.",
        "purge": "Destroy a note, a session or a leaked key.",
    },
    "Share and carry": {
        "promote": "Move notes to global memory or AGENTS.md.",
        "share": "Move a note into the repository, for the team.",
        "attach": "Read a folder of notes where it is.",
        "detach": "Stop reading an attached folder.",
        "sync": "Merge with other machines through a git remote.",
        "import": "Bring in another tool's memory, or an export.",
        "export": "Write everything to a folder or a .zip.",
    },
    "The store": {
        "project": "List, pin, relink and merge projects.",
        "stats": "Count notes, history and their use.",
        "sql": "Run a read-only SQL query.",
        "ingest": "Read agents' transcripts now.",
        "index": "Bring the search index up to date now.",
        "move": "Move the store to another folder.",
        "mcp": "Serve the tools over MCP.",
    },
}
# Words that people bring from other tools, which no likeness of spelling would lead from.
_MEANT = {
    "save": ("add", "new", "remember", "note"),
    "forget": ("delete", "remove", "rm", "archive"),
    "search": ("find", "recall", "query"),
    "trace": ("grep", "history"),
    "show": ("get", "cat", "read"),
    "setup": ("init", "install"),
    "review": ("inbox", "conflicts"),
    "snapshot list": ("undo",),
    "task show": ("handoff",),
    "task resume": ("resume", "continue"),
    "task list": ("sessions",),
    "ui": ("serve", "dashboard", "web"),
    "--version": ("version",),
}
_TOP_OPTIONS = {"-c": "-C FOLDER", "--project": "--project NAME", "--home": "--home FOLDER"}
_NO_LIMIT = 10_000


def keep_summaries_whole(group: click.Group) -> None:
    """click cuts a summary short to fit its line, unless it was given one; then it wraps it."""
    for command in group.commands.values():
        command.short_help = command.get_short_help_str(_NO_LIMIT)
        if isinstance(command, click.Group):
            keep_summaries_whole(command)


class Guide(click.Group):
    """The top command."""

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        shown = {name: command for name, command in self.commands.items() if not command.hidden}
        named = {name for section in SECTIONS.values() for name in section}
        others = {name: shown[name].get_short_help_str(_NO_LIMIT) for name in sorted(shown.keys() - named)}
        width = max(map(len, shown))
        for heading, section in {**SECTIONS, "Other": others}.items():
            if section:
                with formatter.section(heading):
                    formatter.write_dl([(name.ljust(width), summary) for name, summary in section.items()])

    def parse_args(self, context: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(context, [*args[1:], "--help"] if args[:1] == ["help"] else args)
        except click.NoSuchOption as error:
            if error.option_name != "--json":
                raise
            raise click.UsageError("--json goes after the command: mnemark list --json", context) from None

    def resolve_command(
        self, context: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        meant = next((command for command, words in _MEANT.items() if args[0] in words), None)
        if meant and args[0] not in self.commands and not context.resilient_parsing:
            context.fail(f"No such command {args[0]!r}. Did you mean `mnemark {meant}`?")
        return super().resolve_command(context, args)

    def advised(self, error: click.UsageError) -> click.UsageError:
        """`error`, or one that says how to mend the line."""
        if (context := error.ctx) is None:
            return error
        if isinstance(error, click.NoSuchOption) and (option := _TOP_OPTIONS.get(error.option_name.lower())):
            program, _, command = context.command_path.partition(" ")
            return click.UsageError(f"{option} goes before the command: {program} {option} {command}", context)
        if context.command.name == "purge" and error.message.startswith("Got unexpected extra argument"):
            return click.UsageError("Say what it is: --note NAME, --session ID or --text STRING.", context)
        takes_text = any(p.name in ("text", "term", "query") for p in context.command.params if p.opts[0] == p.name)
        if takes_text and error.message.startswith("Got unexpected extra argument"):
            return click.UsageError(f"{error.message}. Put text of several words in quotes.", context)
        return error
