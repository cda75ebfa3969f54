"""First version of the judgements that the fold needs."""

from __future__ import annotations

import re

from mnemark.task.sentences import sentences

REQUEST, QUESTION, STATEMENT, GO_AHEAD, CHAT = "request", "question", "statement", "go-ahead", "chat"
DONE, CONTINUING, ASKING, ACKNOWLEDGED = "done", "continuing", "asking", "acknowledged"


def act_of(message: str) -> str:
    if re.fullmatch(r"(?i)(yes|yep|ok|go on|go ahead|continue|carry on|继续|好的?)[.!。]?", message.strip()):
        return GO_AHEAD
    return QUESTION if message.rstrip().endswith(("?", "？")) else REQUEST


def outcome_of(reply: str) -> str:
    if reply.rstrip().endswith(("?", "？")):
        return ASKING
    return CONTINUING if re.search(r"(?i)i'll|next|let me|接下来", reply) else DONE


def rule_chances(message: str) -> list[tuple[str, float]]:
    cue = r"(?i)never|always|don'?t|不要"
    return [(s.text, 0.9 if re.search(cue, s.text) else 0.2) for s in sentences(message)]
