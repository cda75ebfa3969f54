"""What a person sees after typing a line as people do."""

import json
from datetime import date, timedelta
from pathlib import Path

import click
import pytest

from mnemark.apps.cli import registry
from mnemark.apps.cli.main import cli
from support.sandbox import Chat, commit, new_repository, run, run_json


def groups(group=cli, path=()):
    yield path
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from groups(command, (*path, name))


def test_help_lists_each_command_once_under_a_heading():
    named = [name for section in registry.SECTIONS.values() for name in section]
    assert sorted(named) == sorted(name for name, command in cli.commands.items() if not command.hidden)
    lines = run("--help").output.splitlines()
    for heading, section in registry.SECTIONS.items():
        start = lines.index(f"{heading}:") + 1
        listed = [line.split(maxsplit=1) for line in lines[start : start + len(section)]]
        assert listed == [[name, entry.summary] for name, entry in section.items()]


@pytest.mark.parametrize("path", [*groups()], ids=" ".join)
def test_no_summary_is_cut_off(path):
    assert [line for line in run(*path, "--help").output.splitlines()[1:] if line.endswith("...")] == []


def test_help_is_also_a_word():
    assert run("help").output == run("--help").output
    assert run("help", "task", "show").output == run("task", "show", "--help").output


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("remember this", "`mnemark save`"),
        ("rm old", "`mnemark forget`"),
        ("list --project shop", "--project NAME list"),
        ("task show -C ..", "-C FOLDER task show"),
        ("--json list", "--json goes after the command"),
        ("save we use pnpm", "in quotes"),
        ("purge hunter2", "--text STRING"),
        ("update api-timeout", "Give the new TEXT"),
        ("import mnemark", "`mnemark export` wrote"),
        ("config set brief.budget --add 4000", "not a list"),
    ],
)
def test_bad_usage_says_how_to_mend_it(project, line, advice):
    assert advice in run(*line.split(), code=2).output


def test_bad_usage_is_json_when_that_was_asked_for(project):
    assert json.loads(run("show", "--json", code=2).stdout)["error"]["code"] == "usage"


def test_json_may_come_before_the_subcommand(project):
    assert json.loads(run("review", "--json", "list").stdout) == []


def test_letter_case_does_not_matter_in_commands_and_choices(project):
    run("save", "Keep Commits Small", "-t", "feedback")
    assert [note["body"] for note in run_json("List", "--status", "Active", "-t", "Feedback")] == ["Keep Commits Small"]


def test_relative_paths_start_in_the_folder_given_with_capital_c(project, home):
    blog = new_repository(home / "work/blog")
    chat = Chat(blog)
    chat.prompt("add a feed to the blog")
    chat.stop()
    run("-C", "../blog", "task", "export", "-o", "HANDOFF.md")
    assert (blog / "HANDOFF.md").exists()
    assert run_json("-C", blog, "task", "check")["status"] == "ready"
    assert run_json("task", "check", code=1)["status"] == "missing"


@pytest.mark.git
def test_a_mistyped_citation_is_pointed_out(project):
    commit(project, {"config.py": "TIMEOUT = 30\n"})
    assert "cites confg.py, which is not in" in run("save", "Retries are off", "--cite", "confg.py").output
    assert "cites" not in run("save", "The timeout is 30", "--cite", "config.py").output.partition("\n")[2]


def test_an_empty_list_says_why(project):
    run("save", "The timeout is 30")
    assert "No note has the type 'feedbak'" in run("list", "-t", "feedbak").output
    assert "No note fits" in run("list", "--status", "retired").output


def test_a_list_marks_retired_notes_and_lines_up_chinese_names(project):
    run("save", "运维文档用中文", "-n", "文档")
    run("save", "Use npm", "-n", "tool")
    run("forget", "tool")
    assert sorted(run("list", "--status", "all").output.splitlines()) == [
        "tool  project    project   (archived) Use npm",
        "文档  project    project   运维文档用中文",
    ]


def test_show_prints_a_description_only_if_it_adds_something(project):
    run("save", "The timeout is 30", "-n", "plain")
    run("save", "Retries are off", "-n", "described", "-d", "How the client fails")
    assert run("show", "plain").output.count("The timeout is 30") == 1
    assert "How the client fails" in run("show", "described").output


def test_a_second_exclusion_never_drops_the_first_in_silence(project, home):
    (home / "clients").mkdir()
    assert "does not exist" not in run("config", "set", "projects.exclude", "~/clients").output
    assert "~/taxs does not exist" in run("config", "set", "projects.exclude", "--add", "~/taxs", "--yes").output
    assert run_json("config", "get", "projects.exclude") == ["~/clients", "~/taxs"]
    assert "No longer in the list: ~/taxs." in run("config", "set", "projects.exclude", "~/clients").output


def test_setting_a_list_can_mend_the_config(project, store):
    store.mkdir()
    (store / "config.toml").write_text('[projects]\nexclude = ["relative"]\n')
    run("config", "set", "projects.exclude", "--add", "~/clients", code=1)
    run("config", "set", "projects.exclude", "~/clients", "--yes")
    assert run_json("config", "get", "projects.exclude") == ["~/clients"]


def test_the_start_of_an_items_id_is_enough(project):
    run("save", "The API timeout is 30 seconds")
    run("save", "The API timeout is 60 seconds")
    [item] = run_json("review")
    run("review", "rule", item["id"][:1], "keep-right", code=1)
    assert run_json("review", "rule", item["id"][:5], "keep-right")["item"] == item["id"]


def test_closing_a_task_says_which(chat):
    chat.prompt("add a currency column")
    chat.stop()
    assert "add a currency column" in run("task", "close").output


@pytest.mark.parametrize(("since", "found"), [("yesterday", 0), ("3d", 0), ("8 days ago", 1), ("1w", 1)])
def test_a_date_may_be_counted_back_from_today(project, since, found):
    chat = Chat(project, days_ago=5)
    chat.exchange("look at the webhook", "Done.")
    chat.stop()
    assert len(run_json("trace", "webhook", "--since", since, code=1 - found)) == found


def test_a_purge_that_finds_nothing_says_so(project):
    run("save", "The door code is zebra-quokka")
    assert "was not found" in run("purge", "--text", "zebra-quoka", "--yes").output
    assert "Purged:" in run("purge", "--text", "zebra-quokka", "--yes").output


@pytest.mark.parametrize("by_session", [False, True])
def test_a_purge_names_an_exported_handoff_that_still_holds_it(chat, project, by_session):
    chat.prompt("fix the door, whose code is zebra-quokka")
    chat.stop()
    run("task", "export")
    subject = ("--session", chat.session) if by_session else ("--text", "zebra-quokka")
    assert run_json("purge", *subject, "--yes")["remaining"] == [str(project / "HANDOFF.md")]


def test_an_import_names_what_is_wrong_with_its_format(project, home):
    assert "There is no format 'obsidian'" in run("import", "obsidian", code=1).output
    assert "FORMAT before the PATH" in run("import", home, code=1).output
    (home / "notes").mkdir()
    (home / "notes/tides.md").write_text("Gauges report centimetres.\n")
    assert "1 imported" in run("import", "Basic_Memory", home / "notes").output


def test_a_handoff_pasted_with_no_break_spaces_is_ready(project):
    text = "## Task: refunds\n- Background: webhooks\n- Verified state: tests pass\n- Next step: add a test\n"
    (project / "HANDOFF.md").write_text(text.replace(" ", "\xa0"), "utf-8")
    assert run_json("task", "check")["status"] == "ready"


@pytest.mark.parametrize(("typed", "advice"), [("api-timout", "Did you mean api-timeout?"), ("api", "api-timeout?")])
def test_a_mistyped_name_gets_the_near_ones(project, typed, advice):
    run("save", "The API times out after 60 s", "--name", "api-timeout")
    assert advice in run("show", typed, code=1).output


def test_a_private_note_is_marked_in_the_list_and_never_suggested(memory):
    saved = memory.save("The lease ends in May", name="lease-terms")
    Path(saved.path).write_text("---\nprivate: true\n---\nThe lease ends in May\n")
    assert "(private) The lease" in run("list").output
    assert "lease-terms" not in run("show", "lease", code=1).output


@pytest.mark.parametrize("line", ["edit port", "config edit"])
def test_no_editor_is_started_without_a_terminal(project, line):
    run("save", "The port is 1111", "--name", "port")
    assert "needs a terminal" in run(*line.split(), code=1, env={"EDITOR": "/no/such/vim"}).output


@pytest.mark.parametrize(("typed", "days"), [("tomorrow", 1), ("30d", 30), ("in 2 weeks", 14)])
def test_an_expiry_may_be_counted_from_today(project, typed, days):
    path = run_json("save", "Releases are frozen", "--valid-to", typed)["path"]
    assert f"validTo: {date.today() + timedelta(days)}" in Path(path).read_text()


def test_a_note_that_would_never_be_in_force_is_pointed_out(project):
    assert "expired already" in run("save", "Frozen", "-n", "freeze", "--valid-to", "2020-01-01").output
    assert "expire before" in run("update", "freeze", "--valid-from", "2021-01-01", code=1).output
    assert "expire before" in run("save", "Thawed", "--valid-from", "2w", "--valid-to", "1w", code=1).output


def test_a_search_that_finds_nothing_says_what_to_try(chat):
    chat.user("Make the refund webhook idempotent.")
    chat.bash("PGPORT=55432 pytest")
    chat.stop()
    assert "--tools adds commands" in run("search", "PGPORT").output
    assert "without --host" in run("search", "refund", "--host", "codex").output
    assert run_json("search", "refund", "--host", "Claude")["total"] == 1


def test_status_and_the_project_list_follow_the_project_that_has_memory(project, home):
    run("save", "The port is 1111")
    run("-C", new_repository(home / "visited"), "list")
    elsewhere = new_repository(home / "elsewhere")
    assert run_json("-C", elsewhere, "--project", project.name, "status")["project"]["notes"] == 1
    first, last = run("project", "list").output.splitlines()
    assert ("1 note, 0 sessions" in first, last) == (True, "And 1 empty project; --json lists all.")


def test_a_second_setup_asks_for_no_restart(project):
    assert "Start a new session" in run("setup", "claude-code").output
    assert "Start a new session" not in run("setup", "claude-code").output


def test_an_export_is_never_a_folder_named_like_an_archive(project, home):
    assert "folder or a .zip" in run("export", home / "memory.tar.gz", code=1).output
    assert not (home / "memory.tar.gz").exists()


def test_a_store_moved_into_a_repository_gets_a_warning(project):
    assert ".gitignore" in run("move", project / "store").output


@pytest.mark.parametrize(("typed", "status"), [("in-progress", "in_progress"), ("Completed", "done")])
def test_a_steps_status_may_be_spelled_as_the_hosts_do(chat, typed, status):
    chat.user("Make the refund webhook idempotent.")
    chat.stop()
    assert run_json("task", "step", "Add the table", typed)["status"] == status


def test_a_name_made_from_the_text_does_not_end_in_mid_phrase(project):
    assert run_json("save", "Timeout is 30 s for the refund API")["name"] == "timeout-is-30-s"


def test_an_empty_trace_suggests_only_flags_that_were_not_given(project):
    assert run("trace", "zebra", "--tools", code=1).output == "'zebra' never came up. Try --all.\n"


def test_the_way_back_to_a_version_restores_no_other_note(project):
    run("save", "The port is 1111", "--name", "port")
    run("save", "Keys are kept in the vault", "--name", "keys")
    run("forget", "port", "keys")
    *_, version, advice = run("versions", "port").output.splitlines()
    run(*advice.partition("mnemark ")[2].replace("ID", version.split()[0]).split())
    assert [note["name"] for note in run_json("list")] == ["port"]


def test_pinning_a_repository_leaves_no_file(project):
    assert "already" in run("project", "pin", code=1).output
    assert not (project / ".mnemark-root").exists()


def test_input_past_the_limit_is_refused_even_if_its_start_would_fit(project):
    windows_lines = "one more line\r\n" * 70_000
    assert "[too-large]" in run("save", "-", input=windows_lines.encode("utf-16"), code=1).output
    assert run_json("list") == []
