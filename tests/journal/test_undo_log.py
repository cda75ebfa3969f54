from mnemark.journal import undo_log
from mnemark.task import resuming
from support.sandbox import Chat
from support.tasks import unfinished_chat


def test_continue_gets_its_handoff_after_an_unanswered_takeover_is_undone(project, memory):
    old, new, steps = unfinished_chat(project, "add a refund button"), Chat(project), []
    journal = memory.workspace.journal
    token = undo_log.listener.set(steps.append)
    resuming.adopt(journal, journal.session(old.session), journal.ensure_session(new.session, "claude-code"))
    undo_log.listener.reset(token)
    assert memory.tasks.get(new.session).adopted_from and memory.tasks.get(old.session).closed
    undo_log.undo(steps)
    assert "add a refund button" in new.prompt("continue").context
