"""Other sessions, in a line each."""

from mnemark.core import clock
from mnemark.journal.storage import Session
from mnemark.render.block import HEADINGS, Block, escape
from mnemark.render.handoff import state_of
from mnemark.store.project_store import ProjectStore
from mnemark.task.model import Task
from mnemark.text.clipping import clip, one_line, size
from mnemark.text.personal_details import mask
from mnemark.text.wording import counted, short_id

_MOST_BYTES = 650
_LONGEST_LINE = 330
_HOW_TO_RESUME = " (only if the user asks, resume one with task_update)"


def add_sessions(block: Block, store: ProjectStore, section: str, found: list[tuple[Session, Task]], host: str) -> None:
    """A session's host and branch are named where they differ from the reader's."""
    room = _MOST_BYTES - size(f"{HEADINGS[section]}{_HOW_TO_RESUME}:\n")
    for place, (session, task) in enumerate(found):
        line = session_line(store, session, task, host, min(room // (len(found) - place), _LONGEST_LINE) - 1)
        block.add(section, line, remark=_HOW_TO_RESUME)
        room -= size(line) + 1


def session_line(store: ProjectStore, session: Session, task: Task, host: str, most_bytes: int) -> str:
    about = (
        clock.age(session.updated),
        session.host != host and session.host,
        session.branch not in ("", store.checkout.branch()) and f"on {clip(session.branch, 30)}",
        task.files and f"{counted(len(task.files) + task.files_forgotten, 'file')} edited",
    )
    state = "closed" if task.closed else f"last turn: {one_line(state_of(task), 60)}"
    frame = f"- {short_id(session.id)} ({', '.join(part for part in about if part)}; {state}):"
    quotes = _quotes(task, most_bytes - size(frame))
    line = mask(" … ".join(quotes), companies=store.config.task.mask_companies)
    return clip(escape(f"{frame} {line}"), most_bytes)


def _quotes(task: Task, room: int) -> list[str]:
    """What the session began with, then its latest request that can be read alone. A cut too short says nothing."""
    opening = task.opening
    first = ("plan " if opening.is_plan else "", opening.text) if opening else ("", task.title)
    whole = [message.typed for message in task.messages if message.stands_alone and message.number > 1]
    latest = ("goal ", task.goal) if task.goal else ("", next(filter(None, reversed(whole)), ""))
    both = [first, latest] if latest[1] and not latest[1].startswith(first[1][:60]) else [first]
    if room < 100:
        both = both[-1:] if task.is_unfinished else both[:1]
    quotes = []
    for place, (label, text) in enumerate(both):
        share = room // (len(both) - place)
        quotes.append(f'{label}"{one_line(text, max(share - size(label) - 3 - 4 * place, 20))}"')
        room -= size(quotes[-1]) + 1
    return quotes
