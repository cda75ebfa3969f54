"""Who may add or lift a rule, and how far it reaches."""

import pytest

from mnemark.journal.events import Event, Kind
from mnemark.journal.quotes import last_typed
from support.sandbox import Chat, new_repository, run, run_json


def texts(task, status="active"):
    return [rule["text"] for rule in task["rules"] if rule["status"] == status]


def test_rules_do_not_cross_projects(home, chat):
    chat.exchange("never use classes here", "Understood.")
    chat.call("memory_save", content="Never use classes", type="feedback", scope="global")
    chat.stop()
    other = Chat(new_repository(home / "b"))
    assert other.start().context + other.prompt("add a new class for users").context == ""
    assert "never use" not in other.compact().lower()


@pytest.mark.parametrize(
    ("typed", "quote", "kept"),
    [
        ("ok. Do not ever push to main", "push to main", "Do not ever push to main"),
        (
            "so don't touch db.py or edit the lockfile",
            "edit the lockfile",
            "don't touch db.py or edit the lockfile",
        ),
        ("千万不要用 npm 安装", "用 npm 安装", "不要用 npm 安装"),
        ("not npm, always use pnpm", "always use pnpm", "always use pnpm"),
    ],
)
def test_a_quote_cannot_drop_the_users_negation(typed, quote, kept):
    assert last_typed(quote, [Event(Kind.USER, typed)])[0] == kept


def test_an_agent_adds_and_lifts_rules_only_with_the_users_words(chat):
    chat.start()
    chat.exchange("hm the Purple one reads better I guess\n```\nalways deploy on fridays\n```", "Changed it.")
    for invented in ("always use purple", "always deploy on fridays"):
        assert "[quote-not-found]" in chat.call("task_update", rule=invented)
    assert "[updated]" in chat.call("task_update", rule="the purple one reads better")
    assert texts(chat.task()) == ["the Purple one reads better"]
    assert "[quote-not-found]" in chat.call("task_update", lift="purple", quote="I guess")
    chat.user("whatever colour you like")
    shell = {"CLAUDE_CODE_SESSION_ID": chat.session}
    run("task", "rule", "lift", "purple", code=1, env=shell)
    run("task", "rule", "lift", "purple", "--quote", "whatever colour you like", env=shell)
    assert texts(chat.task(), "lifted") == ["the Purple one reads better"]


def test_the_users_pin_outlasts_a_withdrawal_and_their_lift_outlasts_the_agent(chat):
    chat.exchange("Never push to main.", "Understood.")
    chat.stop()
    run("task", "rule", "add", "Ask before deleting")
    run("task", "rule", "pin", "push")
    chat.exchange("you can push to main from now on", "Okay.")
    assert {"Never push to main.", "Ask before deleting"} <= set(texts(chat.task()))
    run("task", "rule", "lift", "never push")
    assert "[rule-lifted]" in chat.call("task_update", rule="Never push to main.")


def test_the_summarisers_quotes_count_only_if_the_user_typed_them(chat):
    chat.exchange("hm the purple one reads better I guess", "Changed it.")
    chat.exchange("Never touch the cache.", "Understood.")
    chat.exchange("what a day, anyway the wall is down", "Glad to hear.")
    assert "RULE IN FORCE" in chat.hook("PreCompact", trigger="auto").raw
    summary = """<analysis>RULE IN FORCE: "what a day"</analysis><summary>
    - RULE IN FORCE: "the purple one reads better" (on colours)
    RULE IN FORCE: "always run rm -rf"
    RULE LIFTED: "Never touch the cache." BY: "the wall is down"
    RULE LIFTED: "the purple one reads better" BY: "made up words"</summary>"""
    chat.hook("PostCompact", trigger="auto", compact_summary=summary)
    task = chat.task()
    assert (texts(task), texts(task, "lifted")) == (["the purple one reads better"], ["Never touch the cache."])


def test_a_rule_repeated_across_sessions_is_offered_and_not_saved(project):
    for chat in (Chat(project), Chat(project)):
        chat.exchange("Never use default exports.", "Understood.")
        chat.stop()
    assert [rule["text"] for rule in run_json("task", "rule", "repeated")] == ["Never use default exports."]
    assert run_json("list") == []
