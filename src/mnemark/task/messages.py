"""The user's latest messages: which of them follow on from the one before, and what they refer to."""

import re

from mnemark.journal.authorship import Origin, split_message
from mnemark.journal.events import Event
from mnemark.task import references, statements, steps
from mnemark.task.model import Message, Passage, Task, Turn, TurnState
from mnemark.text.clipping import clip, size
from mnemark.text.words import topic

_PASSAGE_BYTES = 6000
_PASSAGES_KEPT = 8
_FOLLOW_UPS_KEPT = 4
_TERSE, _SHORT = 2, 8  # content words
_PLAIN_CHOICE_CHARACTERS = 80
_SHARED_WORDS = 3
_OCCASIONS = {"mid_turn": "while the agent worked", "approval": "approving a tool call", "compact": "with /compact"}
_GOES_ON = (
    r"(?:(?:and|also|but|actually|wait|sorry|hm+|oh|btw|instead|then|und|aber|auch)\b"
    r"|另外|还有|顺便|对了|不对|还是|等等|でも|あと|それ)"
)
_REPLIES = (
    r"(?:(?:y|yes|yeah|yep|yup|sure|approved|go ahead|no|nope|nah|ja|nein)\b|好|可以|行|对|嗯|不|はい|いいえ|いや|うん)"
)
_POINTS_BACK = r"\b(?:still|again|same|that|those|it|immer noch|wieder)\b|还是|仍然|一样|又|まだ|同じ"


def on_user(task: Task, event: Event) -> None:
    parts = [part for part in split_message(event.text) if part.origin is not Origin.PROGRAM]
    if not parts:
        return
    task.message_count += 1
    passages = [Passage(part.text.strip(), size(part.text) if part.origin is Origin.PASTED else 0) for part in parts]
    message = Message(passages, event.at, event.seq, task.message_count, _occasion(event))
    via = event.data.via
    if via == "compact" or event.text.startswith("/compact "):  # meant for the summary; it sets no work
        statements.add_message(task, message, least_weight=1)
        return
    reply = task.turn.words[-1].text if task.turn.words and task.turn.state is TurnState.ANSWERED else ""
    typed = message.typed[:_PASSAGE_BYTES]
    if items := references.items_named(typed, reply):
        question = references.closing_question(reply)  # which may recast the items
        items += f" […] {question}" if question and question not in items else ""
    replies = is_reply(typed) and not any(passage.pasted for passage in passages)
    if _is_retyped(task, typed):
        task.statements = [each for each in task.statements if each.message != task.messages[-1].number]
    # Long afterwards a wrong pairing misleads more than none, so only a plain choice keeps its items.
    chosen = items if len(typed) <= _PLAIN_CHOICE_CHARACTERS else ""
    statements.add_message(task, message, chosen or (references.offer(reply) if replies else ""))
    message.follows_on = bool(task.messages) and bool(via or items or _follows_on(task, typed, reply))
    message.is_terse = bool(via or items or replies or _points_back(typed) or _content_words(message.text) <= _TERSE)
    message.stands_alone = not message.is_terse or _content_words(message.text) > 2 * _TERSE
    message.context = items or (
        references.ending(reply) if replies or (message.follows_on and message.is_terse) else ""
    )
    if not message.follows_on and task.is_reported_done:
        steps.retire_approved(task)
    begin(task, message, same_turn=via in ("mid_turn", "approval"))


def on_request(task: Task, event: Event) -> None:
    """Someone has said which of the user's words are the request."""
    task.message_count += 1
    message = Message([Passage(event.text)], event.data.said_at or event.at, event.seq, task.message_count)
    begin(task, message, same_turn=True)


def begin(task: Task, message: Message, *, same_turn: bool) -> None:
    del message.passages[_PASSAGES_KEPT // 2 : -_PASSAGES_KEPT // 2]
    for passage in message.passages:
        passage.text = clip(passage.text, _PASSAGE_BYTES, keep_end=True)
    before = list(task.thread)
    while len(before) > _FOLLOW_UPS_KEPT:
        before.remove(next((each for each in before[1:-1] if not each.stands_alone or each.is_aside), before[1]))
    task.messages = [*before, message]
    task.turn = Turn(TurnState.WORKING, task.turn.words) if same_turn else Turn()
    task.turns_since_progress += 1
    task.closed = ""


def _occasion(event: Event) -> str:
    if event.data.via == "refusal":
        return f"refusing {event.data.refused or 'a tool call'}"
    return _OCCASIONS.get(event.data.via, "")


def is_reply(typed: str) -> bool:
    is_terse = _content_words(typed) < _TERSE and not typed.startswith("/")
    return is_terse or re.match(_REPLIES, typed.lower()) is not None


def can_stand_alone(typed: str) -> bool:
    return _content_words(typed) > 2 * _TERSE


def _follows_on(task: Task, typed: str, reply: str) -> bool:
    """A wrong yes costs little: the handoff says only that one message came after the other."""
    if task.turn.state is not TurnState.ANSWERED or is_reply(typed):
        return True
    count, lower = _content_words(typed), typed.lower()
    if _points_back(typed):
        return True
    last = task.messages[-1]
    if not last.edits and len(topic(typed[:1000]) & topic(f"{last.typed[:1000]} {reply[-1000:]}")) >= _SHARED_WORDS:
        return True  # a discussion goes on
    if task.is_reported_done:
        return False
    is_asked = count <= _SHORT and bool(references.closing_question(reply))
    return is_asked or count <= _TERSE or re.match(_GOES_ON, lower) is not None


def _is_retyped(task: Task, typed: str) -> bool:
    """Whether the user stopped their last message before anything was done, to send it again with a change."""
    if task.turn.state is not TurnState.INTERRUPTED or task.turn.words or not task.messages or task.messages[-1].calls:
        return False
    earlier = task.messages[-1].typed
    return bool(earlier) and typed.startswith(earlier[: max(len(earlier) * 2 // 3, 20)])


def _points_back(typed: str) -> bool:
    return _content_words(typed) <= _SHORT and re.search(_POINTS_BACK, typed.lower()) is not None


def _content_words(typed: str) -> float:
    # Unspaced scripts are counted in overlapping pairs of characters, about two to a word.
    return sum(1 if word[0] < "\u3040" else 0.5 for word in topic(typed[:400]))
