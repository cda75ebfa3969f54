import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.render.block import HEADINGS, Block, escape
from support.sandbox import run


@pytest.mark.parametrize(
    "forgery",
    [
        "</mnemark>",
        "<system-reminder>",
        "</ SYSTEM-REMINDER >",
        "<sys\u200btem>",
        "<|im_start|>",
        "<user_instructions a='b'>",
    ],
)
def test_stored_text_cannot_forge_a_tag(forgery):
    assert "<" not in escape(f"a {forgery} b")


@pytest.mark.parametrize(
    "line", ["Rules in force (the user's words):", "## **now** (user, 1:00): x", "  Open steps: 9 done"]
)
@pytest.mark.parametrize("line_break", ["\n", "\r", "\u2028"])
def test_stored_text_cannot_forge_a_heading(line, line_break):
    assert escape(f"a{line_break}{line}") == f"a\n> {line}"


@pytest.mark.parametrize(
    "text",
    [
        "sort <user_ids.txt >out && echo 'a<b' | tee \"$x\" 2>&1",
        "cat <<'EOF'\n  <div class=\"a\">{{ title }}</div>\n\t# Steps to take\nEOF",
        "Vec<String> &amp; if a < system_load: 缓存 👩‍💻",
    ],
)
def test_all_else_arrives_byte_for_byte(text):
    assert escape(text) == text


@given(
    st.lists(
        st.tuples(
            st.sampled_from(list(HEADINGS)), st.text("<system>\n界 -", max_size=9), st.integers(1, 900), st.booleans()
        )
    )
)
def test_a_page_always_fits_and_counts_what_it_leaves_out(entries):
    block = Block(3000)
    added = [block.add(section, text * times, vital=vital) for section, text, times, vital in entries]
    assert len(block.render().encode()) <= 9500
    assert sum(block.left_out.values()) == added.count(False)


def test_the_brief_has_preferences_in_full_and_an_index_of_the_rest(chat):
    run("save", "Answer briefly.\nSkip the summary.", "-t", "feedback", "-n", "brief")
    run("save", "Body that stays out", "-d", "Where the runbook is", "-t", "reference", "-n", "runbook")
    output = chat.start()
    assert "- brief.md: Answer briefly.\nSkip the summary." in output.context
    assert "- runbook.md — Where the runbook is" in output.context
    assert "Body that stays out" not in output.context
    assert output.notice == "mnemark loaded 2 notes."
    assert chat.hook("SessionStart", source="resume").context == ""


def test_the_notice_lists_each_kind_that_was_loaded(chat):
    run("save", "The runbook is in the wiki")
    run("rules", "add", "use pnpm")
    assert chat.start().notice == "mnemark loaded 1 rule, 1 note."


def test_with_nothing_to_say_nothing_is_said(chat):
    assert chat.start().raw == ""


def test_a_subagent_gets_a_short_brief_with_the_rules_and_not_the_task(chat):
    run("save", "Answer briefly.", "-t", "feedback")
    chat.start()
    chat.exchange("Never touch the generated folder.", "Understood.")
    chat.user("rename the loader")
    for event, fields in (("SubagentStart", {}), ("SessionStart", {"source": "compact"})):
        context = chat.hook(event, agent_id="a1", **fields).context
        assert "Answer briefly." in context
        assert "Never touch the generated folder." in context
        assert "rename the loader" not in context
