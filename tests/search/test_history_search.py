import shutil

import pytest

from mnemark.journal.events import Event, Kind
from mnemark.journal.ingest import store_events
from mnemark.search import history
from support.sandbox import Chat, run_json


def texts(memory, query, **options):
    return [hit.text for hit in memory.search(query, source="history", **options).hits]


def say(memory, session, *messages, host="claude-code", at="2026-01-01T00:00:00Z"):
    events = [Event(Kind.USER, text, key=f"{session}-{n}", at=at) for n, text in enumerate(messages)]
    for position, event in enumerate(events):
        event.position = position
    store_events(memory.workspace.journal, host, session, events)


def test_a_hit_names_its_record_and_shows_neighbours_on_request(memory, chat):
    chat.user("first")
    record = chat.assistant("the walrus")
    chat.user("last")
    memory.ingest(chat.path)
    found = memory.search("walrus", neighbours=1)
    (hit,) = found.hits
    assert (found.total, hit.record_id, hit.session_id) == (1, record, chat.session)
    assert [event.text for event in hit.neighbours] == ["first", "last"]
    assert memory.search("walrus").hits[0].neighbours == []


def test_an_answer_is_helped_by_the_question_before_it(memory):
    say(memory, "a", "hi", "so", "Which port does staging use?", "It listens on 5544.")
    say(memory, "b", "hi", "so", "Which colour is the logo?", "It listens on 8080.")
    found = texts(memory, "staging port listens")
    assert found.index("It listens on 5544.") < found.index("It listens on 8080.")


def test_all_key_words_come_before_some(memory):
    say(memory, "a", "walrus walrus", *["tusk"] * 9, "Some filler. " * 30 + "walrus tusk")
    assert texts(memory, "walrus tusk")[0].endswith("walrus tusk")
    assert len(texts(memory, "walrus tusk", match_all=True)) == 1


def test_tool_output_is_searched_on_request_and_our_own_never(memory, chat):
    chat.exchange("find the walrus", "No walrus here.")
    chat.bash("grep -r tusk", "walrus.txt")
    chat.bash("mnemark search tusk", "the walrus note")
    chat.tool("mcp__mnemark__memory_search", {"query": "walrus"}, "the walrus note")
    memory.ingest(chat.path)
    assert len(texts(memory, "walrus")) == 2
    assert len(texts(memory, "walrus", tools=True)) == 3
    assert texts(memory, "walrus", role="tool") == ["$ grep -r tusk\nwalrus.txt"]
    assert texts(memory, "walrus", role="assistant", tools=True) == ["No walrus here."]


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    """A large journal reads only its rarest words in full. Both ways must find the same."""
    if request.param == "large":
        monkeypatch.setattr(history, "_SCORED_ROWS", 8)
        monkeypatch.setattr(history, "_FINALISTS", 5)


def test_filters(memory, any_size):
    memory.save("A walrus note.")
    say(memory, "old-1", "old walrus", host="codex", at="2020-05-05T10:00:00Z")
    say(memory, "new-1", *[f"new walrus {n}" for n in range(30)])
    for options in (["--host", "codex"], ["--until", "2021-01-01"], ["--session", "old"]):
        found = run_json("search", "walrus", *options)
        assert (found["total"], [hit["text"] for hit in found["hits"]]) == (1, ["old walrus"])
    assert memory.search("walrus", host="claude").total == 30
    assert memory.search("walrus", "history", since="2021-01-01T00:00:00Z").total == 30


def test_rare_and_frequent_words_together(memory, any_size):
    say(memory, "old", "x", "x", "the staging deploy failed", "x", "x", "x", "the walrus deploy", "x", "x", "a walrus")
    for n in range(12):
        say(memory, f"s{n}", f"deploy {n}", "x", "x", f"staging {n}")
    assert texts(memory, "walrus deploy")[0] == "the walrus deploy"
    assert texts(memory, "walrsu deploy")[0] == "the walrus deploy"
    assert texts(memory, "staging deploy")[0] == "the staging deploy failed"
    assert texts(memory, "staging deploy", match_all=True) == ["the staging deploy failed"]
    assert memory.search("walrus deploy").total == 15


def test_a_fork_does_not_repeat_its_parent(memory, chat, project):
    chat.user("the walrus")
    fork = Chat(project)
    fork.path.write_text(chat.path.read_text().replace(chat.session, fork.session))
    memory.ingest(chat.path)
    memory.ingest(fork.path)
    assert texts(memory, "walrus") == ["the walrus"]


@pytest.mark.posix  # Windows does not delete an open file
def test_the_index_follows_the_journal_and_can_be_deleted(memory, store):
    say(memory, "a", "walrus one")
    assert texts(memory, "walrus") == ["walrus one"]
    say(memory, "b", "walrus two")
    assert len(texts(memory, "walrus")) == 2
    journal = memory.workspace.journal
    journal.drop_session(journal.session("a"))
    assert (texts(memory, "walrus"), memory.search("walrus").total) == (["walrus two"], 1)
    shutil.rmtree(store / "cache")
    assert run_json("index")[0]["messages"] == run_json("search", "walrus")["total"] == 1
    journal.drop_session(journal.session("b"))
    assert memory.search("walrus").total == 0


def test_a_negative_number_of_neighbours_is_none(memory):
    say(memory, "one", "first", "the walrus", "last")
    assert [hit.neighbours for hit in memory.search("walrus", neighbours=-1).hits] == [[]]
