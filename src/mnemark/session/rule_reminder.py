"""Asking the agent, which reads the prompt anyway, whether it sets a rule."""

from mnemark.hosts.hook_event import HookEvent, Reply
from mnemark.journal.authorship import typed_text
from mnemark.render.block import Block
from mnemark.session.workspace import Workspace
from mnemark.task.explicit import explicit_rule
from mnemark.task.ranking import rank
from mnemark.text.sentences import sentences

REMINDER = (
    "If this message sets or lifts a rule for later, different work, record it with task_update (scope: project). "
    "A one-off request is not one."
)
_WORTH_ASKING = 0.55  # of a sentence's rank; about a quarter of real prompts
_PROMPT_CHARACTERS = 4000  # read from each end


def with_reminder(workspace: Workspace, hook: HookEvent, reply: Reply) -> Reply:
    if workspace.config.task.nudges and not (hook.subagent or hook.read_only) and may_hold_a_rule(hook.text):
        block = Block()
        block.add("reminder", REMINDER)
        reply.context = f"{reply.context}\n{block.render()}".lstrip()
    return reply


def may_hold_a_rule(prompt: str) -> bool:
    if len(prompt) > 2 * _PROMPT_CHARACTERS:
        prompt = f"{prompt[:_PROMPT_CHARACTERS]}\n{prompt[-_PROMPT_CHARACTERS:]}"
    return any(rank(each) >= _WORTH_ASKING or explicit_rule(each) for each in sentences(typed_text(prompt)))
