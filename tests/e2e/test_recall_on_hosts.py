"""Do recalled notes reach the model, by words from the hook and by meaning from the server, each once?"""

import pytest

from support.embedding_model import model_folder
from support.real_hosts import Claude, Codex, sent, setup
from support.sandbox import run, run_json

pytestmark = [pytest.mark.host, pytest.mark.network]


@pytest.mark.parametrize(("name", "host_type"), [("claude-code", Claude), ("codex", Codex)])
def test_recall_by_words_and_by_meaning(memory, project, model, name, host_type):
    memory.save("Erasure requests anonymise a customer's personal data. Invoices stay.", description="Erasure requests")
    memory.save("PgBouncer runs in transaction mode. Prepared statements fail.", description="PgBouncer's mode")
    run("config", "set", "search.semantic", "true")
    run("config", "set", "search.model", model_folder())
    host = host_type(project, model)
    setup(name)
    if name == "codex":
        host.trust_hooks()
    model.script({"text": "Looking."}, {"text": "Looking."})
    session = host.run('a client wants their "private" information\nwiped')
    host.run("why does pgbouncer reject prepared statements", session)
    assert sent(model).count("Invoices stay.") == 1
    assert sent(model).count("Prepared statements fail.") == 1
    assert "on_prompt" not in sent(model)
    assert run_json("status")["faults"] == []
