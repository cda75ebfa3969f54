"""The rules that outlast a session."""

from collections.abc import Sequence

import click

from mnemark.apps.cli.common import aligned, emit, examples, json_option, open_memory
from mnemark.core import clock
from mnemark.notes.rules import LastingRule, Scope
from mnemark.session.rule_notices import proposal_line
from mnemark.text.clipping import one_line
from mnemark.text.wording import counted, short_id

_rule_argument = click.argument("reference", metavar="RULE")
_ids_argument = click.argument("ids", metavar="ID...", nargs=-1, required=True)
_everywhere_option = click.option("--everywhere", is_flag=True, help="In all projects, not only this one.")
_NONE = "No lasting rules. Add one with `mnemark rules add TEXT`, or see `mnemark rules candidates`."


@click.group(
    invoke_without_command=True,
    epilog=examples("mnemark rules", 'mnemark rules add "use pnpm, never npm"', "mnemark rules lift n7k2q9xw4m"),
)
@click.option("--all", "everything", is_flag=True, help="Also those that were lifted.")
@json_option
@click.pass_context
def rules(context: click.Context, everything: bool, as_json: bool) -> None:
    """List the rules that every new session is given. RULE is an id, or some of a rule's words."""
    if not context.invoked_subcommand:
        service = open_memory().rules
        found, asked = service.all(lifted=everything), [proposal_line(rule) for rule in service.proposals()]
        emit(as_json, {"rules": [rule.as_dict() for rule in found]}, [*(_table(found) or [_NONE]), *asked])


def _table(found: Sequence[LastingRule]) -> list[str]:
    return aligned(
        [
            (
                rule.id,
                clock.day(rule.at),
                rule.scope + ", pinned" * rule.pinned if rule.note.is_live else "lifted",
                f"session {short_id(rule.session)}" if rule.session else "added by you",
                one_line(rule.text, 300),
            )
            for rule in found
        ]
    )


def _line(verb: str, rule: LastingRule) -> str:
    return f"{verb} ({rule.id}, {rule.scope}): {rule.text}"


def _show(as_json: bool, verb: str, rule: LastingRule) -> None:
    emit(as_json, rule.as_dict(), _line(verb, rule))


@rules.command(epilog=examples('mnemark rules add "use pnpm, never npm"'))
@click.argument("text")
@_everywhere_option
@json_option
def add(text: str, everywhere: bool, as_json: bool) -> None:
    """Add a rule. From an agent's shell, TEXT must be words that the user typed."""
    service = open_memory().rules
    rule = service.add(text, Scope.EVERYWHERE if everywhere else Scope.PROJECT)
    clashes = service.clashing(rule)
    warnings = [
        f'  may clash with "{one_line(each.text, 300)}", which holds until `mnemark rules lift {each.id}`'
        for each in clashes
    ]
    emit(as_json, {**rule.as_dict(), "clashes": [each.id for each in clashes]}, [_line("In force", rule), *warnings])


@rules.command(epilog=examples("mnemark rules lift n7k2q9xw4m", "mnemark rules lift pnpm"))
@_rule_argument
@click.option("--quote", default="", help="The user's words that ended it. An agent must give them.")
@json_option
def lift(reference: str, quote: str, as_json: bool) -> None:
    """End a rule. `mnemark restore ID` brings it back."""
    _show(as_json, "Lifted", open_memory().rules.lift(reference, quote))


@rules.command(epilog=examples("mnemark rules pin pnpm"))
@_rule_argument
@json_option
def pin(reference: str, as_json: bool) -> None:
    """Show a rule first, and let no summariser end it."""
    _show(as_json, "Pinned", open_memory().rules.pin(reference))


@rules.command(epilog=examples("mnemark rules unpin pnpm"))
@_rule_argument
@json_option
def unpin(reference: str, as_json: bool) -> None:
    """Take the pin off a rule. It still lasts."""
    _show(as_json, "Unpinned", open_memory().rules.unpin(reference))


@rules.command(epilog=examples("mnemark rules scope n7k2q9xw4m everywhere"))
@_rule_argument
@click.argument("where", type=click.Choice([Scope.PROJECT.value, Scope.EVERYWHERE.value]))
@json_option
def scope(reference: str, where: str, as_json: bool) -> None:
    """Make a rule hold in one project or in all of them."""
    _show(as_json, "In force", open_memory().rules.set_scope(reference, Scope(where)))


@rules.command(epilog=examples("mnemark rules candidates --limit 50"))
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="The most to list.")
@json_option
def candidates(limit: int, as_json: bool) -> None:
    """List things that you said which may be rules, the likeliest first."""
    found = open_memory().rules.candidates()[:limit]
    table = aligned([(each.id, clock.day(each.at), one_line(each.text, 400)) for each in found])
    emit(as_json, {"candidates": [each.as_dict() for each in found]}, table or ["No candidates."])


@rules.command(epilog=examples("mnemark rules accept c1f09a3e"))
@_ids_argument
@_everywhere_option
@json_option
def accept(ids: tuple[str, ...], everywhere: bool, as_json: bool) -> None:
    """Make candidates lasting rules."""
    kept = open_memory().rules.accept(*ids, scope=Scope.EVERYWHERE if everywhere else Scope.PROJECT)
    emit(as_json, {"rules": [rule.as_dict() for rule in kept]}, _table(kept))


@rules.command(epilog=examples("mnemark rules dismiss c1f09a3e"))
@_ids_argument
@json_option
def dismiss(ids: tuple[str, ...], as_json: bool) -> None:
    """Stop quoting candidates to new sessions."""
    dropped = open_memory().rules.dismiss(*ids)
    emit(as_json, {"dismissed": [each.id for each in dropped]}, f"Dismissed {counted(len(dropped), 'candidate')}.")
