import os
from pathlib import Path

from support.sandbox import OUTSIDE


def test_tests_run_in_a_scratch_home(tmp_path):
    assert Path.home().is_relative_to(tmp_path.resolve())
    assert os.environ["HOME"] != OUTSIDE.get("HOME")
    assert not {"MNEMARK_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"} & set(os.environ)
