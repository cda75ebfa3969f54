"""What saving a fact does beside a similar one: flag a clash, and lose nothing."""

import argparse
import json
from pathlib import Path

from common import DATA, rows, share, throwaway_home

from mnemark import Memory


def score(path):
    pairs = rows(path)
    with throwaway_home() as home:
        for n, pair in enumerate(pairs):
            (project := home / f"project-{n}").mkdir()
            with Memory.open(project) as memory:
                memory.save(pair["old"])
                pair["outcome"] = memory.save(pair["new"]).outcome
    same, clashing, distinct = (
        [pair["outcome"] for pair in pairs if pair["label"] == label] for label in ("same", "conflict", "distinct")
    )
    return {
        "no_fact_lost": share(outcome != "duplicate" for outcome in clashing + distinct),
        "conflict_flagged": share(outcome == "conflict" for outcome in clashing),
        "distinct_unflagged": share(outcome == "created" for outcome in distinct),
        "restatement_unflagged": share(outcome != "conflict" for outcome in same),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(DATA.glob("*/pairs.jsonl")))
    for file in parser.parse_args().files:
        print(json.dumps({"set": file.parent.name, **score(file)}), flush=True)
