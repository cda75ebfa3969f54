import os
import subprocess

import pytest

from mnemark.render.work import repository_line
from mnemark.store.checkout import Checkout, CheckoutKind
from mnemark.task.command_log import CommandLog
from mnemark.task.repository import read_repository
from support.events import ran

pytestmark = pytest.mark.git


class Session:
    def __init__(self, folder):
        self.folder, self.log = folder, CommandLog()

    def unrecorded(self, line):
        return subprocess.run(line, shell=True, cwd=self.folder, capture_output=True, text=True, check=True)

    def run(self, line):
        done = self.unrecorded(line)
        self.log.add(ran(line, done.stdout + done.stderr))

    def read(self, deadline=None):
        return read_repository(Checkout.containing(str(self.folder)), self.log, "2020-01-01T00:00:00Z", deadline)


@pytest.fixture
def session(project):
    return Session(project)


def subjects(commits):
    return [commit.subject for commit in commits]


def test_a_folder_is_no_repository(tmp_path):
    assert read_repository(Checkout(CheckoutKind.FOLDER, str(tmp_path)), CommandLog(), "", None) is None


def test_an_empty_repository(session):
    assert repository_line(session.read()) == "main"


@pytest.mark.posix
def test_uncommitted_files_of_any_name(session, project):
    session.run("echo 1 > kept && echo 1 > changed && git add . && git commit -m Start")
    names = ["changed", "two words", "new\nline", "釉薬.txt"]
    for name in names:
        (project / name).write_text("2")
    repository = session.read()
    assert sorted(repository.uncommitted) == sorted(names)
    assert "\n" not in repository_line(repository)


def test_many_files_are_counted(session, project):
    for number in range(300):
        (project / f"{number:03}").touch()
    repository = session.read()
    assert (len(repository.uncommitted), repository.uncommitted_count) == (200, 300)
    assert repository_line(repository).endswith("047 and 252 more")


@pytest.mark.posix
def test_only_commits_that_are_recorded_and_still_there_are_the_sessions(session):
    session.run("git commit --allow-empty -m Kept")
    session.run("git commit --allow-empty -qm Quiet")
    session.run("git commit --allow-empty -m Draft")
    session.run("git commit --allow-empty --amend -m Amended")
    session.run("git commit --allow-empty -m Dropped")
    session.unrecorded("git reset --hard HEAD~ && git commit --allow-empty -m Theirs")
    repository = session.read()
    assert subjects(repository.commits) == ["Kept", "Quiet", "Amended"]
    assert subjects(repository.other_commits) == ["Theirs"]


def test_a_commit_on_another_branch_says_so(session):
    session.run("git commit --allow-empty -m Start && git switch -c side")
    session.run("git commit --allow-empty -m Aside && git switch main")
    assert '"Aside" on side' in repository_line(session.read())


def test_distance_from_upstream_and_pushes(session):
    session.unrecorded("git init --bare ../shop.git && git remote add origin ../shop.git")
    session.run("git commit --allow-empty -m One && git push -u origin main")
    session.run("git commit --allow-empty -m Two")
    line = repository_line(session.read())
    assert line.startswith("main, 1 ahead · nothing uncommitted · this session committed:")
    assert line.endswith("pushed main")


def test_past_the_deadline_only_the_record_is_quoted(session):
    session.run("git commit --allow-empty -m Draft")
    session.run("git commit --allow-empty --amend -m Amended")
    repository = session.read(deadline=0)
    assert (repository.branch, repository.uncommitted, subjects(repository.commits)) == ("main", None, ["Amended"])
    assert "unchecked" in repository_line(repository)


@pytest.mark.posix
@pytest.mark.parametrize("setting", ["filter.x.clean", "filter.x.process", "core.fsmonitor"])
def test_no_program_that_the_repository_configures_is_run(session, project, setting):
    session.run("echo '* filter=x' > .gitattributes && echo 1 > a && git add . && git commit -m Start")
    session.unrecorded(f"git config {setting} 'touch ran; cat' && git config filter.x.required true")
    (project / "a").write_text("2\n")
    os.utime(project / "a", (1, 1))
    assert session.read().uncommitted == ["a"]
    assert not (project / "ran").exists()


@pytest.mark.posix
def test_a_pinned_folder_lists_its_own_files(session, project):
    session.run("mkdir part && touch part/.mnemark-root && git add . && git commit -m Start && touch part/a b")
    assert Session(project / "part").read().uncommitted == ["a"]
