"""Reading hits as part of a conversation: the answer to a question, and what the user said against it later."""

import re
from itertools import islice

from mnemark.journal.events import TO_THE_END, Event, Kind
from mnemark.journal.history import History
from mnemark.search.results import Hit
from mnemark.text.words import topic

_SHORT = 600  # characters of a question or a correction
_SAME_QUESTION = 0.6  # of the words that either has
_ABOVE_ASKINGS = 5
_NEXT_MESSAGES = 3
_SHARED_WORDS = 2
_ASKS = re.compile(r"^(?:why|what|how|where|which|who|when|did|does|warum|wie|welche\w?)\b|[?？吗呢]\s*$|ですか")
_CORRECTS = re.compile(
    r"^(?:no[,.]|nope\b|wait\b|actually\b|sorry,|nein\b|いや)|\b(?:correction|scratch that|i was wrong|i meant|instead|"
    r"that'?s (?:wrong|not right)|no longer|not any ?more|(?:changed|moved|switched) (?:\w+ ){0,4}to|stattdessen|"
    r"nicht mehr)\b|, not |不对|更正|改成|改为|不再|訂正|ではなく"
)


def without_imported_copies(hits: list[Hit]) -> list[Hit]:
    originals = {hit.text for hit in hits if hit.event and not hit.event.data.imported}
    return [hit for hit in hits if not (hit.event and hit.event.data.imported and hit.text in originals)]


def answer_first(history: History, query: str, hits: list[Hit], until: str) -> list[Hit]:
    """Earlier askings of the query match it best and tell nothing. The latest answer takes the place of the first."""
    asked = topic(query)
    askings = [hit for hit in hits if hit.event and _is_asking(hit.event, asked)]
    if not askings:
        return hits
    start = hits.index(askings[0])
    rest = [hit for hit in hits[start:] if hit not in askings]
    latest_first = sorted((hit.event for hit in askings if hit.event), key=lambda e: (e.at, e.seq), reverse=True)
    answer = next(filter(None, (_answer_to(history, event) for event in latest_first)), None)
    if answer and (not until or answer.at <= until) and not any(_is_of(hit, answer) for hit in hits[:start]):
        rest = [Hit(0, askings[0].words, event=answer), *(hit for hit in rest if not _is_of(hit, answer))]
    ordered = [*hits[:start], *rest[:_ABOVE_ASKINGS], *askings, *rest[_ABOVE_ASKINGS:]]
    scores = [hit.score for hit in hits]
    for place, hit in enumerate(ordered):
        hit.score = scores[min(place, len(scores) - 1)]
    return ordered


def add_corrections(history: History, hits: list[Hit], matches: list[Hit]) -> None:
    """Give each hit the last message that may correct it, from among the `matches` and the user's next few."""
    found = [hit.event for hit in matches if hit.event and _may_correct(hit.event)]
    for hit in hits:
        if not (event := hit.event) or event.role == "tool":
            continue
        following = history.of_session(event.session, (Kind.USER,), after=event.position)
        later = [
            *filter(_may_correct, islice(following, _NEXT_MESSAGES)),
            *(other for other in found if (other.at, other.seq) > (event.at, event.seq) and other.text != event.text),
        ]
        words = topic(hit.snippet) if later else set()
        about_it = (other for other in later if len(words & topic(other.text)) >= _SHARED_WORDS)
        hit.later = max(about_it, key=lambda other: (other.at, other.seq), default=None)


def _is_of(hit: Hit, event: Event) -> bool:
    return hit.event is not None and hit.event.seq == event.seq


def _is_asking(event: Event, asked: set[str]) -> bool:
    if event.kind != Kind.USER or len(event.text) > _SHORT or not _ASKS.search(event.text.lower()):
        return False
    words = topic(event.text)
    return bool(asked) and len(words & asked) >= _SAME_QUESTION * len(words | asked)


def _answer_to(history: History, question: Event) -> Event | None:
    for event in history.following(question.session, (question.position, question.seq), TO_THE_END):
        if event.kind == Kind.USER:
            break
        if event.kind == Kind.AGENT and event.data.final:
            return event
    return None


def _may_correct(event: Event) -> bool:
    return event.kind == Kind.USER and len(event.text) <= _SHORT and bool(_CORRECTS.search(event.text.lower()))
