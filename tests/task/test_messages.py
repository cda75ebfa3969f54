"""Which messages make up the request, and what a terse one refers to."""

import pytest

from mnemark.journal.events import Event, Kind
from support.events import agent, edit, task_of, told, user

REQUEST = "add rate limiting to the login route"
WORKING = (user(REQUEST), edit("login.py"), agent("The limiter is in. Next I'll add tests."))
DONE = (user(REQUEST), edit("login.py"), agent("Done. Login is rate limited."))
REVIEW = (
    user("look over the invoice mailer"),
    agent(
        "I see three problems.\n\n1. Totals are rounded twice.\n2. The footer has a dead link.\n"
        "3. Bounces are retried for ever.\n\nNothing else stood out."
    ),
)


def request(*events):
    return [message.text for message in task_of(*events).request]


@pytest.mark.parametrize(
    "after",
    [
        (user("go on"),),
        (user("继续"),),
        (user("thanks!"),),
        (user("what does 429 mean again?"), agent("Too many requests.")),
        (user("btw never log passwords"), agent("Understood."), edit("test_login.py")),
        (user("also count failures per account"), edit("login.py")),
        (user("write the docstrings in numpy style"), agent("Understood, I will from now on.")),
        (user("skip the admin accounts when counting attempts", via="mid_turn"),),
    ],
)
def test_the_request_outlives_what_is_not_a_new_one(after):
    assert request(*WORKING, *after) == [REQUEST, after[0].text]


@pytest.mark.parametrize(
    "said", ["still broken", "same", "nope", "it fails again", "还是不行", "まだ直ってない", "immer noch kaputt"]
)
def test_a_terse_complaint_reopens_the_work_that_was_reported_done(said):
    assert request(*DONE) == []
    assert request(*DONE, user(said)) == [REQUEST, said]


def test_a_long_run_of_follow_ups_keeps_the_message_that_began_it():
    tries = [event for _ in range(20) for event in (user("still broken"), edit(), agent("Fixed."))]
    thread = request(*DONE, *tries, user("same"))
    assert (thread[0], thread[-1]) == (REQUEST, "same")
    assert len(thread) <= 5


def test_a_new_request_takes_over_and_the_earlier_one_is_still_quoted():
    new = "now rename the billing tables to match the glossary"
    task = task_of(*WORKING, user(new))
    assert task.as_dict()["request"]["text"] == new
    assert REQUEST in [statement.text for statement in task.statements]


def test_a_request_that_got_no_reply_does_not_swallow_later_ones():
    aside = (user("what does exit 137 mean"), agent("The process was killed."))
    later = "add a page for the autumn fair with opening times and a map"
    assert request(user("remove the old banner"), edit(), *aside, user(later)) == [later]


@pytest.mark.parametrize("reply", ["yep", "Go ahead and build the merge version", "no, leave it as a table"])
def test_a_reply_comes_with_the_proposal_whether_it_accepts_or_refuses(reply):
    proposal = "I'd merge on order id and filter on updated_at. Shall I go ahead?"
    first, last = task_of(user("make the orders model incremental"), agent(proposal), user(reply)).request
    assert (first.text, last.text, last.context) == ("make the orders model incremental", reply, proposal)


@pytest.mark.parametrize(
    ("said", "named"),
    [
        ("do 1 and 3 please", "13"),
        ("#2", "2"),
        ("I think 2 sounds right", "2"),
        ("1-2", "12"),
        ("只改3", "3"),
        ("2を直して", "2"),
        ("nur 1, bitte", "1"),
    ],
)
def test_items_chosen_by_number_come_with_the_message(said, named):
    first, last = task_of(*REVIEW, user(said)).request
    items = {"1": "rounded twice", "2": "dead link", "3": "retried for ever"}
    assert first.text == REVIEW[0].text
    assert "".join(label for label, words in items.items() if words in last.context) == named


def test_an_option_chosen_by_letter_comes_with_the_message():
    options = agent("Two ways:\n\n**A)** Keep a queue in Redis.\n**B)** Poll the outbox table.\n\nWhich one?")
    context = task_of(user("how do we deliver events?"), options, user("go with B")).messages[-1].context
    assert context == "B) Poll the outbox table. […] Which one?"


@pytest.mark.parametrize(
    "said",
    [
        "upgrade the renderer to version 2.1 across every package",
        "rename templates/v2/receipt.html and update whatever imports the template",
        "set the discount ceiling to 3% for wholesale customers",
        "schedule the nightly digest at 2:30 on weekdays only",
        "raise the attachment limit to 20 megabytes for paid accounts",
        "give the sender a timeout of 3 seconds and log slow calls",
        "add 2 columns to the ledger export for currency and region",
    ],
)
def test_a_number_that_is_no_choice_names_no_item(said):
    assert task_of(*REVIEW, user(said)).messages[-1].context == ""


def test_a_number_that_fits_two_lists_names_neither():
    reply = "Bugs:\n1. A leak\n2. A race\n\nIdeas:\n1. A cache\n2. A queue\n\n" + "The rest reads well. " * 60
    context = task_of(user("review the worker"), agent(reply), user("do 2")).messages[-1].context
    assert "race" not in context
    assert "queue" not in context


def test_a_paste_stays_part_of_its_request_but_is_not_typed():
    (message,) = task_of(user("why does this fail?\n```\nKeyError: 'sku'\n```")).request
    assert message.typed == "why does this fail?"
    assert "KeyError: 'sku'" in message.text


def test_what_a_program_added_is_no_message():
    assert request(*WORKING, user("<system-reminder>Use the todo list.</system-reminder>")) == [REQUEST]


def test_words_for_the_summary_set_no_work():
    task = task_of(*WORKING, user("hold on to the limiter's numbers", via="compact"))
    assert [message.text for message in task.request] == [REQUEST]
    assert task.statements[-1].occasion == "with /compact"


def test_words_said_again_stand_once_where_they_were_said_last():
    task = task_of(*told("keep the diff small", "fix the export", "keep the diff small"))
    assert [statement.text for statement in task.statements] == ["fix the export", "keep the diff small"]


def test_a_message_that_was_stopped_and_typed_again_is_quoted_only_as_retyped():
    stopped = Event(Kind.INTERRUPTED)
    first, second = (f"the review has a comment about the retry loop, please {end}" for end in ("reply", "check it"))
    assert [each.text for each in task_of(user(first), stopped, user(second)).statements] == [second]
