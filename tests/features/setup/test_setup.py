import json
import os
import shlex
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.hosts.settings import jsonc
from support.sandbox import Chat, run, run_json, write

THEIRS = {"hooks": [{"type": "command", "command": "notify-me"}]}


def settings_files(home):
    return {p: p.read_bytes() if p.is_file() else None for p in home.rglob("*") if ".mnemark" not in p.parts}


@pytest.mark.parametrize(
    "claude",
    [
        None,
        b"",
        b"{}",
        json.dumps({"hooks": {"Stop": [THEIRS]}, "permissions": {"allow": []}}).encode(),
        json.dumps({"model": "é", "hooks": {"Stop": [THEIRS]}}, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        '{\n  // mine\n  "env": {"A": "缓存"}, // kept\n}\n'.encode("utf-16"),
    ],
)
def test_setup_is_safe_to_repeat_and_uninstall_restores_every_byte(home, claude):
    if claude is not None:
        write(home / ".claude/settings.json", claude)
        write(home / ".codex/config.toml", b'# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.other]\r\ncommand = "o"')
    before = settings_files(home)
    assert run_json("setup", "claude-code", "codex", "--dry-run")["changes"]
    assert settings_files(home) == before
    run("setup", "claude-code", "codex")
    assert "mnemark" in tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]
    assert run_json("setup", "claude-code", "codex")["changes"] == []
    assert "Your memory remains in" in run("uninstall").output
    assert settings_files(home) == before


def test_what_others_add_after_setup_survives_uninstall_with_its_trust(home):
    run("setup", "codex")
    hooks, config = home / ".codex/hooks.json", home / ".codex/config.toml"
    settings = json.loads(hooks.read_text())
    settings["hooks"]["Stop"].append(THEIRS)
    hooks.write_text(json.dumps(settings))
    trust = "".join(
        f"\n[hooks.state.'{hooks}:stop:{n}:0']\ntrusted_hash = '{who}'\n" for n, who in enumerate(("ours", "theirs"))
    )
    config.write_text(config.read_text() + trust)
    assert run_json("setup", "codex")["changes"] == []
    run("uninstall", "codex")
    assert json.loads(hooks.read_text()) == {"hooks": {"Stop": [THEIRS]}}
    assert tomllib.loads(config.read_text()) == {"hooks": {"state": {f"{hooks}:stop:0:0": {"trusted_hash": "theirs"}}}}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude/settings.json", b'{"a": '),
        (".claude/settings.json", b'{"cleanupPeriodDays": NaN}'),
        (".claude.json", b'{"a": [-Infinity]}'),
        (".claude.json", b"[]"),
        (".codex/hooks.json", b'{"hooks": 3}'),
        (".codex/config.toml", b"[x"),
    ],
)
def test_an_unparseable_file_stops_setup_before_any_write(home, name, content):
    write(home / name, content)
    before = settings_files(home)
    assert str(home / name) in run("setup", "claude-code", "codex", code=1).output
    assert settings_files(home) == before


@pytest.mark.posix
def test_a_symlinked_settings_file_stays_a_link_and_keeps_its_mode(home):
    write(home / "dotfiles/settings.json", b"{}\n")
    (home / "dotfiles/settings.json").chmod(0o640)
    (home / ".claude").mkdir()
    (link := home / ".claude/settings.json").symlink_to(home / "dotfiles/settings.json")
    run("setup")
    assert link.is_symlink()
    assert link.stat().st_mode & 0o777 == 0o640
    assert "mnemark-hook" in link.read_text()


def test_another_home_is_written_into_the_wiring(home, monkeypatch):
    monkeypatch.setenv("MNEMARK_HOME", store := str(home / "it's a store"))
    run("setup", "codex")
    command = json.loads((home / ".codex/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert shlex.split(command)[1:] == ["codex", "--home", store.replace(os.sep, "/")]
    assert store in tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["mnemark"]["args"]


@pytest.mark.parametrize("skips_history", [False, True])
def test_setup_reads_the_past_unless_told_not_to(project, skips_history):
    chat = Chat(project)
    chat.user("an old pelican")
    assert "kept on this machine" in run("setup", *["--no-history"] * skips_history).output
    chat.user("a new pelican")
    chat.stop()
    run("setup")
    assert run_json("search", "pelican")["total"] == 2 - skips_history


def test_status_tells_wired_from_firing(chat):
    def claude():
        host = next(host for host in run_json("status")["hosts"] if host["host"] == "claude-code")
        return host["wired"], host["firing"]

    assert claude() == (False, False)
    run("setup", "claude-code")
    assert claude() == (True, False)
    chat.user("hello")
    chat.stop()
    assert claude() == (True, True)
    assert "capture last worked: just now" in run("status").output


VALUES = st.recursive(
    st.none() | st.integers() | st.text('a"/\\界', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)


@given(VALUES, VALUES, st.sampled_from([None, 2]))
def test_patching_json_reaches_any_value(old, new, indent):
    assert json.loads(jsonc.patched(json.dumps(old, indent=indent), new)) == new


@pytest.mark.parametrize(
    ("host", "name", "content"),
    [
        ("claude-code", ".claude/settings.json", b'{\r\n  "model": "opus",\n  "theme": "dark"\r\n}\n'),
        ("hermes", ".hermes/config.yaml", b"model: x\rmcp_servers:\r  other:\r    command: o\r"),
        ("codex", ".codex/config.toml", b'model = "gpt"\r\n\n[mcp_servers.x]\ncommand = "npx"\r\n'),
    ],
)
def test_mixed_line_ends_are_kept(home, monkeypatch, host, name, content):
    monkeypatch.setenv("HERMES_HOME", str(home / ".hermes"))
    (path := home / name).parent.mkdir(exist_ok=True)
    path.write_bytes(content)
    run("setup", host)
    assert b"mnemark" in path.read_bytes()
    run("uninstall")
    assert path.read_bytes() == content


def test_status_names_a_settings_file_in_utf16(home):
    (path := home / ".claude/settings.json").parent.mkdir(exist_ok=True)
    path.write_text("{}", "utf-16")
    run("setup", "claude-code")
    assert f"{path} is in UTF-16" in run("status").output


def test_a_reader_stays_one_until_it_is_named_without_the_flag(home, chat):
    chat.exchange("Make the webhook idempotent.", "Done.")
    run("setup", "claude-code", "--read-only")
    (home / ".claude/skills/mnemark/SKILL.md").unlink()
    assert "Run `mnemark setup claude-code --read-only`" in run("status").output

    assert run_json("setup")["history"]["events"] == 0
    assert "Claude Code: wired as a reader" in run("status").output
    assert run_json("status")["ok"]

    assert run_json("setup", "claude-code")["history"]["events"] == 2
    assert "as a reader" not in run("status").output


def test_only_edits_and_our_own_tools_wait_for_a_hook(home, project):
    run("setup", "claude-code")
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert all(hook["async"] for group in hooks["PostToolUse"] for hook in group["hooks"])
    (group,) = hooks["PreToolUse"]
    assert all("mnemark" in tool or "Edit" in tool or tool == "Write" for tool in group["matcher"].split("|"))


def test_the_planning_subagents_are_opt_in_and_a_changed_one_is_kept(home):
    refiner, guardian = (home / f".claude/agents/mnemark-plan-{name}.md" for name in ("refiner", "guardian"))
    assert "--with plan-agents" in run("setup", "claude-code").output
    assert not refiner.exists()
    run("setup", "claude-code", "--with", "plan-agents")
    guardian.write_text(changed := guardian.read_text() + "Answer in French.\n")
    run("setup", "claude-code")
    assert (refiner.exists(), guardian.read_text()) == (True, changed)
    assert f"delete {refiner}" in run("setup", "claude-code", "--without", "plan-agents").output
    assert (refiner.exists(), guardian.read_text()) == (False, changed)
