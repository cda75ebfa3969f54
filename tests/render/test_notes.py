"""The brief names every note that fits before it gives any in full."""

import pytest

from mnemark.core.limits import CONTEXT_BYTES
from support.sandbox import run, run_json, write


def fill(memory, preferences, others):
    def note(name, kind, body, extra=""):
        head = f"name: {name}\ntype: {kind}\ndescription: What the team settled about {name}, and why it matters\n"
        write(memory.workspace.notes_folder / f"{name}.md", f"---\n{head}updated: 2026-01-01\n{extra}---\n{body}\n")
        return f"{name}.md"

    names = [note(f"feedback-review-habit-{n}", "feedback", f"Keep habit {n}. " * 110) for n in range(preferences)]
    return note, names + [note(f"project-service-layout-{n}", "project", f"Fact {n}.") for n in range(others)]


@pytest.mark.parametrize("overflow", ["relax", "strict"])
@pytest.mark.parametrize(("preferences", "others"), [(45, 36), (20, 14)])
def test_long_preferences_push_out_no_name(memory, chat, preferences, others, overflow):
    run("config", "set", "brief.overflow", overflow)
    note, names = fill(memory, preferences, others)
    note("tabs", "feedback", "Indent with tabs.", "importance: 4\n")
    brief = chat.start().context
    assert [name for name in names if name not in brief] == []
    assert "Indent with tabs." in brief
    assert "Left out" not in brief
    assert len(brief.encode()) <= (CONTEXT_BYTES if overflow == "relax" else 6200)
    assert overflow == "strict" or "Keep habit" in brief


def test_where_not_all_fit_importance_then_use_then_age_decide(memory, chat):
    note, _ = fill(memory, 0, 400)
    for name, day, extra in [
        ("vital", "2020", "importance: 5\n"),
        ("used", "2020", ""),
        ("idle", "2020", ""),
        ("new", "2026", ""),
    ]:
        path = memory.workspace.notes_folder / note(f"z-{name}", "project", "A fact.", extra)
        path.write_text(path.read_text().replace("2026-01-01", f"{day}-06-01"))
    chat.call("memory_get", ids=["z-used"])
    brief = chat.start().context
    assert [f"z-{name}.md" in brief for name in ("vital", "used", "new", "idle")] == [True, True, True, False]
    assert f"Left out: {404 - brief.count('.md')} notes" in brief


def test_a_rule_is_not_counted_among_the_notes_left_out(memory, chat):
    fill(memory, 0, 400)
    run("rules", "add", "never rebase a shared branch")
    brief = chat.start().context
    assert "never rebase a shared branch" in brief
    assert f"Left out: {400 - brief.count('.md')} notes" in brief


def test_a_promise_is_not_called_a_preference(memory):
    run("config", "set", "notes.preset", "office")
    run("save", "The audit is due on the ninth", "--type", "commitment")
    run("save", "Lead with the result", "--type", "feedback")
    preferences, _, others = run_json("brief", "--next")["text"].partition("Keep in mind:")
    assert "Lead with the result" in preferences and "audit" not in preferences
    assert "The audit is due" in others
