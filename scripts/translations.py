"""Bring the page's gettext catalogues up to date with the code. A new message is added with no translation."""

from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from mnemark.apps.web.pages import inbox, notes, session, settings
from mnemark.features.doctor.checks import CHECKS
from mnemark.features.inbox.items import MEANINGS, OVERRIDING
from mnemark.notes.model import LAYERS
from mnemark.store.settings import SETTINGS
from mnemark.task.model import StepStatus, TurnState

SOURCE = Path(__file__).parents[1] / "src/mnemark"
CATALOGUES = sorted((SOURCE / "apps/web/locales").glob("*.po"))
CALLS = {"_": None, "language": None, "Message": None, "Phrase": None, "Side": None, "plural": None, "ngettext": (1, 2)}
# Words that the page reads from stored records.
STORED_WORDS = (
    *("archived", "superseded", "broken", "valid", "changed", "missing", "unchecked"),
    *("tool", "thinking", "interrupted", "prompted", "todos", "summary", "rule", "plan", "checkpoint"),
    *(f"said by {author}" for author in ("user", "agent", "tool", "repository")),
    *(f"trigger: {trigger}" for trigger in ("auto", "manual")),
    *(f"checkpoint: {freshness}" for freshness in ("none", "fresh", "stale")),
)


def in_calls() -> Iterator[str | tuple[str, ...]]:
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    options = {"**.html": {"silent": "false"}}
    for _, _, message, _, _ in extract_from_dir(SOURCE, methods, options, CALLS):
        yield message
    # `plural` picks its id by English rules, so each form is a message of its own.
    for _, _, message, _, _ in extract_from_dir(SOURCE, methods[:1], keywords={"plural": (2,)}):
        yield message


def in_tables() -> Iterator[str]:
    yield from (*STORED_WORDS, *LAYERS, *StepStatus, *TurnState)
    yield from (*session.KINDS.values(), *session.REASONS.values(), *notes.OPERATIONS.values())
    yield from (*settings.SECTIONS, *settings.TITLES.values())
    for title, _, buttons in inbox.KINDS.values():
        yield from (title, *buttons.values())
    yield OVERRIDING
    for meanings in MEANINGS.values():
        yield from meanings.values()
    for check in CHECKS.values():
        yield from (check.severity, check.title, check.fix)
    for setting in SETTINGS.values():
        yield setting.meaning
        yield from setting.choices


def updated(path: Path) -> Catalog:
    with path.open("rb") as file:
        catalogue = read_po(file)
    template = Catalog(creation_date=catalogue.creation_date)
    for message in (*in_calls(), *map(str, in_tables())):
        template.add(message)
    catalogue.update(template, no_fuzzy_matching=True)
    return catalogue


if __name__ == "__main__":
    for path in CATALOGUES:
        catalogue = updated(path)
        for message in catalogue:
            message.flags.clear()
        with path.open("wb") as file:
            write_po(file, catalogue, width=0, sort_output=True, ignore_obsolete=True)
        print(path.name, "lacks:", *(message.id for message in catalogue if not message.string), sep="\n")
