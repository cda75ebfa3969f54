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
_IDLE_TURNS = 3  # with no work on a request, after which the next thing said is not taken to be about it
_RETURN_WITHIN = 2  # requests, after which an interrupted one no longer comes back by itself
_MENTION_WITHIN = 20
_GOES_ON = (
    *("also", "and ", "oh and", "oh also", "plus", "btw", "wait", "no ", "no,", "not ", "hm", "try ", "still", "but "),
    *("yes", "yeah", "yep", "sure", "one more", "while you", "same ", "actually", "sorry"),
    *("另外", "还有", "顺便", "对了", "不对", "不是", "还是", "等等", "试试", "再", "嗯", "可以"),
)
_OPENS_AFRESH = ("now ", "next", "forget", "scrap", "park ", "switch ", "instead", "现在", "接下来", "算了")
_STARTS_AFRESH = (
    *("new task", "never mind", "nevermind", "drop that", "leave that", "forget that", "something else"),
    *("something different", "unrelated", "moving on", "change of plan", "other thing"),
    *("先不", "先放", "换个", "下一个", "另一件", "新任务", "别管"),
)
_POINTS_BACK = frozenset(("it", "that", "this", "those", "them", "still", "again", "too", "它", "那", "还"))


def on_user(task: Task, event: Event) -> None:
    said, act = _said(event, _MESSAGE_CHARACTERS), judge.act_of(event.text)
    task.turns_since_progress += 1
    if len(event.text) > _PASTE_CHARACTERS:
        task.pastes.append({"seq": event.seq, "at": event.at, "characters": len(event.text)})
        del task.pastes[:-_KEPT]
    if act == judge.GO_AHEAD:
        _go_ahead(task)
    if act in (judge.GO_AHEAD, judge.CHAT):
        return
    live = task.request
    is_answer = bool(live and live["outcome"] == judge.ASKING and task.offer)
    if act == judge.REQUEST and _is_under_way(task) and judge.only_sets_rules(event.text):
        act = judge.STATEMENT
    if live and act == judge.REQUEST and _continues(task, live, event.text, is_answer):
        _add(task, live, said, is_answer)
    elif act == judge.REQUEST or (act == judge.QUESTION and not live):
        _begin(task, said)
    elif live and is_answer and act == judge.STATEMENT and not live["idle"]:
        _add(task, live, said, is_answer)
    elif live:
        live["idle"] += 1
    task.last_message = {**said, "answered": False, "act": act, "work": 0, "offered": False}


def on_explicit(task: Task, event: Event) -> None:
    _begin(task, _said(event, _MESSAGE_CHARACTERS))


def on_agent(task: Task, event: Event) -> None:
    task.last_reply = _said(event, _REPLY_CHARACTERS)
    if not event.data.get("final"):
        return
    message, request = task.last_message, task.request
    outcome = judge.outcome_of(event.text, has_worked=bool(request and request["work"]))
    if outcome == judge.ASKING:
        task.offer = task.last_reply["text"]
    if message:
        # An answer given with no work in between is about that message, not about the work before it.
        is_about_message = not message["answered"] and not message["work"]
        message["answered"], message["offered"] = True, outcome == judge.ASKING
        if is_about_message and outcome == judge.ACKNOWLEDGED and _was_only_a_rule(task, message):
            task.latest_request, task.interrupted = task.interrupted, None
            return
        if is_about_message and outcome == judge.CONTINUING and _is_aside(task) and not _is_under_way(task):
            _take_up(task)  # the agent has set to work on what read like a remark
            request = task.request
        if request and is_about_message and (_is_aside(task) or (request["work"] and request["added"])):
            request["idle"] += not _is_aside(task)  # an aside was counted when it was said
            return
    if request and not (request["outcome"] and outcome == judge.ACKNOWLEDGED):
        request["outcome"] = outcome
        if outcome == judge.DONE and not _has_loose_ends(task, request):
            _finish(task, request)


def on_work(task: Task, event: Event) -> None:
    """Work shows what a message was: it reopens a request, or makes one of a remark that read like none."""
    if message := task.last_message:
        message["work"] += 1
        changes_things = event.kind not in (kinds.TOOL, kinds.COMMAND)
        # Looking something up for a side question, or going on after one, does not make it the request.
        if _is_aside(task) and not message["answered"] and (changes_things or not _is_under_way(task)):
            _take_up(task)
    if latest := task.latest_request:
        latest["work"] += 1
        latest["idle"] = 0
        if latest["status"] == "finished" and not _is_aside(task):
            _reopen(task, latest)


def _is_aside(task: Task) -> bool:
    """Whether the last message is no part of the latest request."""
    message, request = task.last_message, task.latest_request
    if message is None or request is None:
        return message is not None
    return all(message["seq"] != said["seq"] for said in (request, *request["added"]))


def _was_only_a_rule(task: Task, message: Said) -> bool:
    """Whether a message that set or ended a rule has just taken the place of a request that was being worked on."""
    request, earlier, seq = task.request, task.interrupted, message["seq"]
    if not (request and earlier and request["seq"] == seq and earlier["number"] == request["number"] - 1):
        return False
    return any(
        (rule["seq"] == seq and rule["status"] == "active") or rule.get("lifted_by", {"seq": 0})["seq"] == seq
        for rule in task.rules
    )


def _is_under_way(task: Task) -> bool:
    live = task.request
    is_engaged = bool(live and (live["work"] or live["outcome"] in ("", judge.ASKING)))
    return bool(live and is_engaged and live["idle"] <= _IDLE_TURNS)


def _take_up(task: Task) -> None:
    """The last message turns out to have asked for something."""
    message, live = task.last_message, task.request
    assert message
    said: Said = {"text": message["text"], "at": message["at"], "seq": message["seq"]}
    if live and _is_under_way(task):
        _add(
            task, live, said, is_answer=live["outcome"] == judge.ASKING and not message["offered"] and bool(task.offer)
        )
    else:
        offer = task.offer
        _begin(task, said)
        task.offer = offer


def _go_ahead(task: Task) -> None:
    if task.last_message and task.last_message["offered"] and _is_aside(task):
        _take_up(task)
    request = task.latest_request
    if request and request["status"] == "finished":
        if task.offer:
            _reopen(task, request)
        elif task.interrupted:
            task.latest_request, task.interrupted = task.interrupted, None
    if request := task.latest_request:
        request["idle"] = 0
        if task.offer:
            request["proposal"], request["outcome"] = task.offer, judge.CONTINUING
            task.offer = task.closed = ""


def _continues(task: Task, live: Request, text: str, is_answer: bool) -> bool:
    """Whether a request made while another is open adds to it, rather than taking its place."""
    start = text[:60].lower().removeprefix("ok").removeprefix("ay").removeprefix("好").lstrip(" ,.，")
    if not _is_under_way(task) or start.startswith(_OPENS_AFRESH) or any(cue in start for cue in _STARTS_AFRESH):
        return False
    is_mid_turn = not live["outcome"] and not (task.last_message and task.last_message["answered"])
    if is_mid_turn or start.startswith(_GOES_ON):
        return True
    about = topic(text[:1000])
    shared = len(about & topic(f"{live['text'][:1000]} {task.last_reply['text'] if task.last_reply else ''}"))
    return shared >= 2 or (len(about) <= 6 and (is_answer or shared > 0 or not _POINTS_BACK.isdisjoint(words(text))))


def _add(task: Task, live: Request, said: Said, is_answer: bool) -> None:
    live["added"] = [*live["added"], said][-_KEPT:]
    if is_answer:
        is_refusal = words(said["text"][:20])[:1] in (["no"], ["nope"], ["nah"], ["dont"], ["不"], ["别"])
        live["proposal"], task.offer = "" if is_refusal else task.offer, ""


def _begin(task: Task, said: Said) -> None:
    live = task.request
    if live and live["work"]:
        task.interrupted = live
    task.requests += 1
    if task.interrupted and task.requests - task.interrupted["number"] > _MENTION_WITHIN:
        task.interrupted = None
    task.steps = [step for step in task.steps if step["source"] != "approved" or live]
    task.latest_request = {
        **said,
        "number": task.requests,
        "status": "open",
        "added": [],
        "proposal": "",
        "work": 0,
        "idle": 0,
        "outcome": "",
    }
    task.offer = task.closed = ""


def _has_loose_ends(task: Task, request: Request) -> bool:
    number = request["number"]
    if any(s["request"] == number and s["source"] != "approved" and "unaccounted" not in s for s in task.open_steps):
        return True
    runs = [run for run in task.commands if run["request"] == number]
    is_failing = bool(runs) and runs[-1] in task.failures
    return is_failing or (number in task.failed_edits.values() and number not in task.files.values())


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
