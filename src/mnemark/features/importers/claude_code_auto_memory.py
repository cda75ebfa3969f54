"""Claude Code's own memory: one folder of notes a project, in three shapes of frontmatter."""

from pathlib import Path

from mnemark.features.importers import origins, reading
from mnemark.features.importers.model import Reading, Source
from mnemark.features.importers.note_folder import read_notes
from mnemark.hosts import claude_code
from mnemark.notes.model import INDEX_FILE

NAME = "claude-code-auto-memory"


def discover(root: Path) -> list[Path]:
    projects = Path(claude_code.config_folder(), "projects")
    return [projects] if memory_folders(projects) else []


def memory_folders(projects: Path) -> list[Path]:
    return sorted({note.parent for note in projects.glob("*/memory/*.md")})


def read(path: Path) -> Reading:
    found = Reading()
    for store in _stores(path):
        found.records += read_notes(Source(store.resolve(), origins.of_notes_folder(store)), reading.frontmatter)
    return found


def _stores(path: Path) -> list[Path]:
    folder = path.parent if path.is_file() and path.name.lower() == INDEX_FILE.lower() else path
    if folder.name == "memory" or reading.child(folder, INDEX_FILE):
        return [folder]
    for pattern in ("memory", "projects/*/memory", "*/memory"):
        if stores := [store for store in sorted(folder.glob(pattern)) if store.is_dir()]:
            return stores
    if any(folder.glob("*.md")) and not (folder / ".git").exists():
        return [folder]
    raise reading.not_a_store(path, "Claude Code", "~/.claude/projects, or one project's memory folder in it")
