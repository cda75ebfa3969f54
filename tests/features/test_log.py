"""The session log and a file's history."""

import json
import shutil

import pytest

from support.sandbox import Chat, call_tool, commit, git, new_repository, run, run_json, write


def worked(project, request, path, answer, days_ago=0):
    chat = Chat(project, days_ago)
    chat.user(request)
    chat.edit(path)
    chat.assistant(answer)
    chat.stop()
    return chat


def test_the_log_gives_each_sessions_requests_answer_files_and_commits(project):
    chat = worked(project, "round the invoice totals to cents", "invoice.py", "Totals are rounded.")
    chat.user("commit it")
    chat.bash("git commit -am 'Round totals'", "[main 1a2b3c4] Round totals\n 1 file changed")
    chat.bash("git commit -am 'Nothing'", "nothing to commit", 1)
    chat.edit("missed.py", ok=False)
    chat.assistant("Committed.")  # and no hook follows
    (entry,) = run_json("log")["sessions"]
    assert (entry["session"], entry["host"], entry["branch"]) == (chat.session, "claude-code", "main")
    assert [request["text"] for request in entry["requests"]] == ["round the invoice totals to cents", "commit it"]
    assert (entry["outcome"], entry["answer"]["text"], entry["files"]) == ("answered", "Committed.", ["invoice.py"])
    assert [each["hash"] for each in entry["commits"]] == ["1a2b3c4"]
    assert "commit 1a2b3c4 Round totals" in run("log").output


@pytest.mark.git
def test_a_quiet_commit_is_listed_only_if_git_has_it(project, chat):
    chat.user("commit both halves")
    chat.bash("git commit -qm 'First half' | tail")
    chat.bash("git commit -qm 'Second half' | tail")
    commit(project, message="First half")
    chat.stop()
    assert [each["subject"] for each in run_json("log")["sessions"][0]["commits"]] == ["First half"]


def test_the_command_and_the_tools_take_the_same_date_words(project):
    worked(project, "rename the ledger table", "ledger.py", "Renamed.", days_ago=9)
    worked(project, "index the ledger table", "ledger.py", "Indexed.")
    for text in (
        run("log", "--since", "yesterday").output,
        call_tool(project, "ctx_history", {"action": "log", "since": "yesterday"}),
        call_tool(project, "memory_search", {"query": "ledger", "since": "3 days ago"}),
    ):
        assert "index the ledger" in text
        assert "rename the ledger" not in text
    assert "timestamp-parse" in run("log", "--since", "soonish", code=1).output


def test_a_session_of_several_days_shows_only_the_days_asked_for(project):
    chat = worked(project, "rename the ledger table", "old.py", "Renamed.", days_ago=5)
    chat._time += 5 * 86_400
    chat.exchange("now drop the view", "Dropped.")
    chat.stop()
    (late,), (early,) = (run_json("log", flag, "2d")["sessions"] for flag in ("--since", "--until"))
    assert ([each["text"] for each in late["requests"]], late["files"]) == (["now drop the view"], [])
    assert (early["answer"]["text"], early["outcome"], early["files"]) == ("Renamed.", "", ["old.py"])


def test_pages_of_days_run_across_projects(project, home, memory):
    other = new_repository(home / "other")
    for days in (1, 2, 3):
        worked(other if days == 2 else project, f"fix report {days}", "report.py", "Fixed.", days)
    first, second = (memory.log(limit=2, offset=offset, all_projects=True) for offset in (0, 2))
    assert [entries[0].requests[0].text for _, entries in first.days] == ["fix report 1", "fix report 2"]
    assert (first.next_offset, len(second.entries), second.next_offset) == (2, 1, None)
    assert len(memory.log().entries) == 2


def test_what_a_fork_copied_is_told_once(project):
    parent, fork = worked(project, "round the invoice totals", "invoice.py", "Rounded."), Chat(project)
    shutil.copy(parent.path, fork.path)
    fork._time += 60
    fork.exchange("would banker's rounding be better?", "Only for large sums.")
    fork.stop()
    entries = run_json("log")["sessions"]
    assert [(len(each["requests"]), each["same_as"]) for each in entries] == [(1, parent.session), (1, "")]
    assert [change["session"] for change in run_json("why", "invoice.py")["changes"]] == [parent.session]


@pytest.mark.git
def test_why_gives_the_words_around_each_edit_the_commit_and_the_notes(project, monkeypatch):
    worked(project, "retry when the vendor sends an empty page", "src/fetch.py", "It retries three times.", 3)
    chat = Chat(project, 1)
    chat.exchange("the vendor throttles us after ten quick retries", "Shall I back off?")
    chat.user("yes")
    chat.edit("src/fetch.py")
    chat.edit("src/fetch.py")
    chat.assistant(
        "Done.\n- docs/fetch.py is the example, which I have left alone\n- fetch.py now waits twice as long each time"
    )
    chat.stop()
    commit(project, {"src/fetch.py": "pass"}, "Back off")
    commit(project, {"other.py": "pass"}, "Unrelated")
    run("save", "The retry is a correctness fix", "--name", "retry-stays", "--cite", "src/fetch.py")
    monkeypatch.chdir(project / "src")
    history = run_json("why", "fetch.py")
    late, early = history["changes"]
    assert [each["text"] for each in late["before"]] == ["the vendor throttles us after ten quick retries", "yes"]
    assert (late["edits"], late["after"]["text"]) == (2, "[…] - fetch.py now waits twice as long each time")
    assert git(project, "rev-parse", "HEAD~").startswith(late["commit"]["hash"])
    assert early["after"]["text"] == "It retries three times."
    assert [note["name"] for note in history["notes"]] == ["retry-stays"]
    assert "empty page" in call_tool(project, "ctx_history", {"action": "why", "path": "fetch.py"})


@pytest.mark.git
def test_a_commit_that_git_shows_to_lack_the_file_is_not_given_for_it(project, chat):
    commit(project, {"other.py": "pass"}, "Unrelated")
    chat.user("tidy the fetcher")
    chat.edit("fetch.py")
    chat.bash("git commit other.py -m Unrelated", f"[main {git(project, 'rev-parse', '--short', 'HEAD')}] Unrelated")
    chat.stop()
    assert "Unrelated" not in json.dumps(run_json("why", "fetch.py"))


@pytest.mark.parametrize(
    ("file", "advice"), [("util.py", "a/util.py, b/util.py"), ("a", "is a folder"), ("", "Name a")]
)
def test_why_says_what_is_wrong_with_a_path(project, file, advice):
    write(project / "a/util.py", "")
    for folder in "ab":
        worked(project, "add a helper", f"{folder}/util.py", "Added.")
    assert advice in run("why", file, code=1).output


def test_the_preview_of_a_start_holds_the_last_sessions(project):
    worked(project, "round the invoice totals to cents", "invoice.py", "Totals are rounded.")
    assert "round the invoice totals to cents" in run_json("brief", "--next")["text"].partition("Last sessions")[2]


@pytest.mark.parametrize("place", ["src/fetch.py:12", "fetch.py:12:4", "src/fetch.py#L3-L9"])
def test_why_takes_a_place_in_a_file_for_the_file(project, place):
    worked(project, "retry when the vendor sends an empty page", "src/fetch.py", "It retries three times.")
    found = run_json("why", place)
    assert (found["path"], len(found["changes"])) == ("src/fetch.py", 1)
