from pathlib import Path

import pytest

from mnemark.notes.note_types import PRESETS, note_types, type_of
from mnemark.store.config import Config
from mnemark.store.settings import SETTINGS
from support.sandbox import run, run_json

CORE = ["user", "feedback", "project", "reference"]


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("preset", SETTINGS["notes.preset"].choices)
def test_a_preset_adds_described_types_to_the_core(preset, language):
    types = note_types(Config({"notes.preset": preset, "language": language}))
    assert list(types) == [*CORE, *PRESETS[preset]]
    for name in PRESETS[preset]:
        assert types[name].description.isascii() == (language == "en")
        assert type_of(types[name].label if language == "zh" else name, types).name == name


def test_a_presets_type_is_saved_indexed_and_outlives_the_preset(project, chat):
    assert "unknown-type" in run("save", "Mara is left-handed", "-t", "character", code=1).output
    run("config", "set", "notes.preset", "writing")
    saved = run_json("save", "Spelling\nUse British spelling", "-t", "style")
    assert "## Style" in Path(saved["path"]).with_name("MEMORY.md").read_text()
    run("config", "set", "notes.preset", "coding")
    assert "Use British spelling" in chat.start().context


def test_custom_types_choose_their_own_injection_and_ageing(project, chat):
    for name, inject in (("runbook", "full"), ("contact", "name"), ("scratch", "never")):
        run("config", "set", f"types.{name}.inject", inject)
        path = Path(run_json("save", f"{name} summary\n{name} detail", "-t", name, "-n", name, "--force")["path"])
        path.write_text(path.read_text().replace("updated: 2", "updated: 1"))
    run("config", "set", "types.runbook.stale_days", "7")
    brief = chat.start().context
    assert "runbook.md [stale" in brief
    assert "runbook detail" in brief
    assert "- contact.md\n" in brief
    assert "scratch" not in brief
    assert [kind["name"] for kind in run_json("types")] == [*CORE, "runbook", "contact", "scratch"]


def test_a_label_stays_on_one_line():
    assert note_types(Config({"types.project.label": "Work\n- [x](y.md)"}))["project"].label == "Work - [x](y.md)"
