"""Which project a folder belongs to. Every surface resolves folders here."""

import os
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass

from mnemark.core.clock import stamp
from mnemark.core.database import Transaction
from mnemark.core.errors import NotFound, Refused
from mnemark.core.paths import canonical, comparable, is_windows_path, slug
from mnemark.store.checkout import Checkout, CheckoutKind, ancestors, shared_folders


@dataclass(frozen=True)
class Project:
    """A repository, under a minted id. `name` is fixed when it is minted, because folders are named by it."""

    id: str
    name: str

    @property
    def key(self) -> str:
        return f"{self.name}-{self.id}"


# Stands in where the project is unknown. It has no folder, and holds only proposals for global memory.
PLACEHOLDER = Project("00000000", "no-project")


class Identity:
    """What a project is known by on another machine, where its paths mean nothing."""

    def __init__(self, name: str, ids: Iterable[str], remotes: Iterable[str], root_commits: Iterable[str]) -> None:
        self.name = name
        self.ids = set(ids)
        self.remotes = set(filter(None, remotes))
        self.root_commits = {commit for commit in root_commits if commit and not commit.startswith("unknown")}

    def is_same_repository(self, other: "Identity") -> bool:
        """A shared root commit may only mean a shared template, so it needs a shared name and no rival host."""
        if self.remotes & other.remotes:
            return True
        are_rivals = self._is_hosted() and other._is_hosted()
        return bool(self.root_commits & other.root_commits and self._names() & other._names()) and not are_rivals

    def _is_hosted(self) -> bool:
        return any(not remote.startswith("/") and not is_windows_path(remote) for remote in self.remotes)

    def _names(self) -> set[str]:
        return {_last_name(text) for text in (self.name, *self.remotes)}


class Projects:
    """The registry of projects and of the checkouts known to be theirs."""

    def __init__(self, state: sqlite3.Connection) -> None:
        self._db = state

    def checkout_of(self, folder: str) -> Checkout:
        """A plain folder that already has a memory keeps it, even under a project marker."""
        checkout = Checkout.containing(folder)
        if checkout.kind is CheckoutKind.FOLDER and checkout.root != folder and self._of_plain_folder(folder):
            return Checkout(CheckoutKind.FOLDER, folder)
        return checkout

    def enclosing(self, checkout: Checkout) -> Project | None:
        """For a plain folder, the project of the nearest plain folder above it, whose memory it does not get."""
        if checkout.kind is not CheckoutKind.FOLDER:
            return None
        shared = shared_folders()
        above = (self._of_plain_folder(place) for place in ancestors(checkout.main)[1:] if place not in shared)
        return next(filter(None, above), None)

    def placeholder(self) -> Project:
        row = (PLACEHOLDER.id, PLACEHOLDER.name, stamp())
        self._db.execute("INSERT OR IGNORE INTO projects VALUES (?, ?, ?, NULL)", row)
        return PLACEHOLDER

    def resolve(self, checkout: Checkout) -> Project:
        """The checkout's project, minted if it is new."""
        marks = (checkout.kind, checkout.birthmark(), checkout.remote())
        row = self._row(checkout.main)
        if row and row[1:4] == marks and (row[4] or not checkout.head()):
            return self.get(row[0])
        if row and not os.path.isdir(checkout.common_dir or checkout.root):
            return self.get(row[0])  # an old session, or a worktree, of a checkout that is gone
        root_commit = checkout.root_commit()
        with Transaction(self._db):
            known = self._recognise(checkout, marks[1], marks[2], root_commit)
            project = self.get(known) if known else self.mint(comparable(checkout.main).rpartition("/")[2])
            self._record(checkout, project, root_commit)
        return project

    def would_resolve(self, checkout: Checkout) -> Project:
        """What `resolve` gives, with nothing recorded."""
        self._db.execute("BEGIN IMMEDIATE")
        try:
            return self.resolve(checkout)
        finally:
            self._db.execute("ROLLBACK")

    def get(self, project_id: str) -> Project:
        row = self._db.execute("SELECT name, merged_into FROM projects WHERE id=?", (project_id,)).fetchone()
        if row is None:
            raise NotFound(f"There is no project {project_id!r}. `mnemark project list` shows them.")
        return self.get(row[1]) if row[1] else Project(project_id, row[0])

    def is_empty(self) -> bool:
        return not self._db.execute("SELECT 1 FROM projects").fetchone()

    def all(self) -> list[Project]:
        rows = self._db.execute("SELECT id, name FROM projects WHERE merged_into IS NULL ORDER BY name, id")
        return [Project(*row) for row in rows]

    def find(self, reference: str) -> Project:
        """A project by id, `name-id`, checkout path or unique name."""
        projects = self.all()
        if row := self._row(canonical(reference)):
            return self.get(row[0])
        matches = [p for p in projects if reference in (p.id, p.key)]
        matches = matches or [p for p in projects if p.name == slug(reference)]
        if len(matches) > 1:
            raise Refused(
                "ambiguous", f"{reference!r} could be {' or '.join(p.key for p in matches)}. Give one of those."
            )
        return matches[0] if matches else self.get(reference)

    def folders(self, project: Project) -> list[str]:
        """The project's main checkouts, those that still exist first."""
        rows = self._db.execute("SELECT root FROM checkouts WHERE project=? ORDER BY rowid DESC", (project.id,))
        return sorted((root for (root,) in rows), key=lambda root: not os.path.isdir(root))

    def mint(self, name: str, project_id: str = "") -> Project:
        project = Project(project_id or os.urandom(4).hex(), slug(name.removesuffix(".git"), 40) or "project")
        self._db.execute("INSERT INTO projects VALUES (?, ?, ?, NULL)", (project.id, project.name, stamp()))
        return project

    def link(self, checkout: Checkout, project: Project) -> None:
        """Make `checkout` belong to `project` from now on."""
        self._record(checkout, project, checkout.root_commit())

    def identity(self, project: Project) -> Identity:
        """Its `ids` include those of the projects that were merged into it."""
        ids = [project.id, *(old for old in self.merges() if self.get(old).id == project.id)]
        rows = self._db.execute("SELECT remote, root_commit FROM checkouts WHERE project=?", (project.id,)).fetchall()
        return Identity(project.name, ids, (row[0] for row in rows), (row[1] for row in rows))

    def expect(self, project: Project, identity: Identity) -> None:
        """Make a repository of this identity belong to `project`, if it is ever cloned here."""
        marks = [("", ""), *((remote, "") for remote in identity.remotes)]
        marks += [("", commit) for commit in identity.root_commits]
        self._db.executemany(
            "INSERT OR IGNORE INTO checkouts VALUES (?, '', ?, ?, '', ?, ?)",
            [
                (f"{CheckoutKind.ELSEWHERE}:{project.id}:{''.join(mark)}", project.id, CheckoutKind.ELSEWHERE, *mark)
                for mark in marks
            ],
        )

    def mint_expected(self, identity: Identity, project_id: str = "") -> Project:
        """A new project for a repository that has yet to be cloned here."""
        with Transaction(self._db):
            project = self.mint(identity.name, project_id)
            self.expect(project, identity)
        return project

    def of_remote(self, remote: str) -> Project:
        """The project that has this remote. If none has, one is minted, which a later clone will join."""
        with Transaction(self._db):
            query = "SELECT project FROM checkouts WHERE remote=? ORDER BY rowid DESC"
            if row := self._db.execute(query, (remote,)).fetchone():
                return self.get(row[0])
            return self.mint_expected(Identity(_last_name(remote), (), [remote], ()))

    def is_expected(self, project: Project) -> bool:
        """Whether it came from another machine, and has yet to have a checkout here."""
        kinds = self._db.execute("SELECT DISTINCT kind FROM checkouts WHERE project=?", (project.id,)).fetchall()
        return kinds == [(CheckoutKind.ELSEWHERE,)]

    def checkouts(self, project: Project) -> list[dict[str, str]]:
        """The project's checkouts on this machine, as `restore_checkout` takes them."""
        columns = ("root", "kind", "birthmark", "remote", "root_commit")
        query = f"SELECT {', '.join(columns)} FROM checkouts WHERE project=? AND root != '' ORDER BY rowid"
        return [dict(zip(columns, row, strict=True)) for row in self._db.execute(query, (project.id,))]

    def restore_checkout(self, project: Project, marks: dict[str, str]) -> None:
        """Record a checkout from an export, unless its path is already some project's."""
        self._db.execute(
            "INSERT OR IGNORE INTO checkouts VALUES (:path, :root, :project, :kind, :birthmark, :remote, :root_commit)",
            {**marks, "path": comparable(marks["root"]), "project": project.id},
        )

    def merges(self) -> dict[str, str]:
        """The id of each project that was merged, with the id of the one that it went into."""
        return dict(self._db.execute("SELECT id, merged_into FROM projects WHERE merged_into IS NOT NULL"))

    def mark_merged(self, source: Project, target: Project) -> None:
        with Transaction(self._db):
            self._db.execute("UPDATE projects SET merged_into=? WHERE id=?", (target.id, source.id))
            for table in ("checkouts", "sessions", "attachments"):
                self._db.execute(f"UPDATE OR IGNORE {table} SET project=? WHERE project=?", (target.id, source.id))

    def of_session(self, session: str) -> tuple[Project, str] | None:
        """The project that a session began in, and its working tree. A later `cd` does not move it."""
        row = self._db.execute("SELECT project, root FROM sessions WHERE id=?", (session,)).fetchone()
        return (self.get(row[0]), row[1]) if row else None

    def sessions(self, project: Project) -> list[str]:
        return [session for (session,) in self._db.execute("SELECT id FROM sessions WHERE project=?", (project.id,))]

    def bind_session(self, session: str, project: Project, root: str) -> None:
        self._db.execute("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?)", (session, project.id, root))

    def _of_plain_folder(self, folder: str) -> Project | None:
        row = self._row(folder)
        return self.get(row[0]) if row and row[1] == CheckoutKind.FOLDER else None

    def _row(self, main: str) -> tuple[str, str, str, str, str] | None:
        row: tuple[str, str, str, str, str] | None = self._db.execute(
            "SELECT project, kind, birthmark, remote, root_commit FROM checkouts WHERE path=?", (comparable(main),)
        ).fetchone()
        return row

    def _record(self, checkout: Checkout, project: Project, root_commit: str) -> None:
        # Otherwise a project that this checkout leaves would be expected again, and draw it back.
        self._db.execute(
            "DELETE FROM checkouts WHERE kind=? AND project=(SELECT project FROM checkouts WHERE path=?)",
            (CheckoutKind.ELSEWHERE, comparable(checkout.main)),
        )
        self._db.execute(
            "INSERT OR REPLACE INTO checkouts VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                *(comparable(checkout.main), checkout.main, project.id, checkout.kind),
                *(checkout.birthmark(), checkout.remote(), root_commit),
            ),
        )

    def _recognise(self, checkout: Checkout, birthmark: str, remote: str, root_commit: str) -> str:
        if row := self._row(checkout.main):
            project, _, old_birthmark, old_remote, old_root = row
            is_same = birthmark == old_birthmark or not birthmark or not (old_remote or old_root)
            if is_same or (remote and remote == old_remote) or (root_commit and root_commit == old_root):
                return project
            # Another repository took this path. Keep the old one's marks, so that it is known if it turns up.
            self._db.execute(
                "UPDATE OR REPLACE checkouts SET path=path || '#' || project, root='' WHERE path=?",
                (comparable(checkout.main),),
            )
        others: list[tuple[str, str, str, str, str]] = self._db.execute(
            "SELECT project, root, birthmark, remote, root_commit FROM checkouts WHERE kind != ? ORDER BY rowid DESC",
            (CheckoutKind.ELSEWHERE,),
        ).fetchall()
        for project, _, old_birthmark, _, _ in others:
            if birthmark and birthmark == old_birthmark:
                return project
        for project, root, _, old_remote, _ in others:
            if remote and remote in (old_remote, root):
                return project
        for project, root, _, old_remote, old_root in others:
            # A shared root commit may only mean a shared template, so it counts only once the other is gone.
            has_root = root_commit == old_root and root_commit and not root_commit.startswith("unknown")
            if has_root and not os.path.isdir(root) and not (remote and old_remote):
                return project
        here = Identity(checkout.main, (), [remote], [root_commit])
        expected = self._db.execute(
            "SELECT DISTINCT project FROM checkouts WHERE kind=?", (CheckoutKind.ELSEWHERE,)
        ).fetchall()
        for (project,) in expected:
            candidate = self.get(project)
            if self.is_expected(candidate) and here.is_same_repository(self.identity(candidate)):
                return candidate.id
        return ""


def _last_name(path: str) -> str:
    return slug(comparable(path).rpartition("/")[2].removesuffix(".git"), 40)
