"""Search over a very large journal, beside a plain FTS5 query for any of the words.

A set's conversations are hidden among made-up messages whose words are drawn from the same conversations, so that
every word of a question is as frequent as it would be in that much talk.
"""

import argparse
import json
import random
import sqlite3
import time
from pathlib import Path
from statistics import quantiles

from common import DATA, evidence_found, repository, rows, throwaway_home

from mnemark import Memory
from mnemark.journal.events import Event
from mnemark.journal.ingest import store_events
from mnemark.search.history import update_index
from mnemark.text import tokens
from mnemark.text.vocabulary import STOP_WORDS
from mnemark.text.words import words


def sessions(chats, messages):
    """Lists of (id, role, text), the real ones scattered among the others."""
    real = [[(f"{c['id']}/{t['id']}", t["role"], t["text"]) for t in turns] for c in chats for turns in c["sessions"]]
    texts = [text.split() for turns in real for _, _, text in turns]
    words, chance = [word for text in texts for word in text], random.Random(1)
    order = real + [None] * ((messages - len(texts)) // 50)
    chance.shuffle(order)
    for turns in order:
        made_up = (" ".join(chance.choices(words, k=len(chance.choice(texts)))) for _ in range(50))
        yield turns or [("", ("user", "assistant")[n % 2], text) for n, text in enumerate(made_up)]


def build(memory, plain, chats, messages):
    plain.execute("CREATE VIRTUAL TABLE plain USING fts5(text, id UNINDEXED, tokenize='porter unicode61')")
    memory.workspace.journal._db.execute("PRAGMA synchronous=OFF")
    for number, turns in enumerate(sessions(chats, messages)):
        events = []
        for position, (name, role, text) in enumerate(turns):
            kind, key = "user" if role == "user" else "agent", f"{name}#{number}-{position}"
            events.append(Event(kind, text, key=key, at="2026-01-01T00:00:00Z"))
            events[-1].position = position
        store_events(memory.workspace.journal, "claude-code", f"session-{number}", events)
        plain.executemany("INSERT INTO plain VALUES (?, ?)", [(tokens.indexable(t), name) for name, _, t in turns])
    plain.commit()


def timed(search, questions):
    times, rankings = [], []
    for asked in questions:
        started = time.process_time()
        rankings.append(search(asked["question"]))
        times.append((time.process_time() - started) * 1000)
    cuts = quantiles(times, n=20)
    return {"p50_ms": round(cuts[9]), "p95_ms": round(cuts[18]), **evidence_found(questions, rankings)}


def measure(file, messages, questions, keep):
    chats = rows(file)
    asked = [{**q, "evidence": [f"{c['id']}/{e}" for e in q["evidence"]]} for c in chats for q in c["questions"]]
    asked = random.Random(1).sample(asked, min(questions, len(asked)))
    with throwaway_home(keep) as home, Memory.open(repository(home)) as memory:
        plain = sqlite3.connect(home / "plain.db")
        if not memory.workspace.journal.sessions(limit=1):
            build(memory, plain, chats, messages)
        started = time.process_time()
        update_index(memory.workspace.journal)
        indexing = round(time.process_time() - started)

        def by_plain_query(question):
            query = "SELECT rowid, id FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 10"
            return [
                name or row
                for row, name in plain.execute(
                    query, (tokens.any_of(word for word in words(question) if word not in STOP_WORDS),)
                )
            ]

        def by_mnemark(question):
            return [hit.record_id or hit.event.seq for hit in memory.search(question, "history").hits]

        ours, theirs = timed(by_mnemark, asked), timed(by_plain_query, asked)
        plain.close()
    ratio = round(ours["p95_ms"] / max(theirs["p95_ms"], 1), 2)
    return {"indexing_s": indexing, "mnemark": ours, "plain": theirs, "p95_ratio": ratio}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path, default=DATA / "history.jsonl")
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--questions", type=int, default=100)
    parser.add_argument("--keep", metavar="FOLDER", help="build the store here, or use the one that is here")
    print(json.dumps(measure(**vars(parser.parse_args()))))
