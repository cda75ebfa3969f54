"""Run by history.py in mempalace's own environment: file one chat, a turn a drawer, and ask its questions."""

import json
import sys
from pathlib import Path

from mempalace.convo_miner import file_conversation_exchange
from mempalace.palace import get_collection
from mempalace.searcher import search_memories

palace, output = sys.argv[1:]
chat, ids = json.load(sys.stdin), {}
collection = get_collection(palace)
for number, turn in enumerate(turn for turns in chat["sessions"] for turn in turns):
    ids[source := f"turn-{number}"] = turn["id"]
    file_conversation_exchange(
        collection, wing="chat", room="all", text=turn["text"], source_file=source, agent="bench"
    )
# `union` adds keyword candidates to those found by vector.
searches = (search_memories(q["question"], palace, n_results=50, candidate_strategy="union") for q in chat["questions"])
Path(output).write_text(json.dumps([[ids[hit["source_file"]] for hit in found["results"]] for found in searches]))
