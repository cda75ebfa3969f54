"""What a caller says about a note besides its text, checked and turned into frontmatter."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mnemark.core.errors import Refused
from mnemark.journal.events import Kind
from mnemark.notes.hidden_secrets import SECRET_ALLOWED
from mnemark.notes.note_types import note_types, type_named
from mnemark.notes.screening import checked_text
from mnemark.session.catch_up import await_quote, catch_up
from mnemark.session.workspace import Workspace
from mnemark.store.config import Config


@dataclass
class Details:
    """What can be said about a note besides its text. None leaves a thing as it is.

    `quote` is the user's words that an agent's note rests on; `observed` says that a tool showed it.
    `overwrite_edits` lets an agent replace text that was edited by hand.
    """

    type: str | None = None
    description: str | None = None
    tags: Sequence[str] | None = None
    cites: Sequence[str] | None = None
    supersedes: Sequence[str] = ()
    valid_from: str | None = None
    valid_to: str | None = None
    importance: int | None = None
    topic: str | None = None
    quote: str = ""
    observed: bool = False
    allow_secret: bool = False
    overwrite_edits: bool = False


def fields_of(config: Config, details: Details) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    if details.type is not None:
        types = note_types(config)
        if (note_type := type_named(details.type, types)) is None:
            raise Refused("unknown-type", f"There is no type {details.type!r}. Use {', '.join(types)}.")
        fields["type"] = note_type.name
    if details.description:
        fields["description"] = " ".join(checked_text(details.description, details.allow_secret).split())
    if details.importance is not None and not 1 <= details.importance <= 5:
        raise Refused("schema-invalid", "Importance runs from 1 to 5.")
    optional = {
        "tags": details.tags,
        "cites": details.cites,
        "validFrom": details.valid_from,
        "validTo": details.valid_to,
        "importance": details.importance,
        "topic": details.topic,
        SECRET_ALLOWED: details.allow_secret or None,
    }
    return fields | {key: value or None for key, value in optional.items() if value is not None}


def source_of(workspace: Workspace, details: Details, codes: list[str]) -> dict[str, str]:
    """An agent's note counts as the user's only if the journal shows the user typing its quote."""
    caller = workspace.caller
    said_by, record = "user", None
    if caller.is_agent:
        record = await_quote(workspace, details.quote, caller.session) if details.quote else None
        if record is None:
            said_by = "tool" if details.observed else "agent"
            catch_up(workspace, caller.session)
            record = workspace.journal.history.latest(caller.session, Kind.USER)
            if details.quote:
                codes.append("quote-not-found")
    source = {
        "said_by": said_by,
        "host": caller.host,
        "session": record.session if record else caller.session,
        "record": record.record_id if record else "",
        "branch": workspace.checkout.branch(),
    }
    return {key: value for key, value in source.items() if value}
