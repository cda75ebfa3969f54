"""Everything that the user typed, a sentence at a time: what is kept, and what is quoted first when not all fits."""

from collections.abc import Callable

from mnemark.journal.events import Event
from mnemark.task import rules
from mnemark.task.model import Message, Passage, Statement, Task
from mnemark.task.ranking import bears_on, rank
from mnemark.text.clipping import clip, one_line, size
from mnemark.text.sentences import sentences
from mnemark.text.words import topic

_KEPT = 150
_MOST_IN_A_MESSAGE = 60
_TYPED_CHARACTERS = 12_000  # read from each end of a long passage
_SENTENCE_BYTES = 900
_EXCERPT_BYTES = 140
_WHOLE_MESSAGE_BYTES = 200  # a message this short is quoted whole or not at all
_RUN_BYTES = 400
_SHORT_BONUS = 0.15  # it is cheap to quote, and surely typed
_WORTH_TYING = 0.25
_ANSWER_WEIGHT = 0.5
_THREAD_BONUS = 0.6
_RECENT_BONUS, _HALF_LIFE = 0.35, 6  # in messages


def add_message(task: Task, message: Message, context: str = "", least_weight: float = 0) -> None:
    said = [statement for passage in message.passages for statement in _statements_of(passage, message)]
    del said[_MOST_IN_A_MESSAGE // 2 : -_MOST_IN_A_MESSAGE // 2]
    is_short = size(message.typed) <= _WHOLE_MESSAGE_BYTES
    bonus = _SHORT_BONUS if is_short and len(topic(message.typed)) > 1 else 0
    for place, statement in enumerate(said):
        statement.place, statement.is_last = place, statement is said[-1]
        statement.occasion, statement.context = message.occasion, context
        statement.weight = max(statement.rank + bonus, least_weight)
        if not statement.pasted:
            _tie(task, statement)
    typed = [statement for statement in said if not statement.pasted]
    if typed:  # how a message opens says what the rest is: a question, a restatement, someone else's words
        typed[0].weight = max(statement.weight for statement in typed)
    for run in _runs(typed, is_short):
        heaviest = max(statement.weight for statement in run)
        for statement in run:
            statement.weight = heaviest
    _keep(task, said)


def on_answer(task: Task, event: Event) -> None:
    """A reply to the host's question tool. An option is in the agent's words, so it is no statement of a rule."""
    task.message_count += 1
    question = one_line(event.data.question, 240, keep_end=True)
    if event.data.typed:
        add_message(
            task, Message([Passage(event.text)], event.at, event.seq, task.message_count), question, _ANSWER_WEIGHT
        )
        for statement in task.statements:
            statement.is_answer |= statement.message == task.message_count
        return
    text = one_line(": ".join(filter(None, (event.text, event.data.detail))), 220)
    choice = Statement(text, event.at, event.seq, task.message_count, weight=_ANSWER_WEIGHT, context=question)
    choice.is_answer = choice.is_choice = True
    _keep(task, [choice])


def precedence(task: Task) -> Callable[[Statement], tuple[float, int]]:
    """A sort key, the first to be quoted last. At equal weight the later always comes before the earlier."""

    thread_start = next((message.number for message in task.thread[1:]), task.message_count)

    def key(statement: Statement) -> tuple[float, int]:
        age = task.message_count - statement.message
        bonus = _THREAD_BONUS if statement.message >= thread_start else _RECENT_BONUS * 0.5 ** (age / _HALF_LIFE)
        return statement.weight + bonus, statement.message

    return key


def _statements_of(passage: Passage, message: Message) -> list[Statement]:
    place = (message.at, message.seq, message.number)
    if passage.pasted:
        ends = passage.text if len(passage.text) < 2000 else f"{passage.text[:1000]} {passage.text[-1000:]}"
        return [Statement(one_line(ends, _EXCERPT_BYTES, keep_end=True), *place, pasted=passage.pasted)]
    text = passage.text
    if len(text) > 2 * _TYPED_CHARACTERS:
        text = f"{text[:_TYPED_CHARACTERS]} […] {text[-_TYPED_CHARACTERS:]}"
    said = [sentence for sentence in sentences(text) if sentence.strip()]
    ranks = (round(rank(sentence.lstrip("-*• ")), 3) for sentence in said)
    return [Statement(clip(text, _SENTENCE_BYTES), *place, rank=each) for text, each in zip(said, ranks, strict=True)]


def _runs(said: list[Statement], is_short: bool) -> list[list[Statement]]:
    """Sentences that are quoted together or not at all, since one may take back the one before: most of a paragraph."""
    runs: list[list[Statement]] = []
    for before, statement in zip([None, *said], said, strict=False):
        goes_on = before and before.place + 1 == statement.place and not before.text.rstrip(" ").endswith("\n")
        if runs and (is_short or (goes_on and sum(size(each.text) for each in runs[-1]) < _RUN_BYTES)):
            runs[-1].append(statement)
        else:
            runs.append([statement])
    return runs


def _tie(task: Task, statement: Statement) -> None:
    """A statement weighs as much as any earlier one that it bears on, so that one is never quoted without it."""
    about = topic(statement.text)
    if rules.on_statement(task, statement, about):
        statement.weight = max(statement.weight, 1)
    for earlier in task.statements:
        if earlier.topic and earlier.weight > statement.weight and bears_on(set(earlier.topic.split()), about):
            statement.weight = earlier.weight
    if statement.rank >= _WORTH_TYING or statement.weight >= 1:
        statement.topic = " ".join(sorted(about))


def _keep(task: Task, said: list[Statement]) -> None:
    """Words that are said again stand once, where they were said last."""
    repeated = {(statement.text.strip(), statement.context) for statement in said}
    kept = [earlier for earlier in task.statements if (earlier.text.strip(), earlier.context) not in repeated]
    kept += said
    if len(kept) > _KEPT:
        surplus = {id(statement) for statement in sorted(kept, key=precedence(task))[: len(kept) - _KEPT * 4 // 5]}
        task.statements_forgotten += len(surplus)
        kept = [statement for statement in kept if id(statement) not in surplus]
    task.statements = kept
