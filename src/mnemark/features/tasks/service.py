"""Reading and updating tasks, for the CLI, the tools and the page."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mnemark.core.errors import NotFound, Refused
from mnemark.core.limits import UPDATE_CHARACTERS
from mnemark.features.tasks import documents
from mnemark.journal.events import Event, EventData, Kind
from mnemark.journal.quotes import last_typed
from mnemark.journal.storage import Session
from mnemark.notes.rules import LastingRule, Scope, lasting_rules, with_words
from mnemark.render.handoff import handoff_text, repository_of
from mnemark.render.rules import with_lifts
from mnemark.search.trace import session_named
from mnemark.session.catch_up import await_quote, catch_up, catch_up_latest
from mnemark.session.rule_writer import RuleWriter, is_later
from mnemark.session.workspace import Workspace
from mnemark.task import plans, resuming
from mnemark.task.current import current_task, with_adopted
from mnemark.task.model import Rule, StepStatus, Task
from mnemark.task.plans import Closure
from mnemark.text.private import require_no_doubt
from mnemark.text.wording import short_id
from mnemark.text.words import words

_RULE_CHARACTERS = 1000


def rule_text(quote: str) -> str:
    if not words(quote) or len(quote) > _RULE_CHARACTERS:
        raise Refused("schema-invalid", f"Give the user's own words, in at most {_RULE_CHARACTERS} characters.")
    return quote.strip()


class Tasks:
    """Where a method takes a `session`, empty means the caller's own, or for the user the latest."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def session(self, session: str = "") -> Session:
        workspace = self._workspace
        journal, caller = workspace.journal, workspace.caller
        if session and session != caller.session:
            catch_up(workspace, session)
            found = session_named(journal, session)
        elif caller.session:
            catch_up(workspace, caller.session)
            found = journal.ensure_session(caller.session, caller.host, workspace.root)
        elif caller.is_agent:
            raise Refused("no-session", "This call's session is unknown, so it has no task. Check `mnemark status`.")
        elif not (latest := journal.sessions(limit=1, tasks=True)):
            raise NotFound("This project has no sessions yet. `mnemark setup` reads the past ones.")
        else:
            found = latest[0]
        if found.id in (session, caller.session):
            return found
        catch_up(workspace, found.id)  # only now is its whole id known
        return journal.session(found.id) or found

    def get(self, session: str = "") -> Task:
        self._workspace.catalog.refresh(quick=True)
        return with_lifts(self._workspace.catalog, current_task(self._workspace.journal, self.session(session)))

    def handoff(self, session: str = "") -> str:
        """What the agent would be given if its context were compacted now."""
        found = self.session(session)
        self._workspace.catalog.refresh()
        return handoff_text(self._workspace, found, current_task(self._workspace.journal, found))

    def unfinished(self) -> list[tuple[Session, Task]]:
        catch_up_latest(self._workspace)
        (catalog := self._workspace.catalog).refresh(quick=True)
        return [(session, with_lifts(catalog, task)) for session, task in resuming.unfinished(self._workspace.journal)]

    def all(self, limit: int = 50, offset: int = 0) -> list[tuple[Session, Task]]:
        sessions = self._workspace.journal.sessions(limit=limit, offset=offset, tasks=True)
        return [(session, current_task(self._workspace.journal, session)) for session in sessions]

    def events(self, session: str = "") -> list[Event]:
        """A session's events in order, after those of any task that it took over."""
        found, journal = self.session(session), self._workspace.journal
        return list(with_adopted(journal, journal.history.of_session(found.id), (found.id,)))

    def receipts(self, session: str = "") -> list[dict[str, Any]]:
        """One for each compaction: trigger, checkpoint freshness, what was handed over, whether it arrived."""
        from mnemark.features.tasks.receipts import receipts

        return receipts(self._workspace.journal, self.session(session))

    def resume(self, session: str = "") -> str:
        """The whole handoff of a task. An agent takes it over at once; for the user, the next new session does."""
        workspace = self._workspace
        workspace.caller.require_write()
        source = self.session(session or self._only_unfinished().id)
        warning = resuming.repository_change(workspace.journal, source)
        text = handoff_text(workspace, source, current_task(workspace.journal, source), warning)
        if workspace.caller.session and workspace.caller.session != source.id:
            resuming.adopt(workspace.journal, source, self.session())
        elif not workspace.caller.session:
            workspace.journal.deliveries.queue_resume(source.id)
        return text

    def close(self, session: str = "", reason: str = "") -> None:
        if self._workspace.caller.is_agent and (steps := self.get(session).open_steps):
            raise Refused("steps-unaccounted", f"Close these steps first: {'; '.join(s.text for s in steps)}")
        self._record(session, Event(Kind.CLOSED, reason or "closed"))
        self._workspace.journal.deliveries.cancel_resume(self.session(session).id)

    def reopen(self, session: str = "") -> None:
        """Take back `close`."""
        task = self.get(session)
        if not task.closed:
            raise Refused("not-closed", "That task is not closed. `mnemark task list --all` shows every task.")
        if resuming.was_taken_over(task):
            raise Refused("taken-over", f"That task was {task.closed}. Go on with it there.")
        self._record(session, Event(Kind.REOPENED, "reopened"))

    def queued(self) -> str:
        """The session whose task the next new session takes over; empty if there is none."""
        return self._workspace.journal.deliveries.queued_resume()

    def cancel_resume(self, session: str = "") -> str:
        """Take back `resume`, and return the session that was queued."""
        self._workspace.caller.require_write()
        queued = self.queued()
        if not queued or (session and self.session(session).id != queued):
            raise NotFound("No such resume is queued. A session may have taken it over, or its hour has passed.")
        self._workspace.journal.deliveries.cancel_resume(queued)
        return queued

    def export(self, form: str = "handoff", session: str = "") -> str:
        """The text of HANDOFF.md (every unfinished task, unless one is named), PROGRESS.md or PLAN.md."""
        if form not in documents.FILE_NAMES:
            raise Refused("schema-invalid", f"The formats are {', '.join(documents.FILE_NAMES)}, not {form!r}.")
        chosen = self.unfinished() if form == "handoff" and not session else []
        chosen = chosen or [(self.session(session), self.get(session))]
        facts = [(found, task, repository_of(self._workspace, found, task)) for found, task in chosen]
        return documents.document(form, facts, self._workspace.config)

    def add_rule(self, quote: str, session: str = "", scope: Scope | None = None, explanation: str = "") -> str:
        """Put a rule in force and return it. An agent's quote must be something that the user typed.

        With a `scope` wider than the task, it lasts.
        """
        text, message = self._users_words(quote, session)
        ended = (rule for rule in self.get(session).lifted_rules if text in rule.text and rule.lifted_by_user)
        if message and any(rule.seq == message.seq for rule in ended):
            raise Refused("rule-lifted", "The user has ended that rule since. Only they can bring it back.")
        data = EventData(action="add", scope=scope) if scope else EventData(action="add")
        if message:
            data.said, data.said_at = message.seq, message.at
        if scope and scope != Scope.TASK:
            text = RuleWriter(self._workspace).keep(text, message, scope, explanation).text
        self._record(session, Event(Kind.RULE, text, data))
        return text

    def lift_rule(self, rule: str, quote: str = "", session: str = "") -> str:
        """End a rule, and the lasting one with the same words. An agent must quote the user's words that ended it."""
        workspace, is_agent = self._workspace, self._workspace.caller.is_agent
        workspace.catalog.refresh()
        lasting = lasting_rules(workspace.catalog)
        kept = next((each for each in lasting if each.id == rule.strip()), None) or with_words(lasting, rule)
        found = Rule(kept.text, kept.at, 0) if kept else self._rule(rule, session)
        if not kept and (kept := with_words(lasting, found.text)) and is_agent:
            raise Refused("ambiguous", f"To end a lasting rule, give all of its words: {kept.text}")
        text = quote
        if is_agent:
            text, message = self._users_words(quote, session)
            order = [event.seq for event in self.events(session)]
            is_earlier = message and found.seq in order and order.index(message.seq) <= order.index(found.seq)
            if is_earlier or (message and kept and not is_later(message, kept)):
                raise Refused("quote-not-found", "Quote what the user said after the rule, that ended it.")
        if kept and not (is_agent and kept.scope is Scope.EVERYWHERE):
            RuleWriter(workspace).lift(kept, text)
        self._record(session, Event(Kind.RULE, text, EventData(action="lift", rule=found.text)))
        return found.text

    def withdraw_rule(self, text: str, session: str = "") -> None:
        """Take back a judgement: the words are neither in force nor lifted."""
        self._workspace.caller.require_user("withdraw a rule")
        self._record(session, Event(Kind.RULE, text, EventData(action="withdraw")))

    def keep_rule(self, rule: str, session: str = "") -> LastingRule:
        """Make one of the task's rules last, with the message that it came from."""
        self._workspace.caller.require_user("keep a rule without a quote")
        found = self._rule(rule, session)
        said = self._workspace.journal.history.event(found.seq)
        is_source = said and said.kind != Kind.RULE and found.text in said.text
        return RuleWriter(self._workspace).keep(found.text, said if is_source else None)

    def pin_rule(self, rule: str, session: str = "") -> str:
        """Make a rule last, and keep it first, until it is lifted explicitly."""
        self._workspace.caller.require_user("pin a rule")
        found = self._rule(rule, session)
        RuleWriter(self._workspace).pin(self.keep_rule(rule, session), True)
        self._record(session, Event(Kind.RULE, found.text, EventData(action="pin", said=found.seq, said_at=found.at)))
        return found.text

    def set_request(self, quote: str, session: str = "") -> None:
        text, message = self._users_words(quote, session)
        self._record(session, Event(Kind.REQUEST, text, EventData(said_at=message.at) if message else EventData()))

    def set_plan(
        self,
        steps: Sequence[str] | None,
        closed: Sequence[Closure] = (),
        *,
        goal: str | None = None,
        criteria: Sequence[str] | None = None,
        session: str = "",
    ) -> list[str]:
        """Replace the plan, clear it with `[]`, or with None keep what is not closed. Returns the criteria dropped."""
        data, dropped = plans.replacement(self.get(session), steps, closed, goal, criteria)
        self._record(session, Event(Kind.PLAN, "", data))
        return dropped

    def set_step(self, step: str, status: str, reason: str = "", session: str = "") -> str:
        """Change a step's status, or add a step. Returns its text."""
        if status not in list(StepStatus) or not step.strip():
            raise Refused("schema-invalid", f"Name a step and a status: {', '.join(StepStatus)}.")
        if status == "dropped" and not reason.strip():
            raise Refused("reason-required", f"Say why {step!r} is dropped.")
        try:
            step = plans.find_step(self.get(session).steps, step).text
        except NotFound:
            if status == "dropped" or step.strip().isdecimal():
                raise
        self._record(session, Event(Kind.STEP, step.strip(), EventData(status=status, reason=reason)))
        return step

    def plans(self, session: str = "") -> list[Event]:
        """Every plan that the session has had, oldest first."""
        return [e for e in self.events(session) if e.kind in (Kind.PLAN, Kind.TODOS, Kind.APPROVED_PLAN)]

    def write_checkpoint(self, text: str, title: str = "", *, replace: bool = False, session: str = "") -> None:
        if not text.strip():
            raise Refused("schema-invalid", "A checkpoint needs some content.")
        self._record(session, Event(Kind.CHECKPOINT, text, EventData(title=title, replace=replace)))

    def checkpoints(self, session: str = "") -> list[Event]:
        """The agent's working notes since it last replaced them. Earlier ones stay in the history."""
        written = [event for event in self.events(session) if event.kind == Kind.CHECKPOINT]
        return written[max((n for n, event in enumerate(written) if event.data.replace), default=0) :]

    def _record(self, session: str, event: Event) -> None:
        caller = self._workspace.caller
        caller.require_write()
        if len(event.text) + len(str(vars(event.data))) > UPDATE_CHARACTERS:
            raise Refused("too-large", f"One update may have {UPDATE_CHARACTERS:,} characters.")
        require_no_doubt(event.text)
        require_no_doubt(str(vars(event.data)))
        event.data.by = caller.role
        self._workspace.journal.record(self.session(session), event)

    def _only_unfinished(self) -> Session:
        workspace = self._workspace
        catch_up_latest(workspace)
        found = resuming.fitting(workspace.journal, resuming.unfinished(workspace.journal, workspace.caller.session))
        if not found:
            raise NotFound("This project has no unfinished task. `mnemark task list --all` shows the rest.")
        if len(found) > 1:
            choices = "; ".join(
                f"{short_id(session.id)} ({' '.join(task.title.split())[:50]})" for session, task in found
            )
            raise Refused("ambiguous", f"Name the task to resume: {choices}")
        return found[0][0]

    def _users_words(self, quote: str, session: str) -> tuple[str, Event | None]:
        quote = rule_text(quote)
        if not self._workspace.caller.is_agent:
            return quote, None
        await_quote(self._workspace, quote, self.session(session).id)
        typed = [event for event in self.events(session) if event.kind == Kind.USER or event.data.typed]
        text, message = last_typed(quote, typed)
        if message is None:
            raise Refused("quote-not-found", "The user did not type that in this session. Quote their exact words.")
        return text, message

    def _rule(self, reference: str, session: str) -> Rule:
        task = self.get(session)
        active = task.active_rules
        rules = [*active, *task.possible_rules]
        wanted = reference.strip().casefold()
        if wanted.isdecimal() and 0 < int(wanted) <= len(active):
            return active[int(wanted) - 1]
        exact = [rule for rule in rules if rule.text.casefold() == wanted]
        partial = [
            rule for rule in rules if wanted and (wanted in rule.text.casefold() or rule.text.casefold() in wanted)
        ]
        matches = exact[-1:] or [rule for rule in partial if rule in active] or partial
        if len(matches) > 1:
            raise Refused("ambiguous", f"{reference!r} fits several rules: {'; '.join(r.text for r in matches)}")
        if not matches:
            raise NotFound(f"No rule in force has the words {reference!r}. Show the task to see them.")
        return matches[0]
