"""Note search, and recall on each prompt: how often it is right, and how often it keeps quiet when it should."""

import argparse
import json
from pathlib import Path

from common import DATA, repository, rows, share, throwaway_home

from mnemark import Memory
from mnemark.features.reports.preview import preview


def score(folder):
    with throwaway_home() as home, Memory.open(repository(home)) as memory:
        for note in rows(folder / "notes.jsonl"):
            memory.save(note["body"], note["name"], note["type"], note["description"], force=True)
        prompts = rows(folder / "prompts.jsonl")
        for row in prompts:
            row["top"] = {hit.name for hit in memory.search(row["prompt"], "notes", 3).hits}
            row["shown"] = {note["name"] for note in preview(memory.workspace, row["prompt"])["notes"]}
    figures = {
        "prompt_silent": share(not row["shown"] for row in prompts if not row["relevant"]),
        "prompt_precision": share(name in row["relevant"] for row in prompts for name in row["shown"]),
    }
    for suffix, is_across in (("", False), ("_cross_language", True)):
        group = [row for row in prompts if row["relevant"] and (row["kind"] == "cross-language") == is_across]
        for name, key in (("search_top3", "top"), ("prompt_hit", "shown")):
            figures[name + suffix] = share(not row[key].isdisjoint(row["relevant"]) for row in group)
    return figures


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DATA, help="holds notes.jsonl and prompts.jsonl")
    print(json.dumps(score(parser.parse_args().folder)))
