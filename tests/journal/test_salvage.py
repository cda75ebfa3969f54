import pytest

from mnemark import Memory
from support.sandbox import run, run_json
from support.tasks import in_force


@pytest.mark.parametrize("how", ["page", "cut"])
def test_what_can_still_be_read_of_a_damaged_journal_comes_back(chat, project, store, how):
    chat.user("tidy the importer")
    chat.stop()
    with Memory.open(project) as memory:
        memory.tasks.write_checkpoint("The parser is done.", session=chat.session)
        memory.tasks.add_rule("Keep the old flags", chat.session)
    for number in range(40):
        chat.exchange(f"heron {number} " + "wades on " * 200, "Seen.")
    chat.stop()
    chat.path.unlink()
    (journal,) = (store / "journal").glob("*.db")
    data = journal.read_bytes()
    page = data.index(b"heron 30 ") // 4096 * 4096
    journal.write_bytes(data[:page] + (b"\xff" * 4096 + data[page + 4096 :] if how == "page" else b""))

    run("search", "heron")
    assert list(journal.parent.glob("*.damaged-*"))
    assert run_json("search", "heron")["total"] >= (36 if how == "page" else 25)
    assert in_force(run_json("task", "show", "--session", chat.session)) == ["Keep the old flags"]
    with Memory.open(project) as memory:
        assert [event.text for event in memory.tasks.checkpoints(chat.session)] == ["The parser is done."]
