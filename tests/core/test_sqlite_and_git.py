"""Other versions of SQLite and git, and the user's own git settings."""

import json
import re
import sqlite3

import pytest

from mnemark.core.database import open_cache
from mnemark.core.errors import StoreError
from mnemark.store.checkout import Checkout
from support.sandbox import ROOT, Chat, commit, git, run, run_json

AFTER_SQLITE_3_26 = (
    r"""RETURNING|ON CONFLICT DO UPDATE|VACUUM INTO [?']|\biif\(|sqlite_schema|\) STRICT|->>|unixepoch\(|MATERIALIZED"""
    r"|NULLS (?:FIRST|LAST)|DROP COLUMN|FILTER \(WHERE|(?:RIGHT|FULL) (?:OUTER )?JOIN|contentless_delete|'trigram"
)


def test_no_sql_needs_a_later_sqlite_than_the_oldest_that_is_supported():
    sources = (ROOT / "src/mnemark").rglob("*.py")
    assert [(path.name, found) for path in sources if (found := re.findall(AFTER_SQLITE_3_26, path.read_text()))] == []


def test_an_unfit_sqlite_is_named_as_the_cause(project, home, monkeypatch):
    with pytest.raises(StoreError, match="with FTS5"):
        open_cache(str(home / "cache.db"), "CREATE VIRTUAL TABLE words USING fts_absent(text)", 1, 1)
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    assert "needs 3.26 or later" in run("list", code=1).output


def test_a_reftable_repositorys_branch_is_asked_of_git(project, monkeypatch):
    (project / ".git/HEAD").write_text("ref: refs/heads/.invalid\n")
    answers = {"symbolic-ref": "refs/heads/fix/login", "rev-parse": "c0ffee"}
    monkeypatch.setattr(Checkout, "git", lambda _, command, *rest: answers[command])
    checkout = Checkout.containing(str(project))
    assert (checkout.branch(), checkout.head()) == ("fix/login", "c0ffee")


@pytest.mark.git
def test_variables_that_git_set_for_a_hook_elsewhere_are_not_used(project, home, monkeypatch):
    commit(project, {"a.py": ""})
    monkeypatch.setenv("GIT_INDEX_FILE", str(home / "another-index"))
    assert Checkout.containing(str(project)).git("ls-files") == "a.py"


@pytest.mark.posix
@pytest.mark.git
def test_the_users_git_settings_do_not_reach_sync(project, home):
    remote, hook = home / "remote.git", home / "hooks/reference-transaction"
    git(home, "init", "-q", "--bare", str(remote))
    git(remote, "config", "core.hooksPath", "hooks")
    hook.parent.mkdir()
    hook.write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    (home / ".gitconfig").write_text(
        f"[core]\nhooksPath = {hook.parent}\nautocrlf = true\n[commit]\ngpgSign = true\n"
        "[safe]\nbareRepository = explicit\n"
        "[push]\ngpgSign = true\npushOption = ci.skip\nrecurseSubmodules = only\n[init]\ndefaultObjectFormat = sha256\n"
    )
    run("save", "The queue is called heron", "--name", "queue")
    run("sync", remote)
    assert "queue.md" in git(home, "--git-dir", str(remote), "ls-tree", "-r", "--name-only", "mnemark")


@pytest.mark.git
def test_past_sessions_of_removed_worktrees_join_their_repository(project, home):
    (sessions := home / ".codex/sessions").mkdir(parents=True)
    for name in ("a1", "b2"):
        origin = {"repository_url": "https://dev:hunter2x@example.invalid/acme/shop.git"}
        records = (
            ("session_meta", {"id": name, "cwd": str(home / f"worktrees/{name}/shop"), "git": origin}),
            ("event_msg", {"type": "user_message", "message": f"the pelican of {name}"}),
        )
        lines = (json.dumps({"type": kind, "payload": payload}) + "\n" for kind, payload in records)
        (sessions / f"rollout-{name}.jsonl").write_text("".join(lines))
    git(project, "remote", "add", "origin", "git@example.invalid:acme/shop.git")
    run("-C", home, "ingest")
    assert run_json("search", "pelican")["total"] == 2
    assert len(list((home / ".mnemark/journal").glob("shop-*.db"))) == 1


def test_the_start_that_expires_a_session_still_has_its_notes(project):
    Chat(project, days_ago=40).user("an ancient pelican")
    run("ingest")
    run("save", "The queue is called heron")
    run("config", "set", "journal.keep_days", "30", "--yes")
    assert "heron" in Chat(project).start().context
