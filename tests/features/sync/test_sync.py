import json
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from mnemark import Memory
from mnemark.api.upkeep import Upkeep
from mnemark.core import clock
from mnemark.core.errors import MnemarkError
from mnemark.features.purge.targets import purge_note, purge_text
from mnemark.features.sync.git_remote import GitRemote
from mnemark.features.sync.run import sync
from mnemark.journal.events import Event, EventData, Kind
from support.sandbox import Chat, commit, git, hook, new_repository, run, run_json, stored_bytes, write

KEY = "ghp_" + "a1B2" * 9
# Syncs, and dies without cleaning up after the given call of a method.
KILLED = """
import os, pydoc, sys
from mnemark import Memory
owner, name, count = pydoc.locate("mnemark.features." + sys.argv[1]), sys.argv[2], [int(sys.argv[3])]
real = getattr(owner, name)
def dying(*arguments):
    result = real(*arguments)
    count[0] -= 1
    return result if count[0] else os._exit(9)
setattr(owner, name, dying)
from mnemark.features.sync.run import sync
sync(Memory.open(sys.argv[4], home=sys.argv[5]).workspace)
"""


class Machine:
    """A store of its own, and a clone of the shop at a path of its own."""

    def __init__(self, home, name):
        self.store, self.checkout, self.remote = (
            home / name / "store",
            home / name / f"{name}-shop",
            home / "memory.git",
        )
        git(home, "clone", "-q", home / "origin", self.checkout)
        self.memory = Memory.open(self.checkout, home=self.store)

    def sync(self, **options):
        return sync(self.memory.workspace, str(self.remote), **options)

    def save(self, name, text, **details):
        return self.memory.save(text, name=name, force=True, **details).note

    def bodies(self, status="active"):
        return sorted(note.body for note in self.memory.notes(status=status))

    def files(self):
        notes = self.memory.notes(status="all")
        return {(n.layer, n.path.removeprefix(n.folder)): Path(n.path).read_bytes() for n in notes}

    def back_up(self):
        self.memory.workspace.close()
        shutil.rmtree(self.store.with_name("backup"), ignore_errors=True)
        shutil.copytree(self.store, self.store.with_name("backup"))
        self.memory.workspace.reopen()

    def restore(self, part, over=False):
        self.memory.close()
        if not over:
            shutil.rmtree(self.store / part, ignore_errors=True)
        if (saved := self.store.with_name("backup") / part).exists():
            shutil.copytree(saved, self.store / part, dirs_exist_ok=True, copy_function=shutil.copy)
        self.memory = Memory.open(self.checkout, home=self.store)

    def meet_with(self, accident, chance):
        if accident == "lost folder":
            shutil.rmtree(self.store / "notes", ignore_errors=True)
        elif accident == "lost state":
            (self.store / "state/sync.json").unlink()
        elif accident == "lost file":
            notes = sorted(self.memory.notes(status="all"), key=lambda note: note.body)
            for note in chance.sample(notes, min(1, len(notes))):
                Path(note.path).unlink()
        else:
            self.restore("." if accident == "restored store" else "notes")

    def inbox(self):
        return Upkeep(self.memory.workspace).inbox.items()

    def hook(self, chat, event, **fields):
        return hook(chat.payload(event, **fields), "claude-code", "--home", str(self.store))


@pytest.fixture
def machine(home):
    commit(new_repository(home / "origin"), {"README": "shop"})
    git(home, "init", "-q", "--bare", "memory.git")
    made = []
    yield lambda name: made.append(Machine(home, name)) or made[-1]
    for one in made:
        one.memory.close()


@pytest.fixture
def pair(machine):
    """Two machines that agree on one note."""
    laptop, desktop = machine("laptop"), machine("desktop")
    laptop.save("timeout", "The timeout is 30 s.")
    settle(laptop, desktop)
    return laptop, desktop


def settle(*machines):
    for one in (*machines, *machines[:-1]):
        one.sync()
    assert all(one.files() == machines[0].files() for one in machines)


def on_remote(home, history=False):
    return git(home / "memory.git", *(("log", "-p") if history else ("grep", "-e", "")), "mnemark")


def edit_remote(home, files):
    shutil.rmtree(home / "by-hand", ignore_errors=True)
    git(home, "clone", "-q", "-b", "mnemark", "memory.git", "by-hand")
    commit(home / "by-hand", files)
    git(home / "by-hand", "push", "-q")


@pytest.mark.git
def test_clones_at_different_paths_share_their_notes(pair, home):
    laptop, desktop = pair
    desktop.save("tone", "Answer briefly.", layer="global")
    desktop.save("naming", "The README names the shop.", cites=["README"])
    Path(desktop.memory.workspace.notes_folder, "端口.md").write_bytes("端口是 8080。\r\n".encode("utf-16"))
    settle(desktop, laptop)
    assert len(laptop.bodies()) == 4
    assert laptop.memory.get("naming").list_of("fingerprints")
    assert "MEMORY.md" not in on_remote(home)
    assert len(laptop.memory.workspace.projects.all()) == 1
    head = git(home / "memory.git", "rev-parse", "mnemark")
    settle(laptop, desktop)
    assert git(home / "memory.git", "rev-parse", "mnemark") == head


@pytest.mark.git
def test_notes_wait_for_a_repository_that_is_cloned_later(pair, home, project):
    run("sync", home / "memory.git")
    git(home, "clone", "-q", "origin", "later")
    assert [note["name"] for note in run_json("-C", home / "later", "list")] == ["timeout"]
    assert run_json("list") == []
    assert "nothing new" in run("sync").output


@pytest.mark.git
def test_a_repository_that_gains_its_remote_late_joins_its_notes(pair, home, project):
    run("sync", home / "memory.git")
    run("save", "The port is 8080.", "--name", "port")
    git(project, "remote", "add", "origin", home / "origin")
    run("sync")
    pair[0].sync()
    assert len(pair[0].bodies()) == len(run_json("list")) == 2


@pytest.mark.git
def test_two_repositories_from_one_template_stay_apart(pair, home):
    git(home, "clone", "-q", "origin", "blog")
    git(home / "blog", "remote", "remove", "origin")
    run("-C", home / "blog", "sync", home / "memory.git")
    assert run_json("-C", home / "blog", "list") == []


@pytest.mark.git
def test_a_project_that_was_split_off_on_purpose_stays_apart(pair, home):
    git(home, "clone", "-q", "origin", "later")
    run("sync", home / "memory.git")
    assert len(run_json("-C", home / "later", "list")) == 1
    run("-C", home / "later", "project", "link", "--new")
    run("sync")
    assert run_json("-C", home / "later", "list") == []


@pytest.mark.git
def test_folders_outside_git_are_joined_by_merging(home):
    git(home, "init", "-q", "--bare", "memory.git")
    machines = [("--home", home / f"store-{name}", "-C", home / name) for name in ("thesis", "paper")]
    for options, text in zip(machines, ("Cite in APA style.", "Figures are 300 dpi."), strict=True):
        options[-1].mkdir()
        run(*options, "save", text, "--name", "style")
        run(*options, "sync", home / "memory.git")
    run(*machines[1], "project", "merge", "thesis")
    run(*machines[1], "save", "The deadline is in May.")
    for options in (*reversed(machines), *reversed(machines)):
        run(*options, "sync")
    assert [len(run_json(*options, "list")) for options in machines] == [3, 3]


@pytest.mark.git
def test_both_edits_survive_and_go_to_the_inbox(pair):
    laptop, desktop = pair
    laptop.memory.update("timeout", "The timeout is 60 s.")
    desktop.memory.update("timeout", "The timeout is 90 s.")
    laptop.sync()
    assert [(c["note"], c["copy"]) for c in desktop.sync().conflicts] == [("timeout", "timeout-2")]
    settle(laptop, desktop)
    assert laptop.bodies() == ["The timeout is 60 s.", "The timeout is 90 s."]
    (item,) = laptop.inbox()
    Upkeep(laptop.memory.workspace).inbox.resolve(item.id, "keep-right")
    settle(laptop, desktop)
    assert (desktop.bodies(), desktop.inbox()) == (["The timeout is 90 s."], [])


@pytest.mark.git
@pytest.mark.parametrize("forgetter_first", [True, False])
def test_an_edit_outlives_a_forget_elsewhere(pair, forgetter_first):
    laptop, desktop = pair
    laptop.memory.forget("timeout")
    desktop.memory.update("timeout", "The timeout is 90 s.")
    settle(*(pair if forgetter_first else reversed(pair)))
    assert (laptop.bodies(), laptop.bodies("retired")) == (["The timeout is 90 s."], ["The timeout is 30 s."])


@pytest.mark.git
def test_a_revived_successor_does_not_hide_what_was_restored_elsewhere(pair):
    laptop, desktop = pair
    laptop.save("newer", "The timeout is 60 s.", supersedes=["timeout"])
    settle(laptop, desktop)
    laptop.memory.forget("newer")
    laptop.memory.restore("timeout")
    desktop.memory.update("newer", "The timeout is 90 s.")
    settle(laptop, desktop)
    assert laptop.bodies() == ["The timeout is 30 s.", "The timeout is 90 s."]
    assert "conflict" in [item.kind for item in laptop.inbox()]


@pytest.mark.git
def test_changes_that_do_not_disagree_make_no_conflict(pair):
    laptop, desktop = pair
    laptop.memory.update("timeout", tags=["network"])
    desktop.memory.update("timeout", "The timeout is 90 s.")
    settle(laptop, desktop)
    assert (laptop.bodies(), laptop.memory.get("timeout").tags) == (["The timeout is 90 s."], ["network"])
    laptop.memory.forget("timeout", "gone")
    desktop.memory.forget("timeout", "obsolete")
    settle(laptop, desktop)
    assert (laptop.bodies(), len(laptop.bodies("retired"))) == ([], 1)


@pytest.mark.git
def test_two_notes_of_one_name_both_keep_their_ids(pair):
    laptop, desktop = pair
    first, second = laptop.save("port", "The port is 80."), desktop.save("port", "Logs rotate daily.")
    settle(laptop, desktop)
    assert (laptop.memory.get("port").id, laptop.memory.get("port-2").id) == (first.id, second.id)


def named(report):
    return [(change["note"], change["where"], change["what"]) for change in report.changed]


@pytest.mark.git
@pytest.mark.parametrize("lost", ["notes", "notes/projects/*", "notes/*/*/archive", "notes/*/*/timeout.md"])
def test_what_was_lost_comes_back(pair, lost):
    laptop, desktop = pair
    laptop.memory.forget(laptop.save("queue", "The queue is Redis.").id)
    settle(laptop, desktop)
    (path,) = laptop.store.glob(lost)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    laptop.save("port", "The port is 80.")
    assert {what for *_, what in named(laptop.sync())} == {"its file was missing, and is back"}
    settle(laptop, desktop)
    assert desktop.bodies() == ["The port is 80.", "The timeout is 30 s."]
    assert desktop.bodies("retired") == ["The queue is Redis."]


@pytest.mark.git
@pytest.mark.parametrize("how", ["notes", "notes, copied over", "store", "notes, with the state lost"])
@pytest.mark.parametrize("editor", [0, 1])
def test_a_restored_backup_reverts_nothing(pair, how, editor):
    laptop, desktop = pair
    laptop.save("queue", "The queue is Redis.")
    laptop.sync()
    laptop.back_up()
    desktop.sync()
    pair[editor].memory.update("timeout", "The timeout is 90 s.")
    pair[editor].memory.forget("queue")
    pair[editor].save("port", "The port is 80.")
    settle(laptop, desktop)
    laptop.restore("." if how == "store" else "notes", over="over" in how)
    if "state" in how:
        (laptop.store / "state/sync.json").unlink()
    assert laptop.sync().sent == 0
    settle(laptop, desktop)
    assert laptop.bodies() == ["The port is 80.", "The timeout is 90 s."]
    assert (laptop.bodies("retired"), laptop.inbox()) == (["The queue is Redis."], [])


@pytest.mark.git
def test_a_store_restored_with_an_edit_that_was_sent_later_reverts_nothing(pair):
    laptop, desktop = pair
    laptop.memory.update("timeout", "The timeout is 60 s.")
    laptop.back_up()
    settle(laptop, desktop)
    desktop.memory.update("timeout", "The timeout is 90 s.")
    desktop.sync()
    laptop.restore(".")
    settle(laptop, desktop)
    assert desktop.bodies("all") == ["The timeout is 90 s."]


@pytest.mark.git
@pytest.mark.parametrize("then", ["nothing", "tag", "edit by hand"])
@pytest.mark.parametrize("was_synced", [True, False])
def test_nothing_made_from_an_older_file_replaces_a_newer_text(pair, was_synced, then):
    laptop, desktop = pair
    path = Path(laptop.memory.update("timeout", "The timeout is 60 s.").note.path)
    older = path.read_text()
    if was_synced:
        laptop.sync()
    laptop.memory.update("timeout", "The timeout is 90 s.")
    settle(laptop, desktop)
    path.write_text(older + "Ask first." * (then == "edit by hand"))
    if then == "tag":
        laptop.memory.update("timeout", tags=["network"])
    settle(laptop, desktop)
    assert desktop.memory.get("timeout").body == "The timeout is 90 s."
    assert len(desktop.bodies()) == (1 if was_synced and then != "edit by hand" else 2)


@pytest.mark.git
def test_edits_by_hand_and_by_mnemark_travel_in_any_order(pair):
    laptop, desktop = pair
    path = Path(laptop.memory.get("timeout").path)
    for steps in ("h", "mh", "hm", "hmh", "mm"):
        for number, step in enumerate(steps):
            if step == "h":
                path.write_text(path.read_text() + f"Line {steps} {number}.\n")
            else:
                laptop.memory.update("timeout", f"Text {steps} {number}.")
        wanted = laptop.bodies()
        settle(laptop, desktop)
        assert desktop.bodies("all") == wanted


@pytest.mark.git
def test_a_remote_put_back_to_an_earlier_day_reverts_nothing(pair, home):
    laptop, desktop = pair
    earlier = git(home / "memory.git", "rev-parse", "mnemark")
    laptop.memory.update("timeout", "The timeout is 90 s.")
    settle(laptop, desktop)
    git(home / "memory.git", "branch", "-f", "mnemark", earlier.strip())
    settle(desktop, laptop)
    assert laptop.bodies("all") == ["The timeout is 90 s."]


@pytest.mark.git
def test_an_undo_a_forget_and_a_prune_travel_and_are_named(pair):
    laptop, desktop = pair
    laptop.memory.update("timeout", "The timeout is 90 s.")
    settle(laptop, desktop)
    snapshot = run_json("--home", laptop.store, "-C", laptop.checkout, "snapshot", "list")[0]["id"]
    for command, what, left in (
        (["snapshot", "restore", snapshot], "reverted to an earlier version", ["The timeout is 30 s."]),
        (["forget", "timeout"], "archived", []),
        (["prune", "--days", "0", "--apply"], "removed", []),
    ):
        run("--home", laptop.store, "-C", laptop.checkout, *command)
        assert named(laptop.sync()) == [("timeout", "remote", what)]
        assert f"): {what}." in run("--home", desktop.store, "-C", desktop.checkout, "sync").output
        assert desktop.bodies() == left
    assert desktop.bodies("all") == []


@pytest.mark.git
@pytest.mark.parametrize("chain", [1, 2])
def test_two_successors_of_one_note_are_a_conflict(pair, chain):
    laptop, desktop = pair
    for number in range(chain):
        laptop.save("longer", f"Wait {number + 2} minutes.", supersedes=[laptop.memory.notes()[0].id])
    desktop.save("shorter", "Give up at once.", supersedes=["timeout"])
    laptop.sync()
    assert len(desktop.sync().conflicts) == 1
    settle(laptop, desktop)
    assert [[item.kind for item in one.inbox()] for one in pair] == [["conflict"]] * 2


@pytest.mark.git
@pytest.mark.parametrize("change", [("type:", "private: true\ntype:"), ("is 30 s.\n", "is <private>30 s</private>.\n")])
def test_a_note_made_private_leaves_the_other_machines_until_it_is_shared_again(pair, home, change):
    laptop, desktop = pair
    path = Path(laptop.memory.get("timeout").path)
    public = path.read_text()
    path.write_text(public.replace(*change))
    laptop.sync()
    assert named(desktop.sync()) == [("timeout", "here", "removed, since another machine made it private")]
    laptop.sync(), desktop.sync()
    assert (desktop.bodies("all"), len(laptop.bodies()), "30 s" in on_remote(home)) == ([], 1, False)
    path.write_text(public)
    os.utime(path, (0, 0))  # as from a backup
    assert (laptop.sync().sent, "30 s" in on_remote(home)) == (0, False)
    path.write_text(public)
    settle(laptop, desktop)
    assert desktop.bodies() == ["The timeout is 30 s."]


@pytest.mark.git
@pytest.mark.parametrize("edit_was_sent", [True, False])
def test_making_a_note_private_loses_no_edit_from_elsewhere(pair, home, edit_was_sent):
    laptop, desktop = pair
    desktop.memory.update("timeout", "The timeout is 90 s.")
    if edit_was_sent:
        desktop.sync()
    path = Path(laptop.memory.get("timeout").path)
    path.write_text(path.read_text().replace("type:", "private: true\ntype:"))
    for one in (*pair, *pair):
        one.sync()
    assert sorted(laptop.bodies() + desktop.bodies()) == ["The timeout is 30 s.", "The timeout is 90 s."]
    assert "timeout is" not in on_remote(home)


@pytest.mark.git
def test_what_is_private_never_leaves(pair, home):
    laptop, desktop = pair
    laptop.save("allowed", "Use password=hunter22 on the mock.", allow_secret=True)
    folder = Path(laptop.memory.workspace.notes_folder)
    (folder / "mine.md").write_text("---\nprivate: true\n---\nhunter22 is my dog.")
    (folder / "span.md").write_text("Ask <private>hunter22</private>.")
    (folder / "torn.md").write_text("---\nname: hunter22")
    (folder / "timeout.md").write_text((folder / "timeout.md").read_text() + KEY)
    with Memory.open(new_repository(home / "client"), home=laptop.store) as client:
        client.save("The client is hunter22.")
    run("--home", laptop.store, "config", "set", "projects.exclude", home / "client")
    assert len(laptop.sync().held) == 5
    desktop.sync()
    assert not any(text in on_remote(home, history=True) for text in ("hunter22", KEY, "projects/client"))
    assert desktop.bodies() == ["The timeout is 30 s."]


@pytest.mark.posix
@pytest.mark.git
def test_unfit_files_on_the_remote_are_left_there(pair, home):
    laptop, _ = pair
    files = {"global/notes/key.md": KEY, "global/notes/.git.md": "x", "README.md": "Mine.", "global/notes/ok.md": "Ok."}
    edit_remote(home, files)
    (home / "by-hand/global/notes/link.md").symlink_to(home / "origin/README")
    commit(home / "by-hand")
    git(home / "by-hand", "push", "-q")
    laptop.save("port", "The port is 80.")
    assert sorted(held["path"] for held in laptop.sync().held) == ["key.md", "link.md"]
    assert [path.name for path in sorted((laptop.store / "notes/global").iterdir())] == ["MEMORY.md", "ok.md"]
    assert "Mine." in on_remote(home)
    edit_remote(home, {"mnemark.json": '{"format": 2}'})
    with pytest.raises(MnemarkError, match="Upgrade"):
        laptop.sync()


@pytest.mark.git
def test_what_was_purged_does_not_come_back(pair, home):
    laptop, desktop = pair
    laptop.save("zanzibar-contact", "Call zanzibar about the lease.")
    settle(laptop, desktop)
    desktop.save("second", "Also ask zanzibar.")
    desktop.sync()
    purge_text(laptop.memory.workspace, "zanzibar")
    purge_note(laptop.memory.workspace, "timeout")
    settle(laptop, desktop)
    assert desktop.bodies("all") == ["Also ask [purged].", "Call [purged] about the lease."]
    assert "zanzibar" not in on_remote(home) and "30 s" not in on_remote(home)
    assert b"zanzibar" not in stored_bytes(laptop.store)


@pytest.mark.git
def test_purging_a_hand_written_note_spares_its_namesake_in_another_project(pair, home):
    laptop, desktop = pair
    commit(blog := new_repository(home / "blog"), {"index.md": "A blog."})
    write(laptop.memory.workspace.notes_folder / "todo.md", "Restock the shelves.")
    with Memory.open(blog, home=laptop.store) as here, Memory.open(blog, home=desktop.store) as there:
        settle(laptop, desktop)
        purge_note(laptop.memory.workspace, "todo")
        write(there.workspace.notes_folder / "todo.md", "Write about herons.")
        settle(desktop, laptop)
        assert [note.body for note in here.notes() + there.notes()] == ["Write about herons."] * 2
    assert "Restock the shelves." not in laptop.bodies("all") + desktop.bodies("all")


@pytest.mark.git
@pytest.mark.posix
def test_offline_or_rejected_it_says_so_and_loses_nothing(pair, home):
    laptop, desktop = pair
    desktop.save("logs", "Logs rotate daily.")
    desktop.sync()
    laptop.save("port", "The port is 80.")
    (home / "memory.git").rename(home / "away")
    with pytest.raises(MnemarkError, match="cannot be reached"):
        laptop.sync()
    (home / "away").rename(home / "memory.git")
    (refusal := home / "memory.git/hooks/pre-receive").write_text("#!/bin/sh\necho closed for the holidays\nexit 1\n")
    refusal.chmod(0o755)
    with pytest.raises(MnemarkError, match=r"rejected.*holidays"):
        laptop.sync()
    assert len(laptop.bodies()) == 3
    refusal.unlink()
    settle(laptop, desktop)
    assert len(desktop.bodies()) == 3


@pytest.mark.git
def test_a_push_that_loses_a_race_merges_again(pair, monkeypatch):
    laptop, desktop = pair
    laptop.save("port", "The port is 80.")
    desktop.save("logs", "Logs rotate daily.")
    push = GitRemote.push

    def overtaken(*arguments):
        monkeypatch.setattr(GitRemote, "push", push)
        desktop.sync()
        return push(*arguments)

    monkeypatch.setattr(GitRemote, "push", overtaken)
    report = laptop.sync()
    assert (report.sent, report.received) == (1, 1)


@pytest.mark.git
def test_an_emptied_remote_or_a_damaged_cache_deletes_nothing(pair, home):
    laptop, desktop = pair
    git(home / "memory.git", "branch", "-D", "mnemark")
    laptop.sync()
    for path in (desktop.store / "cache/sync.git/objects").rglob("*"):
        if path.is_file():
            path.chmod(0o600)
            path.write_bytes(b"torn")
    settle(desktop, laptop)
    assert laptop.bodies("all") == desktop.bodies() == ["The timeout is 30 s."]


@pytest.mark.git
@pytest.mark.parametrize(
    "point",
    [
        "sync.run.SyncState save 1",
        "export.file_store.FileStore _put 1",
        "export.file_store.FileStore _rename 1",
        "export.file_store.FileStore rearrange 1",
        "sync.git_remote.GitRemote commit 1",
        "sync.git_remote.GitRemote push 1",
    ],
)
def test_a_killed_sync_loses_and_repeats_nothing(pair, point):
    laptop, desktop = pair
    laptop.save("queue", "The queue is Redis.")
    settle(laptop, desktop)
    desktop.memory.update("timeout", "The timeout is 90 s.")
    desktop.memory.forget("queue")
    desktop.save("port", "Logs rotate daily.")
    desktop.sync()
    laptop.memory.update("timeout", "The timeout is 60 s.")
    laptop.save("port", "The port is 80.")
    assert subprocess.run([sys.executable, "-c", KILLED, *point.split(), laptop.checkout, laptop.store]).returncode == 9
    settle(desktop, laptop)
    assert laptop.bodies() == ["Logs rotate daily.", "The port is 80.", "The timeout is 60 s.", "The timeout is 90 s."]
    assert laptop.bodies("retired") == ["The queue is Redis."]


@pytest.mark.git
def test_a_restore_after_a_push_of_unknown_fate_holds(pair):
    laptop, desktop = pair
    laptop.memory.forget("timeout")
    point = ["sync.git_remote.GitRemote", "push", "1"]
    assert subprocess.run([sys.executable, "-c", KILLED, *point, laptop.checkout, laptop.store]).returncode == 9
    laptop.memory.restore("timeout")
    settle(laptop, desktop)
    assert desktop.bodies() == ["The timeout is 30 s."]


ACCIDENTS = ("lost folder", "lost file", "lost state", "restored notes", "restored store")


@pytest.mark.git
@pytest.mark.parametrize("seed", [0, 1, 15])
def test_three_homes_converge(machine, seed):
    """Every text survives unless someone who could see it replaced it, and is live unless someone forgot it."""
    chance, machines = random.Random(seed), [machine(name) for name in "abc"]
    written, replaced, forgotten = set(), set(), set()
    for one in machines:
        one.sync()
        one.back_up()
    for step in range(70):
        one, text = chance.choice(machines), f"Fact number {step}."
        live, retired = (sorted(one.memory.notes(status=s), key=lambda n: n.body) for s in ("active", "retired"))
        action = chance.choice(["save", "edit", "edit", "edit", "tag", "forget", "restore", "other", *["sync"] * 4])
        if chance.random() < 0.12:
            one.sync()  # what was never sent cannot come back
            one.meet_with(chance.choice(ACCIDENTS), chance)
            one.save("z", text)
            written.add(text)
            one.sync()
        elif chance.random() < 0.15:
            one.back_up()
        elif action == "sync":
            one.sync()
        elif action == "restore" and retired:
            one.memory.restore(chance.choice(retired).id)
        elif action == "forget" and live:
            forgotten.add(one.memory.forget(chance.choice(live).id).body)
        elif action == "other" and live:
            forgotten.add((note := chance.choice(live)).body)
            if chance.random() < 0.5:
                Path(note.path).rename(Path(note.path).with_name(f"renamed-{step}.md"))
            else:
                written.add(one.save("x", text, layer=note.layer, supersedes=[note.id]).body)
        elif action == "tag" and live:
            one.memory.update(chance.choice(live).id, tags=[f"tag{step}"])
        elif action == "edit" and live:
            replaced.add((note := chance.choice(live)).body)
            written.add(one.memory.update(note.id, text).note.body)
        else:
            written.add(one.save(chance.choice(["x", "y"]), text, layer=chance.choice(["project", "global"])).body)
    settle(*machines)
    first = machines[0]
    assert written - replaced <= set(first.bodies("all")) <= written
    assert written - replaced - forgotten <= set(first.bodies())
    notes = first.memory.notes(status="all")
    assert len({note.id for note in notes}) == len(notes)
    assert not any(b"<<<<<<<" in data for data in first.files().values())
    assert [(report.sent, report.received) for report in (one.sync() for one in machines)] == [(0, 0)] * 3


@pytest.mark.parametrize("url", ["--upload-pack=touch x", "ext::sh -c x", "https://me:hunter22@localhost/m.git", " "])
def test_unfit_remotes_are_refused(project, store, url):
    assert "bad-remote" in run("sync", "--", url, code=1).output
    assert b"hunter22" not in stored_bytes(store)


@pytest.mark.git
def test_the_remote_is_the_users_to_choose(project, home):
    git(home, "init", "-q", "--bare", "memory.git")
    assert "no-remote" in run("sync", code=1).output
    assert "user-only" in run("sync", "../../memory.git", code=1, env={"CLAUDECODE": "1"}).output
    run("sync", "../../memory.git")
    run("sync", "../../mistyped.git", code=1)
    assert run_json("sync", "--status")["remote"] == str(home / "memory.git")
    run("sync", "--disconnect")
    assert "no-remote" in run("sync", code=1).output


def begin_task(laptop):
    chat = Chat(laptop.checkout)
    chat.exchange("Never touch anything under legacy/.", "Understood.")
    chat.user("Make the refund webhook idempotent on event id.")
    chat.tool("Read", {"file_path": str(laptop.checkout / "README")}, "Only the journal has this line.")
    chat.todos(("Add the table", "completed"), ("Write the test", "in_progress"))
    chat.edit("refunds.py")
    laptop.hook(chat, "Stop")
    return chat


@pytest.mark.git
def test_a_task_begun_on_the_laptop_resumes_on_the_desktop(pair, home):
    laptop, desktop = pair
    begin_task(laptop)
    laptop.sync()
    assert "refund" not in on_remote(home)
    assert laptop.sync(tasks=True).tasks_sent == 1
    assert "Only the journal" not in on_remote(home)
    assert (desktop.sync().tasks_received, desktop.sync().tasks_received) == (1, 0)

    later = Chat(desktop.checkout)
    assert "refund webhook" in desktop.hook(later, "SessionStart", source="startup").context
    handoff = desktop.hook(later, "UserPromptSubmit", prompt="continue").context
    for expected in ("Never touch anything under legacy/.", "idempotent on event id", "Write the test", "refunds.py"):
        assert expected in handoff
    later.user("continue")
    later.edit("test_refunds.py")
    desktop.hook(later, "Stop")
    desktop.sync(tasks=True)
    laptop.sync(tasks=True)
    ((session, task),) = laptop.memory.tasks.unfinished()
    assert (session.id, list(task.files)) == (later.session, ["refunds.py", "test_refunds.py"])

    desktop.memory.tasks.close(later.session)
    desktop.sync()
    laptop.sync()
    assert laptop.memory.tasks.unfinished() == []
    assert "refund" not in on_remote(home)


@pytest.mark.git
def test_a_task_that_went_on_at_home_is_not_closed_from_afar(pair):
    laptop, desktop = pair
    chat = begin_task(laptop)
    laptop.sync(tasks=True)
    desktop.sync()
    desktop.memory.tasks.close(chat.session)
    desktop.sync()
    chat.edit("more.py")
    laptop.sync(tasks=True)
    desktop.sync()
    assert "more.py" in desktop.memory.tasks.resume()


@pytest.mark.git
@pytest.mark.parametrize("change", [('"in_progress"', '"under way"'), ('"status": "in_progress",', "")])
def test_a_malformed_task_is_not_taken_in(pair, home, change):
    laptop, desktop = pair
    begin_task(laptop)
    laptop.sync(tasks=True)
    (path,) = [
        name for name in git(home / "memory.git", "ls-tree", "-r", "--name-only", "mnemark").split() if "tasks/" in name
    ]
    edit_remote(home, {path: git(home / "memory.git", "show", f"mnemark:{path}").replace(*change)})
    assert [held["where"] for held in desktop.sync().held] == ["remote"]
    assert desktop.memory.tasks.unfinished() == []


def released_sample(name):
    return json.loads((Path(__file__).parent / "samples" / name).read_text())


def assert_whole_from_format_1(memory, session):
    task = memory.tasks.get(session)
    assert [message.text for message in task.request][-1] == "Add night buses to the route planner."
    assert [rule.text for rule in task.active_rules] == [
        "Never edit the published timetables.",
        "Ask before changing a fare",
    ]
    assert [(step.text, step.status) for step in task.steps] == [
        ("Load the night routes", "done"),
        ("Plan across midnight", "in_progress"),
    ]
    assert (list(task.files), task.commands.last_test.outcome) == (["routes.py", "planner.py"], "failed")
    handoff = memory.tasks.resume(session)
    assert "Don't use mocks in tests." in handoff.partition("The user also said")[2]
    assert "Night routes end at 04:30." in handoff


@pytest.mark.git
def test_a_task_file_in_format_1_is_taken_in(pair, home):
    laptop, desktop = pair
    begin_task(laptop)
    laptop.sync(tasks=True)
    (path,) = [
        name for name in git(home / "memory.git", "ls-tree", "-r", "--name-only", "mnemark").split() if "tasks/" in name
    ]
    sample = released_sample("task-format-1.json")
    edit_remote(home, {path: json.dumps({**sample, "updated": clock.stamp()})})
    assert desktop.sync().tasks_received == 1
    assert_whole_from_format_1(desktop.memory, sample["session"])


def test_a_task_that_was_received_in_format_1_still_opens(memory):
    journal = memory.workspace.journal
    session = journal.ensure_session("from-the-laptop", "claude-code")
    journal.record(
        session, Event(Kind.CARRIED, "Add night buses", EventData(**released_sample("carried-format-1.json")))
    )
    assert_whole_from_format_1(memory, session.id)


@pytest.mark.git
def test_a_task_outlives_an_emptied_remote(pair, home):
    laptop, desktop = pair
    begin_task(laptop)
    laptop.sync(tasks=True)
    desktop.sync()
    git(home / "memory.git", "branch", "-D", "mnemark")
    for _ in range(2):
        desktop.sync()
        laptop.sync(tasks=True)
    assert len(laptop.memory.tasks.unfinished()) == len(desktop.memory.tasks.unfinished()) == 1


@pytest.mark.git
def test_an_edit_against_a_forget_is_in_every_inbox(pair):
    laptop, desktop = pair
    laptop.memory.forget("timeout")
    desktop.memory.update("timeout", "The timeout is 90 s.")
    settle(laptop, desktop)
    assert [["timeout" in item.summary for item in one.inbox()] for one in pair] == [[True], [True]]
