"""The smallest embedding model, downloaded once and kept between test runs."""

import subprocess
import sys
from functools import cache

from support.sandbox import ROOT, network_variables

MODEL = "Xenova/all-MiniLM-L6-v2"
HUB_CACHE = ROOT / ".pytest_cache/hub"


def hub_variables():
    return {**network_variables(), "HF_HOME": str(HUB_CACHE)}


@cache
def model_folder():
    """In a process of its own, because the hub's client reads its variables only when it is imported."""
    code = f"from mnemark.search.embedding import files_of; print(files_of({MODEL!r})[1])"
    done = subprocess.run([sys.executable, "-c", code], env=hub_variables(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip().removesuffix("tokenizer.json")
