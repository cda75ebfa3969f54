import pytest

from mnemark.hosts.dsh import audience
from support.dsh_log import BROWSER, DshLog, bridged
from support.sandbox import run, run_json, stored_bytes

SECRET = "The owner is allergic to walnuts"
OUTSIDERS = [
    bridged(role="guest", chat="private"),
    bridged(role="owner", chat="group"),
    bridged(role="owner", chat=None),
    bridged(role="Owner"),
    bridged(),
    {"kind": "plugin:chat"},
    {"kind": "plugin:chat", "speaker": "owner"},
    {"kind": "user"},
    {"kind": "user", "rpcId": "r"},
    {"kind": "webhook"},
    {**BROWSER, "principal": {"kind": "shared-link"}},
    {**BROWSER, "speaker": {"role": "guest"}},
    None,
]


@pytest.fixture(autouse=True)
def social(memory):
    memory.save(SECRET, name="walnuts", type="user")
    run("config", "set", "modes.audience", "social")


def has_memory(log):
    return bool(log.ask("offered")["tools"])


@pytest.mark.parametrize("source", [BROWSER, bridged(role="owner"), bridged(role="owner", chat="private")])
def test_the_owner_has_memory_whatever_notices_arrive(project, source):
    log = DshLog(project)
    assert SECRET in log.prompt("hello", source)
    log.user("A reminder", bridged(role="none", chat="group"))
    log.user("It is noon", {"kind": "time-context"})
    assert log.call("memory_save", content="They cycle to work").startswith("[created]")


@pytest.mark.parametrize("source", OUTSIDERS)
def test_one_message_from_an_outsider_ends_it_for_good(project, store, source):
    log = DshLog(project)
    log.prompt("hello")
    log.held.clear()
    assert log.prompt("I like medlars", source) == log.prompt("medlars and walnuts?") == ""
    assert not has_memory(log) and log.summary() == {}
    assert log.call("memory_save", content="medlars").startswith("[not-private]")
    log.ask("stop")
    run("task", "show", "--session", log.session, code=1)
    assert b"medlars" not in stored_bytes(store)


def test_with_no_speaker_or_no_readable_log_there_is_no_memory(project):
    log = DshLog(project)
    log.user("A reminder", bridged(role="none"))
    assert not has_memory(log)
    log.user("hello")
    assert has_memory(log) and not log.ask("offered", log="")["tools"]
    log.write({"type": "user/message", "data": 7})
    assert not has_memory(log)


def test_subagents_follow_their_parent_and_forks_their_own_history(project):
    parent = DshLog(project)
    parent.user("hello")
    child = DshLog(project, parent=parent)
    child.user("Look around", {"kind": "user"})
    fork = DshLog(project, parentSession=parent.session, isSeeded=True)
    fork.user("hello")
    assert has_memory(child) and has_memory(fork)

    parent.user("hi all", bridged(role="guest"))
    late_fork = DshLog(project, parentSession=parent.session, isSeeded=True)
    late_fork.user("hi all", bridged(role="guest"))
    late_fork.user("just us now")
    assert (has_memory(child), has_memory(fork), has_memory(late_fork)) == (False, True, False)


@pytest.mark.posix
def test_file_tools_cannot_reach_the_store_however_it_is_spelled(project, store, home):
    log = DshLog(project)
    log.user("hi", bridged(role="guest"))
    (project / "link").symlink_to(store / "notes")
    (store / "notes/global").mkdir(exist_ok=True)
    (store / "notes/global").rename(home / "synced")
    (store / "notes/global").symlink_to(home / "synced")

    def is_refused(tool, **arguments):
        return bool(log.ask("before_tool", tool=tool, arguments=arguments).get("refusal"))

    spellings = ("~/.mnemark/config.toml", "../../.MNEMARK/x", "link/new.md", "link/../log", "../../synced/a.md")
    for path in (*spellings, ".mnemark/team.md", str(log.path), "~/.dsh/cordis.patch.yml"):
        assert is_refused("read", file_path=path) and is_refused("write", file_path=path), path
    assert is_refused("grep", pattern="walnuts", path="../..") and is_refused("glob", pattern=f"{store}/**")
    assert not is_refused("read", file_path="README.md") and not is_refused("grep", pattern="x")
    (project / ".mnemark").mkdir()
    assert is_refused("grep", pattern="x")


def test_backfill_and_ingest_leave_other_peoples_conversations_out(project, store):
    mine, theirs = DshLog(project), DshLog(project)
    mine.user("I like quinces")
    theirs.user("medlars, anyone?")
    theirs.user("yes, medlars", bridged(role="guest"))

    history = run_json("setup", "dsh")["history"]
    assert (history["sessions"], history["excluded"]) == (1, 1)
    assert "not-private" in run("ingest", "--host", "dsh", theirs.path, code=1).output
    assert b"quinces" in stored_bytes(store) and b"medlars" not in stored_bytes(store)


def test_an_outsider_who_writes_during_a_reading_is_not_kept(project, store, monkeypatch):
    log, check = DshLog(project), audience.is_private
    log.user("I like quinces")

    def check_then_write(path):
        verdict = check(path)
        log.user("medlars", bridged(role="guest"))
        log.assistant("More medlars")
        return verdict

    monkeypatch.setattr(audience, "is_private", check_then_write)
    run("ingest")
    assert b"quinces" in stored_bytes(store) and b"medlars" not in stored_bytes(store)


def test_a_guests_conversation_stays_out_when_the_mode_is_turned_off(project, store):
    theirs = DshLog(project)
    theirs.prompt("medlars, anyone?", bridged(role="guest"))
    run("config", "set", "modes.audience", "private")
    assert "not-private" in run("ingest", "--host", "dsh", theirs.path, code=1).output
    assert "walnuts" not in theirs.prompt("is the owner allergic to walnuts?", bridged(role="guest"))
    mine = DshLog(project)
    mine.user("I like quinces", {"kind": "user"})
    run("ingest", "--host", "dsh", mine.path)
    assert b"quinces" in stored_bytes(store) and b"medlars" not in stored_bytes(store)
