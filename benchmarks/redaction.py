"""How many made-up secrets are caught, and how many look-alikes are touched. The sets are model-labelled."""

import argparse
import json
import sys
from pathlib import Path

from mnemark.text.redact import redact

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.made_up import expand, is_gone

SETS = Path(__file__).parent / "data" / "redaction"
SEEDS = range(5)  # each template is filled in this many ways


def score(path, verbose):
    right = {}
    for line in path.read_text(encoding="utf-8").splitlines():
        if line.startswith("## "):
            outcomes = right[line[3:]] = []
            continue
        for seed in SEEDS:
            text, secrets = expand(line, seed)
            outcomes.append(is_gone(secrets, redact(text)) if secrets else redact(text) == text)
        if verbose and (wrong := outcomes[-len(SEEDS) :].count(False)):
            print(f"{wrong}/{len(SEEDS)} wrong: {line}", file=sys.stderr)
    return {
        group: {"templates": len(each) // len(SEEDS), "right": round(sum(each) / len(each), 3)}
        for group, each in right.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--verbose", action="store_true", help="list the templates that went wrong")
    verbose = parser.parse_args().verbose
    print(json.dumps({path.stem: score(path, verbose) for path in sorted(SETS.glob("*.txt"))}))
