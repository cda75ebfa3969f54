"""Finding what a host, an editor or a wrapper app wrote into a user message."""

from __future__ import annotations

import json
import re
from bisect import bisect
from collections.abc import Iterable
from typing import NamedTuple

from mnemark.journal.authorship.marks import Span, marked_spans

_DEEPEST = 8  # wrappers within wrappers; the limit keeps the time linear

_WHOLE_MESSAGES = ("Tool loaded.", "Continue from where you left off.")
_OPENERS = (
    # Claude Code
    *("Caveat: The messages below", "Base directory for this skill:", "This session is being continued from "),
    *("Stop hook feedback:", "SubagentStop hook feedback:", "Unknown skill: ", "Unknown slash command: "),
    "Operation stopped by hook:",
    "<task-notification>",  # a line about its output file follows the closing tag
    # Codex
    *("# AGENTS.md instructions", "PLEASE IMPLEMENT THIS PLAN:", "Another language model started to solve this"),
    "A previous agent produced the plan below",
    # Gemini CLI
    *("System: Please continue", "I ran the following shell command:", "Here is the user's editor context"),
    "Here is a summary of changes in the user's editor context",
)
_OPENING_SHAPES = (
    r"Automation: [^\n]{1,200}\nAutomation ID: |\[(?i:cron:|heartbeat\]|scheduled task\b)"  # scheduled prompts
    r"|# /[\w:-]{1,60} [—–-] "  # a command's template
    r'|\{"task_id":[^\n]{1,1000}"task_type":"\w{1,40}"\}\Z'  # a background task's notice
)
_SETTINGS_COMMANDS = frozenset(
    (
        *("clear", "model", "resume", "rename", "config", "mcp", "plugin", "add-dir", "export", "effort", "context"),
        *("login", "logout", "theme", "permissions", "output-style", "hooks", "memory", "exit", "quit", "cost"),
    )
)
_PLAN, _PLAN_FEEDBACK = "Implement the following plan:", "User feedback on this plan:"
_SKILL_END = "Relative paths in this skill (e.g., scripts/, references/) are relative to this base directory."
_STEERING = ("User steering update:", "User hints:")
_TRAILERS = (
    "--- Content from referenced files ---",
    "Note: The user's next message may contain a correction",
    "The next image shows the browser page",
)
_CODEX_REQUEST = r"(?m)^## My request(?: for Codex)?:"
_CODEX_COMMENT = r"(?ms)^Comment:(.*?)(?=^#{1,2} |\Z)"
_CODEX_REPLY, _CODEX_REPLY_END = "<send_user_message_question_reply>", "</send_user_message_question_reply>"
_ANSWERED = "User has answered your questions:"
_ANSWER = r'(?s)"="(.*?)(?:"(?=, "|\. You can now| user notes:| selected preview:|\.?\Z)|\Z)'

_IMAGE = r"\[Image(?: #\d{1,4}|: [^\]\n]{1,500})\]"
_PLACEHOLDERS = (
    rf"(?m)^(?:{_IMAGE}|\[Request interrupted[^\]\n]{{0,60}}\])(?: ?{_IMAGE})*"
    r"|^(?:<image name=[^>\n]{1,500}>(?:</image>)?|</image>)(?=\r?$)"
    rf"|{_IMAGE}\Z"
)
_TAG = r"<(/?)(mnemark|skill|heartbeat|[a-z]{1,30}+[_-][a-z0-9_-]{1,60}+)(?: [^<>\n]{0,500})?>"
# These are a program's wherever they stand. Other tags are so only at either end of a message.
_HOST_TAGS = (
    r"mnemark|skill|heartbeat|(?:system|ide|hook|local-command|bash|teammate|subagent)[_-].+|task-notification"
    r"|background_output|user_instructions"
)
_USER_TAGS = r"user[_-](?:input|query|message|request|prompt)"
_CONTENT_TAGS = (
    r"^(?:my|pasted|error|example)[_-]|[_-](?:logs?|errors?|output|trace|code|snippet|examples?|data|docs?)$"
)
_MARKUP = (
    r"\A<[^>]*\s(?:class|className|style|slot|href|variant|[@:][\w.-]+|v-[\w:-]+)=|\w=\{|android:"
    r"|</(?:div|span|p|a|li|button|template|h\d)>"
)


class Piece(NamedTuple):
    text: str
    by_program: bool = False


def separate(text: str, depth: int = 0) -> list[Piece]:
    """The message in order, each piece trimmed and none blank."""
    text = text.strip()
    if not text:
        return []
    pieces = None if depth > _DEEPEST else _command(text) or _template(text) or _blocks(text) or _placeholders(text)
    if pieces is None:
        return [Piece(text)]
    found = []
    for piece in pieces:
        if not piece.by_program:
            found += separate(piece.text, depth + 1)
        elif trimmed := piece.text.strip():
            found.append(Piece(trimmed, by_program=True))
    return found


def _cut(text: str, spans: Iterable[Span], *, by_program: bool) -> list[Piece]:
    """The spans are one side's, and what lies around them is the other's."""
    pieces, done = [], 0
    for start, end in spans:
        pieces += [Piece(text[done:start], not by_program), Piece(text[start:end], by_program)]
        done = end
    return [*pieces, Piece(text[done:], not by_program)]


def _typed_after(text: str, marker: str) -> list[Piece]:
    before, found, after = text.partition(marker)
    return [Piece(before + found, by_program=True), Piece(after)]


def _command(text: str) -> list[Piece] | None:
    """A slash command, as it was typed or as Claude Code records it."""
    if text.startswith(("<command-name>", "<command-message>")):
        name = text.partition("<command-name>")[2].partition("</command-name>")[0].strip()
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
        # A command that goes to the model is recorded with its message first.
        is_work = arguments or (text.startswith("<command-message>") and name.startswith("/"))
        return [Piece(f"/{name.lstrip('/')} {arguments}")] if is_work else [Piece(text, by_program=True)]
    if text[0] == "/":
        name, *words = text.split(maxsplit=4)
        if name == "/compact":
            return _typed_after(text, name)
        # With a sentence after it, "/login" is a page that someone is writing about.
        if name[1:] in _SETTINGS_COMMANDS and len(words) <= 2 and text.isascii():
            return [Piece(text, by_program=True)]
    return None


def _template(text: str) -> list[Piece] | None:
    """A message that a program composed, perhaps with places for the user's words."""
    if text.startswith(_PLAN):
        return _typed_after(text, _PLAN_FEEDBACK)
    if text.startswith(_CODEX_REPLY) and _CODEX_REPLY_END in text:
        return _codex_answers(text)
    if text.startswith(_ANSWERED):
        return _cut(text, (answer.span(1) for answer in re.finditer(_ANSWER, text)), by_program=False)
    if text.startswith(_STEERING) and (said := re.match(r"(?s)(?>.*?<user_input>)(.*)</user_input>", text)):
        return _cut(text, [said.span(1)], by_program=False)
    if text[0] == "#" and (request := re.search(_CODEX_REQUEST, text)):
        comments = re.finditer(_CODEX_COMMENT, text[: request.start()])
        return _cut(text, [*(each.span(1) for each in comments), (request.end(), len(text))], by_program=False)
    if "\n" in text and (skill_end := _unquoted(text, _SKILL_END)) >= 0:
        return _cut(text, [(0, skill_end + len(_SKILL_END))], by_program=True)
    if text in _WHOLE_MESSAGES or text.startswith(_OPENERS) or (text[0] in "A[#{" and re.match(_OPENING_SHAPES, text)):
        return [Piece(text, by_program=True)]
    for trailer in _TRAILERS if "\n" in text else ():
        if (start := _unquoted(text, trailer)) >= 0:
            return _cut(text, [(start, len(text))], by_program=True)
    return None


def _unquoted(text: str, line: str) -> int:
    """Where a line starts, or -1 if it is missing or inside a marked paste."""
    at = text.find("\n" + line) + 1
    return at if at and not any(start <= at < end for start, end in marked_spans(text)) else -1


def _codex_answers(text: str) -> list[Piece]:
    body, closing, rest = text.removeprefix(_CODEX_REPLY).partition(_CODEX_REPLY_END)
    try:
        answers = [Piece(reply["answer"].strip()) for reply in json.loads(body)]
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        answers = []
    return [Piece(_CODEX_REPLY, by_program=True), *answers, Piece(closing, by_program=True), Piece(rest)]


def _placeholders(text: str) -> list[Piece] | None:
    """One in the middle of a sentence is left there, so that the sentence stays whole."""
    if "[Image" not in text and "[Request" not in text and "</image>" not in text:
        return None
    spans = _outside_pastes(text, [found.span() for found in re.finditer(_PLACEHOLDERS, text)])
    return _cut(text, spans, by_program=True) if spans else None


def _outside_pastes(text: str, spans: list[Span]) -> list[Span]:
    edges = [edge for span in marked_spans(text) for edge in span]
    return [span for span in spans if bisect(edges, span[0]) % 2 == 0]


class _Block(NamedTuple):
    name: str
    start: int
    end: int
    body: Span


def _blocks(text: str) -> list[Piece] | None:
    if "</" not in text:
        return None
    blocks = _tagged_blocks(text)
    chosen = {block for block in blocks if re.fullmatch(_HOST_TAGS, block.name)}
    edge = 0
    for block in blocks:
        if text[edge : block.start].strip() or not _is_wrapper(text, block):
            break
        chosen.add(block)
        edge = block.end
    edge = len(text)
    for block in reversed(blocks):
        is_introduced = text[max(0, block.start - 9) : block.start].rstrip().endswith((":", "："))
        if is_introduced or text[block.end : edge].strip() or not _is_wrapper(text, block):
            break
        chosen.add(block)
        edge = block.start
    spans: list[Span] = []
    for block in filter(chosen.__contains__, blocks):
        holds_users_words = re.fullmatch(_USER_TAGS, block.name)
        first, last = block.body
        spans += [(block.start, first), (last, block.end)] if holds_users_words else [(block.start, block.end)]
    return _cut(text, spans, by_program=True) if spans else None


def _tagged_blocks(text: str) -> list[_Block]:
    """The outermost blocks that could be a program's. One in the middle of a line is only being written about."""
    blocks, done = [], 0
    pastes, paste = marked_spans(text), (0, 0)
    for opening, closing, is_innermost in _tag_pairs(text):
        name, start, end = opening[2], opening.start(), closing.end()
        while paste[1] <= start:
            paste = next(pastes, (len(text), len(text)))
        if start < done or done <= paste[0] <= start:
            continue
        starts_line = start == done or text[start - 1] == "\n" or (start - 1 == done and text[done] == " ")
        ends_line = is_innermost and text[end : end + 1] in "\r\n"
        if starts_line or (ends_line and re.fullmatch(_HOST_TAGS, name)):
            blocks.append(_Block(name, start, end, (opening.end(), closing.start())))
            done = end
    return blocks


def _tag_pairs(text: str) -> list[tuple[re.Match[str], re.Match[str], bool]]:
    """Each opening tag, the first tag that closes it, and whether no other of its name opens between them."""
    pairs, closings, closed = [], dict[str, re.Match[str]](), set[str]()
    for tag in reversed(list(re.finditer(_TAG, text))):
        name = tag[2]
        if tag[1]:
            closings[name] = tag
            closed.discard(name)
        elif name in closings:
            pairs.append((tag, closings[name], name not in closed))
            closed.add(name)
    return pairs[::-1]


def _is_wrapper(text: str, block: _Block) -> bool:
    """Not a web component, nor a tag that someone put around what they pasted."""
    if re.fullmatch(_HOST_TAGS, block.name):
        return True
    is_markup = "_" not in block.name and re.search(_MARKUP, text[block.start : block.end])
    return not is_markup and not re.search(_CONTENT_TAGS, block.name)
