import asyncio
import os
import sys

import pytest
import yaml
from mcp import Client, StdioServerParameters

from mnemark.hosts.rules_file.rows import ROWS
from mnemark.hosts.settings import jsonc
from mnemark.hosts.settings.marked_block import BEGIN, END
from support.sandbox import new_repository, run, run_json, write

# The servers file, the keys down to our entry, and the rules file.
PLACES = {
    "cursor": (".cursor/mcp.json", "mcpServers", "work/shop/.cursor/rules/mnemark.mdc"),
    "kiro": (".kiro/settings/mcp.json", "mcpServers", ".kiro/steering/mnemark.md"),
    "cline": (".cline/data/settings/cline_mcp_settings.json", "mcpServers", "Documents/Cline/Rules/mnemark.md"),
    "devin": (".config/devin/mcp_config.json", "mcpServers", ".config/devin/AGENTS.md"),
    "openclaw": (".openclaw/openclaw.json", "mcp.servers", ".openclaw/workspace/AGENTS.md"),
    "hermes": (".hermes/config.yaml", "mcp_servers", "work/shop/AGENTS.md"),
}
if os.name == "nt":
    PLACES["devin"] = ("AppData/Roaming/devin/mcp_config.json", "mcpServers", "AppData/Roaming/devin/AGENTS.md")
    PLACES["hermes"] = ("AppData/Local/hermes/config.yaml", *PLACES["hermes"][1:])


def entry_of(home, host):
    settings = yaml.safe_load((home / PLACES[host][0]).read_text())
    for key in PLACES[host][1].split("."):
        settings = settings[key]
    return settings["mnemark"]


def everything_but_the_store(home):
    paths = (path for path in home.rglob("*") if not {".mnemark", ".git"} & set(path.parts))
    return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("host", PLACES)
def test_setup_status_and_uninstall(host, home, project):
    before = everything_but_the_store(home)
    run("setup", host)
    assert entry_of(home, host)["args"][-3:] == ["mcp", "--host", host]
    rules = home / PLACES[host][2]
    assert "memory_save" in rules.read_text().partition(BEGIN)[2].partition(END)[0]
    assert run_json("setup", host)["changes"] == []

    run("setup", host, "--read-only")
    assert entry_of(home, host)["args"][-1] == "--read-only"
    assert "memory_search" in rules.read_text()
    assert "memory_save" not in rules.read_text()
    (state,) = run_json("status")["hosts"]
    assert (state["host"], state["wired"], state["read_only"], state["problems"]) == (host, True, True, [])

    run("uninstall")
    assert everything_but_the_store(home) == before


def test_the_wired_command_serves_a_reader_the_open_project(home, project, memory):
    memory.save("The staging database is called heron.")
    run("setup", "cursor", "--read-only")
    entry = entry_of(home, "cursor")
    arguments = [word.replace("${workspaceFolder}", str(project)) for word in entry["args"]]

    async def session():
        server = StdioServerParameters(command=entry["command"], args=arguments, cwd=home, env=dict(os.environ))
        async with Client(server) as client:
            found = await client.call_tool("memory_search", {"query": "staging database"})
            return {tool.name for tool in (await client.list_tools()).tools}, found.content[0].text

    tools, found = asyncio.run(session())
    assert "heron" in found
    assert not tools & {"memory_save", "memory_forget"}
    assert run_json("status")["hosts"][0]["firing"]


def test_a_project_gets_rules_only_when_asked_and_uninstall_finds_them_from_anywhere(home, project, monkeypatch):
    (home / ".cursor").mkdir()
    assert "mnemark setup cursor" in run("setup").output
    assert not (project / ".cursor").exists()
    run("setup", "cursor")
    assert (project / ".cursor/rules/mnemark.mdc").read_text().startswith("---\n")
    monkeypatch.chdir(blog := new_repository(home / "work/blog"))
    run("setup", "cursor")
    monkeypatch.chdir(home)
    assert run_json("setup", "cursor")["changes"] == []
    run("uninstall")
    assert not any((folder / ".cursor").exists() for folder in (project, blog))


def with_the_block(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in paths if BEGIN.encode() in path.read_bytes()}


@pytest.mark.parametrize(
    ("theirs", "wanted"),
    [
        ({"CLAUDE.md": "Use tabs."}, {"CLAUDE.md"}),
        ({"HERMES.md": "Use tabs.", "AGENTS.md": "Be brief."}, {"HERMES.md"}),
        ({".hermes.md": "\n", "AGENTS.md": "", "CLAUDE.md": "Use tabs."}, {"CLAUDE.md"}),
        ({".cursor/rules/style.mdc": "Use tabs."}, {".cursorrules"}),
        ({"AGENTS.override.md": "Use tabs.", "CLAUDE.md": "Be brief."}, {"AGENTS.override.md", "CLAUDE.md"}),
    ],
)
def test_hermes_gets_the_block_in_the_file_that_it_loads_so_none_is_hidden(home, project, theirs, wanted):
    for name, text in theirs.items():
        write(project / name, text)
    before = everything_but_the_store(home)
    run("setup", "hermes")
    assert with_the_block(project) == wanted
    assert run_json("setup", "hermes")["changes"] == []
    run("uninstall")
    assert everything_but_the_store(home) == before


def test_hermes_block_moves_when_it_would_hide_the_users_new_rules(project):
    run("setup", "hermes")
    write(project / ".cursor/rules/style.mdc", "Use tabs.")
    assert "mnemark setup hermes" in run("status").output
    run("setup", "hermes")
    assert with_the_block(project) == {".cursorrules"}
    assert not (project / "AGENTS.md").exists()
    assert run_json("status")["ok"]


@pytest.mark.parametrize(
    ("host", "variable", "servers"),
    [("hermes", "LOCALAPPDATA", "hermes/config.yaml"), ("devin", "APPDATA", "devin/mcp_config.json")],
)
def test_folders_on_windows(home, monkeypatch, host, variable, servers):
    monkeypatch.setenv(variable, str(home / "data"))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        (places,) = next(row for row in ROWS if row.name == host).places()
    assert places.servers == home / "data" / servers


@pytest.mark.parametrize(
    ("agents", "wanted"),
    [
        ("defaults: {workspace: '~/claw'}", {"claw"}),
        ("defaults: {workspace: '~/claw'}, entries: {main: {workspace: '~/own'}}", {"own"}),
        ("defaults: {workspace: '~/claw'}, entries: {a: {}, b: {workspace: '~/own'}}", {"claw/a", "own"}),
        ("entries: {a: {}, b: {}}", {".openclaw/workspace-a", ".openclaw/workspace-b"}),
    ],
)
def test_openclaw_gets_the_block_in_each_agents_workspace(home, agents, wanted):
    write(home / ".openclaw/openclaw.json", f"{{agents: {{{agents}}}}}")
    run("setup", "openclaw")
    assert with_the_block(home) == {f"{folder}/AGENTS.md" for folder in wanted}


@pytest.mark.parametrize(
    "text",
    [
        "{url: 'https://example.com/a'}",
        "// mine\n{\n  a: [+1, .5, 0xFF, NaN, -Infinity,],\n  $b: 'it\\'s \"so\"\\\n long', // why\n}\n",
        "{\n\tmcp: {\n\t\t'servers': {\n\t\t\tother: {command: 'o'} /* kept */\n\t\t}\n\t}\n}",
    ],
)
def test_openclaws_json5_keeps_its_bytes(home, text):
    path = write(home / ".openclaw/openclaw.json", text)
    run("setup", "openclaw")
    assert jsonc.loads(path.read_text(), json5=True)["mcp"]["servers"]["mnemark"]["args"][-1] == "openclaw"
    run("uninstall")
    assert path.read_text() == text


@pytest.mark.parametrize(
    ("variable", "value", "servers", "rules"),
    [
        ("OPENCLAW_HOME", "~/x", "x/.openclaw/openclaw.json", "x/.openclaw/workspace/AGENTS.md"),
        ("OPENCLAW_PROFILE", "x", ".openclaw-x/openclaw.json", ".openclaw-x/workspace/AGENTS.md"),
        ("OPENCLAW_STATE_DIR", "~/x", "x/openclaw.json", "x/workspace/AGENTS.md"),
        ("OPENCLAW_CONFIG_PATH", "~/x.json5", "x.json5", PLACES["openclaw"][2]),
        ("OPENCLAW_WORKSPACE_DIR", "x", PLACES["openclaw"][0], "x/AGENTS.md"),
        ("CLINE_DIR", "~/x", "x/data/settings/cline_mcp_settings.json", PLACES["cline"][2]),
        ("CLINE_DATA_DIR", "~/x", "x/settings/cline_mcp_settings.json", PLACES["cline"][2]),
        ("CLINE_MCP_SETTINGS_PATH", "~/x.json", "x.json", PLACES["cline"][2]),
    ],
)
def test_a_variable_moves_the_files_and_uninstall_finds_them_without_it(
    home, monkeypatch, variable, value, servers, rules
):
    before = everything_but_the_store(home)
    monkeypatch.setenv(variable, value)
    changes = run_json("setup", variable.partition("_")[0].lower())["changes"]
    assert [change["path"] for change in changes] == [str(home / servers), str(home / rules)]
    monkeypatch.delenv(variable)
    run("uninstall")
    assert everything_but_the_store(home) == before


def test_windsurf_is_devin_and_its_own_files_are_wired_while_they_remain(home):
    rules = write(home / ".codeium/windsurf/memories/global_rules.md", "A rule.\n" * 700)
    assert run_json("setup", "windsurf", code=1)["error"]["code"] == "too-large"
    write(rules, "A rule.\n")
    assert run_json("setup")["hosts"] == ["devin"]
    assert with_the_block(home) == {PLACES["devin"][2], ".codeium/windsurf/memories/global_rules.md"}
    run("uninstall", "windsurf")
    assert with_the_block(home) == set()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("", "utf-8"),
        ("No line end", "utf-8"),
        ("Règles\r\n\r\n", "utf-8-sig"),
        ("规则：总是写测试。\r\n", "utf-16"),
        (f"Its block starts at {BEGIN} and stops at {END}.\n", "utf-8"),
        (f"```\n{BEGIN}\nan example\n{END}\n```\n", "utf-8"),
        ("```\nnever closed\n", "utf-8"),
    ],
)
def test_the_users_rules_survive_byte_for_byte(home, text, encoding):
    path = write(home / PLACES["openclaw"][2], text, encoding)
    run("setup", "openclaw")
    wired = path.read_bytes().decode(encoding)
    assert wired.startswith(text)
    assert wired.count("## Memory (mnemark)") == 1
    assert run_json("setup", "openclaw")["changes"] == []
    run("uninstall")
    assert path.read_bytes() == text.encode(encoding)


def test_what_is_written_below_the_block_stays(home):
    path = write(home / PLACES["openclaw"][2], "Above")
    run("setup", "openclaw")
    path.write_text(path.read_text() + "Below\n")
    run("setup", "openclaw", "--read-only")
    run("uninstall")
    assert path.read_text() == "Above\nBelow\n"


@pytest.mark.parametrize(
    ("host", "text", "code"),
    [
        ("openclaw", f"{BEGIN}\nMine\n", "markers-ambiguous"),
        ("openclaw", f"{END}\nMine\n{BEGIN}\n", "markers-ambiguous"),
        ("openclaw", f"{BEGIN}\n{END}\nMine\n{BEGIN}\n{END}\n", "markers-ambiguous"),
        ("kiro", "My own notes on mnemark\n", "not-ours"),
    ],
)
def test_a_file_that_cannot_take_the_block_is_named_and_nothing_changes(home, host, text, code):
    path = write(home / PLACES[host][2], text)
    before = everything_but_the_store(home)
    error = run_json("setup", host, code=1)["error"]
    assert error["code"] == code
    assert str(path) in error["message"]
    assert everything_but_the_store(home) == before


def test_broken_settings_of_a_host_that_was_never_wired_do_not_stop_an_uninstall(home):
    write(home / ".openclaw/openclaw.json", "{unclosed: ")
    write(home / ".hermes/config.yaml", "a: [")
    assert "openclaw.json" in run("setup", "openclaw", code=1).output
    run("setup", "kiro")
    assert run_json("status")["ok"]
    run("uninstall")
    assert not (home / ".kiro").exists()


def test_a_server_started_for_a_named_project_serves_it_from_any_folder(home, memory):
    memory.save("The staging database is called heron.")

    async def session():
        arguments = ["--project", memory.project.name, "mcp"]
        server = StdioServerParameters(command="mnemark", args=arguments, cwd=home, env=dict(os.environ))
        async with Client(server) as client:
            return await client.call_tool("memory_search", {"query": "staging"})

    assert "heron" in asyncio.run(session()).content[0].text
