"""The folders of notes that the user has attached to projects."""

import sqlite3

from mnemark.store.project import Project


class Attachments:
    def __init__(self, state: sqlite3.Connection) -> None:
        self._db = state

    def of(self, project: Project) -> dict[str, bool]:
        """Whether each folder is writable, in the order that they were attached."""
        rows = self._db.execute(
            "SELECT folder, writable FROM attachments WHERE project=? ORDER BY rowid", (project.id,)
        )
        return {folder: bool(writable) for folder, writable in rows}

    def of_every_project(self) -> list[str]:
        return [folder for (folder,) in self._db.execute("SELECT folder FROM attachments")]

    def add(self, project: Project, folder: str, writable: bool) -> None:
        self._db.execute(
            "INSERT INTO attachments VALUES (?, ?, ?) "
            "ON CONFLICT (project, folder) DO UPDATE SET writable=excluded.writable",
            (project.id, folder, writable),
        )

    def remove(self, project: Project, folder: str) -> None:
        self._db.execute("DELETE FROM attachments WHERE project=? AND folder=?", (project.id, folder))
