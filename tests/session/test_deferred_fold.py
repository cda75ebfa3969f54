"""A cold Stop leaves the fold to whoever needs it, and no answer changes."""

from mnemark.task.cache import load_task


def is_folded(memory, chat):
    journal = memory.workspace.journal
    return load_task(journal, chat.session).checked == journal.session(chat.session).last_seq


def say(chat, words):
    chat.exchange(words, "Understood.")
    chat.stop()


def test_the_handoff_has_the_turns_that_were_not_folded(memory, chat):
    say(chat, "fix the export")
    say(chat, "now rename the walrus module")
    assert not is_folded(memory, chat)
    assert "now rename the walrus module" in chat.compact()


def test_a_rule_that_names_a_path_reaches_the_next_edit(chat):
    say(chat, "fix the export")
    say(chat, "From now on never edit legacy/schema.sql")
    assert "never edit legacy/schema.sql" in chat.before_edit("legacy/schema.sql").context


def test_an_edit_shows_the_later_words_that_were_not_folded(memory, chat):
    say(chat, "From now on never edit legacy/schema.sql")
    say(chat, "you may always edit the legacy schema without asking")
    assert not is_folded(memory, chat)
    assert "without asking" in chat.before_edit("legacy/schema.sql").context


def test_a_long_turn_and_a_closed_session_are_folded_at_once(memory, chat):
    say(chat, "fix the export")
    for step in range(250):
        chat.assistant(f"Step {step}.")
    chat.stop()
    assert is_folded(memory, chat)
    say(chat, "thanks, that will do")
    chat.hook("SessionEnd")
    assert is_folded(memory, chat)
