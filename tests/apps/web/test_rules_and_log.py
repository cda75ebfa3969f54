import html
import re

from mnemark import Memory
from support.sandbox import Chat, new_repository, run, run_json

RULE = "never push to the release branch"


def test_a_task_rule_that_ended_as_a_lasting_one_comes_back_with_its_pin(client, memory, chat):
    chat.exchange(RULE, "Understood.")
    chat.stop()
    memory.tasks.pin_rule(RULE, chat.session)
    memory.rules.lift(RULE)
    assert "Rules in force" not in memory.tasks.handoff(chat.session)
    page = client.post("/tasks/rule", data={"session": chat.session, "rule": RULE, "action": "add"})
    assert "the lasting rule that it was" in page.text
    assert "Rules in force" in memory.tasks.handoff(chat.session) and memory.rules.get(RULE).pinned


def test_a_rule_from_another_project_leads_to_its_proposal_and_its_conversation(client, home):
    other = new_repository(home / "other")
    chat = Chat(other)
    chat.start()
    chat.exchange(RULE, "Understood.")
    chat.stop()
    chat.call("task_update", rule=RULE, scope="everywhere")
    assert "Answer in other" in client.get("/rules").text
    with Memory.open(other) as theirs:
        fields = {"project": theirs.project.id, "rule": theirs.rules.get(RULE).id, "action": "everywhere"}
    assert "In force in all projects" in client.post("/rules/change", data=fields).text
    address = re.search(r'href="([^"]*)">Conversation', client.get("/rules").text)[1]
    assert re.search(rf'class="user focus">.*?{RULE}', client.get(html.unescape(address)).text, re.S)


def test_a_rule_that_is_gone_or_empty_is_refused(client, memory):
    assert client.post("/rules/change", data={"rule": "nothing", "action": "lift"}).status_code == 404
    assert client.post("/rules/add", data={"text": " ", "scope": "project"}).status_code == 400
    assert client.post("/rules/add", data={"text": RULE, "scope": "task"}).status_code == 400
    assert memory.rules.all(lifted=True) == []


def test_the_log_is_paged_and_covers_each_session_once(client, project):
    for number in range(12):
        chat = Chat(project, days_ago=number)
        chat.exchange(f"look into ticket T{number}x", "Looked.")
        chat.stop()
    first = client.get("/log").text
    second = client.get(re.search(r'rel="next" href="([^"]*)"', first)[1]).text
    assert re.findall(r"ticket T(\d+)x", first + second) == [str(number) for number in range(12)]


def test_the_cli_reopens_a_task_and_cancels_a_resume(memory, project, chat):
    chat.user("rewrite the importer to stream its rows")
    chat.edit("importer.py")
    chat.stop()
    assert "not closed" in run("task", "reopen", code=1).output
    run("task", "close")
    assert run_json("task", "reopen") == {"reopened": chat.session}
    assert len(memory.tasks.unfinished()) == 1

    run("task", "resume")
    assert run_json("task", "resume", "--cancel") == {"cancelled": chat.session}
    assert "No such resume" in run("task", "resume", "--cancel", code=1).output
    assert "Continuing" not in Chat(project).start().context

    run("task", "resume")
    assert "Continuing" in Chat(project).start().context
    assert "Go on with it there" in run("task", "reopen", chat.session, code=1).output


def test_the_demo_shows_a_correction_reaching_the_next_session():
    told = run("demo").output.partition("The next session starts with")[2]
    assert '- "tax rates come from the rates table, never from a constant"' in told
