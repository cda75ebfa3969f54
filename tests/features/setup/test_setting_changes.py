import sys

import pytest

from support.sandbox import Chat, new_repository, run, run_json, write


def test_shortening_history_says_how_much_goes_and_needs_consent(project, home):
    other = new_repository(home / "work/other")
    for folder, days in ((project, 40), (project, 50), (project, 0), (other, 40)):
        chat = Chat(folder, days_ago=days)
        chat.user(f"a pelican of {days} days")
        chat.stop()
    assert "None is that old yet" in run("config", "set", "journal.keep_days", "90").output
    assert "3 sessions in 2 projects" in run("config", "set", "journal.keep_days", "30", code=1).output
    assert run_json("config", "get", "journal.keep_days") == 90
    run("config", "set", "journal.keep_days", "30", "--yes")
    assert run("config", "set", "journal.keep_days", "35").output == "journal.keep_days = 35\n"
    assert "(0 notes and 3 sessions)" in run("purge", "--whole-project", project, code=1).output
    assert "(1 event)" in run("-C", other, "purge", "--session", chat.session[:8], code=1).output


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("projects.exclude", "~/a,~/b", "one path"),
        ("projects.exclude", "~/a ~/b", "one path"),
        ("projects.allow", "~/clients/*", "pattern"),
        ("projects.exclude", "~/cleints", "does not exist"),
        ("llm.base_url", "not a url", "http://"),
        ("llm.base_url", "localhost:11434", "http://"),
        ("llm.key_variable", "sk-made-up", "never the key"),
        ("search.semantic", "true", "extra is missing"),
    ],
)
def test_a_value_that_cannot_work_is_refused(project, store, monkeypatch, key, value, reason):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert reason in run("config", "set", key, value, code=1).output
    assert not (store / "config.toml").exists()


def test_such_a_value_in_the_file_stops_neither_capture_nor_another_change(chat, store, home):
    write(store / "config.toml", '[projects]\nexclude = ["~/clients/*"]\n[llm]\nbase_url = "not a url"\n')
    chat.user("a pelican")
    chat.stop()
    assert run_json("search", "pelican")["total"] == 1
    (folder := home / "Smith, Jones").mkdir()
    run("config", "set", "projects.exclude", "--add", folder)
