import json

from mnemark.hosts.claude_code import compaction
from support.sandbox import write


def test_each_settings_file_overrides_those_below_it(home, project, monkeypatch):
    monkeypatch.setattr(compaction, "MANAGED_FOLDER", str(home / "managed"))
    rising = (
        home / ".claude/settings.json",
        project / ".claude/settings.json",
        project / ".claude/settings.local.json",
        home / "managed/managed-settings.json",
        home / "managed/managed-settings.d/10-team.json",
    )
    for step, path in enumerate(rising):
        write(path, json.dumps({"autoCompactWindow": 133_000 + step}), "utf-8-sig")
        assert compaction.compaction_point(0, str(project)) == 100_000 + step
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "233000")
    assert compaction.compaction_point(0, str(project)) == 200_000


def test_the_projects_window_reaches_the_agent_past_a_broken_file(project, chat):
    write(project / ".claude/settings.local.json", "[")
    write(project / ".claude/settings.json", '{"autoCompactWindow": 200000}')
    chat.tokens = 100_000
    chat.bash("make")
    chat.hook("PostToolUse", tool_name="Bash")
    assert "67,000 remain" in chat.call("get_context_remaining")
