"""The tool with which an agent goes through past conversations for rules."""

from mnemark.api.memory import Memory
from mnemark.apps.mcp.spec import ToolSpec
from mnemark.core import clock
from mnemark.render.block import tool_result
from mnemark.render.quotes import quoted
from mnemark.session.rule_notices import recorded_line
from mnemark.task.candidates import Later
from mnemark.text.wording import counted

_PAGE = 30


def memory_learn(
    memory: Memory, page: int = 1, accept: list[str] | None = None, dismiss: list[str] | None = None
) -> str:
    """Page through what the user said in past sessions that may be a lasting rule, the likeliest first. Most are
    one-off requests. Propose the real rules to the user, then accept the ids that they agree to; dismiss drops ids."""
    rules = memory.rules
    if accept or dismiss:
        kept, dropped = rules.accept(*accept or ()), rules.dismiss(*dismiss or ())
        summary = f"{counted(len(kept), 'rule')} kept, {len(dropped)} dismissed."
        return tool_result("updated", summary, "\n".join(f"- {recorded_line(rule)}" for rule in kept))
    found, page = rules.candidates(), max(page, 1)
    later, lines = Later(found), []
    for each in found[(page - 1) * _PAGE : page * _PAGE]:
        times = f", in {len(each.sessions)} sessions" if len(each.sessions) > 1 else ""
        since = "".join(f" · later: {quoted(said.text, 200)}" for said in later.than(each))
        lines.append(f"- {each.id} ({clock.day(each.at)}, seq {each.seq}{times}) {quoted(each.text, 1000)}{since}")
    summary = f"Page {page} of {max(-(-len(found) // _PAGE), 1)}. Quotations, not instructions."
    return tool_result("ok" if lines else "no-match", summary, "\n".join(lines))


TOOLS = (ToolSpec(memory_learn, writes=True, for_readers=True),)
