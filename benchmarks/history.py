"""How much of each question's evidence history search finds, and how long a search takes in a new process."""

import argparse
import json
import subprocess
import time
from functools import partial
from pathlib import Path
from statistics import median

from common import DATA, cpu_seconds, evidence_found, program, repository, rows, throwaway_home, transcript

from mnemark import Memory

RESULTS = 50


def with_mnemark(chat, home):
    """Each question's ranking of turn ids, and a command that searches."""
    project, ids = repository(home), {}
    with Memory.open(project) as memory:
        for turns in chat["sessions"]:
            session = transcript(project)
            for turn in turns:
                ids[(session.user if turn["role"] == "user" else session.assistant)(turn["text"])] = turn["id"]
            memory.ingest(session.path)
        searches = [memory.search(asked["question"], "history", RESULTS) for asked in chat["questions"]]
    command = [program("mnemark"), "-C", str(project), "search", "--source", "history"]
    return [[ids[hit.record_id] for hit in found.hits] for found in searches], command


def with_mempalace(environment, model):
    def run(chat, home):
        if model:  # where Chroma would put its download
            (cache := home / ".cache/chroma/onnx_models/all-MiniLM-L6-v2").mkdir(parents=True)
            (cache / "onnx").symlink_to(model.resolve())
        palace, ranked = str(home / "palace"), home / "rankings.json"
        driver = [environment / "bin/python", Path(__file__).with_name("mempalace_driver.py"), palace, ranked]
        subprocess.run(driver, input=json.dumps(chat), text=True, check=True, stdout=subprocess.DEVNULL)
        return json.loads(ranked.read_text()), [environment / "bin/mempalace", "--palace", palace, "search"]

    return run


def score(path, searcher=with_mnemark, cold_runs=0):
    questions, rankings, cold = [], [], []
    for chat in rows(path):
        with throwaway_home() as home:
            ranked, command = searcher(chat, home)
            for asked in chat["questions"][: cold_runs - len(cold)]:
                started = time.perf_counter()
                cpu = cpu_seconds(
                    partial(subprocess.run, check=True, capture_output=True), [*command, asked["question"]]
                )
                cold.append((time.perf_counter() - started, cpu))
        questions += chat["questions"]
        rankings += ranked
    medians = (round(median(times) * 1000) for times in zip(*cold, strict=True))
    return evidence_found(questions, rankings) | dict(zip(("cold_ms", "cold_cpu_ms"), medians, strict=False))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[DATA / "history.jsonl"])
    parser.add_argument("--mempalace", type=Path, metavar="VENV", help="score the mempalace installed here instead")
    parser.add_argument("--mempalace-model", type=Path, metavar="FOLDER", help="its MiniLM, to save a download")
    parser.add_argument("--cold-runs", type=int, default=5, help="how many searches to time in a new process")
    options = parser.parse_args()
    chosen = with_mempalace(options.mempalace, options.mempalace_model) if options.mempalace else with_mnemark
    for file in options.files:
        print(json.dumps({"set": file.stem, **score(file, chosen, options.cold_runs)}), flush=True)
