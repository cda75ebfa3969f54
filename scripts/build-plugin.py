#!/usr/bin/env python3
"""Write the plugin marketplace's files. Run it after changing the skill, a subagent, a slash command or the hooks."""

import shutil
from pathlib import Path

from mnemark.core.files import write_atomically
from mnemark.hosts.plugin.package import FOLDER, marketplace_files

if __name__ == "__main__":
    root, texts = Path(__file__).resolve().parents[1], marketplace_files()
    shutil.rmtree(root / FOLDER, ignore_errors=True)
    for name, text in texts.items():
        write_atomically(root / name, text)
