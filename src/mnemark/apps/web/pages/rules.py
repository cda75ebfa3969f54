"""Rules: those that outlast a session, and the user's words that may be meant to."""

from collections.abc import Callable

from starlette.responses import Response

from mnemark.apps.web import change_cache
from mnemark.apps.web.page_request import PageRequest
from mnemark.core.errors import Refused
from mnemark.notes.rules import LastingRule, Scope
from mnemark.session.rule_notices import proposals

_PAGE_SIZE = 10
_LIFTED_SHOWN = 30
_LIFTED = "lifted"


def show(request: PageRequest) -> Response:
    memory = request.memory
    workspace, candidates, rules = memory.workspace, memory.rules.candidates(), memory.rules.all(lifted=True)
    paging = request.paging(len(candidates), _PAGE_SIZE)
    elsewhere = [(project, rule) for project, rule in proposals(workspace) if project != memory.project.id]
    return request.page(
        "rules.html",
        rules=[rule for rule in rules if rule.note.is_live],
        lifted=[rule for rule in reversed(rules) if not rule.note.is_live][:_LIFTED_SHOWN],
        elsewhere=[(workspace.projects.get(project), rule) for project, rule in elsewhere],
        candidates=paging.of(candidates),
        paging=paging,
        conversation_of=lambda rule: _conversation_of(request, rule),
        live=change_cache.notes_version(memory) + change_cache.journal_version(memory),
    )


def add(request: PageRequest) -> Response:
    rules = request.memory.rules
    before, scope = rules.all(), _scope(request["scope"])
    if request["candidate"]:
        return changed(request, before, rules.accept(request["candidate"], scope=scope)[0])
    return changed(request, before, rules.add(request["text"], scope))


def change(request: PageRequest) -> Response:
    rules, rule_id = request.memory.rules, request["rule"]
    actions: dict[str, Callable[[str], LastingRule]]
    actions = {"lift": rules.lift, "restore": rules.restore, "pin": rules.pin, "unpin": rules.unpin}
    before = rules.all(lifted=True)
    if action := actions.get(request["action"]):
        return changed(request, before, action(rule_id))
    return changed(request, before, rules.set_scope(rule_id, _scope(request["action"])))


def changed(request: PageRequest, before: list[LastingRule], rule: LastingRule) -> Response:
    """Say how a rule differs from what it was, whatever was asked for, and offer to put it back."""
    language, old = request.language, next((each for each in before if each.id == rule.id), None)
    was = state_of(old) if old else {"rule": rule.id}
    if rule.is_proposed_everywhere and not (old and old.is_proposed_everywhere):
        return request.done(language("Proposed for all projects. Only you can confirm that."))
    if old and old.text != rule.text:
        return request.done(language("A rule from the same message now has these words."))
    if old and was == state_of(rule):
        is_answered = old.is_proposed_everywhere and not rule.is_proposed_everywhere
        return request.done(
            language("It stays in this project.") if is_answered else language("Nothing changed: it was so already.")
        )
    if not rule.note.is_live:
        message = lifted_message(request, rule)
    elif rule.pinned and not (old and old.pinned):
        message = language("Pinned. It comes first in every session, until you lift it.")
    elif old and old.pinned and not rule.pinned:
        message = language("Unpinned. It is still in force.")
    elif rule.scope is Scope.EVERYWHERE:
        message = language("In force in all projects.")
    else:
        message = language("In force in {project} only.", project=request.memory.project.name)
    return request.done(message, undo=("/rules/undo", was))


def lifted_message(request: PageRequest, rule: LastingRule) -> str:
    if rule.scope is Scope.EVERYWHERE:
        return request.language("Lifted in all projects. New sessions will not get it.")
    return request.language("Lifted. New sessions will not get it.")


def state_of(rule: LastingRule) -> dict[str, str]:
    """The fields with which `undo` returns a rule to how it is now. With no `was`, there was no such rule."""
    return {"rule": rule.id, "was": rule.scope if rule.note.is_live else _LIFTED, "pinned": "1" if rule.pinned else ""}


def undo(request: PageRequest) -> Response:
    rules, rule_id, was = request.memory.rules, request["rule"], request["was"]
    if not was:
        rules.withdraw(rule_id)
    elif was == _LIFTED:
        if any(rule.id == rule_id for rule in rules.all()):
            rules.lift(rule_id)
    else:
        rule = rules.restore(rule_id)
        if rule.scope != was:
            rules.set_scope(rule.id, _scope(was))
        if rule.pinned != bool(request["pinned"]):
            (rules.pin if request["pinned"] else rules.unpin)(rule.id)
    return request.done(request.language("Undone."))


def dismiss(request: PageRequest) -> Response:
    (candidate,) = request.memory.rules.dismiss(request["candidate"])
    message = request.language("Dismissed. These words stay in the history, but are not offered again.")
    return request.done(message, undo=("/rules/offer", {"candidate": candidate.id}))


def offer_again(request: PageRequest) -> Response:
    request.memory.rules.offer_again(request["candidate"])
    return request.done(request.language("Undone."))


def _scope(name: str) -> Scope:
    if name not in (Scope.PROJECT, Scope.EVERYWHERE):
        raise Refused("schema-invalid", "A lasting rule holds in this `project` or `everywhere`.")
    return Scope(name)


def _conversation_of(request: PageRequest, rule: LastingRule) -> str:
    """Empty if it is not kept. A rule for all projects may have been said in another."""
    workspace = request.memory.workspace
    if not (rule.session and rule.record):
        return ""
    if event := workspace.journal.history.first_of_record(rule.session, rule.record):
        return request.url("/history", at=event.seq)
    bound = workspace.projects.of_session(rule.session)
    if bound and bound[0].id != workspace.project.id:
        return request.url("/history", project=bound[0].id, session=rule.session, record=rule.record)
    return ""


ROUTES = (
    ("GET", "/rules", show),
    ("POST", "/rules/add", add),
    ("POST", "/rules/change", change),
    ("POST", "/rules/undo", undo),
    ("POST", "/rules/dismiss", dismiss),
    ("POST", "/rules/offer", offer_again),
)
