"""What each format's records become."""

import json
import time

import pytest

from support.sandbox import run, run_json, write_files


def task_of(memory, report):
    return memory.tasks.get(next(entry["session"] for entry in report["records"] if entry["into"] == "task"))


def steps_of(task):
    return {step.text: step.status for step in task.steps}


def having(memory, words):
    (note,) = [note for note in memory.notes(status="all") if words in note.body]
    return note


def test_engramory_keeps_what_only_the_index_says(sample, memory, history):
    run("import", "engramory", sample("engramory/project"))
    note = memory.get("units-in-names")
    assert (note.title, note.meta["hook"], note.meta["index_order"]) == ("Units in names", "height_m", "3")
    assert note.description == "Rule: put the unit in the column name #naming"
    assert memory.get("small-commits").description == 'Commit after each "green" test run'
    assert memory.get("small-commits").layer == "global"
    assert [memory.get(name).meta["hook"] for name in ("ingest-log", "vendor-portal")] == ["where to look"] * 2
    retired = {note.name: note.title for note in memory.notes(status="retired")}
    assert retired["polling-every-minute"] == "Polling every minute"
    assert retired.keys() == {"polling-every-minute", "polling-interval_history", "2026-autumn-index"}
    assert history("where to look")


def test_engramory_ignores_indentation_and_keeps_a_pointer_to_nothing(home, memory):
    files = {
        "MEMORY.md": "## reference\n- [Lost](gone.md) — the pier key is with the harbour master\n",
        "a.md": "---\nname: a\ndescription: one: two #3\n    type: feedback\nmetadata:\n  mood: calm\n---\nText.\n",
        "templates/note.md": "---\nname: x\n---\n",
    }
    report = run_json("import", "engramory", write_files(home / "old/.engramory-memory", files))
    note = memory.get("a")
    assert (note.type, note.description, note.meta["mood"]) == ("feedback", "one: two #3", "calm")
    assert having(memory, "harbour master").type == "reference"
    assert [entry["record"] for entry in report["records"] if entry["outcome"] == "skipped"] == ["templates/note.md"]


def test_engramorys_store_in_dsh_is_global(sample, home, memory):
    output = run("import", "engramory", sample("engramory/global-zh", home / ".dsh")).output
    assert {note.type for note in memory.notes(layer="global")} == {"feedback", "moment", "upcoming", "self"}
    assert "modes.companion" in output


def test_claude_codes_three_shapes_and_index_facts(sample, memory):
    folder = sample("claude-code-auto-memory")
    run("import", "claude-code-auto-memory", folder)
    assert memory.get("user-role").description == "Mira is a hydrologist: writes Python part time"
    assert memory.get("user-role").type == "user"
    assert memory.get("parquet-migration").description == '迁移到 Parquet: 已完成 "写入器"'
    assert memory.get("parquet-migration").updated == "2026-11-28"
    assert memory.get("feedback_small_commits").list_of("aliases") == ["Commits: keep them small"]
    assert "Daylight saving" in memory.get("debugging").body
    assert having(memory, "exists only in the index").status == "active"
    assert run_json("import", "engramory", folder / "-home-dev-work-tidepool/memory")["imported"] == 0


def test_cc_memory_supersession_runs_both_ways(sample, memory):
    run("import", "cc-memory", sample("cc-memory/v2.11"))
    for old, new in [("30 seconds", "15 minutes now"), ("15 minutes now", "storm season"), ("NAS", "object storage")]:
        loser, winner = having(memory, old), having(memory, new)
        assert (loser.status, loser.meta["superseded_by"]) == ("superseded", winner.id)
        assert loser.id in winner.list_of("supersedes")
    assert having(memory, "object storage").status == having(memory, "storm season").status == "active"
    assert having(memory, "Raspberry Pi").status == "archived"
    assert "<system-reminder>" in having(memory, "Deploy template").body
    assert (having(memory, "one file per station").importance, having(memory, "840 MB").meta["topic"]) == (5, "storage")


def test_cc_memory_odd_links_lose_nothing(sample, sql, memory):
    folder = sample("cc-memory/v2.11")
    sql(
        folder / "memory/memory.db",
        """UPDATE memories SET is_active=0 WHERE id=18;
        UPDATE memories SET supersedes_id=999, tags='not json' WHERE id=3;
        UPDATE memories SET supersedes_id=5 WHERE id IN (5, 6);
        UPDATE memories SET supersedes_id=8 WHERE id=14;
        ALTER TABLE memories ADD COLUMN mood; UPDATE memories SET mood='calm' WHERE id=3;
        UPDATE observations SET is_private=1, tool_output='hidden' WHERE id=3; DROP TABLE topics""",
    )
    report = run_json("import", "cc-memory", folder)
    assert having(memory, "NAS").meta["superseded_by"] == having(memory, "object storage").id
    assert having(memory, "Raspberry Pi").meta["superseded_by"] == having(memory, "every Monday").id
    assert {having(memory, words).status for words in ("one file per station", "centimetres", "840 MB")} == {"active"}
    assert having(memory, "one file per station").meta["mood"] == "calm"
    assert {entry["record"]: entry["reason"] for entry in report["records"]}["observations/3"] == "it is marked private"


def test_cc_memory_plan_directives_and_progress_make_a_task(sample, memory, history):
    task = task_of(memory, run_json("import", "cc-memory", sample("cc-memory/v2.11")))
    assert task.request[0].text.startswith("Move the tide gauge importer")
    assert steps_of(task) == {
        "Add a Grafana panel": "dropped",
        "Write the Parquet writer": "done",
        "Convert the 2025 archive": "in_progress",
        "Verify row counts per station": "pending",
        "更新运维文档": "pending",
    }
    assert [rule.text for rule in task.active_rules] == [
        "Never touch legacy/export.py",
        "运维文档请用中文写",
    ]
    assert list(task.files) == ["importer/parquet_writer.py", "importer/convert.py"]
    assert (memory.get("keep-legacy-export").type, memory.get("keep-legacy-export").said_by) == ("feedback", "user")
    assert (memory.get("add-dry-run").status, memory.get("add-dry-run").said_by) == ("archived", "agent")
    assert any(text.startswith("Earlier plan") for text in history("Grafana panel"))
    assert history("zstd compression")


@pytest.mark.posix
def test_cc_memory_times_are_local(sample, memory):
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "CST-8")
            time.tzset()
            report = run_json("import", "cc-memory", sample("cc-memory/v2.11"))
    finally:
        time.tzset()
    assert task_of(memory, report).request[0].at == "2026-12-25T16:18:35Z"
    assert having(memory, "840 MB").created == "2026-12-26"


def test_cc_memory_upgraded_and_stray_stores(sample, sql, memory):
    folder = sample("cc-memory/v2.11")
    run("import", "cc-memory", folder)
    (folder / "memory").rename(folder / ".ccm")
    sql(folder / ".ccm/memory.db", "UPDATE memories SET is_active=0 WHERE id=6")
    sample("cc-memory/v2.11")  # the old layout, left behind
    stray = sample("cc-memory/v2.11", folder / "docs")
    sql(
        stray / "memory/memory.db",
        """UPDATE projects SET path=path || '/docs'; DELETE FROM memories WHERE id != 8;
        INSERT INTO memories (id, project_id, content, is_active) VALUES (1, 1, 'Only the stray has this', 1)""",
    )
    run("import", "cc-memory", folder)
    assert having(memory, "840 MB").status == "archived"
    assert having(memory, "Only the stray").status == having(memory, "every Monday").status == "active"


def test_dsh_plastic_memory_statuses(sample, memory, chat):
    run("import", "dsh-plastic-memory", sample("dsh-plastic-memory"))
    assert memory.get("用户背景").layer == "global"
    assert memory.get("csv-storage").meta["superseded_by"] == memory.get("parquet-storage").id
    assert having(memory, "60 秒").meta["superseded_by"] == memory.get("采样间隔").id
    assert memory.get("old-pi").status == "archived"
    assert [note.name for note in memory.notes(status="expired")] == ["发布冻结"]
    small = memory.get("small-commits")
    assert small.list_of("conflicts_with") == [memory.get("large-commits").id]
    assert (small.said_by, memory.get("large-commits").said_by) == ("user", "agent")
    assert small.is_set("global_candidate")
    assert memory.get("station-14-units").meta["reviewer"] == "mira"
    assert "closing fence is missing" in memory.get("broken").body
    brief = chat.start().context
    assert "never on Fridays" in brief
    assert not any(name in brief for name in ("station-14-units.md", "old-pi.md", "发布冻结.md", "broken.md"))


def test_dsh_plastic_memory_state(sample, memory):
    root = sample("dsh-plastic-memory") / "memories"
    (root / "tidepool-7c568421/.archive/Old-Pi.md").unlink()
    (pending,) = (root / ".state/pending").iterdir()
    pending.write_text(json.dumps({**json.loads(pending.read_text()), "settled": {"verdict": "keep-both"}}))
    (root / ".state/pending/pd_torn.json").write_text('{"id": ')
    report = run_json("import", "dsh-plastic-memory", root / "tidepool-7c568421")
    assert (memory.get("old-pi").status, memory.get("old-pi").meta["retired_reason"]) == (
        "archived",
        "The Pi was retired",
    )
    assert not any(note.list_of("conflicts_with") or note.layer == "global" for note in memory.notes())
    assert report["imported"] == 12


def test_dsh_smart_compact_notes_become_the_sessions_checkpoints(sample, memory, history):
    run("import", "dsh-smart-compact", sample("dsh-smart-compact"))
    checkpoints = memory.tasks.checkpoints("session-5b1e0c7a")
    assert [event.data.title for event in checkpoints] == ["", "进度", ""]
    assert checkpoints[1].text.endswith("## Blocked\nStation 14 waits for the vendor.")
    assert checkpoints[1].at == "2026-11-28T02:12:40Z"
    assert history("waits for the vendor")
    assert not memory.tasks.get("session-5b1e0c7a").rules


def test_codex_memory_guard(sample, memory, history):
    task = task_of(memory, run_json("import", "codex-memory-guard", sample("codex-memory-guard")))
    assert task.goal == "把潮位导入器从 CSV 迁移到 Parquet"
    assert list(steps_of(task).values()) == ["done", "done", "blocked", "pending"]
    assert task.is_unfinished
    old, new = having(memory, "superseded by"), having(memory, "take minutes")
    assert (old.status, old.meta["superseded_by"], new.said_by) == ("superseded", new.id, "user")
    assert having(memory, "失效条件").status == "active"
    assert history("14 号站等待厂商回复")
    assert history("北码头")[0].startswith("Unconfirmed")
    assert not [note for note in memory.notes() if "北码头" in note.body]


def test_a_handoff_of_unknown_layout_is_kept_whole(home, memory):
    handoff = "# Handoff\n\n## Active tasks\n\n### Pier\n- Next: call the vendor\n\n## Parked\n- the tide table"
    report = run_json(
        "import", "codex-memory-guard", write_files(home / "old", {"HANDOFF.md": handoff.encode("utf-16")})
    )
    assert task_of(memory, report).checkpoint.text == f"HANDOFF.md: {handoff}"


@pytest.mark.parametrize(
    "decisions",
    [
        "# Decisions\n## Use CSV (superseded)\nSlow.\n## Use Parquet\nFast.\n- Invalid when: superseded by DEC-009",
        "## Active\n### Use Parquet\nFast.\n## Superseded\n### Use CSV\nSlow.",
        "- DEC-001 Use CSV. Slow.\n- DEC-002 Use Parquet. Fast.\n  Supersedes DEC-001",
        "## DEC-001 CSV\nSlow.\n- 状态：已被 DEC-002 替代\n## DEC-002 Parquet\nFast.\n```\n## not a heading\n```",
        "| Id | Why | Status |\n|---|---|---|\n| DEC-001 | Slow. | replaced |\n| DEC-002 | Fast. | active |",
    ],
)
def test_replaced_decisions_in_any_layout_stay_retired(home, memory, decisions):
    run("import", "codex-memory-guard", write_files(home / "old", {"DECISIONS.md": decisions}))
    assert [having(memory, word).status for word in ("Slow.", "Fast.")] == ["superseded", "active"]
    assert len(memory.notes(status="all")) == 2


def test_claude_mem_is_history_and_its_sensitive_rows_are_private(sample, memory, history, chat):
    run("import", "claude-mem", sample("claude-mem"))
    assert [(note.title, note.is_set("private")) for note in memory.notes()] == [("Vendor contract terms", True)]
    assert "zstd compression" in history("Parquet replaces CSV")[0]
    assert history("polling interval") and history("夏令时")
    assert not history("contract terms") and not history("首页")
    assert history("首页", of="harbour-site")
    said = memory.search("Move the importer", source="history", role="user").hits
    assert [hit.text for hit in said] == ["Move the importer to Parquet"]
    assert not any(task.is_unfinished for _, task in memory.tasks.all())
    assert "contract" not in chat.start().context


def test_basic_memory_keeps_bodies_whole(sample, memory):
    folder = sample("basic-memory")
    run("import", "basic-memory", folder)
    note = memory.get("Parquet Storage")
    assert note.body in (folder / "decisions/Parquet Storage.md").read_text(encoding="utf-8")
    assert note.body.endswith("(hourly query)")
    assert (note.tags, note.list_of("aliases")) == (["storage", "parquet", "tuning"], ["decisions/parquet-storage"])
    assert (note.meta["owner"], note.meta["original_type"], note.created) == ("mira", "decision", "2026-11-27")
    assert memory.get("潮位告警").tags == ["告警", "运维"]


def test_basic_memory_projects_come_from_its_config(sample, home, memory):
    other = write_files(home / "thesis", {"a.md": "Chapter two is late."})
    projects = {"main": str(sample("basic-memory")), "thesis": {"path": str(other)}, "far": {"mode": "cloud"}}
    config = write_files(home / ".basic-memory", {"config.json": json.dumps({"projects": projects})})
    report = run_json("import", "basic-memory", config)
    assert (report["imported"], report["skipped"], len(memory.notes())) == (4, 1, 3)
    assert report["unlinked"][0].startswith("thesis-")


def test_keys_and_ids_in_another_letter_case(home, memory):
    note = "---\nNAME: gauge\nDESCRIPTION: Polled every minute\nTYPE: reference\n---\nSee the portal.\n"
    run("import", "engramory", write_files(home / "shouting", {"gauge.md": note}))
    assert (memory.get("gauge").description, memory.get("gauge").type) == ("Polled every minute", "reference")
    decisions = "## dec-1 Store CSV\nFlat files.\n\n## dec-2 Store Parquet\nSupersedes Dec-1.\n"
    run("import", "codex-memory-guard", write_files(home / "quiet", {"decisions.md": decisions}))
    assert (memory.get("DEC-1").status, memory.get("DEC-2").status) == ("superseded", "active")


def test_a_guessed_code_page_is_skipped_until_the_file_is_saved_again(home, memory):
    body = "Readings go to the harbour office, see 潮位告警 for the limits."
    source = write_files(home / "vault", {"limits.md": body.encode("gbk")})
    output = run("import", "basic-memory", source).output
    assert "limits.md" in output and "is not in UTF-8" in output and memory.notes() == []
    write_files(source, {"limits.md": body})
    assert "UTF-8" not in run("import", "basic-memory", source).output
    assert [note.body for note in memory.notes()] == [body]
