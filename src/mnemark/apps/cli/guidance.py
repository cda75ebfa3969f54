"""Helping a person find the command that they want: the list in --help, and advice on a mistyped line."""

import click
from click.shell_completion import CompletionItem

from mnemark.apps.cli.registry import LISTED, SECTIONS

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


class GuidedGroup(click.Group):
    """The top command. It lists and completes the others from the registry, without importing them."""

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, LISTED))
        for heading, section in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), entry.summary) for name, entry in section.items()])

    def shell_complete(self, context: click.Context, typed: str) -> list[CompletionItem]:
        names = [CompletionItem(name, help=LISTED[name].summary) for name in sorted(LISTED) if name.startswith(typed)]
        return names + click.Command.shell_complete(self, context, typed)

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
