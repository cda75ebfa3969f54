"""Score the ranker, and the check for explicit rules.

    uv run python benchmarks/ranking.py [FOLDER...] [--only PREFIX,...] [-v]

A FOLDER holds real sessions (labels.jsonl and sessions/*.jsonl.gz) or written ones (sessions.jsonl and filler.jsonl).
The default is handoff_data. --only keeps the sessions whose id starts with a prefix, and -v lists the misses.
"""

import argparse
import gzip
import json
import random
import re
import sys
from collections import defaultdict
from pathlib import Path

from common import rows, share

from mnemark.hosts.claude_code.transcript import ClaudeReader
from mnemark.hosts.codex.transcript import CodexReader
from mnemark.journal.authorship import typed_text
from mnemark.task.explicit import explicit_rule
from mnemark.task.ranking import rank
from mnemark.text.sentences import sentences

CUES = re.compile(
    r"\b(?:always|never|don'?t|do not|must|should|only|instead|prefer|avoid|stop|remember|make sure|from now on|again"
    r"|use|keep|every|without|why)\b",
    re.IGNORECASE,
)
SCORERS = {"ranker": rank, "newest": lambda sentence: 0, "cues": lambda sentence: bool(CUES.search(sentence))}


def squeezed(text):
    return " ".join(text.split())


def real_messages(folder, label):
    """What the person typed before the cut, a list of sentences for each message."""
    lines = gzip.decompress((folder / "sessions" / f"{label['id']}.jsonl.gz").read_bytes()).split(b"\n")
    reader = {"claude-code": ClaudeReader, "codex": CodexReader}[label["host"]]({})
    events = [event for line in lines[: label["cut"]] for event in reader.read(json.loads(line)) or ()]
    said = [event.text for event in events if event.kind == "user" or event.data.typed]
    return [found for text in said if (found := sentences(typed_text(text)))]


def written_messages(session, filler):
    languages = {"zh": {"zh"}, "mixed": {"en", "zh"}}.get(session["lang"], {"en"})
    pool = [exchange["user"] for exchange in filler if exchange["lang"] in languages]
    random.Random(session["id"]).shuffle(pool)
    said = []
    for step in [{"filler": 12}, *session["steps"]]:
        said += [pool[(len(said) + index) % len(pool)] for index in range(step.get("filler", 0))]
        said += [step["user"]] if "user" in step else []
    return [sentences(typed_text(text)) for text in said]


def quoted(messages, score, budget):
    """The best distinct sentences that fit, the newer first among equals, put back in order."""
    said = list(dict.fromkeys(squeezed(sentence) for message in messages for sentence in message))
    kept = set()
    for sentence in sorted(said, key=score)[::-1]:
        if (size := len(sentence.encode()) + 1) <= budget:
            kept.add(sentence)
            budget -= size
    return " ".join(sentence for sentence in said if sentence in kept)


def explicit_rules(messages):
    return [rule for message in messages for sentence in message if (rule := explicit_rule(sentence))]


def is_among(rule, keys):
    return any(squeezed(key) in squeezed(rule) or squeezed(rule).rstrip(".") in squeezed(key) for key in keys)


def real_checks(folder, only):
    labels = [label for label in rows(folder / "labels.jsonl") if label["id"].startswith(only)]
    sessions = [(label, real_messages(folder, label)) for label in labels]
    peaks = sorted(max(map(rank, message)) for _, messages in sessions for message in messages)
    thresholds = {"a_third_fire": peaks[len(peaks) * 2 // 3], "0.5": 0.5}
    print(f"a third of messages rank {thresholds['a_third_fire']:.2f} or more", file=sys.stderr)
    yield from (("messages_from_0.5", None, peak >= 0.5) for peak in peaks)
    for label, messages in sessions:
        lasting = [span for span in label["rules"] if span["lasting"]]
        for kind, spans in ("rules", label["rules"]), ("lasting", lasting), ("decisions", label["decisions"]):
            for key in (squeezed(span["quote"]) for span in spans):
                yield f"{kind}_typed", key, key in quoted(messages, len, sys.maxsize)
                for name, score in SCORERS.items():
                    for budget in 1200, 2500:
                        held = key in quoted(messages, score, budget)
                        yield f"{kind}_in_{budget}_{name}", key if score is rank else None, held
        for name, threshold in thresholds.items():
            fired = [squeezed("".join(message)) for message in messages if max(map(rank, message)) >= threshold]
            for key in (squeezed(span["quote"]) for span in label["rules"]):
                yield f"rules_caught_at_{name}", key, any(key in message for message in fired)
        keys = [span["quote"] for span in label["rules"] + label["either"]]
        verdicts = {rule: is_among(rule, keys) for rule in explicit_rules(messages)}
        yield from (("explicit_precision", rule, is_true) for rule, is_true in verdicts.items())
        yield "no_false_explicit", None, all(verdicts.values())


def written_checks(folder, only):
    filler = rows(folder / "filler.jsonl")
    for session in (session for session in rows(folder / "sessions.jsonl") if session["id"].startswith(only)):
        expect, messages = session["expect"], written_messages(session, filler)
        kept = quoted(messages, rank, 2800)
        for kind in "rules", "withdrawals":
            yield from ((f"{kind}_in_2800", key, squeezed(key) in kept) for key in expect.get(kind, ()))
        # A rule that was later withdrawn was still a rule when it was said.
        keys = expect["rules"] + expect.get("lifted", [])
        yield from (("explicit_precision", rule, is_among(rule, keys)) for rule in explicit_rules(messages))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folders", nargs="*", type=Path, default=[Path(__file__).with_name("handoff_data")])
    parser.add_argument("--only", default="")
    parser.add_argument("-v", action="store_true")
    options = parser.parse_args()
    for folder in options.folders:
        checks = real_checks if (folder / "labels.jsonl").exists() else written_checks
        results = defaultdict(list)
        for name, key, held in checks(folder, tuple(options.only.split(","))):
            results[name].append(held)
            if options.v and key and not held:
                print(f"{name}: {key!r}", file=sys.stderr)
        print(folder)
        for name, outcomes in sorted(results.items()):
            print(f"  {name:28} {share(outcomes):.3f} of {len(outcomes)}")


if __name__ == "__main__":
    main()
