"""The guard on an index that an agent edits itself."""

from mnemark.lifecycle.signals import Reply, Signal
from mnemark.workspace import Workspace


def check_edit(workspace: Workspace, signal: Signal) -> Reply:
    """A `refusal` denies the edit; a `context` is a warning."""
    return Reply()
