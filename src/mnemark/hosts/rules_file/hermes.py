"""Hermes loads only the first of a project's rules files that has text, so ours must join that one and hide none."""

from pathlib import Path

from mnemark.hosts.settings.marked_block import has_other_text

_IN_ORDER = (".hermes.md", "HERMES.md", "AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")
_OVERRIDE = "AGENTS.override.md"  # later versions put it before AGENTS.md; 0.19 does not know it
RULES_FILES = (*_IN_ORDER, _OVERRIDE)


def rules_files(project: Path) -> list[Path]:
    candidates = [project / name for name in _IN_ORDER]
    if candidates[0].is_file():
        del candidates[1]  # never read then, even if the first is empty
    loaded = next(filter(has_other_text, candidates), None)
    if loaded and loaded.name in _IN_ORDER[:2]:
        return [loaded]
    if not loaded:
        # Cursor's rules are loaded together with .cursorrules, and any other file would hide them.
        has_cursor_rules = any(map(has_other_text, project.glob(".cursor/rules/*.mdc")))
        loaded = project / (".cursorrules" if has_cursor_rules else "AGENTS.md")
    return [loaded, *filter(has_other_text, [project / _OVERRIDE])]
