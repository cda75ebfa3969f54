"""The user's answers to an agent's questions, on each host."""

import json

import pytest

from support.codex_log import Rollout
from support.dsh_log import DshLog
from support.sandbox import run_json
from support.tasks import in_force

REQUEST = "make the refund webhook idempotent and add a test"


QUESTIONS = [
    {"id": "store", "question": "Where should event ids go?", "options": [{"label": "Never use Redis"}]},
    {"id": "schema", "question": "May I change the schema?", "options": [{"label": "Yes"}]},
]


TYPED = "Never edit an existing migration."


@pytest.fixture
def codex(home, project):
    return Rollout(home, project)


def assert_answered(task):
    assert [answer["text"] for answer in task["answers"]] == ["Never use Redis", "Yes", TYPED]
    assert in_force(task) == [TYPED]  # an option is the agent's wording
    assert task["request"]["text"] == REQUEST


def test_answers_to_claude_codes_questions_are_handed_over(chat):
    chat.user(REQUEST)
    first, second = (question["question"] for question in QUESTIONS)
    detail = {"answers": {first: "Never use Redis", second: "Yes"}, "annotations": {second: {"notes": TYPED}}}
    chat.tool("AskUserQuestion", {"questions": QUESTIONS}, "Answered.", detail=detail)
    assert_answered(chat.task())
    assert """chose "Never use Redis" (after the agent's "Where should event ids go?")""" in chat.compact()
    assert run_json("search", "schema", "--role", "user")["total"] == 2
    assert chat.call("task_update", rule=TYPED).startswith("[updated]")
    assert chat.call("task_update", rule="Never use Redis").startswith("[quote-not-found]")


def test_answers_to_codexs_questions_are_handed_over(codex):
    codex.item("UserMessage", content=REQUEST)
    arguments = json.dumps({"questions": QUESTIONS})
    answers = {"store": {"answers": ["Never use Redis"]}, "schema": {"answers": ["Yes", f"user_note: {TYPED}"]}}
    codex.write("response_item", type="function_call", name="request_user_input", arguments=arguments, call_id="c")
    codex.write("response_item", type="function_call_output", output=json.dumps({"answers": answers}), call_id="c")
    assert_answered(codex.task())


def test_answers_to_dshs_questions_are_handed_over(project, memory):
    log = DshLog(project)
    log.user(REQUEST)
    answers = [{"id": "store", "selected": ["Never use Redis"]}, {"id": "schema", "selected": ["Yes"], "custom": TYPED}]
    log.tool("ask_user_question", json.dumps({"answers": answers}), questions=QUESTIONS)
    log.tool("bash", "started background job 3", command="pytest")
    memory.ingest(log.path, "dsh")
    assert_answered(task := run_json("task", "show", "--session", log.session))
    assert task["last_test"]["outcome"] == "unknown"
