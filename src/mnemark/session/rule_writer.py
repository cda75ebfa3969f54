"""Making a rule last, and ending it. Whoever calls has checked the quote."""

from contextlib import suppress
from typing import Any

from mnemark.core import clock
from mnemark.core.errors import Refused
from mnemark.core.paths import slug
from mnemark.journal.events import Event
from mnemark.notes.model import LayerName
from mnemark.notes.rules import LastingRule, Scope, lasting_rules, lifted_rules, with_words
from mnemark.notes.writer import NoteWriter
from mnemark.session.rule_notices import Notice, queue
from mnemark.session.workspace import Workspace
from mnemark.task.current import current_task
from mnemark.task.model import RuleSource
from mnemark.text.clipping import one_line
from mnemark.text.words import words

_EXPLANATION_BYTES = 200


class RuleWriter:
    def __init__(self, workspace: Workspace, writer: NoteWriter | None = None) -> None:
        self._workspace = workspace
        self.writer = writer or NoteWriter(workspace.catalog)

    def keep(
        self, text: str, message: Event | None, scope: Scope = Scope.PROJECT, explanation: str = "", by: str = ""
    ) -> LastingRule:
        """`message` is where the user typed it. Keeping a rule again changes nothing but a wider scope."""
        workspace = self._workspace
        with self.writer.writing():
            rule = self._known(text, message, lasting_rules(workspace.catalog))
            if rule is None:
                ended = self._known(text, message, lifted_rules(workspace.catalog))
                if ended and message and workspace.caller.is_agent and message.at <= (ended.lifted_at or clock.stamp()):
                    raise Refused("rule-lifted", "That rule has ended since. Only the user can bring it back.")
                rule = self._create(text, message, explanation, by or workspace.caller.role)
            elif len(words(text)) > len(rule.words) and rule.scope is Scope.PROJECT:
                rule = LastingRule(self.writer.update(rule.note, {"description": one_line(text, 150)}, text))
            return self.set_scope(rule, scope) if scope is Scope.EVERYWHERE else rule

    def set_scope(self, rule: LastingRule, scope: Scope) -> LastingRule:
        """An agent can only propose a rule for all projects."""
        workspace = self._workspace
        if scope is Scope.EVERYWHERE is rule.scope:
            return rule
        if scope is Scope.EVERYWHERE and workspace.caller.is_agent:
            rule = LastingRule(self.writer.update(rule.note, {"global_candidate": True}))
            queue(workspace, rule, Notice.PROPOSED)
            return rule
        workspace.caller.require_user("narrow a rule")
        layer = workspace.catalog.layer(LayerName.GLOBAL if scope is Scope.EVERYWHERE else LayerName.PROJECT)
        return LastingRule(self.writer.move(rule.note, layer, {"global_candidate": None}))

    def pin(self, rule: LastingRule, pinned: bool) -> LastingRule:
        self._workspace.caller.require_user("pin or unpin a rule")
        return LastingRule(self.writer.update(rule.note, {"pinned": pinned or None}))

    def lift(self, rule: LastingRule, quote: str = "") -> LastingRule:
        if rule.scope is Scope.EVERYWHERE:
            self._workspace.caller.require_user(f"lift a rule for all projects (`mnemark rules lift {rule.id}`)")
        with self.writer.writing(operation="pre-forget", description="rule lifted"):
            return LastingRule(self.writer.retire(rule.note, "forgotten", {"retired_reason": quote or None}))

    def follow_summariser(self, session_id: str, judgements: list[Event]) -> None:
        """Carry out those of its judgements that the task's fold accepted. It cannot end a pinned rule."""
        workspace = self._workspace
        session = workspace.journal.session(session_id)
        active = [words(rule.text) for rule in current_task(workspace.journal, session).active_rules] if session else []
        self.writer.refresh()
        for event in judgements:
            text, message = event.data.rule, workspace.journal.history.event(event.data.said or 0)
            with suppress(Refused):
                if event.data.scope and any(" ".join(words(text)) in " ".join(each) for each in active):
                    self.keep(text, message, by=RuleSource.SUMMARISER.value)
                elif event.data.action == "lift" and message:
                    rule = with_words(lasting_rules(workspace.catalog), text)
                    if rule and not rule.pinned and is_later(message, rule):
                        self.lift(rule, event.text)

    def _known(self, text: str, message: Event | None, rules: list[LastingRule]) -> LastingRule | None:
        """A model quotes more or less of a sentence each time. Within one message, that is still one rule."""
        of_message = (rule for rule in rules if message and rule.record == message.record_id and rule.at == message.at)
        overlapping = (rule for rule in of_message if text in rule.text or rule.text in text)
        return with_words(rules, text) or next(overlapping, None)

    def _create(self, text: str, message: Event | None, explanation: str, by: str) -> LastingRule:
        workspace = self._workspace
        source = {"said_by": "user", "at": message.at if message else clock.stamp()}
        if message and (session := workspace.journal.session(message.session)):
            source |= {"host": session.host, "session": session.id, "record": message.record_id}
        fields: dict[str, Any] = {"description": one_line(text, 150), "type": "feedback", "rule": by, "source": source}
        fields["explanation"] = one_line(explanation, _EXPLANATION_BYTES) or None
        rule = LastingRule(self.writer.create(workspace.catalog.layer(LayerName.PROJECT), slug(text, 40), fields, text))
        if workspace.caller.is_agent:
            queue(workspace, rule, Notice.RECORDED)
        return rule


def is_later(message: Event, rule: LastingRule) -> bool:
    return message.at > rule.at or (message.at == rule.at and message.record_id != rule.record)
