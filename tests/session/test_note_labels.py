"""A note that is contradicted, unfounded or stale is shown as such."""

import pytest

from support.sandbox import Chat, commit


def test_a_reversed_preference_is_not_given_beside_its_reversal(memory, project):
    memory.save("use npm in this repo", "before", "feedback")
    assert memory.save("we moved to pnpm, stop using npm", "after", "feedback").outcome == "conflict"
    brief = Chat(project).start().context
    assert "we moved to pnpm" in brief and "conflict" in brief and "use npm in this repo" not in brief
    assert all("conflict" in " ".join(hit.labels) for hit in memory.search("npm", "notes").hits)

    memory.upkeep.inbox.resolve(memory.upkeep.inbox.items()[0].id, "keep-right")
    assert [hit.name for hit in memory.search("npm", "notes").hits] == ["after"]
    assert [note.name for note in memory.upkeep.notes.lineage("after")] == ["before", "after"]


def test_an_invented_fact_is_the_agents_claim_with_a_missing_path(project, chat):
    chat.start()
    chat.exchange("Would Redis help here?", "It might.")
    chat.call("memory_save", content="Redis config is at conf/redis.yml", sourceMode="user-explicit")
    assert "[agent's claim; cited code missing: conf/redis.yml]" in Chat(project).start().context


def test_a_full_index_never_keeps_the_claim_and_drops_its_correction(memory, project, store):
    with memory._notes.writer.writing():
        for number in range(249):
            if number == 2:
                memory.save("The ledger listens on port 7001.", "claim", importance=5)
            else:
                memory.save(f"Widget {number} is documented.", f"widget-{number}", force=True)
    memory.save("The ledger listens on port 7002.", "correction")
    for shown in (Chat(project).start().context, next(store.glob("notes/projects/*/MEMORY.md")).read_text()):
        assert "7002" in shown and "7001" not in shown


@pytest.mark.git
def test_a_note_about_code_is_checked_each_time_it_is_shown(memory, project):
    commit(project, {"config.py": "TIMEOUT = 30\nRETRIES = 2\n"})
    memory.save("timeout is 30", "timeout", cites=["config.py"])

    def shown():
        return next(line for line in Chat(project).start().context.splitlines() if "timeout.md" in line)

    config = project / "config.py"
    config.write_text("import os\n\nTIMEOUT = 30\nRETRIES = 4\n")
    assert "[" not in shown()
    config.write_text("import os\n\nTIMEOUT = 60\nRETRIES = 4\n")
    assert "stale: cited code changed" in shown()
    config.write_text("import os\n\nTIMEOUT = 30\nRETRIES = 4\n")
    assert "[" not in shown()
    config.unlink()
    assert "missing" in shown()
