"""Answers, corrections and errors in history search."""

from support.sandbox import Chat, run


def told(memory, project, days_ago, *exchanges):
    chat = Chat(project, days_ago)
    for said, reply in exchanges:
        chat.exchange(said, reply)
    memory.ingest(chat.path)


def test_an_answer_ranks_above_earlier_askings(memory, project):
    question = "why did we drop the redis cache?"
    for days in (5, 4, 3):
        told(memory, project, days, (question, "I cannot tell."))
    told(memory, project, 2, (question, "Evictions lost people's carts."))
    told(memory, project, 9, ("take redis out, it loses carts", "Done."))
    texts = [hit.text for hit in memory.search(question).hits]
    assert texts[0] == "Evictions lost people's carts."
    assert texts.index("take redis out, it loses carts") < texts.index(question)
    assert memory.search(question, role="user").hits[0].text == question


def test_a_later_correction_comes_with_what_it_corrects(memory, project):
    correction = "actually the staging database moved to 6543"
    told(memory, project, 9, ("the staging database listens on port 5433", "Noted."), ("no, use tabs", "Yes."))
    assert memory.search("staging database port").hits[0].later is None
    told(memory, project, 2, (correction, "Noted."))
    (hit,) = memory.search("staging database port", limit=1).hits
    assert ("5433" in hit.text, hit.later.text) == (True, correction)
    assert correction in run("search", "staging database port", "-n", "1").output


def test_an_errors_text_finds_the_output_that_holds_it(memory, chat):
    chat.exchange("is the address of the shop already set?", "Yes.")
    chat.bash("make serve", "bind: address already in use (port 8080)", 2)
    chat.bash("cat notes.txt", "in use: the old address, already")
    memory.ingest(chat.path)
    hits = memory.search("address already in use (port 9090)").hits
    assert [hit.event.data.command for hit in hits if hit.event.role == "tool"] == ["make serve"]
    assert hits[0].event.role == "tool"
    assert all(hit.event.role != "tool" for hit in memory.search("address").hits)
