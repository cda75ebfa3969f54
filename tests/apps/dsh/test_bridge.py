import json
import subprocess

import pytest

from mnemark.hosts.dsh import transcript
from mnemark.search import semantic
from mnemark.store.config import Config
from support.dsh_log import DshLog
from support.embedding_model import model_folder
from support.sandbox import run, run_json

RULE = "Never touch the vendor folder."
OPERATIONS = ("offered", "call", "step", "before_tool", "stop", "pressure", "summary", "abandoned", "receipt")


@pytest.fixture
def log(project):
    session = DshLog(project)
    session.prompt(f"Fix the importer. {RULE}")
    session.assistant("On it.")
    return session


def test_the_child_answers_past_bad_lines_and_ends_with_its_input(project):
    lines = b'\xff{\n[1]\n{"id": 1, "op": "tools"}\n{"id": 2, "op": "newer"}\n'
    done = subprocess.run(["mnemark", "dsh-bridge"], input=lines, capture_output=True, timeout=60)
    answers = {answer["id"]: answer["result"] for answer in map(json.loads, done.stdout.splitlines())}

    assert (done.returncode, done.stderr) == (0, b"")
    assert {tool["name"] for tool in answers[1]["tools"]} <= transcript.OWN_TOOLS
    assert "mnemark setup dsh" in answers[2]["error"]
    assert {fault["code"] for fault in run_json("status")["faults"]} == {"payload-invalid", "plugin-outdated"}


@pytest.mark.parametrize("junk", [None, 7, "\0\ud800", [[]], {"a": None}])
def test_no_payload_raises(log, junk):
    keys = ("held", "messages", "commands", "arguments", "tool", "settings", "used", "tokens", "errors", "ours", "cwd")
    for operation in OPERATIONS:
        assert json.dumps(log.ask(operation, **dict.fromkeys(keys, junk))).startswith("{")


def test_a_broken_config_is_told_once_closes_the_store_and_stops_no_other_work(log, store):
    (store / "config.toml").write_text("[modes\n")
    first, second = log.ask("offered"), log.ask("stop")

    assert "config.toml" in first["notice"] and not second["notice"] and "tools" not in first
    assert log.ask("before_tool", tool="read", arguments={"file_path": str(store / "notes/a.md")})["refusal"]
    assert "refusal" not in log.ask("before_tool", tool="write", arguments={"file_path": "a.py"})
    assert not {"text", "refusal"} & log.summary().keys()
    assert [fault["code"] for fault in run_json("status")["faults"]] == ["config-invalid"]


def test_damaged_caches_are_rebuilt_in_mid_session(project, store):
    run("save", "Deploys go through the staging gate", "--type", "feedback")
    DshLog(project).prompt("hello")
    for cache in (store / "cache").glob("*.db"):
        cache.write_bytes(b"not a database" * 500)
    assert "staging gate" in DshLog(project).prompt("hello")


def test_a_note_that_bears_on_a_prompt_is_recalled_once(project, memory):
    for number in range(30):
        memory.save(f"Service {number} listens on port {8000 + number}", force=True)
    memory.save("Refund webhooks arrive twice from the vendor.\n\nDeduplicate them on {{event.id}}.", name="twice")
    log = DshLog(project)
    assert "{{event.id}}" not in log.prompt("hello")
    assert "{{event.id}}" in log.prompt("why do refund webhooks arrive twice from the vendor?")
    assert log.prompt("so refund webhooks arrive twice from the vendor") == ""


@pytest.mark.network
def test_with_search_by_meaning_on_a_paraphrase_recalls_a_note(project, memory):
    memory.save("Erasure requests anonymise a customer's personal data.", name="erasure")
    log, paraphrase = DshLog(project), "a client wants their private information wiped"
    log.prompt("hello")
    assert log.prompt(paraphrase) == ""
    run("config", "set", "search.semantic", "true")
    run("config", "set", "search.model", model_folder())
    semantic.load(Config.load(memory.workspace.home))
    assert "erasure.md" in log.prompt(paraphrase)


def test_an_excluded_project_gets_nothing_even_after_the_agent_moves_out(project, home):
    run("config", "set", "projects.exclude", project)
    log = DshLog(project)
    assert log.prompt("hello") == ""
    assert log.ask("offered", cwd=str(home)) == {"tools": []}
    assert log.call("memory_save", content="A fact").startswith("[excluded]")


def test_a_reader_is_given_memory_and_adds_none(project, memory):
    memory.save("Answer briefly", type="feedback")
    log = DshLog(project, read_only=True)
    assert "Answer briefly" in log.prompt("Fix the importer")
    log.ask("stop")
    assert log.call("memory_save", content="A fact").startswith("[read-only]")
    assert log.summary() == {} and memory.tasks.all() == []


def test_the_summary_fits_what_it_replaces_or_is_refused(log, memory):
    text = log.summary()["text"]
    assert RULE in text and "ctx_history" in text and "ctx_notes" in text
    assert log.summary(tokens=len(text) // 4)["code"] == "too-small"
    log.ask("abandoned")
    assert memory.tasks.receipts(log.session) == []


def test_the_model_summarises_what_the_journal_never_got(project):
    log = DshLog(project)
    log.user(f"Fix the importer. {RULE}")
    run("setup", "dsh", "--no-history")
    log.prompt("and add a test")
    assert log.summary() == {}
    assert log.summary(ours=True)["code"] == "not-recorded"


def test_the_gate_holds_a_manual_rollover_once(log):
    run("config", "set", "task.gate_manual_compaction", "true")
    assert log.summary(trigger="manual")["code"] == "held"
    assert RULE in log.summary(trigger="manual")["text"]


def test_rollover_is_due_below_the_threshold_that_dsh_reports_and_not_twice_running(log):
    def is_due(used):
        settings = {"thresholdRatio": 0.8, "headroomTokens": 2000, "maxTokens": 18_000}
        return log.ask("pressure", used=used, window=40_000, settings=settings, automatic=True).get("roll_over", False)

    assert [is_due(used) for used in (18_999, 19_000, 19_500, 5000, 19_500)] == [False, True, False, False, True]


@pytest.mark.parametrize(
    ("outcome", "code"),
    [
        ({"engine": False, "errors": []}, "[no-engine]"),
        ({"engine": True, "errors": [{"code": "busy", "message": "x"}]}, "[busy]"),
        ({"engine": True, "errors": [{"message": "general"}, {"message": "disk full"}]}, "dsh says: disk full"),
    ],
)
def test_a_receipt_names_the_cause_of_a_refusal(log, outcome, code):
    receipt = log.ask("receipt", **outcome)
    assert not receipt["ok"] and code in receipt["text"]
