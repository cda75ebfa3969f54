CREATE TABLE projects (id INTEGER PRIMARY KEY, path, name, created_at, last_active, mode, obs_watermark);
INSERT INTO projects VALUES (1, '/home/dev/work/tidepool', 'tidepool', '2026-12-26T00:18:24', '2026-12-26T00:24:38', 'code', 0);
CREATE TABLE sessions (id INTEGER PRIMARY KEY, project_id, claude_session_id, trigger_type, compacted_at, msg_count, archive_path, brief_summary, complete);
INSERT INTO sessions VALUES (1, 1, '3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01', 'auto', '2026-12-26T00:18:35', 16, 'sessions/2026/12/session_20261226_001835_033.md', '# Session Archive -- tidepool
**Timestamp**: 2026-12-26 00:18:35  |  **Trigger**: auto  |  **Messages**: 16

## Decisions Made

- We decided to use zstd compression.

## Tasks & Pending

- Next step: convert the archive.

## Other Notes

- Move the tide gauge importer from CSV to Parquet.
- Never touch legacy/export.py, the harbour office depends on it.
- ok
def write(rows): ...
- ok
1 failed, 41 passed
ok
- The Parquet writer is done.
- One test fails because station 14 uses centimetres.
- Change of plan: skip station 14 for now, it is blocked until the vendor replies.
- Remember that row groups must stay at 50000.
- Skipped station 14; blocked on the vendor.
- Converted 11 of 18 stations.

## Todos

- [x] `medium` Write the Parquet writer
- [ ] `medium` Convert the 2025 archive
- [ ] `medium` Verify row counts per station
- [ ] `medium` 更新运维文档

## Files Changed

- `/home/dev/work/tidepool/importer/parquet_writer.py`
- `/home/dev/work/tidepool/importer/', 1);
CREATE TABLE memories (id INTEGER PRIMARY KEY, project_id, session_id, category, content, importance, tags, topic, created_at, updated_at, is_active, content_hash, supersedes_id, last_referenced_at);
INSERT INTO memories VALUES (1, 1, NULL, 'config', 'The gauge polling interval is 30 seconds', 3, '["manual", "config", "merged"]', 'ingest', '2026-12-26T00:18:24', '2026-12-26T00:18:25', 0, '26d4ee78cec31a40', NULL, NULL);
INSERT INTO memories VALUES (2, 1, NULL, 'config', 'The gauge polling interval is 15 minutes now', 4, '["manual", "config", "merged", "supersedes"]', 'ingest', '2026-12-26T00:18:25', '2026-12-26T00:24:36', 0, '2fd425519e206367', 1, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (3, 1, NULL, 'decision', 'Readings are stored as Parquet, one file per station and month', 5, '["manual", "decision"]', 'storage', '2026-12-26T00:18:26', '2026-12-26T00:18:26', 1, 'd6de62e54d430c7c', NULL, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (4, 1, NULL, 'arch', 'The importer has three stages: fetch, validate, write.  Always', 4, '["manual", "arch", "merged"]', 'ingest', '2026-12-26T00:18:26', '2026-12-26T00:18:27', 1, '2221af1698f71acc', NULL, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (5, 1, NULL, 'bug', 'Station 14 reports heights in centimetres while all others use metres', 4, '["manual", "bug"]', 'ingest', '2026-12-26T00:18:27', '2026-12-26T00:18:27', 1, '3dbbad2fee7ff640', NULL, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (6, 1, NULL, 'result', 'Parquet cut the 2025 archive from 840 MB to 96 MB', 3, '["manual", "result"]', 'storage', '2026-12-26T00:18:27', '2026-12-26T00:18:27', 1, 'fef8e61a2979355e', NULL, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (7, 1, NULL, 'task', 'Backfill the missing March readings for the north pier', 2, '["manual", "task"]', 'ingest', '2026-12-26T00:18:27', '2026-12-26T00:18:27', 1, 'ca6681ede6fb46f3', NULL, NULL);
INSERT INTO memories VALUES (8, 1, NULL, 'note', 'The harbour office reads the export every Monday at 06:00', 3, '["manual", "note"]', '', '2026-12-26T00:18:28', '2026-12-26T00:18:28', 1, 'ceac8271e312d58b', NULL, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (9, 1, NULL, 'decision', '所有时间戳统一保存为 UTC，界面上再转换成本地时间', 5, '["manual", "decision"]', '时区', '2026-12-26T00:18:28', '2026-12-26T00:18:28', 1, '8c33b08b0b5b598d', NULL, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (10, 1, NULL, 'config', '潮位告警阈值设置为三米，超过后发送短信', 4, '["manual", "config"]', '告警', '2026-12-26T00:18:28', '2026-12-26T00:18:28', 0, '04a5572c0b817792', NULL, NULL);
INSERT INTO memories VALUES (11, 1, NULL, 'config', '潮位告警阈值设置为四米，超过后发送短信', 4, '["manual", "config", "supersedes"]', '告警', '2026-12-26T00:18:28', '2026-12-26T00:18:28', 1, 'a741666a71dc1b6a', 10, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (12, 1, NULL, 'bug', '夏令时切换当天会出现重复的整点记录', 3, '["manual", "bug"]', '时区', '2026-12-26T00:18:29', '2026-12-26T00:18:29', 1, '71cc2d7eab5e7701', NULL, '2026-12-26T00:18:35');
INSERT INTO memories VALUES (13, 1, NULL, 'note', 'Staging is reached through the jump host  on weekdays', 2, '["manual", "note"]', 'ops', '2026-12-26T00:18:29', '2026-12-26T00:18:29', 1, 'e58edb1d39b624f7', NULL, NULL);
INSERT INTO memories VALUES (14, 1, NULL, 'note', 'The nightly job runs on the old Raspberry Pi', 2, '["manual", "note"]', 'ops', '2026-12-26T00:18:29', '2026-12-26T00:18:30', 0, 'efff7099f580572e', NULL, NULL);
INSERT INTO memories VALUES (15, 1, NULL, 'result', 'Deploy template uses ${{ matrix.station }} and a &lt;system-reminder&gt; tag in a fixture', 2, '["manual", "result"]', 'ops', '2026-12-26T00:18:29', '2026-12-26T00:18:29', 1, 'bbe6f074edc39e7f', NULL, NULL);
INSERT INTO memories VALUES (16, 1, NULL, 'config', 'The gauge polling interval is 5 minutes in storm season', 4, '["manual", "config", "merged", "supersedes"]', 'ingest', '2026-12-26T00:24:36', '2026-12-26T00:24:36', 1, 'b1fe50901926e572', 2, NULL);
INSERT INTO memories VALUES (17, 1, NULL, 'config', 'Backups are copied to the NAS in the boat shed', 3, '["manual"]', 'ops', '2026-12-26T00:24:36', '2026-12-26T00:24:37', 0, '2d237accb5ff1a6c', 18, NULL);
INSERT INTO memories VALUES (18, 1, NULL, 'config', 'Nightly snapshots go to object storage', 3, '["manual"]', 'ops', '2026-12-26T00:24:37', '2026-12-26T00:24:37', 1, '7d154e18de2e72f1', NULL, NULL);
CREATE TABLE topics (id INTEGER PRIMARY KEY, project_id, name, content, updated_at, version);
INSERT INTO topics VALUES (1, 1, 'ingest', '- The gauge polling interval is 5 minutes in storm season
- Station 14 reports heights in centimetres while all others use metres
- The importer has three stages: fetch, validate, write.  Always
- Backfill the missing March readings for the north pier', '2026-12-26T00:24:38', 1);
INSERT INTO topics VALUES (2, 1, 'ops', '- Nightly snapshots go to object storage
- Staging is reached through the jump host  on weekdays
- Deploy template uses ${{ matrix.station }} and a &lt;system-reminder&gt; tag in a fixture', '2026-12-26T00:24:38', 1);
CREATE TABLE keywords (id INTEGER PRIMARY KEY, project_id, keyword, frequency, last_seen);
CREATE TABLE plans (id INTEGER PRIMARY KEY, project_id, content, exec_order, status, feasibility, result, created_at, updated_at);
CREATE TABLE _migrations (name, applied_at);
INSERT INTO _migrations VALUES ('v1_topic_column', '2026-12-26T00:18:24');
CREATE TABLE observations (id INTEGER PRIMARY KEY, project_id, session_id, tool_name, tool_input, tool_output, timestamp, is_private);
INSERT INTO observations VALUES (1, 1, '3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01', 'Read', '/home/dev/work/tidepool/importer/csv_writer.py', '(file content)', '2026-12-26T00:18:33', 0);
INSERT INTO observations VALUES (2, 1, '3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01', 'Write', '/home/dev/work/tidepool/importer/parquet_writer.py', 'ok', '2026-12-26T00:18:33', 0);
INSERT INTO observations VALUES (3, 1, '3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01', 'Bash', 'pytest -q', '1 failed, 41 passed', '2026-12-26T00:18:33', 0);
INSERT INTO observations VALUES (4, 1, '3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01', 'Edit', '/home/dev/work/tidepool/importer/convert.py', 'ok', '2026-12-26T00:18:34', 0);
INSERT INTO observations VALUES (5, 1, '3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01', 'Bash', 'python -m importer convert --station 12', 'done', '2026-12-26T00:18:35', 0);
CREATE TABLE session_summaries (id INTEGER PRIMARY KEY, session_id, project_id, request, investigated, learned, completed, next_steps, notes, files_read, files_modified, created_at);
INSERT INTO session_summaries VALUES (1, 1, 1, 'Move the tide gauge importer from CSV to Parquet. Never touch legacy/export.py, the harbour office depends on it.', '/home/dev/work/tidepool/importer/csv_writer.py', '', '/home/dev/work/tidepool/importer/parquet_writer.py, /home/dev/work/tidepool/importer/convert.py', 'Convert the 2025 archive; Verify row counts per station; 更新运维文档', '', '["/home/dev/work/tidepool/importer/csv_writer.py"]', '["/home/dev/work/tidepool/importer/parquet_writer.py", "/home/dev/work/tidepool/importer/convert.py"]', '2026-12-26T00:18:35');
CREATE TABLE progress (project_id, current_request, status_done, status_in_flight, status_blocked, open_todos, plan, critical_context, files_touched, transcript_ptr, updated_at, trigger_type, current_session_id, session_started_at);
INSERT INTO progress VALUES (1, 'Move the tide gauge importer from CSV to Parquet. Never touch legacy/export.py, the harbour office depends on it.', '/home/dev/work/tidepool/importer/parquet_writer.py, /home/dev/work/tidepool/importer/convert.py', '', '', '[{"content": "Convert the 2025 archive", "priority": "medium", "status": "in_progress"}, {"content": "Verify row counts per station", "priority": "medium", "status": "pending"}, {"content": "更新运维文档", "priority": "medium", "status": "pending"}]', 'Convert the 2025 archive; Verify row counts per station; 更新运维文档', '[{"id": 9, "category": "decision", "topic": "时区", "content": "所有时间戳统一保存为 UTC，界面上再转换成本地时间"}, {"id": 3, "category": "decision", "topic": "storage", "content": "Readings are stored as Parquet, one file per station and month"}, {"id": 11, "category": "config", "topic": "告警", "content": "潮位告警阈值设置为四米，超过后发送短信"}, {"id": 5, "category": "bug", "topic": "ingest", "content": "Station 14 reports heights in centimetres while all others use metres"}, {"id": 4, "category": "arch", "topic": "ingest", "content": "The importer has three stages: fetch, validate, write.  Always"}, {"id": 2, "category": "config", "topic": "ingest", "content": "The gauge polling interval is 15 minutes now"}]', '[{"path": "/home/dev/work/tidepool/importer/csv_writer.py", "action": "read"}, {"path": "/home/dev/work/tidepool/importer/parquet_writer.py", "action": "edit"}, {"path": "/home/dev/work/tidepool/importer/convert.py", "action": "edit"}]', '/home/dev/.claude/projects/-home-dev-work-tidepool/3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01.jsonl', '2026-12-26T00:18:35', 'auto', '3f6c1a52-7d04-4b8e-9a11-5c2e8d7b6f01', '2026-12-26T00:18:24');
CREATE TABLE plan_active (project_id, raw, structured, active_step, edits_since_last_guardian, turns_since_last_guardian, last_guardian_at, last_refined_at, needs_refine, created_at, updated_at, revision, turns_total);
INSERT INTO plan_active VALUES (1, '# Parquet migration
1. Write the Parquet writer
2. Convert the 2025 archive
3. 更新运维文档', '{"version": 1, "goal": "Move the importer from CSV to Parquet", "success_criteria": ["Row counts match for every station", "legacy/export.py is unchanged"], "steps": [{"id": 1, "title": "Write the Parquet writer", "status": "done", "notes": ""}, {"id": 2, "title": "Convert the 2025 archive", "status": "in_progress", "notes": ""}, {"id": 3, "title": "Verify row counts per station", "status": "pending", "notes": ""}, {"id": 4, "title": "更新运维文档", "status": "pending", "notes": ""}], "context": "CSV files are too slow to query.", "refined_at": "2026-12-26T00:18:31", "refined_by": "plan-refiner", "dispositions": [{"old_title": "Add a Grafana panel", "action": "dropped", "reason": "The user does not want dashboards this quarter"}]}', 2, 2, 2, '', '2026-12-26T00:18:31', 0, '2026-12-26T00:18:30', '2026-12-26T00:18:34', 4, 3);
CREATE TABLE directives (id INTEGER PRIMARY KEY, project_id, slug, quote, demand, kind, status, times_stated, source, evidence, first_seen_at, last_seen_at, closed_at, created_at, updated_at, turns_at_touch);
INSERT INTO directives VALUES (1, 1, 'keep-legacy-export', 'Never touch legacy/export.py', 'Leave legacy/export.py unchanged', 'standing', 'active', 2, 'user', '', '2026-12-26T00:18:31', '2026-12-26T00:18:31', '', '2026-12-26T00:18:31', '2026-12-26T00:18:31', 1);
INSERT INTO directives VALUES (2, 1, 'docs-in-chinese', '运维文档请用中文写', '运维文档使用中文', 'process', 'active', 1, 'user', '', '2026-12-26T00:18:32', '2026-12-26T00:18:32', '', '2026-12-26T00:18:32', '2026-12-26T00:18:32', 1);
INSERT INTO directives VALUES (3, 1, 'add-dry-run', '', 'Add a --dry-run flag to the importer', 'feature', 'done', 1, 'user', 'importer/cli.py:41', '2026-12-26T00:18:32', '2026-12-26T00:18:32', '2026-12-26T00:18:32', '2026-12-26T00:18:32', '2026-12-26T00:18:32', 1);
