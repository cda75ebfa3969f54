import json
import random
from itertools import pairwise

import pytest

from mnemark.journal.authorship import Origin, Part, split_message, typed_text, without_program_text

ASK = "rename the ferry timetable"
REMINDER = "<system-reminder>\nAlways tidy up.\n</system-reminder>"
TRACE = 'Traceback (most recent call last):\n  File "tide.py", line 4, in ebb\n    return a / b\nZeroDivisionError: b'
LOG = "2031-04-05 06:07:08 INFO dock opened\nBerth table loaded\n2031-04-05 06:07:09 WARN never moor here"
README = "# harbour-kit\n\n## Contributing\n\n- Always squash.\n- Never rebase."
MARKED = '<pasted_content id="7f">\nDear crew,\n\nNever sail on Fridays.\n</pasted_content id="7f">'
REPLY = json.dumps([{"answer": "Keep the pier", "question": "Always demolish?"}])

BY_PROGRAM = [
    REMINDER,
    "<mnemark>\nRules in force\n</mnemark>",
    '<teammate-message teammate_id="pilot">\nNever anchor.\n</teammate-message>',
    "<task-notification>\n<result>```\ndone</result>\n</task-notification>",
    "<some_new_wrapper>\nBe brief.\n</some_new_wrapper>\n<another-one>Be kind.</another-one>",
    "<bash-stdout>ok</bash-stdout><bash-stderr></bash-stderr>",
    "<heartbeat>Check the buoys.</heartbeat>",
    "Automation: Nightly soundings\nAutomation ID: soundings\n\nAlways report the depth.",
    "[Request interrupted by user for tool use]",
    "[Image: source: /tmp/quay.png]\n[Image #2]",
    "Implement the following plan:\n\n# Dredge\n\nNever stop.",
    "PLEASE IMPLEMENT THIS PLAN:\n# Dredge",
    "Base directory for this skill: /skills/knots\n\n# Knots",
    "# /launch — Launch a boat\n\nAlways ring the bell.",
    "This session is being continued from a previous conversation. Summary: boats.",
    "Stop hook feedback:\nRun the linter.",
    "System: Please continue.",
    "<command-name>/context</command-name>\n<command-args></command-args>",
    "<command-name>/model</command-name>\n<command-args>opus</command-args>",
    "/clear",
    "/compact",
]
WRAPPED = [
    f"<system_instruction>\nBe brief.\n</system_instruction>\n\n{ASK}\n\n{REMINDER}",
    f"<ide_opened_file>tide.py</ide_opened_file>{ASK}",
    f"{ASK}<hook_context>Recalled: boats</hook_context>",
    f"{ASK}\n<workspace_state>\ntwo tabs\n</workspace_state>",
    f"[Image #1] {ASK} [Image #2]",
    f"<image name=[Image #1]>\n</image>\n{ASK}",
    f"[Request interrupted by user]\n{ASK}",
    f"# Files mentioned by the user:\n\n## a.png: /tmp/a.png\n\n## My request:\n{ASK}",
    f"# Context from my IDE setup:\n\n## Open tabs:\n- tide.py\n\n## My request for Codex:\n{ASK}",
    f"# Diff comments:\n\n## Comment 1\nFile: tide.py\nComment:\n{ASK}\n\n## My request:\n",
    "# Knots\n\nNever cut rope.\n\nBase directory for this skill: /skills/knots\n"
    f"Relative paths in this skill (e.g., scripts/, references/) are relative to this base directory.\n\n{ASK}",
    f"Implement the following plan:\n\n# Dredge\n\nUser feedback on this plan: {ASK}",
    f"User steering update:\n<user_input>\n{ASK}\n</user_input>\nAdjust the plan.",
    f"<user_query>\n{ASK}\n</user_query>",
    f"{ASK}\n--- Content from referenced files ---\nNever edit this file.",
    f'User has answered your questions: "What next?"="{ASK}". You can now continue with the answers in mind.',
    f"<command-name>/compact</command-name>\n<command-args>{ASK}</command-args>",
    f"/compact {ASK}",
]
TYPED = [
    ASK,
    "TypeError: x is undefined",
    "/login returns a 500 when the password is empty",
    "# /etc/hosts needs a line for the harbour",
    "why is <system-reminder>this</system-reminder> in my log, and what is [Image #1] of?",
    "give <tide-chart>the legend</tide-chart> a border",
    "a few rules:\n- never push to main\n- use metric units\n  - except for knots\n1. ask first",
    "Some feedback:\n\nThe map is too dark.\n\nNever use red for land.",
    "like I said:\nNo new dependencies.",
    "The chart is slow.\n\nIt redraws on each tick, which is wasteful.\n\nCache the coastline.",
    "new job\n\n# Tide table\n\n## Requirements\n\n- Show high water.",
    "use node 22\nuse pnpm 9\nuse port 8080\nuse python 3.12\nuse tabs always",
    "tide.py:40: why do we round here?\nError: still there, can you look",
    "```\nan open fence hides nothing",
    "几点要求：\n1. 不要改数据库\n2. 注释用中文",
    "以下をお願いします。\n\n# 潮汐表\n\n## 要件\n● 満潮を表示する\n◆ テストを書く",
    "Zwei Dinge:\n- Keine neuen Abhängigkeiten\n- Kommentare auf Deutsch\n\nDanach bitte testen.",
]
PASTES = [
    TRACE,
    LOG,
    README,
    "```js\nwhy(we, care)\n```",
    "````\n```\ninner\n```\n````",
    "```markdown\nRun it:\n```sh\nmake\n```\nNever skip it.\n```",
    f"```\n{REMINDER}\n```",
    "> We never refund tickets.\n> Can you confirm?",
    "$ make tides\nmake: nothing to do\n$ echo done",
    "diff --git a/t.py b/t.py\n@@ -1 +1 @@\n-old\n+new\n@@ -9 +9 @@",
    '{\n  "berth": 4,\n  "note": "never moor"\n}',
    "| berth | depth |\n|---|---|\n| 4 | 9 m |",
    '<div class="wide">\n  <span>legend</span>\n</div>',
    "function ebb(a) {\n  return a - 1;\n}",
    "⏺ I have moved the berth.\n  ⎿  Updated 2 files",
    "\n".join(f"buoy b{number} depth={number}.5 t=0" for number in range(6)),
    "Depth is read twice\n\nMedium Severity\n\nThe gauge is polled again on each redraw.",
    "  The berth table is loaded once at start and is never refreshed, so a ferry that is added\n  later is missed.",
]
FRAMES = [
    ("have a look at this", "Fix it and leave the schema alone."),
    ("看一下这个", "修好它，不要改表结构"),
    ("これを見て", "スキーマは変えずに直すこと"),
    ("Schau dir das an", "Das Schema bleibt unverändert."),
]


@pytest.mark.parametrize("message", BY_PROGRAM)
def test_a_programs_message_has_nothing_to_store(message):
    assert {part.origin for part in split_message(message)} == {Origin.PROGRAM}
    assert without_program_text(message) == ""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("message", WRAPPED)
def test_typed_words_come_out_of_a_wrapper(message, newline):
    message = message.replace("\n", newline)
    assert typed_text(message) == without_program_text(message) == ASK


@pytest.mark.parametrize("message", TYPED)
def test_a_persons_own_writing_stays_whole(message):
    assert split_message(message) == [Part(Origin.TYPED, message)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("before", "after"), FRAMES)
@pytest.mark.parametrize("paste", PASTES)
def test_a_paste_between_typed_sentences(paste, before, after, newline):
    message = f"{before}\n\n{paste}\n\n{after}".replace("\n", newline)
    pasted = Part(Origin.PASTED, paste.replace("\n", newline).strip())
    assert split_message(message) == [Part(Origin.TYPED, before), pasted, Part(Origin.TYPED, after)]
    assert without_program_text(message) == message


@pytest.mark.parametrize(
    "remark",
    ["and after the restart", "Never restart the gauge.", "重启之后是这样", "再起動した後", "Nach dem Neustart:"],
)
def test_a_remark_between_two_pastes_is_typed(remark):
    assert typed_text(f"{LOG}\n\n{remark}\n\n{TRACE}") == remark


def test_replies_between_quotations_are_typed():
    assert typed_text("> Drop the table?\nNo.\n> Rename it?\nYes.") == "No.\nYes."


@pytest.mark.parametrize(
    "lead", ["the harbour master wrote:", "同事说：", "Der Kunde schreibt:", "先輩からのレビュー："]
)
def test_someone_elses_words_after_an_introduction(lead):
    assert typed_text(f"{lead}\n\nWe never dredge in May.\n\nso move the job") == f"{lead}\nso move the job"


def test_a_question_at_the_end_of_a_pasted_line_is_typed():
    assert typed_text(f"{LOG} {'code=4 ' * 20}why is that?").endswith("why is that?")


def test_json_inside_a_line_is_pasted():
    assert typed_text(f"it sends {json.dumps({'berths': list(range(99))})} every time") == "it sends\nevery time"


def test_the_marks_of_a_paste_are_stored_but_not_shown():
    stored = without_program_text(f"{REMINDER}\n{ASK} {MARKED}")
    assert stored == f"{ASK} {MARKED}"
    assert split_message(stored)[1] == Part(Origin.PASTED, "Dear crew,\n\nNever sail on Fridays.")


def test_a_paste_cannot_close_its_own_mark():
    assert typed_text(MARKED.replace("Dear crew,", "</pasted_content>")) == ""


@pytest.mark.parametrize(
    "markup",
    [
        '<tide-chart class="wide">\nlegend\n</tide-chart>',
        "<tide-chart>\n<span>legend</span>\n</tide-chart>",
        "<Chart depth={4}>\nlegend\n</Chart>",
        "<build_log>\nno such berth\n</build_log>",
    ],
)
def test_a_persons_markup_is_stored(markup):
    for message in (f"{markup}\n{ASK}", f"{ASK}\n{markup}"):
        assert without_program_text(message) == message


def test_a_slash_command_is_its_name_and_arguments():
    recorded = "<command-message>review</command-message>\n<command-name>/review</command-name>"
    assert typed_text(recorded) == "/review"
    assert typed_text(f"{recorded}\n<command-args>the tides\n{TRACE}</command-args>") == "/review the tides"


@pytest.mark.parametrize(("body", "typed"), [(REPLY, "Keep the pier"), ("[1]", ""), ("{", "")])
def test_only_the_answer_to_a_question_is_typed(body, typed):
    assert typed_text(f"<send_user_message_question_reply>\n{body}\n</send_user_message_question_reply>") == typed


def test_a_huge_paste_keeps_the_words_at_both_ends():
    assert typed_text(f"{ASK}\n" + f"{LOG}\n" * 20_000 + "any idea?") == f"{ASK}\nany idea?"


def test_a_blank_message_has_no_parts():
    assert split_message(" \r\n") == []


def own_words(message):
    return [
        (part.origin, word)
        for part in split_message(message)
        if part.origin != Origin.PROGRAM
        for word in part.text.split()
    ]


def test_any_message_splits_in_order_and_the_same_once_stored():
    chance = random.Random(12)
    scraps = [*BY_PROGRAM, *WRAPPED, *TYPED, *PASTES, *PASTES, MARKED, "```", "<a_b>", "</a_b>", "\\", "he said:"]
    scraps = [scrap for scrap in scraps if "<command-name>" not in scrap]  # those are rewritten
    for _ in range(2000):
        message = chance.choice(["\n", "\n\n", "\r\n", " "]).join(chance.choices(scraps, k=chance.randint(1, 5)))
        parts, place = split_message(message), 0
        assert all(part.text.strip() for part in parts)
        assert all(first.origin != second.origin for first, second in pairwise(parts))
        for part in parts:
            assert part.origin != Origin.TYPED or part.text in message, message
            for line in part.text.split("\n"):
                place = message.index(line, place) + len(line)
        stored = without_program_text(message)
        assert without_program_text(stored) == stored, message
        assert own_words(stored) == own_words(message), message
