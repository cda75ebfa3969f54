"""Wiring hosts, unwiring them, and reading their past."""

import sys
from dataclasses import replace

import click

from mnemark import hosts
from mnemark.apps.cli import completion
from mnemark.apps.cli.common import emit, examples, home, is_interactive, json_option, open_memory, root_option, say
from mnemark.core.errors import Refused
from mnemark.features.setup.backfill import Backfill
from mnemark.features.setup.installer import Installer, Plan
from mnemark.features.setup.run import Setup
from mnemark.hosts.settings.model import Launcher, Wiring
from mnemark.store.config import Config
from mnemark.store.home import Home
from mnemark.text.wording import counted

_PRIVACY = (
    "Your conversations with these agents will be kept on this machine, in {home}, with secrets redacted,\n"
    "and offered to every wired agent. --no-history skips the past; `mnemark config set journal.keep_days 90`\n"
    "bounds how long it is kept; `projects.exclude` leaves folders out."
)
_LEARN = "To find the rules in them, ask your agent to use memory_learn (with the plugin: /mnemark:learn)."
_hosts_argument = click.argument("names", metavar="[HOST]...", nargs=-1, shell_complete=completion.hosts)
_dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes and make none.")
_yes_option = click.option("-y", "--yes", is_flag=True, help="Do not ask.")


@click.command(
    epilog=examples(
        "mnemark setup",
        "mnemark setup codex --dry-run",
        "mnemark setup claude-code --no-history",
        "mnemark setup claude-code --with plan-agents",
        "mnemark setup dsh --with stop-upload",
    )
)
@_hosts_argument
@_dry_run_option
@_yes_option
@click.option("--no-history", is_flag=True, help="Do not read past conversations, now or later.")
@click.option("--read-only", is_flag=True, help="Let these hosts read memory and add nothing to it.")
@click.option(
    "--with", "accepted", metavar="OFFER", multiple=True, help="Accept an optional change, such as stop-upload."
)
@click.option("--without", "declined", metavar="OFFER", multiple=True, help="Decline one, or take it back.")
@json_option
def setup(
    names: tuple[str, ...],
    dry_run: bool,
    yes: bool,
    no_history: bool,
    read_only: bool,
    accepted: tuple[str, ...],
    declined: tuple[str, ...],
    as_json: bool,
) -> None:
    """Wire mnemark into the agents on this machine, or into those named. Safe to repeat."""
    folder = root_option("folder") or "."
    wirings, store = hosts.chosen(names, folder), home()
    config, installer = Config.load(store), Installer(store)
    given = dict.fromkeys(accepted, True) | dict.fromkeys(declined, False)
    answers = _answers(installer, wirings, given, may_ask=not (yes or as_json or dry_run) and is_interactive())
    launcher = Launcher.here(config, Home.configured_path(root_option("home")), read_only=read_only, **answers)
    run = Setup(installer, wirings, launcher, named=bool(names))
    if not as_json:
        _show(run.plan, "Nothing to change." if run.skipped else "Already wired; nothing to change.")
        if run.plan.changes:
            say(_PRIVACY.format(home=store.path))
    backfill = None
    if not dry_run:
        _confirm(run.plan, yes or as_json)
        installer.carry_out(run.plan)
        if not read_only:
            backfill = _backfill(run.recorded_hosts, skip_existing=no_history)
    advice = run.advice(folder)
    data = {
        "hosts": [wiring.name for wiring in run.wirings],
        "skipped": run.skipped,
        "dry_run": dry_run,
        "advice": advice,
        "changes": [change.as_dict() for change in run.plan.changes],
        "history": backfill and backfill.as_dict(),
    }
    read = _read_lines(backfill) if backfill and not no_history else []
    read += [_LEARN] if read and backfill and backfill.sessions else []
    last = "Dry run: nothing was changed." if dry_run else "`mnemark status` shows whether the hooks are firing."
    emit(as_json, data, [*read, *(["After a real run:"] if dry_run and advice else []), *advice, last])


@click.command(epilog=examples("mnemark uninstall", "mnemark uninstall codex --dry-run"))
@_hosts_argument
@_dry_run_option
@_yes_option
@json_option
def uninstall(names: tuple[str, ...], dry_run: bool, yes: bool, as_json: bool) -> None:
    """Take mnemark out of the agents' settings. Your memory stays."""
    store = home()
    installer = Installer(store)
    # The config is not read, so that a broken one cannot stop an uninstall.
    wirings = hosts.chosen(names) if names else hosts.wirings().values()
    plan = installer.plan_uninstall(wirings, Launcher(Config({})), every_profile=True)
    if not as_json:
        _show(plan, "Nothing is wired.")
    if not dry_run and plan.changes:
        _confirm(plan, yes or as_json)
        installer.carry_out(plan)
    data = {"dry_run": dry_run, "changes": [change.as_dict() for change in plan.changes], "home": str(store.path)}
    emit(
        as_json,
        data,
        "Dry run: nothing was changed."
        if dry_run
        else f"Your memory remains in {store.path}. Delete that folder to be rid of it.",
    )


@click.command(epilog=examples("mnemark ingest", "mnemark ingest --host codex rollout.jsonl"))
@click.argument("paths", nargs=-1, type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--host",
    default="claude-code",
    show_default=True,
    help="Whose format PATHS are in.",
    shell_complete=completion.hosts,
)
@json_option
def ingest(paths: tuple[str, ...], host: str, as_json: bool) -> None:
    """Read transcripts into this project, or with no PATHS every recorded host's, each into its own project."""
    if not paths:
        readers = [name for name, options in Installer(home()).record().hosts.items() if options.get("read_only")]
        recorded = [name for name, wiring in hosts.wirings().items() if wiring.has_transcripts and name not in readers]
        backfill = _backfill(recorded)
        emit(as_json, backfill.as_dict(), lambda: _read_lines(backfill))
        return
    memory = open_memory()
    results = [memory.ingest(path, host) for path in paths]
    if unknown := [path for path, result in zip(paths, results, strict=True) if not result.recognised]:
        raise Refused("transcript-unknown", f"{unknown[0]} is not a {host} transcript. Name its host with --host.")
    lines = [f"{r.session}: {counted(r.added, 'new event')}, {counted(r.skipped, 'unreadable line')}" for r in results]
    emit(as_json, [result.as_dict() for result in results], lines)


def _answers(installer: Installer, wirings: list[Wiring], given: dict[str, bool], may_ask: bool) -> dict[str, bool]:
    """To each offer: the command line's answer, else the last setup's, else the user's if they can be asked."""
    offers = {offer.name: (wiring, offer) for wiring in wirings for offer in wiring.offers}
    if unknown := sorted(given.keys() - offers.keys()):
        raise click.UsageError(f"There is no offer {unknown[0]!r}. These hosts have: {', '.join(offers) or 'none'}.")
    answers, recorded = dict(given), installer.record().hosts
    for name, (wiring, offer) in offers.items():
        if name in recorded.get(wiring.name, {}):
            answers.setdefault(name, recorded[wiring.name][name])
        elif may_ask and name not in answers:
            answers[name] = click.confirm(f"{offer.reason} {offer.question}", default=offer.is_advised)
    return answers


def _show(plan: Plan, when_empty: str) -> None:
    for path in dict.fromkeys(change.path for change in plan.changes):
        changes = [change for change in plan.changes if change.path == path]
        say(f"{replace(changes[0], after=changes[-1].after).action:6} {path}")
        for change in changes:
            say(f"       {change.summary}")
    say("" if plan.changes else when_empty)


def _confirm(plan: Plan, is_agreed: bool) -> None:
    if plan.changes and not is_agreed and is_interactive():
        click.confirm("Go ahead?", default=True, abort=True)


def _backfill(names: list[str], skip_existing: bool = False) -> Backfill:
    backfill = Backfill(home(), skip_existing)
    transcripts = backfill.transcripts(names)
    hidden = skip_existing or not transcripts or not sys.stderr.isatty()
    with click.progressbar(
        backfill.run(transcripts), len(transcripts), "Reading history", hidden=hidden, file=sys.stderr
    ) as steps:
        list(steps)
    return backfill


def _read_lines(backfill: Backfill) -> list[str]:
    summary = "There was no new history to read."
    if backfill.events:
        summary = f"Read {counted(backfill.events, 'new event')} from {counted(backfill.sessions, 'session')}"
        summary += f" in {counted(len(backfill.projects), 'project')}."
    if backfill.excluded:
        summary += f" {counted(backfill.excluded, 'session')} excluded."
    if backfill.skipped_lines:
        summary += f" {counted(backfill.skipped_lines, 'unreadable line')} skipped."
    return [summary, *(f"Could not read {reason}" for reason in backfill.unreadable)]
