"""What `Memory.upkeep` holds."""

from mnemark.features.inbox.queue import Inbox
from mnemark.features.notes.service import Notes
from mnemark.features.notes.snapshots import Snapshots
from mnemark.session.workspace import Workspace


class Upkeep:
    """One project's notes, inbox and snapshots. Notes are named by name, id or path. Failures raise MnemarkError."""

    def __init__(self, workspace: Workspace) -> None:
        self.notes = Notes(workspace)
        self.inbox = Inbox(self.notes)
        self.snapshots = Snapshots(self.notes.writer)
