"""Which request is being worked on: not a bare "go on", and not one that is finished."""

from __future__ import annotations

from mnemark.journal import events as kinds
from mnemark.task import judge
from mnemark.task.words import topic, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.journal.events import Event
    from mnemark.task.model import Request, Said, Task

_MESSAGE_CHARACTERS = 6000
_REPLY_CHARACTERS = 1600
_PASTE_CHARACTERS = 2000
_KEPT = 4
_RETURN_WITHIN = 2  # requests, after which an interrupted one no longer comes back by itself
_GOES_ON = (
    *("also", "and ", "oh and", "oh also", "plus", "btw", "wait", "no ", "no,", "not ", "hm", "try ", "still", "but "),
    *("ok ", "ok,", "yes", "yeah", "yep", "sure", "one more", "while you", "same ", "actually", "sorry"),
    *("另外", "还有", "顺便", "对了", "不对", "不是", "还是", "等等", "试试", "再", "好", "嗯", "可以"),
)
_STARTS_AFRESH = (
    *("now ", "next", "new task", "forget", "never mind", "nevermind", "scrap", "drop that", "leave that", "park "),
    *("different", "unrelated", "switch", "moving on", "change of plan", "instead", "separate", "other thing"),
    *("算了", "先不", "先别", "先放", "换个", "下一个", "接下来", "现在", "另一", "新任务", "别管"),
)
_POINTS_BACK = frozenset(("it", "that", "this", "those", "them", "still", "again", "too", "它", "那", "还"))


def on_user(task: Task, event: Event) -> None:
    said = _said(event, _MESSAGE_CHARACTERS)
    act, live = judge.act_of(event.text), task.request
    task.turns_since_progress += 1
    if len(event.text) > _PASTE_CHARACTERS:
        task.pastes.append({"seq": event.seq, "at": event.at, "characters": len(event.text), "start": event.text[:80]})
        del task.pastes[:-_KEPT]
    if act == judge.CHAT:
        return
    if act == judge.GO_AHEAD:
        _go_ahead(task, said)
        return
    is_answer = bool(live and live["outcome"] == judge.ASKING and task.offer)
    if live and (
        _continues(task, live, event.text, is_answer) if act == judge.REQUEST else is_answer and act == judge.STATEMENT
    ):
        live["added"] = [*live["added"], said][-_KEPT:]
        if is_answer:
            live["proposal"] = task.offer if words(event.text[:20])[:1] != ["no"] else ""
            task.offer = ""
    elif act == judge.REQUEST or (act == judge.QUESTION and not live):
        _begin(task, said)
    task.last_message = {**said, "answered": False, "act": act}


def on_explicit(task: Task, event: Event) -> None:
    _begin(task, _said(event, _MESSAGE_CHARACTERS))


def on_agent(task: Task, event: Event) -> None:
    task.last_reply = _said(event, _REPLY_CHARACTERS)
    if not event.data.get("final"):
        return
    message, request = task.last_message, task.request
    outcome = judge.outcome_of(event.text)
    is_aside = bool(message and request and not message["answered"] and _is_aside(message, request))
    if message:
        message["answered"] = True
    if outcome == judge.ASKING:
        task.offer = task.last_reply["text"]
    if request is None or is_aside or outcome == judge.ACKNOWLEDGED:
        return
    request["outcome"] = outcome
    if outcome == judge.DONE and not _has_loose_ends(task, request):
        _finish(task, request)


def on_work(task: Task, event: Event) -> None:
    """Work shows what a message was: it reopens a request, or makes one of a remark that read like none."""
    message, latest = task.last_message, task.latest_request
    changes_things = event.kind not in (kinds.TOOL, kinds.COMMAND) or not event.data["ok"]
    if message and (latest is None or _is_aside(message, latest)) and message["act"] != judge.REQUEST:
        has_begun = (
            latest is not None
            and task.request is not None
            and (latest["work"] > 0 or latest["outcome"] == judge.ASKING)
        )
        if (
            not has_begun
            and (changes_things or not message["answered"])
            and (latest is None or latest["outcome"] or message["act"] == judge.QUESTION)
        ):
            _begin(task, {"text": message["text"], "at": message["at"], "seq": message["seq"]})
    if latest := task.latest_request:
        latest["work"] += 1
        if latest["status"] == "finished":
            _reopen(task, latest)


def _is_aside(message: Said, request: Request) -> bool:
    return message["seq"] != request["seq"] and all(message["seq"] != said["seq"] for said in request["added"])


def _go_ahead(task: Task, said: Said) -> None:
    request = task.latest_request
    if request is None and task.last_message and task.offer:
        _begin(task, {"text": task.last_message["text"], "at": said["at"], "seq": task.last_message["seq"]})
    elif request and request["status"] == "finished" and task.interrupted and not task.offer:
        task.latest_request, task.interrupted = task.interrupted, None
    elif request and request["status"] == "finished" and task.offer:
        _reopen(task, request)
    if (request := task.latest_request) and task.offer:
        request["proposal"], task.offer, task.closed = task.offer, "", ""
        request["outcome"] = judge.CONTINUING


def _continues(task: Task, live: Request, text: str, is_answer: bool) -> bool:
    """Whether a request made while another is open adds to it, rather than taking its place."""
    start = text[:60].lower()
    if any(
        cue in start if len(cue) > 4 or not cue.isascii() else start.removeprefix("ok ").startswith(cue)
        for cue in _STARTS_AFRESH
    ):
        return False
    if not (is_answer or live["work"] or not live["outcome"]):
        return False
    if not live["outcome"] or start.startswith(_GOES_ON):
        return True
    about = topic(text[:1000])
    known = topic(" ".join((live["text"][:1000], task.last_reply["text"] if task.last_reply else "")))
    shared = len(about & known)
    return shared >= 2 or (len(about) <= 6 and (is_answer or shared > 0 or not _POINTS_BACK.isdisjoint(words(text))))


def _begin(task: Task, said: Said) -> None:
    live = task.request
    if live and live["work"]:
        task.interrupted = live
    task.requests += 1
    if task.interrupted and task.requests - task.interrupted["number"] > 10 * _RETURN_WITHIN:
        task.interrupted = None
    task.steps = [step for step in task.steps if step["source"] != "approved" or live]
    task.latest_request = {
        **said,
        "number": task.requests,
        "status": "open",
        "added": [],
        "proposal": "",
        "work": 0,
        "outcome": "",
    }
    task.offer = task.closed = ""


def _has_loose_ends(task: Task, request: Request) -> bool:
    number = request["number"]
    if any(s["request"] == number and s["source"] != "approved" and "unaccounted" not in s for s in task.open_steps):
        return True
    last_run = task.commands[-1] if task.commands else None
    still_failing = any(failure["request"] == number for failure in task.failures) and not (last_run and last_run["ok"])
    return still_failing or (number in task.failed_edits.values() and number not in task.files.values())


def _finish(task: Task, request: Request) -> None:
    request["status"] = "finished"
    if request["work"]:
        task.finished.append({"text": request["text"][:200], "at": request["at"], "seq": request["seq"]})
        del task.finished[:-_KEPT]
    earlier = task.interrupted
    if earlier and task.requests - earlier["number"] <= _RETURN_WITHIN and _has_loose_ends(task, earlier):
        task.latest_request, task.interrupted = earlier, None


def _reopen(task: Task, request: Request) -> None:
    request["status"] = "open"
    task.finished = [said for said in task.finished if said["seq"] != request["seq"]]


def _said(event: Event, most: int) -> Said:
    """What is asked comes at the start or the end of a long message."""
    text = event.text
    if len(text) > most:
        text = f"{text[: most // 2]} […] {text[-most // 2 :]}"
    return {"text": text, "at": event.at, "seq": event.seq}
