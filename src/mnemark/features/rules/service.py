"""Listing and changing lasting rules, for the CLI, the tools and the page."""

from collections.abc import Iterator
from contextlib import contextmanager

from mnemark.core.errors import NotFound, Refused
from mnemark.features.tasks.service import Tasks, rule_text
from mnemark.notes.rules import WITHDRAWN, LastingRule, Scope, lasting_rules, lifted_rules, with_words
from mnemark.search.similarity import Relation, relation
from mnemark.session import rule_notices, unjudged
from mnemark.session.catch_up import catch_up_latest
from mnemark.session.rule_writer import RuleWriter
from mnemark.session.workspace import Workspace
from mnemark.task import candidates
from mnemark.task.model import Candidate


class Rules:
    """A rule is named by its id or by some of its words, and a candidate by its id."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._writer = RuleWriter(workspace)

    def all(self, *, lifted: bool = False) -> list[LastingRule]:
        """Those in force here, pinned ones first; with `lifted`, also those that ended."""
        self._writer.writer.refresh()
        catalog = self._workspace.catalog
        return [*lasting_rules(catalog), *(lifted_rules(catalog) if lifted else ())]

    def get(self, reference: str) -> LastingRule:
        rules, wanted = self.all(), reference.strip().casefold()
        if exact := next((rule for rule in rules if rule.id == wanted), None) or with_words(rules, wanted):
            return exact
        # Words that were once a whole rule never stand for part of another.
        is_whole = with_words(lifted_rules(self._workspace.catalog), wanted)
        matches = [rule for rule in rules if wanted and wanted in rule.text.casefold() and not is_whole]
        if len(matches) > 1:
            choices = "; ".join(f"{rule.id} ({rule.text[:50]})" for rule in matches)
            raise Refused("ambiguous", f"{reference!r} fits several rules. Give an id: {choices}")
        if not matches:
            raise NotFound(f"No lasting rule is {reference[:100]!r}. `mnemark rules` lists them.")
        return matches[0]

    def add(self, text: str, scope: Scope = Scope.PROJECT) -> LastingRule:
        """An agent's `text` must be something that the user typed in its session."""
        if self._workspace.caller.is_agent:
            return self.get(Tasks(self._workspace).add_rule(text, scope=_lasting(scope)))
        return self._writer.keep(rule_text(text), None, _lasting(scope))

    def clashing(self, rule: LastingRule) -> list[LastingRule]:
        """The others in force that seem to say the opposite. All are given to agents until one is lifted."""
        return [each for each in self.all() if each.id != rule.id and relation(each.text, rule.text) == Relation.CLASH]

    def lift(self, reference: str, quote: str = "") -> LastingRule:
        """Move a rule's note to the archive. An agent must quote the user's words that ended it."""
        rule = self.get(reference)
        if not self._workspace.caller.is_agent or rule.scope is Scope.EVERYWHERE:
            return self._writer.lift(rule, quote)
        Tasks(self._workspace).lift_rule(rule.text, quote)
        return next(each for each in lifted_rules(self._workspace.catalog) if each.id == rule.id)

    def restore(self, rule_id: str) -> LastingRule:
        """Bring back a lifted rule as it was, unless its words are in force again already."""
        self._workspace.caller.require_user("bring back a rule")
        if not (rule := next((each for each in self.all(lifted=True) if each.id == rule_id), None)):
            raise NotFound(f"No lifted rule has the id {rule_id[:40]!r}.")
        return with_words(self.all(), rule.text) or LastingRule(self._writer.writer.restore(rule.note))

    def withdraw(self, reference: str) -> None:
        """Take back `add` or `accept`. Unlike `lift`, it leaves the words open to judgement and a task's rule alone."""
        self._workspace.caller.require_user("withdraw a rule")
        self._writer.writer.retire(self.get(reference).note, WITHDRAWN)

    def pin(self, reference: str) -> LastingRule:
        return self._writer.pin(self.get(reference), True)

    def unpin(self, reference: str) -> LastingRule:
        """It still lasts."""
        return self._writer.pin(self.get(reference), False)

    def set_scope(self, reference: str, scope: Scope) -> LastingRule:
        """Also answers a proposal for all projects, whichever project it came from."""
        with self._owner(reference) as rules:
            return rules._writer.set_scope(rules.get(reference), _lasting(scope))

    def proposals(self) -> list[LastingRule]:
        """Of every project: the rules that wait for the user's yes to hold everywhere."""
        return [rule for _, rule in rule_notices.proposals(self._workspace)]

    def candidates(self) -> list[Candidate]:
        """The user's statements in all of this project's history that nobody has judged, the likeliest first."""
        workspace = self._workspace
        catch_up_latest(workspace)
        self._writer.writer.refresh()
        found = candidates.gathered(workspace.journal, workspace.journal.sessions(tasks=True))
        return [each for each in unjudged.unjudged(workspace, found) if each.is_offered]

    def repeated(self) -> list[Candidate]:
        """Rules that were given in several sessions and do not last yet. A prompt template does not count."""
        return [each for each in self.candidates() if each.is_rule and len(each.sessions) > 1]

    def accept(self, *ids: str, scope: Scope = Scope.PROJECT) -> list[LastingRule]:
        """Make candidates lasting rules."""
        history, chosen = self._workspace.journal.history, self._chosen(ids)
        with self._writer.writer.writing():
            return [self._writer.keep(each.text, history.event(each.seq), _lasting(scope)) for each in chosen]

    def dismiss(self, *ids: str) -> list[Candidate]:
        """Never offer these words again. They stay in the history."""
        self._workspace.caller.require_write()
        chosen = self._chosen(ids)
        for candidate in chosen:
            unjudged.dismiss(self._workspace, candidate.id)
        return chosen

    def offer_again(self, candidate_id: str) -> None:
        """Take back `dismiss`."""
        self._workspace.caller.require_user("offer a candidate again")
        unjudged.offer_again(self._workspace, candidate_id)

    def _chosen(self, ids: tuple[str, ...]) -> list[Candidate]:
        known = {each.id: each for each in self.candidates()} if ids else {}
        if missing := [each for each in ids if each not in known]:
            raise NotFound(f"There is no candidate {missing[0][:40]!r}. `mnemark rules candidates` lists them.")
        return [known[each] for each in dict.fromkeys(ids)]

    @contextmanager
    def _owner(self, reference: str) -> Iterator["Rules"]:
        workspace = self._workspace
        waiting = () if workspace.caller.is_agent else rule_notices.proposals(workspace)
        if project := next((project for project, rule in waiting if rule.id == reference), None):
            with workspace.of_project(workspace.projects.get(project)) as theirs:
                yield Rules(theirs)
        else:
            yield self


def _lasting(scope: Scope) -> Scope:
    if scope not in (Scope.PROJECT, Scope.EVERYWHERE):
        raise Refused("schema-invalid", "A lasting rule holds in this `project` or `everywhere`.")
    return Scope(scope)
