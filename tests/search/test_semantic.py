import json
import shutil
import sys
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.search import semantic
from support.embedding_model import model_folder
from support.mcp_process import running_server
from support.sandbox import call_tool, run, run_json, with_client

FACTS = {
    "erasure": "Erasure requests anonymise a customer's personal data.",
    "pooler": "PgBouncer runs in transaction mode, so prepared statements fail.",
    "lunch": "The team eats at the noodle bar on Fridays.",
}
PARAPHRASE = "a client wants their private information wiped"
needs_model = pytest.mark.network


@pytest.fixture
def notes(memory):
    for name, fact in FACTS.items():
        memory.save(fact, name=name, force=True)


@pytest.fixture
def meaning(project, notes):
    run("config", "set", "search.semantic", "true")
    run("config", "set", "search.model", model_folder())
    with Memory.open(project) as memory:
        yield memory


def test_off_by_default(memory, notes, chat):
    assert semantic.embedder(memory.workspace.config) is None
    assert semantic.similar_notes(memory.workspace.catalog, PARAPHRASE, 3) == []
    with running_server():
        assert chat.prompt(PARAPHRASE).raw == ""


@pytest.mark.parametrize(
    ("trouble", "advice"), [("no extra", ".[semantic]"), ("no model", "search.model"), ("damaged", "be loaded")]
)
def test_without_a_model_search_goes_by_words_and_says_so(memory, notes, monkeypatch, home, trouble, advice):
    monkeypatch.setenv("MNEMARK_SEARCH_SEMANTIC", "1")
    monkeypatch.setenv("MNEMARK_SEARCH_MODEL", str(home))
    if trouble == "no extra":
        monkeypatch.setitem(sys.modules, "mnemark.search.embedding", None)
        monkeypatch.delattr(sys.modules["mnemark.search"], "embedding", raising=False)
    for name in ("tokenizer.json", "model.onnx") if trouble == "damaged" else ():
        (home / name).write_text("not one")
    found = memory.search("pgbouncer")
    assert ([hit.name for hit in found.hits], found.codes) == (["pooler"], ["semantic-unavailable"])
    assert advice in run("index", code=1).output
    assert advice in run_json("status")["faults"][0]["message"]


def test_the_second_prompt_hook_of_old_wiring_is_silent_until_setup_removes_it(home, project):
    run("config", "set", "search.semantic", "true")
    run("setup", "claude-code")
    path = home / ".claude/settings.json"
    wanted, old = json.loads(path.read_text()), json.loads(path.read_text())
    assert [len(group["hooks"]) for group in wanted["hooks"]["UserPromptSubmit"]] == [1]
    fields = {"host": "claude-code", "prompt": PARAPHRASE, "session_id": "s", "cwd": str(project)}
    call = {"type": "mcp_tool", "server": "mnemark", "tool": "on_prompt", "input": fields}
    old["hooks"]["UserPromptSubmit"].append({"hooks": [call]})
    path.write_text(json.dumps(old))
    run("setup", "claude-code")
    assert json.loads(path.read_text()) == wanted
    run("config", "set", "search.semantic", "false")
    assert call_tool(project, "on_prompt", fields) == ""
    assert "on_prompt" not in [tool.name for tool in with_client(project, lambda c: c.list_tools()).tools]


@needs_model
def test_notes_and_history_are_found_by_meaning(meaning, chat):
    chat.exchange("my laptop battery drains overnight", "The sleep setting is wrong.")
    meaning.ingest(chat.path)
    found = meaning.search("where do we go for dinner", source="notes")
    assert (found.hits[0].name, found.codes) == ("lunch", ["related-word", "some-words"])
    found = meaning.search("ramen", source="notes")
    assert (found.hits[0].name, found.codes) == ("lunch", ["no-words"])
    assert meaning.search("computer loses charge", source="history").hits[0].text.startswith("my laptop")
    assert not any(hit.event.role == "user" for hit in meaning.search("computer loses charge", role="agent").hits)
    ((note, cosine),) = semantic.similar_notes(meaning.workspace.catalog, FACTS["pooler"], 1)
    assert note.name == "pooler" and cosine == pytest.approx(1, abs=0.03)
    meaning.forget("lunch")
    assert "lunch" not in [hit.name for hit in meaning.search("where do we go for dinner").hits]


@needs_model
def test_vectors_are_a_cache_that_is_filled_bit_by_bit(meaning, store):
    assert "Embedding notes: 3 of 3" in run("index").stderr
    assert run("index").stderr == ""
    Path(meaning.get("lunch").path).write_text("Deploys stop at noon.")
    assert "Embedding notes: 1 of 1" in run("index").stderr
    shutil.rmtree(store / "cache")
    assert run_json("index")[0]["vectors"] == {"notes": 3, "history": 0}


@needs_model
def test_a_warm_hook_recalls_by_meaning_and_a_cold_one_by_words(meaning, chat):
    assert chat.prompt(PARAPHRASE).raw == ""
    with running_server():
        assert any("erasure.md" in chat.prompt(PARAPHRASE).context for _ in range(10))  # once the model has loaded
        assert run_json("brief")["deliveries"][-1]["notes"][0]["why"] == "near the prompt in meaning"
        assert chat.prompt(PARAPHRASE).raw == chat.prompt("how do I centre a div in css").raw == ""
        assert chat.prompt("why does pgbouncer reject prepared statements").context.count("pooler.md") == 1
