"""Which folders hold a project's notes."""

from __future__ import annotations

import os

from mnemark.notes.model import ATTACHED, GLOBAL, PROJECT, TEAM, Layer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.workspace import Workspace

TEAM_FOLDER = ".mnemark"


def layers_of(workspace: Workspace) -> list[Layer]:
    layers = [Layer(PROJECT, workspace.notes_folder), Layer(GLOBAL, workspace.home.global_notes)]
    team = os.path.join(workspace.root, TEAM_FOLDER)
    is_a_store = team == os.path.realpath(workspace.home.path) or os.path.isdir(os.path.join(team, "state"))
    if workspace.root and not is_a_store and not os.path.islink(team):
        layers.append(Layer(TEAM, team))
    query = "SELECT folder, writable FROM attachments WHERE project=? ORDER BY rowid"
    for folder, writable in workspace.state.execute(query, (workspace.project.id,)):
        if not workspace.config.excludes(folder):
            layers.append(Layer(ATTACHED, folder, writable=bool(writable)))
    return layers
