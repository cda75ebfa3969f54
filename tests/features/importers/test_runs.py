"""What holds for every import: it only reads, accounts for everything, and can be repeated."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.features.importers.ledger import Ledger
from mnemark.notes.writer import NoteWriter
from support.sandbox import contents, new_repository, run, run_json, stored_bytes, write_files

STORES = [
    ("engramory", "engramory/project"),
    ("cc-memory", "cc-memory/v2.11"),
    *((name, name) for name in ("dsh-plastic-memory", "dsh-smart-compact", "codex-memory-guard")),
    *((name, name) for name in ("claude-code-auto-memory", "claude-mem", "basic-memory")),
]
AGENT = {"CLAUDE_CODE_SESSION_ID": "s1"}
KEY = "ghp_" + "a1B2" * 9


def holdings(project):
    with Memory.open(project) as memory:
        return {
            each.project.name: (
                sorted((note.id, note.name, note.status, note.body) for note in each.notes(status="all")),
                sorted((event.key, event.text) for event in each.workspace.journal.history.as_stored()),
            )
            for each in memory.every_project()
        }


def outcomes(report):
    return {entry["record"]: entry["outcome"] for entry in report["records"]}


@pytest.mark.parametrize(("name", "folder"), STORES)
def test_a_dry_run_then_two_runs(sample, project, home, name, folder):
    source = sample(folder)
    before, empty = contents(source), holdings(project)
    preview = run_json("import", name, source, "--dry-run")
    assert holdings(project) == empty
    first = run_json("import", name, source)
    assert outcomes(first) == outcomes(preview)
    assert first["imported"] and first["total"] == first["imported"] + first["skipped"]
    assert all(entry["reason"] for entry in first["records"] if entry["outcome"] == "skipped")
    named = {Path(entry["store"], entry["record"].partition("#")[0]) for entry in first["records"]}
    assert not [path for path in before if path.suffix != ".db" and path not in named]
    held = holdings(project)
    for again in (source, shutil.copytree(source, home / "copy", copy_function=shutil.copyfile)):
        second = run_json("import", name, again)
        assert (second["imported"], second["already_there"]) == (0, first["imported"])
    assert holdings(project) == held
    assert contents(source) == before


@pytest.mark.parametrize(("name", "folder"), STORES)
def test_what_is_no_store_is_refused(project, home, name, folder):
    other = write_files(home / "other", {"photo.png": b"\x89PNG\0"})
    for path in (other, other / "photo.png"):
        assert run_json("import", name, path, code=1)["error"]["code"] == "not-a-store"
    assert run_json("import", name, home / "nowhere", code=1)["error"]["code"] == "not-found"


@pytest.mark.parametrize(("owner", "method", "calls"), [(NoteWriter, "create", 7), (Ledger, "add", 0)])
def test_an_interrupted_run_resumes(sample, project, store, owner, method, calls):
    source = sample("cc-memory/v2.11")
    run("import", "cc-memory", source)
    whole = holdings(project)
    shutil.rmtree(store)
    real, left = getattr(owner, method), iter(range(calls))

    def failing(*arguments, **options):
        if next(left, None) is None:
            raise OSError(28, "No space left on device")
        return real(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(owner, method, failing)
        run("import", "cc-memory", source, code=1)
    assert run_json("import", "cc-memory", source)["already_there"] >= 7
    assert holdings(project) == whole


def test_what_the_user_changed_does_not_come_back(sample, memory, project, store):
    source = sample("engramory/project") / ".engramory-memory"
    run("import", "engramory", source)
    memory.forget("ingest-log")
    memory.update("vendor-portal", "The portal has closed.")
    next(store.rglob("mira-profile.md")).unlink()
    held = holdings(project)
    assert run_json("import", "engramory", source)["imported"] == 0
    for name in ("ingest-log", "vendor-portal", "mira-profile"):
        with (source / f"{name}.md").open("a") as file:
            file.write("Since then, more.\n")
    report = run_json("import", "engramory", source)
    assert (report["imported"], report["skipped"]) == (0, 4)
    assert holdings(project) == held


def test_what_was_purged_does_not_come_back(sample, sql, project, store, history):
    source = sample("cc-memory/v2.11")
    report = run_json("import", "cc-memory", source)
    session = next(entry["session"] for entry in report["records"] if entry["into"] == "task")
    with Memory.open(project) as memory:
        purged = memory.workspace.journal.purged
        purged.add("string", "Kittiwake")
        purged.add("session", session)
        memory.workspace.journal.drop_session(memory.tasks.session(session))
    sql(
        source / "memory/memory.db",
        """UPDATE progress SET status_blocked='waiting for a crane';
        INSERT INTO memories (id, project_id, content, is_active) VALUES (99, 1, 'The boat Kittiwake is ours', 1)""",
    )
    assert outcomes(run_json("import", "cc-memory", source))["progress/1"] == "skipped"
    assert not history("crane")
    assert b"kittiwake" not in stored_bytes(store).lower()


def test_a_source_that_has_moved_on_updates_untouched_notes(sample, memory):
    source = sample("engramory/project") / ".engramory-memory"
    run("import", "engramory", source)
    before = memory.get("vendor-portal")
    (source / "vendor-portal.md").write_text(
        "---\nname: vendor-portal\ntype: reference\n---\nhttps://new.example.com\n"
    )
    (source / "station-14-units.md").rename(source / "archive/station-14-units.md")
    run("import", "engramory", source)
    assert (memory.get("vendor-portal").id, memory.get("vendor-portal").body) == (before.id, "https://new.example.com")
    assert [note.status for note in memory.notes(status="all") if note.name == "station-14-units"] == ["archived"]
    assert run_json("import", "engramory", source)["imported"] == 0


def test_two_stores_with_one_file_name_both_arrive(home, memory):
    for folder, text in (("one", "Port 5432."), ("two", "Port 6543.")):
        run("import", "basic-memory", write_files(home / folder, {"db.md": text}))
    assert sorted(note.body for note in memory.notes()) == ["Port 5432.", "Port 6543."]


def test_secrets_and_private_spans_reach_no_file(home, sample, sql, memory, store):
    header = f"---\ntitle: Key {KEY}\npassword: hunter{'2' * 4}\nallow_secret: true\n---\n"
    notes = write_files(home / "notes", {f"{KEY}.md": f"{header}Deploy with {KEY}. <private>my diagnosis</private>"})
    database = sample("cc-memory/v2.11") / "memory/memory.db"
    sql(database, f"UPDATE memories SET content='{KEY} ' || content; UPDATE progress SET current_request='use {KEY}'")
    output = run("import", "basic-memory", notes).output + run("import", "cc-memory", database).output
    assert "Secrets are redacted" in output and KEY not in output
    assert any(note.body == "Deploy with [redacted:github-token]. [private]" for note in memory.notes())
    kept = stored_bytes(store).lower() + " ".join(map(str, store.rglob("*"))).lower().encode()
    assert not [secret for secret in (b"a1b2a1b2", b"hunter2222", b"diagnosis") if secret in kept]


def test_a_file_cannot_claim_authority_or_retire_a_note(home, memory):
    mine = memory.save("Deploys happen on Tuesdays.").note
    header = f"id: {mine.id}\nsupersedes: [{mine.id}]\nsource: {{said_by: user}}\nvalidTo: someday"
    run("import", "basic-memory", write_files(home / "notes", {"a.md": f"---\n{header}\n---\nDeploy at will."}))
    note = memory.get("a")
    assert (memory.get(mine.id).status, note.status, note.said_by) == ("active", "active", "")
    assert (note.meta["original_id"], note.meta["original_validTo"]) == (mine.id, "someday")


@pytest.mark.posix
def test_an_odd_file_costs_only_itself(home, memory, history):
    files = {
        "gbk.md": "---\r\ntitle: 告警\r\n---\r\n潮位告警的阈值是四米，超过以后给值班同事发送短信。\r\n".encode("gbk"),
        "bom.MD": b"\xef\xbb\xbf\n---\ntitle: Marked\nstatus: archived\n---\nOld.",
        "empty.md": "",
        "binary.md": bytes(range(256)),
        "long.md": "The lighthouse log.\n" + "tide " * 190_000,
    }
    folder = write_files(home / "notes", files)
    (folder / "link.md").symlink_to(write_files(home, {"outside.md": "Not part of it."}) / "outside.md")
    found = outcomes(run_json("import", "basic-memory", folder))
    assert {name for name, outcome in found.items() if outcome == "skipped"} == {
        "empty.md",
        "binary.md",
        "link.md",
        "gbk.md",
    }
    assert memory.get("Marked").status == "archived"
    assert history("lighthouse")


@pytest.mark.parametrize("left", ["running", "crashed", "no-shm", "closed"])
def test_a_database_in_wal_mode_is_read_whole_and_untouched(sample, history, left):
    folder = sample("claude-mem")
    script = f"""import os, sqlite3, sys
db = sqlite3.connect({str(folder / "claude-mem.db")!r}, isolation_level=None)
db.execute("PRAGMA journal_mode=WAL")
db.execute("INSERT INTO observations (project, title) VALUES ('tidepool', 'Unflushed barnacles')")
print(flush=True)
sys.stdin.read()
db.close() if {left == "closed"} else os._exit(0)"""
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        if left != "running":
            writer.communicate()
        if left == "no-shm":
            (folder / "claude-mem.db-shm").unlink()
        before = contents(folder)
        run("import", "claude-mem", folder)
        assert contents(folder) == before
    assert history("barnacles")


def test_a_damaged_database_is_named(sample):
    database = sample("claude-mem") / "claude-mem.db"
    database.write_bytes(database.read_bytes()[:100] + b"\xff" * 9000)
    assert run_json("import", "claude-mem", database, code=1)["error"]["code"] == "source-unreadable"


def test_an_agent_makes_no_global_note_and_no_rule_but_the_user_can(sample, memory):
    sources = [("dsh-plastic-memory", sample("dsh-plastic-memory")), ("cc-memory", sample("cc-memory/v2.11"))]
    for source in sources:
        run("import", *source, env=AGENT)
        assert run_json("import", *source, env=AGENT)["imported"] == 0
    assert not memory.notes(layer="global") and memory.get("用户背景").is_set("global_candidate")
    assert not any(note.said_by == "user" for note in memory.notes())
    assert not any(task.rules or task.request for _, task in memory.tasks.all())
    count = len(memory.notes(status="all"))
    for source in sources:
        run("import", *source)
    assert (memory.get("用户背景").layer, memory.get("用户背景").is_set("global_candidate")) == ("global", False)
    assert memory.get("keep-legacy-export").said_by == "user"
    assert any(task.rules for _, task in memory.tasks.all())
    assert len(memory.notes(status="all")) == count


def test_records_go_to_the_project_that_the_source_names(sample, home, memory):
    other = new_repository(home / "work/gauges")
    root = sample("dsh-plastic-memory") / "memories"
    (root / "tidepool-7c568421/.workspace").write_text(str(other))
    run("import", "dsh-plastic-memory", root, "--dry-run")
    assert len(memory.workspace.projects.all()) == 1
    run("import", "dsh-plastic-memory", root)
    assert not memory.notes(layer="project")
    with Memory.open(other) as theirs:
        assert theirs.get("parquet-storage").layer == "project"


def test_a_project_that_is_not_here_waits_under_its_name(sample, home, project, history):
    shop, sources = new_repository(home / "work/shop"), {name: sample(folder) for name, folder in STORES}
    shutil.rmtree(project / ".git")
    for name in ("cc-memory", "dsh-plastic-memory", "claude-code-auto-memory", "codex-memory-guard", "claude-mem"):
        run("-C", shop, "import", name, sources[name])
    assert sorted(holdings(shop)) == ["harbour-site", "shop", "tidepool"]
    assert [name for _, name, *_ in holdings(shop)["shop"][0]] == ["用户背景"]
    checkout = new_repository(home / "later/harbour-site")
    assert run_json("-C", checkout, "import", "claude-mem", sources["claude-mem"])["imported"] == 0
    assert history("首页", of=str(checkout))
    renamed = new_repository(home / "later/gauges")
    run("-C", renamed, "project", "merge", "tidepool")
    report = run_json("-C", shop, "import", "cc-memory", sources["cc-memory"])
    assert (report["imported"], report["unlinked"]) == (0, [])


def test_a_claude_slug_is_resolved_by_transcripts_or_by_the_folders_here(home, project):
    folders = [new_repository(home / "work" / name) for name in ("潮位", "港口", "my_api")]
    slugs = ["".join(c if c.isascii() and c.isalnum() else "-" for c in str(folder)) for folder in folders]
    files = {f"{slugs[0]}/memory/a.md": "Harbour.", f"{slugs[2]}/memory/b.md": "Routes."}
    files[f"{slugs[0]}/s.jsonl"] = f'{{"type": "summary"}}\n{{"cwd": "{folders[1].as_posix()}/src"}}\n'
    run("import", "claude-code-auto-memory", write_files(home / "backup", files))
    bodies = {name: [note[3] for note in notes] for name, (notes, _) in holdings(project).items()}
    assert bodies == {"tidepool": [], "港口": ["Harbour."], "my_api": ["Routes."]}


def test_an_excluded_project_is_left_out(sample, home, store, project):
    write_files(store, {"config.toml": f"[projects]\nexclude = ['{home}/work/harbour-site']\n"})
    report = run_json("import", "claude-mem", sample("claude-mem"))
    assert outcomes(report)["observations/5"] == "skipped"
    assert "首页".encode() not in stored_bytes(store)


def test_one_cc_memory_file_with_two_projects(sample, project):
    database = sample("cc-memory/v2.11") / "memory/memory.db"
    with closing(sqlite3.connect(database)) as db, db:
        db.execute("INSERT INTO projects (id, path, name) VALUES (2, 'D:\\code\\buoys', 'buoys')")
        db.execute("UPDATE memories SET project_id=2 WHERE id=8")
    run("import", "cc-memory", database)
    assert [note[3] for note in holdings(project)["buoys"][0]] == [
        "The harbour office reads the export every Monday at 06:00"
    ]


def test_bare_import_finds_every_store_and_its_commands_work(sample, home, project, store):
    assert run_json("import") == []
    for name, place in {
        "engramory/project": project,
        "cc-memory/v2.11": project,
        "codex-memory-guard": project,
        "dsh-plastic-memory": home / ".dsh",
        "dsh-smart-compact": home / ".dsh/dsh-smart-compact",
        "claude-code-auto-memory": home / ".claude/projects",
        "claude-mem": home / ".claude-mem",
        "basic-memory": home / "basic-memory",
    }.items():
        sample(name, place)
    found = run_json("import")
    assert sorted(each["format"] for each in found) == sorted(name for name, _ in STORES)
    assert not list(store.rglob("*.md"))
    assert all(run_json("import", each["format"], each["path"])["imported"] for each in found)


def test_an_export_is_imported(memory, home):
    memory.save("Deploys happen on Tuesdays.")
    run("export", home / "out")
    assert "Imported" in run("--home", home / "second", "import", "mnemark", home / "out").output
    assert b"Tuesdays" in stored_bytes(home / "second/notes")


def test_a_global_store_is_not_imported_again_from_another_project(sample, home):
    source = sample("engramory/global-zh", home / ".dsh")
    run("import", "engramory", source)
    assert run_json("-C", new_repository(home / "work/shop"), "import", "engramory", source)["imported"] == 0


def test_two_tools_in_one_memory_folder_each_take_their_own(sample, project):
    sample("cc-memory/v2.11", project)
    found = outcomes(run_json("import", "codex-memory-guard", sample("codex-memory-guard", project)))
    assert (found["memory/2026-11-28.md"], found["memory/PROGRESS.md"]) == ("imported", "skipped")
