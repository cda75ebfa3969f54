"""Rules from the host's own summariser, which has read the whole window anyway. Only true quotes are accepted."""

import zlib
from collections.abc import Sequence

from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.quotes import last_typed
from mnemark.journal.storage import Journal, Session
from mnemark.task.current import with_adopted
from mnemark.text.words import words

INSTRUCTIONS = """\
End the summary with the user's standing instructions, if any: those that go on applying to later, different work. \
Not one-off requests or requirements for one feature. Copy the user's own typed words exactly, one instruction a line.
RULE LASTING: "words that they would clearly want followed next week too, in unrelated work"
RULE IN FORCE: "words that hold for this task, or where you are unsure"
RULE LIFTED: "words of an instruction that has ended" BY: "words in which the user ended it\""""
_LASTING, _LIFTED = "RULE LASTING", "RULE LIFTED"
_LABELS = (_LASTING, "RULE IN FORCE", _LIFTED)
_MOST_QUOTES = 60
_LONGEST_LINE = 900


def accept_quotes(journal: Journal, session: Session, summary: str, lasting: Sequence[str] = ()) -> list[Event]:
    """Record each quoted rule that the journal shows the user typing. One of `lasting` can be lifted too."""
    claims = []
    for line in summary.rpartition("</analysis>")[2].splitlines():
        label, _, rest = line.replace("**", "").lstrip("-*•0123456789.) \t").partition(":")
        if label.strip().upper() in _LABELS and len(rest) <= _LONGEST_LINE:
            claims.append((label.strip().upper(), rest.removesuffix("</summary>")))
    if not claims:
        return []
    events = with_adopted(journal, journal.history.of_session(session.id, (Kind.USER, Kind.ADOPTED)), (session.id,))
    messages = [event for event in events if event.kind == Kind.USER]
    verified = [event for claim in claims[:_MOST_QUOTES] if (event := _verified(*claim, messages, lasting))]
    for event in verified:
        journal.record(session, event)
    return verified


def _verified(label: str, claim: str, messages: list[Event], lasting: Sequence[str]) -> Event | None:
    named, _, ending = claim.partition(" BY:")
    rule, message = last_typed(_unquoted(named), messages)
    text, action = rule, "lift" if label == _LIFTED else "add"
    if action == "lift":
        # The words that ended a rule must come after the last time that it was stated.
        since = messages[messages.index(message) :] if message else messages
        rule = rule or next((each for each in lasting if words(each) == words(_unquoted(named))), "")
        text, message = last_typed(_unquoted(ending), since)
    if message is None or not rule:
        return None
    data = EventData(action=action, by="summariser", rule=rule, said=message.seq, said_at=message.at)
    if label == _LASTING:
        data.scope = "project"
    key = f"summariser-{data.scope or action}-{message.key}-{zlib.crc32(rule.encode()):x}"
    return Event(Kind.RULE, text, data, key)


def _unquoted(claim: str) -> str:
    """Without its quotation marks, and whatever the summariser added after them."""
    claim = claim.strip()
    return claim[1 : claim.rfind('"')] if claim.startswith('"') and claim.count('"') > 1 else claim
