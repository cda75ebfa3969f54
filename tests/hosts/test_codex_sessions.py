"""What a Codex session's rollout makes of the task."""

import pytest

from support.codex_log import Rollout
from support.sandbox import Chat, commit, git, run

REQUEST = "make the refund webhook idempotent and add a test"


@pytest.fixture
def codex(home, project):
    return Rollout(home, project)


def test_what_codex_rolled_back_leaves_the_task_and_stays_in_the_history(codex):
    codex.item("UserMessage", content=REQUEST)
    codex.item("UserMessage", content="now add a test for the Rust importer. Never use the ORM.")
    assert "Rust" in codex.task()["request"]["text"]
    codex.write("event_msg", type="thread_rolled_back", num_turns=1)
    task = codex.task()
    assert task["request"]["text"] == REQUEST
    assert not [rule for rule in task["rules"] if "ORM" in rule["text"]]
    assert "Rust" in run("search", "importer").stdout


def test_an_older_codex_keeps_its_commands_after_a_plan(codex):
    codex.item("Plan", text="1. Build it")
    codex.write("response_item", type="function_call", name="shell", call_id="c", arguments='{"command": "tox"}')
    codex.write("response_item", type="function_call_output", call_id="c", output="Exit code: 2\nOutput:\n1 failed")
    check = codex.task()["last_test"]
    assert (check["command"], check["outcome"]) == ("tox", "failed")


def test_a_file_that_codex_moved_is_listed_under_its_new_name(codex, project):
    changes = {str(project / "a.py"): {"type": "update", "move_path": str(project / "b.py")}}
    codex.item("FileChange", changes=changes, status="completed")
    assert codex.task()["files"] == [{"path": "a.py"}, {"path": "b.py"}]


def test_an_excluded_windows_folder_is_known_from_codexs_url(codex, store):
    store.mkdir()
    (store / "config.toml").write_text("[projects]\nexclude = ['C:/work/client']\n")
    for folder in ("shop", "client"):
        codex.item("CommandExecution", command=f"pytest {folder}", cwd=f"file:///C:/work/{folder}", exit_code=2)
    assert codex.task()["last_test"]["command"] == "pytest shop"


@pytest.mark.git
def test_a_branch_made_during_a_codex_session_is_the_tasks_branch(codex, project):
    commit(project)
    codex.item("UserMessage", content=REQUEST)
    codex.task()
    git(project, "checkout", "-q", "-b", "refunds")
    codex.task()
    codex.item("AgentMessage", content="Working on it.", phase="commentary")
    git(project, "checkout", "-q", "main")
    assert "on refunds" in Chat(project).start().context


def test_an_older_codexs_command_is_running_until_it_ends(codex):
    output = "Process running with session ID 4\nOutput:\ncollecting"
    codex.write("response_item", type="function_call", name="exec_command", arguments='{"cmd": "pytest"}', call_id="c")
    codex.write("response_item", type="function_call_output", output=output, call_id="c")
    assert codex.task()["last_test"]["outcome"] == "unknown"
    codex.write("event_msg", type="exec_command_end", call_id="c", command=["pytest"], exit_code=1)
    assert codex.task()["last_test"]["outcome"] == "failed"
