"""Say it once: what is recorded as lasting, who is given it, and what ends it."""

import pytest

from mnemark import Memory
from mnemark.core.errors import Refused
from mnemark.session.rule_reminder import REMINDER
from mnemark.session.unjudged import BYTES_IN_BRIEF
from mnemark.task import candidates
from support.events import section
from support.sandbox import Chat, call_tool, new_repository, run, run_json

PNPM = "we use pnpm in this repo, never npm"


def said(project, *messages, days_ago=2):
    chat = Chat(project, days_ago)
    chat.start()
    for message in messages:
        chat.exchange(message, "Done.")
    chat.stop()
    return chat


def brief(project):
    """Without the lines on the last sessions, which quote how each began."""
    return "\n".join(line for line in Chat(project).start().context.splitlines() if "; last turn: " not in line)


def lasting():
    return [rule["text"] for rule in run_json("rules")["rules"]]


def summarised(chat, summary):
    chat.hook("PostCompact", trigger="auto", compact_summary=summary)


def test_a_recorded_rule_reaches_every_window_once_as_typed(project):
    chat = said(project, f"add zod. {PNPM}")
    chat.call("task_update", rule="We use PNPM in this  repo, never npm", scope="project", explanation="For installs.")
    (rule,) = run_json("rules")["rules"]
    assert (rule["text"], rule["status"], rule["scope"], rule["session"]) == (PNPM, "active", "project", chat.session)
    assert f"mnemark rules lift {rule['id']}" in chat.stop().notice
    assert not chat.stop().notice

    later = Chat(project)
    subagent = later.hook("SubagentStart", agent_id="a1").context
    later.exchange("fix the footer", "Looking.")
    for given in (brief(project), subagent, later.compact(), call_tool(project, "task_update", {}, host="cursor")):
        assert given.count(PNPM) == 1
        assert f'"{PNPM}" ({rule["at"][:10]}, this project) · the agent\'s reading: For installs.' in given
    assert section(chat.compact(), "rules").count(PNPM) == 1


def test_only_typed_words_last_and_only_when_judged_to(project):
    chat = said(project, "Never touch anything under legacy/.", "don't commit the fixtures yet")
    assert "[quote-not-found]" in chat.call("task_update", rule="always force push", scope="project")
    chat.call("task_update", rule="don't commit the fixtures yet", scope="task")
    assert lasting() == []
    offered = section(brief(project), "earlier")
    assert "legacy/" in offered
    assert "fixtures" not in offered


def test_lifting_retires_exactly_one_rule_and_takes_later_words(project):
    first = said(project, "Never push", "Never push --force to release")
    for rule in ("Never push --force to release", "Never push"):
        run("rules", "add", rule)
    first.stop()
    chat = Chat(project, days_ago=-1)
    chat.start()
    chat.exchange("pushing is fine now", "Noted.")
    assert "[quote-not-found]" in chat.call("task_update", lift="Never push", quote="go ahead and push")
    assert "[updated]" in chat.call("task_update", lift="Never push", quote="pushing is fine now")
    assert "[updated]" not in chat.call("task_update", lift="Never push", quote="pushing is fine now")
    run("rules", "lift", "Never push", code=1)
    assert lasting() == ["Never push --force to release"]
    assert '"Never push"' not in brief(project)


def test_words_from_before_a_rule_cannot_lift_it(project):
    old = said(project, "npm is fine for this one", days_ago=5)
    said(project, PNPM).call("task_update", rule=PNPM, scope="project")
    assert "[quote-not-found]" in old.call("task_update", lift=PNPM, quote="npm is fine for this one")
    assert lasting() == [PNPM]


def test_a_rule_that_the_user_dropped_stays_dropped_until_restored(project):
    chat = said(project, PNPM, "now the footer")
    chat.call("task_update", rule=PNPM, scope="project")
    rule = run_json("rules", "lift", "pnpm")
    assert "[rule-lifted]" in chat.call("task_update", rule=PNPM, scope="project")
    summarised(chat, f'RULE LASTING: "{PNPM}"')
    assert PNPM in section(chat.compact(), "lifted")
    assert PNPM not in brief(project)
    run("restore", rule["id"])
    assert lasting() == [PNPM]


def test_an_agent_cannot_rewrite_or_forget_a_rule_as_a_note(project):
    rule, chat = run_json("rules", "add", PNPM), said(project, "fix the footer")
    assert "[user-only]" in chat.call("memory_forget", ids=[rule["id"]])
    with Memory.open(project) as memory:
        memory.workspace.caller.is_agent = True
        with pytest.raises(Refused, match="user's own words"):
            memory.update(rule["id"], "use npm")
    assert lasting() == [PNPM]


def test_the_summariser_keeps_and_lifts_but_never_a_pinned_rule(project):
    chat = said(project, PNPM, "reply in British English", "hold off on the docs")
    summary = f'RULE LASTING: "{PNPM}"\nRULE LASTING: "reply in British English"\nRULE LASTING: "skip the tests"'
    for _ in range(2):
        summarised(chat, f'{summary}\nRULE IN FORCE: "hold off on the docs"')
    assert lasting() == [PNPM, "reply in British English"]
    run("rules", "pin", "British")
    later = said(project, "any language or tool is fine now", days_ago=1)
    ended = 'BY: "any language or tool is fine now"'
    summarised(later, f'RULE LIFTED: "{PNPM}" {ended}\nRULE LIFTED: "reply in British English" {ended}')
    assert lasting() == ["reply in British English"]
    assert not run_json("rules", "unpin", "British")["pinned"]


def test_a_pinned_rule_lasts(project):
    said(project, "add the importer")
    run("task", "rule", "add", "ask before adding a dependency")
    run("task", "rule", "pin", "dependency")
    assert "this project, pinned" in section(brief(project), "rules")
    run("task", "rule", "lift", "dependency")
    assert lasting() == []


def test_a_rule_for_all_projects_waits_for_a_yes_in_any_of_them(home, project, monkeypatch):
    said(project, "no emoji in any of my repos").call("task_update", rule="no emoji", scope="everywhere")
    (rule,) = run_json("rules")["rules"]
    monkeypatch.chdir(other := new_repository(home / "other"))
    question, start = f"mnemark rules scope {rule['id']} everywhere", Chat(other).start()
    assert question in start.notice
    assert question in run("status").output
    assert "emoji" not in start.context
    run("rules", "scope", rule["id"], "everywhere")
    start = Chat(other).start()
    assert "all projects" in section(start.context, "rules")
    assert question not in start.notice

    chat = said(other, "emoji are fine in this changelog", days_ago=1)
    assert "this task only" in chat.call("task_update", lift="no emoji", quote="emoji are fine in this changelog")
    assert "no emoji" in section(chat.compact(), "lifted")
    assert lasting() == ["no emoji"]


def test_unjudged_words_are_quoted_with_what_took_them_back_until_they_age(project):
    said(project, "always ask before touching the schema", days_ago=40)
    said(project, PNPM, "ok", "```\nnever use yarn in this repo\n```", days_ago=3)
    said(project, "you can use npm again from now on", days_ago=1)
    offered = section(brief(project), "earlier")
    assert offered.index(PNPM) < offered.index("npm again")
    assert not any(word in offered for word in ("schema", "yarn", '"ok"'))
    assert lasting() == []


def test_unjudged_words_outlast_a_compaction_unless_the_session_went_back_to_them(project):
    said(project, PNPM, "never mock the database in tests")
    offered = section(said(project, "add the importer", "you can use npm again", days_ago=0).compact(), "earlier")
    assert "never mock the database" in offered
    assert "npm" not in offered


def test_quotations_keep_to_their_budget_and_are_read_from_the_cache(project, memory, monkeypatch):
    said(project, *(f"never touch module{n} without asking owner{n} first" for n in range(70)))
    assert BYTES_IN_BRIEF / 2 < len(section(brief(project), "earlier").encode()) <= BYTES_IN_BRIEF
    monkeypatch.setattr(candidates, "current_task", None)
    assert candidates.recent(memory.workspace.journal)


def test_words_that_may_end_a_lasting_rule_are_quoted_before_likelier_ones(project):
    said(project, PNPM, days_ago=3).call("task_update", rule=PNPM, scope="project")
    said(project, "you can use npm again", *(f"please don't reformat module{n}" for n in range(55)))
    assert "npm again" in section(brief(project), "earlier")


def test_candidates_are_paged_accepted_and_dismissed(project):
    chat = said(project, PNPM, "please don't reformat files you did not change")
    ids = {each["text"]: each["id"] for each in run_json("rules", "candidates")["candidates"]}
    assert ids[PNPM] in chat.call("memory_learn")
    assert "[no-match]" in chat.call("memory_learn", page=2)
    chat.call("memory_learn", accept=[ids.pop(PNPM)])
    run("rules", "dismiss", *ids.values())
    assert run_json("rules")["rules"][0]["record"]
    assert run_json("rules", "candidates")["candidates"] == []
    assert "reformat" not in section(brief(project), "earlier")
    assert "rules candidates" in run("rules", "accept", "c0", code=1).output


def test_a_repeated_rule_rises_and_a_repeated_template_does_not(project, memory):
    template = "Never edit the tests. " + " ".join(
        f"Then look at part {n} of the report and sum it up." for n in range(14)
    )
    for days in (3, 2):
        said(project, template, "Never use default exports.", days_ago=days)
    assert [each.text for each in memory.rules.repeated()] == ["Never use default exports."]
    assert memory.rules.candidates()[0].text == "Never use default exports."


@pytest.mark.parametrize(
    ("prompt", "is_asked"),
    [(PNPM, True), ("以后都用 pnpm，不要用 npm", True), ("why is ci slow", False), (f"```\n{PNPM}\n```", False)],
)
def test_the_agent_is_asked_only_about_typed_words_that_may_be_a_rule(chat, prompt, is_asked):
    assert (REMINDER in chat.prompt(prompt).context) == is_asked


def test_an_agent_that_gives_no_scope_is_told_that_the_rule_will_not_last(project):
    chat = said(project, PNPM, "don't commit the fixtures yet")
    assert 'for this task only (if it is meant for later work too, send it again with scope "project")' in chat.call(
        "task_update", rule=PNPM
    )
    assert lasting() == []
    assert "it lasts" in chat.call("task_update", rule=PNPM, scope="project")
    assert "send it again" not in chat.call("task_update", rule=PNPM)
    assert "send it again" not in chat.call("task_update", rule="don't commit the fixtures yet", scope="task")
    assert lasting() == [PNPM]


def test_adding_a_rule_names_those_that_say_the_opposite(project):
    older = run_json("rules", "add", PNPM)["id"]
    assert "clash" not in run("rules", "add", "never edit a migration that has shipped").output
    assert f"mnemark rules lift {older}" in run("rules", "add", "we use npm in this repo, never pnpm").output
    assert run_json("rules", "add", "we use npm in this repo, never pnpm")["clashes"] == [older]


def test_the_doctor_does_not_ask_for_words_to_be_added_to_a_rule(project):
    run("rules", "add", PNPM)
    assert "missing-why" not in run("doctor").output
