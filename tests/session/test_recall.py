import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from mnemark.core.limits import CONTEXT_BYTES
from support.sandbox import hook, run, run_json

PROMPT = "why does the pgbouncer pool reject prepared statements"
FACT = "PgBouncer runs in transaction mode, so prepared statements fail."


@pytest.fixture
def note(memory):
    return memory.save(FACT, name="pooler")


def write_note(memory, name, header, body=FACT):
    folder = memory.workspace.home.ensure(memory.workspace.notes_folder)
    with open(f"{folder}/{name}.md", "w") as file:
        file.write(f"---\n{header}\n---\n{body}\n")


def recalled(prompt=PROMPT):
    return [note["name"] for note in run_json("brief", "--prompt", prompt)["notes"]]


def test_a_note_is_recalled_once_in_each_context_window(chat, note):
    assert f"- pooler.md: {FACT}" in chat.prompt(PROMPT).context
    assert chat.prompt(PROMPT).raw == ""
    chat.compact()
    assert FACT in chat.prompt(PROMPT).context


def test_what_the_brief_gave_in_full_is_not_recalled(chat, memory):
    memory.save(FACT, type="feedback")
    assert FACT in chat.start().context
    assert chat.prompt(PROMPT).raw == ""


def test_nothing_for_greetings_go_aheads_or_a_word_in_common(chat, memory, note):
    memory.save("Say hello, good morning and thanks; yes, go ahead when it looks good. 好的，继续，谢谢。", force=True)
    for prompt in (
        "hello",
        "good morning!",
        "yes, go ahead",
        "looks good, thanks",
        "好的，谢谢",
        "dark mode please",
        "",
    ):
        assert recalled(prompt) == []
    assert chat.prompt(f"<task-notification>{PROMPT}</task-notification>").raw == ""


def test_a_question_after_a_long_paste_is_recalled(note):
    assert recalled("INFO worker ready\n" * 5000 + PROMPT) == ["pooler"]


def test_at_most_the_configured_number(memory):
    for n in range(5):
        memory.save(f"{FACT} ({n})", force=True)
    assert len(recalled()) == 3
    for limit in (1, 0):
        run("config", "set", "recall.limit", limit)
        assert len(recalled()) == limit


@pytest.mark.parametrize(
    "header", ["private: true", "unapproved: true", "inject: never", "validTo: 2020-01-01", "type: reference"]
)
def test_withheld_notes_are_never_recalled(memory, header):
    run("config", "set", "types.reference.inject", "never")
    write_note(memory, "held", header)
    write_note(memory, "open", "type: project")
    assert recalled() == ["open"]


@pytest.mark.parametrize("link", ["supersedes", "conflicts_with"])
def test_an_old_claim_gives_its_place_to_the_correction(chat, memory, link):
    write_note(memory, "old", "id: first")
    write_note(memory, "newer", f"id: second\n{link}: [first]", "We moved to session pooling.")
    write_note(memory, "newest", f"id: third\n{link}: [second]", "We connect directly now.")
    context = chat.prompt(PROMPT).context
    assert "We connect directly now." in context
    assert "transaction mode" not in context and "session pooling" not in context


def test_notes_that_dispute_each_other_are_both_held_back(memory):
    write_note(memory, "a", "id: first\nconflicts_with: [second]")
    write_note(memory, "b", "id: second\nconflicts_with: [first]")
    assert recalled() == []


def test_a_long_note_keeps_its_ending_and_strict_keeps_the_budget(chat, memory):
    memory.save(f"{FACT}\n{'Background. ' * 150}\nCorrection: only on staging.", name="long")
    context = chat.prompt(PROMPT).context
    assert "Correction: only on staging." in context and len(context.encode()) < CONTEXT_BYTES
    run("config", "set", "brief.overflow", "strict")
    run("config", "set", "brief.budget", 600)
    chat.compact()
    context = chat.prompt(PROMPT).context
    assert "long.md" in context and "transaction mode" not in context and len(context.encode()) < 600


@pytest.mark.parametrize(
    ("cite", "is_shown"),
    [
        *((cite, True) for cite in ("src/db/pool.py#connect", "./src/db/pool.py:10-20", "src/db/", "src/**/*.py")),
        ("pool.py", True),
        *((cite, False) for cite in ("db/pool.py", "src/d", "src/*.ts")),
    ],
)
def test_which_citations_cover_a_file(chat, memory, cite, is_shown):
    write_note(memory, "pooler", f"cites: ['{cite}']")
    assert (FACT in chat.before_edit("src/db/pool.py").context) == is_shown


@pytest.mark.posix  # Windows does not delete an open file
def test_a_citing_note_is_shown_once_even_to_parallel_edits(chat, memory, store):
    memory.save(FACT, name="pooler", cites=["pool.py"])
    shutil.rmtree(store / "cache")
    with ThreadPoolExecutor() as pool:
        contexts = [output.context for output in pool.map(chat.before_edit, ["pool.py"] * 3)]
    assert sum(FACT in context for context in contexts) == 1
    assert chat.prompt(PROMPT).raw == ""
    run("config", "set", "recall.on_edit", "false")
    chat.compact()
    assert chat.before_edit("pool.py").raw == ""


def test_a_subagent_does_not_use_up_its_parents_recall(chat, note):
    assert FACT in chat.hook("UserPromptSubmit", prompt=PROMPT, agent_id="child").context
    assert FACT in chat.prompt(PROMPT).context


def test_brief_shows_what_a_session_got_why_and_what_it_opened(chat, memory, note):
    other = memory.save("Invoices are kept for seven years.", name="invoices")
    assert "No session has been given anything" in run("brief").output
    given = [chat.start().context, chat.prompt(PROMPT).context]
    chat.call("memory_get", ids=["pooler"])
    report = run_json("brief", "--session", chat.session[:6])
    assert [delivery["text"] for delivery in report["deliveries"]] == given
    assert report["bytes"] == len("".join(given).encode())
    (shown,) = report["deliveries"][1]["notes"]
    assert shown["opened"] and shown["why"].startswith("the prompt has pgbouncer")
    assert given[1] in run("brief").output

    chat.tool("Read", {"file_path": other.path}, "…")
    assert run_json("brief")["opened"] == ["invoices", "pooler"]
    assert run_json("brief", "--usage")[0] == {"name": "invoices", "injected": 1, "opened": 1, "both": 1}
    assert "no session" in run("brief", "--session", "zz", code=1).output


def test_types_set_how_the_brief_shows_a_note(memory):
    run("config", "set", "types.reference.inject", "name")
    for kind in ("feedback", "project", "reference"):
        memory.save(f"Body of {kind}.", name=kind, type=kind, description=f"Line of {kind}", force=True)
    text = run_json("brief", "--next")["text"]
    assert "Body of feedback" in text
    assert "Line of project" in text and "Body of project" not in text
    assert "reference.md" in text and "of reference" not in text


def test_a_correction_is_found_through_archived_notes(memory, note):
    memory.save("We moved to session pooling.", name="newer", supersedes=["pooler"])
    memory.save("We connect directly now.", name="newest", supersedes=["newer"])
    assert recalled() == ["newest"]
    memory.forget("newest")
    assert recalled() == []


@pytest.mark.parametrize(
    ("fact", "related", "unrelated"),
    [
        ("No se despliega los viernes por la tarde.", "se despliega el viernes?", "por qué no se ve la imagen de los"),
        ("Die Rechnung wird nicht vor dem Versand erstellt.", "Rechnung vor Versand?", "warum wird die Seite nicht"),
        ("請求書は月末に送信してください。", "請求書の送信はいつですか", "ボタンを青くしてください"),
    ],
)
def test_the_grammar_of_other_languages_is_no_evidence(memory, fact, related, unrelated):
    memory.save(fact, name="fact")
    assert (recalled(related), recalled(unrelated)) == (["fact"], [])


def test_notes_written_by_hand_without_ids_are_told_apart(chat, memory):
    write_note(memory, "one", "type: project")
    write_note(memory, "two", "type: project")
    assert chat.prompt(PROMPT).context.count(FACT) == 2


def test_a_host_is_not_sent_the_memory_that_it_loads_itself(chat, memory, home, project):
    folder = home / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(project)) / "memory"
    folder.mkdir(parents=True)
    (folder / "pooler.md").write_text(FACT)
    assert chat.prompt(PROMPT).raw == ""
    assert FACT in hook(chat.payload("UserPromptSubmit", prompt=PROMPT), "codex").context


def test_a_fact_that_only_an_attached_index_holds_is_recalled(memory, home):
    (folder := home / "vault").mkdir()
    (folder / "MEMORY.md").write_text(f"# Memory\n- [Other](other.md) — a pointer\n- {FACT}\n")
    run("attach", folder)
    assert recalled() == ["MEMORY"]
    (folder / "MEMORY.md").write_text("# Memory\n- [Other](other.md) — a pointer\n")
    assert memory.notes() == []
