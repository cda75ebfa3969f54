"""Quoting how an earlier session got past an error."""

from mnemark.core import clock
from mnemark.journal.events import Kind
from mnemark.render.block import Block
from mnemark.render.quotes import pointer, quoted
from mnemark.task.checks import Outcome
from mnemark.task.fixes import Fix, Step

_ERROR_BYTES = 200
_MESSAGE_BYTES = 160


def fix_hint(fix: Fix) -> str:
    block = Block()
    remark = f" ({clock.local(fix.at)}, {pointer(fix.seq)})"
    block.add("met_before", quoted(fix.error, _ERROR_BYTES), remark=remark)
    result = "passed" if fix.outcome is Outcome.PASSED else "ran with no error shown"
    end = f"{result}: {_code(fix.passed)}" if fix.passed else "no pass followed soon after"
    for line in (f"failed: {_code(fix.failed)}", *map(_step, fix.between), end):
        block.add("met_before", f"- {line}")
    return block.render()


def _step(step: Step) -> str:
    if step.kind == Kind.USER:
        return f"then the user said: {quoted(step.text, _MESSAGE_BYTES)}"
    return f"then {'edited' if step.kind == Kind.EDIT else 'ran'}: {_code(step.text)}"


def _code(text: str) -> str:
    return "`" + text.replace("\n", "\n  ") + "`"
