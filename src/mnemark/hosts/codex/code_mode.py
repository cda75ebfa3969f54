"""Reading tool calls with literal arguments out of the JavaScript that Codex's models write."""

import json
import re
from collections.abc import Iterator, Sequence

_MOST_CALLS = 20
_TOKEN = (
    r"""(?s)\s*+(?:(["'`])((?>(?:\\.|(?!\1)[^\\][^\\"'`]*+)*))\1|([A-Za-z_]\w*+)(?=\s*+:)|([\w.+-]++|[\[\]{}:,()]))"""
)


def literal_calls(script: str, names: Sequence[str]) -> Iterator[tuple[str, object]]:
    """(tool, first argument) for each call of one of `names`. An argument that is computed is passed over."""
    if not any(name in script for name in names):
        return
    calls = re.finditer(rf"tools\.(?:\w{{1,30}}?(?:__|\.))?({'|'.join(names)})\(", script)
    for call, _ in zip(calls, range(_MOST_CALLS), strict=False):
        try:
            yield call[1], json.loads(_as_json(script, call.end()))
        except (ValueError, RecursionError):
            continue


def _as_json(script: str, start: int) -> str:
    pieces: list[str] = []
    token = re.compile(_TOKEN)
    while (match := token.match(script, start)) and match[4] != ")":
        start = match.end()
        if match[1]:
            body = re.sub(r'(?s)\\(.)|"', _requoted, match[2])
            pieces.append(json.dumps(json.loads(f'"{body}"', strict=False)))
        elif match[4] in ("]", "}") and pieces[-1:] == [","]:
            pieces[-1] = match[4]
        else:
            pieces.append(f'"{match[3]}"' if match[3] else match[4])
    return "".join(pieces)


def _requoted(match: re.Match[str]) -> str:
    if match[0] == '"':
        return '\\"'
    return match[0] if match[1] in '"\\/bfnrtu' else match[1]
