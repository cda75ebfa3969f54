"""The agent's turn: how far it has got, what it has found, and whether it said that it had finished."""

import re

from mnemark.journal.events import Event, Kind
from mnemark.task.model import Message, Ran, Said, Task, TurnState
from mnemark.text.clipping import clip, one_line, size
from mnemark.text.sentences import sentences

_REPLY_BYTES = 8000  # the next message may name any item in it
_FINDING_BYTES = 600
_LEAST_REMARK, _LEAST_FINDING = 25, 90  # bytes, not counting "Now the next batch."
_COMMAND_BYTES = 160
_REPLIES_SINCE_CHECKPOINT = 6
_MOST_ASIDES = 3
_EDGE = 250  # characters at each end of a reply, where it says how things stand
_DONE = (
    r"(?:^|[.!\n:—] ?)\W{0,4}(?:all )?(?:done|fixed|finished|committed|pushed|merged|added|created|removed|deleted|"
    r"renamed|updated|implemented|fertig|erledigt|behoben)\b|"
    r"\b(?:is|are|been) (?:now |all |fully )?(?:done|fixed|complete|completed|implemented|addressed|merged)\b|"
    r"\b(?:tests|checks) (?:now |all )?pass|\bsummary of\b|\bi(?:'ve| have) \w+ed\b|"
    r"已完成|已修复|已提交|完成了|改好了|搞定|完了しました|しました。|abgeschlossen"
)
_REMAINING = (
    r"\b(?:still (?:need|have|fail)\w*|not yet|yet\.|haven't|so far|in progress|remain(?:s|ing)|what's left|"
    r"next (?:i|is|step|up)|(?:is|are|that's) next|moving on|let me(?! know)|i'll|i will|i'm \w+ing|(?:i )?need to|"
    r"\d+ of \d+|noch nicht|als nächstes)\b|还没|尚未|接下来|下一步|正在|还差|还需要|还剩|还在|次に|まだ|これから"
)
_ANNOUNCES = r"(?:now|next|let me|let's|i'll|i need to|jetzt)\b|现在|接下来|让我|次に"
_THANKS = r"\b(?:thanks?|thx|ty|cheers|danke)\b|谢谢|多谢|ありがとう"
_ASKS = r"(?:why|what|whats|how|where|which|who|is|are|does|did|warum|wie|was|wo)\b|.*(?:[?？吗]|ですか)\s*$"


def on_agent(task: Task, event: Event) -> None:
    if not (text := event.text.strip()):
        return
    turn = task.turn
    turn.words = [*_findings(turn.words), Said(clip(text, _REPLY_BYTES, keep_end=True), event.at, event.seq)]
    turn.calls_since = turn.edits_since = 0
    if not event.data.final:
        _resume(task)
        return
    turn.state, turn.cause = TurnState.ANSWERED, ""
    turn.is_end_unsure = bool(event.data.unsure) and _substance(text) < _LEAST_FINDING and text[-1] not in "?？"
    if task.messages:
        _close(task, task.messages[-1], text)
    if checkpoint := task.checkpoint:
        reply = Said(clip(text, _FINDING_BYTES, keep_end=True), event.at, event.seq)
        checkpoint.replies = [*checkpoint.replies, reply][-_REPLIES_SINCE_CHECKPOINT:]


def on_call(task: Task, event: Event) -> None:
    _resume(task)
    task.turn.calls_since += 1
    if event.kind == Kind.EDIT and event.data.ok:
        task.turn.edits_since += 1
        if task.turn.last_command:
            task.turn.last_command.edits_since += 1
    if event.kind == Kind.COMMAND or (event.kind == Kind.TOOL and event.data.tool.startswith("mcp__")):
        task.turn.last_command = _ran(event)
    if task.messages:
        message = task.messages[-1]
        message.calls += 1
        message.edits += event.kind == Kind.EDIT
        message.is_aside = False


def on_interrupted(task: Task, event: Event) -> None:
    if task.turn.state is TurnState.ANSWERED:
        return
    refused = event.data.refused
    task.turn.state = TurnState.INTERRUPTED
    if refused or event.data.error:
        task.turn.cause = clip(f"the user refused {refused}" if refused else event.text, 160)


def on_prompted(task: Task, event: Event) -> None:
    if task.turn.state is TurnState.ANSWERED or task.turn.prompted_at:
        task.turn.prompted_at = event.at


def _ran(event: Event) -> Ran:
    """A shell command, or a call to another server's tool. Either may have done what cannot be done twice."""
    ends = event.text if len(event.text) < 1000 else f"{event.text[:500]} {event.text[-500:]}"
    result = one_line(ends, 140, keep_end=True)
    if event.data.background:
        result = "sent to the background"
    elif not event.data.ok:
        result = f"failed: {result}"
    call = event.data.command.strip() if event.kind == Kind.COMMAND else f"{event.data.tool} {event.data.input}"
    return Ran(clip(call, _COMMAND_BYTES, keep_end=True), event.at, event.seq, result)


def _findings(words: list[Said]) -> list[Said]:
    """The last two remarks, and before them the last real finding. A short remark may take a finding back."""
    remarks = [(said, amount) for said in words if (amount := _substance(said.text)) >= _LEAST_REMARK]
    kept, earlier = remarks[-2:], remarks[:-2]
    if all(amount < _LEAST_FINDING for _, amount in kept):
        kept[:0] = [pair for pair in earlier if pair[1] >= _LEAST_FINDING][-1:]
    return [Said(clip(said.text, _FINDING_BYTES, keep_end=True), said.at, said.seq) for said, _ in kept]


def _substance(text: str) -> int:
    said = sentences(text[:_FINDING_BYTES])
    return sum(size(sentence) for sentence in said if not re.match(_ANNOUNCES, sentence.lower()))


def _resume(task: Task) -> None:
    task.turn.state, task.turn.cause = TurnState.WORKING, ""
    if task.messages:
        task.messages[-1].reported_done = False


def _close(task: Task, message: Message, reply: str) -> None:
    before = task.messages[:-1]
    main = [each for each in before if not each.is_aside]
    was_done = not main or main[-1].reported_done
    if not message.calls and before:
        is_beside_work = not was_done and any(each.calls for each in before[-_MOST_ASIDES:])
        is_thanks = message.follows_on and re.search(_THANKS, message.typed[:60].lower())
        if is_beside_work or is_thanks:
            message.follows_on = message.is_aside = True
    message.reported_done = _reports_done(message, reply)


def _reports_done(message: Message, reply: str) -> bool:
    """Only the agent's own word counts, or its answer to a question. A turn that has ended is no proof."""
    lower = reply.lower().replace("’", "'")
    if re.search(_REMAINING, lower[-_EDGE:]):
        return False
    if re.search(_DONE, lower[:_EDGE]) or re.search(_DONE, lower[-_EDGE:]):
        return True
    is_question = re.match(_ASKS, message.typed[-300:].lower(), re.DOTALL) is not None
    return is_question and not message.edits and not lower.rstrip("*_ ").endswith(("?", "？"))
