from pathlib import Path

import pytest

from mnemark import MnemarkError
from mnemark.text.private import without_private
from support.sandbox import run, run_json, stored_bytes

SPAN = "<private>my sister\nIlse</private>"
GUESSED = [
    ("gbk", "Use pnpm 安装 only"),
    ("cp1252", "Größe zuerst"),
    ("cp932", "Run テスト first"),
    ("cp1251", "Use тест"),
]


@pytest.fixture
def path(memory):
    folder = Path(memory.workspace.notes_folder)
    folder.mkdir(parents=True)
    return folder / "n.md"


def write(path, body, encoding="utf-8"):
    path.write_bytes(f"---\nname: n\ntype: feedback\n---\n{body}\n".encode(encoding))


@pytest.mark.parametrize(
    "text", ["Wrap in <Private> from auth", "a <private>b", "Use <Private><Admin/></Private> here", "<PRIVATE >b"]
)
def test_a_doubtful_span_is_refused_wherever_text_is_saved(memory, store, text):
    memory.save("first", "n")
    for command in (("save", text), ("update", "n", text), ("save", "other", "--description", text)):
        assert "counts as private" in run(*command, code=1).output
    assert [note.body for note in memory.notes()] == ["first"]


@pytest.mark.parametrize(
    "text",
    [
        "Wrap in `<Private><Admin/></Private>` always",
        "Routes:\n```tsx\n<Private>\n  <Admin/>\n</Private>\n```\nand no others",
        "sign takes a PKey<Private>, never bytes",
        'Use <Private role="admin">x</Private> there',
    ],
)
def test_code_called_private_is_kept(memory, text):
    assert memory.save(text).note.body == text


def test_a_lower_case_span_in_code_is_still_private():
    assert without_private("```\npin <private>4711</private>\n```") == "```\npin [private]\n```"


def test_the_user_hears_of_a_prompt_that_is_cut_even_with_notices_off(chat):
    run("config", "set", "brief.notices", "false")
    assert "`<Private>` is never closed" in chat.prompt("wrap it in <Private> and keep the tests").notice
    assert not chat.prompt("ask <private>Ilse</private> first").notice


def test_a_checkpoint_is_not_cut_silently(chat):
    chat.start()
    chat.exchange("guard the routes", "Done.")
    chat.stop()
    assert "never closed" in run("task", "checkpoint", "Wrapped in <Private> so far", code=1).output


def test_the_doctor_and_an_import_name_a_file_that_is_cut(memory, path, tmp_path):
    write(path, "Wrap in <Private> from auth")
    assert "`<Private>` is never closed" in run("doctor").output
    (source := tmp_path / ".engramory-memory").mkdir()
    write(source / "m.md", "Wrap in <Private> from auth")
    assert "`<Private>` is never closed" in run("import", "engramory", source).output


@pytest.mark.parametrize(
    ("text", "expected"),
    [("Call [private] first.", f"Call {SPAN} first.\n"), ("Call first.", f"Call first.\n{SPAN}\n")],
)
def test_an_update_keeps_the_files_span_and_copies_it_nowhere(memory, path, store, text, expected):
    write(path, f"Ask {SPAN} first.")
    memory.update("n", text)
    assert path.read_text().endswith(expected)
    assert memory.upkeep.notes.writer.is_hand_edited(memory.get("n")) is False
    run("snapshot", "restore", run_json("versions", "n")["versions"][0]["snapshot"])
    assert path.read_text().endswith(f"Ask {SPAN} first.\n")
    assert stored_bytes(store).count(b"Ilse") == 1


def test_editing_the_whole_file_and_masking_keep_a_span(memory, path):
    write(path, f"Ask {SPAN} first.")
    memory.rewrite("n", memory.file_text("n")[0].replace("Ilse", "Inge"))
    key = "ghp" + "_" + "Zq7Lm2" * 6
    path.write_text(f"{path.read_text()}{key}\n")
    (item,) = [line for line in run("review", "list").output.split() if len(line) == 10 and line[0] == "i"]
    run("review", "rule", item, "accept")
    assert "Inge</private> first." in path.read_text() and key not in path.read_text()


@pytest.mark.parametrize(("encoding", "body"), GUESSED)
def test_a_guessed_note_keeps_its_bytes(memory, path, encoding, body):
    write(path, body, encoding)
    original = path.read_bytes()
    run("update", "n", "--tag", "x")
    run("forget", "n", "--reason", "过时")
    run("restore", "n")
    assert body.encode(encoding) in path.read_bytes() and memory.get("n").tags == ["x"]
    oldest = run_json("versions", "n")["versions"][-1]["snapshot"]
    run("snapshot", "restore", oldest, "--overwrite-changed")
    for command in ("update n other", "update n --tag café", "share n", "promote n --to agents-md"):
        assert "is not in UTF-8" in run(*command.split(), code=1).output
    with pytest.raises(MnemarkError, match="is not in UTF-8"):
        memory.file_text("n")
    assert path.read_bytes() == original


@pytest.mark.parametrize(("encoding", "line"), GUESSED)
def test_other_guessed_files_keep_their_bytes(memory, project, store, path, encoding, line):
    original = f"# {line}\n".encode(encoding)
    write(path, f"{line} at marzipan-street", encoding)
    (project / "AGENTS.md").write_bytes(original)
    (store / "config.toml").write_bytes(original)
    run("config", "set", "journal.keep_days", "30")
    memory.save("Money is cents.", "money")
    memory.save("José signs off.", "jose")
    run("promote", "money", "--to", "agents-md")
    assert "is not in UTF-8" in run("promote", "jose", "--to", "agents-md", code=1).output
    memory.close()
    run("purge", "--text", "marzipan-street", "--yes")
    assert (project / "AGENTS.md").read_bytes() == original + b"\n## Project memory\n\n- Money is cents.\n"
    assert (store / "config.toml").read_bytes().startswith(original)
    assert path.read_bytes().endswith(f"{line} at [purged]\n".encode(encoding))


@pytest.mark.parametrize("body", ["tput prints \x1b(B\x1b[m and \x1b$B$3\x1b(B", "a+b-c ~{x~}", "é"])
def test_utf8_is_never_taken_for_something_else(memory, path, body):
    write(path, body)
    memory.update("n", tags=["x"])
    assert path.read_bytes().endswith(f"{body}\n".encode())


@pytest.mark.parametrize(
    ("whole", "broken"),
    [("\n---\n", "\n"), ("type:", "tags: [a\ntype:"), ("type:", "validTo: 03/04/2027\ntype:"), ("---\n", "")],
)
def test_a_mended_note_keeps_its_id_versions_and_conflict(memory, whole, broken):
    memory.save("The pool has 8 threads.", "old")
    memory.save("The pool has 12 threads.", "n")
    note = memory.update("n", "The pool has 16 threads.").note
    text = Path(note.path).read_text()
    Path(note.path).write_text(text.replace(whole, broken, 1))
    assert memory.rewrite("n", text).id == note.id
    assert any("12 threads" in version["text"] for version in run_json("versions", "n")["versions"])
    assert "conflict" in run("review", "list").output


def test_what_an_editor_saves_over_is_a_version(memory):
    path = Path(memory.save("first", "n").path)
    opened = path.read_text()
    memory.update("n", "second")
    memory.update("n", "third")
    assert [version["text"].split()[-1] for version in run_json("versions", "n")["versions"]] == ["second", "first"]
    path.write_text(opened + "by hand\n")
    lost = run_json("versions", "n")["versions"][0]
    memory.update("n", tags=["later"])
    run("snapshot", "restore", lost["snapshot"], "--overwrite-changed")
    assert memory.get("n").body == "third"


@pytest.mark.parametrize(
    ("agents", "is_there"),
    [
        ("- Never use npm\n", False),
        ("Never\nuse npm\n", False),
        ("use npm only in legacy/\n", False),
        ("## Don't\n\n- use npm\n", False),
        ("In legacy/:\n\n- use npm\n", False),
        ("- Never\n  - use npm\n", False),
        ("```\nuse npm\n```\n<!--\nuse npm\n-->\n", False),
        ("# Tools\r\n\r\n* Use  npm.\r\n", True),
    ],
)
def test_only_a_whole_statement_is_already_in_agents_md(memory, project, agents, is_there):
    (project / "AGENTS.md").write_bytes(agents.encode())
    memory.save("use npm", "n")
    run("promote", "n", "--to", "agents-md")
    assert ((project / "AGENTS.md").read_bytes() == agents.encode()) == is_there


def test_a_note_of_several_blocks_is_promoted_once(memory, project):
    memory.save("Build so:\n\n```sh\nmake\n  all\n```\n- then test", "n")
    for _ in range(2):
        run("promote", "n", "--to", "agents-md")
    assert (project / "AGENTS.md").read_text().count("Build so") == 1


@pytest.mark.parametrize(
    ("whole", "broken"), [("type:", "validTo: 03/04/2027\ntype:"), ("short.\n---", "short.\0\n---")]
)
def test_an_update_of_a_broken_note_keeps_its_id_and_type(memory, path, whole, broken):
    path.write_text("---\nid: n7k2q9xw4m\ntype: user\ndescription: Be short.\n---\nText\n".replace(whole, broken))
    assert memory.get("n").id == "n7k2q9xw4m"
    memory.update("n", tags=["x"])
    assert "id: n7k2q9xw4m\n" in path.read_text() and "type: user\n" in path.read_text()
