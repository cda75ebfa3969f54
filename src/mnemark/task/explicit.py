"""Standing instructions that are explicit beyond doubt."""

import re

_OPENER = re.compile(
    r"(?:from now on|going forward|remember:|rule:)[ ,]+(?:never|always|use|don'?t|do not) ", re.IGNORECASE
)


def explicit_rule(sentence: str) -> str:
    """The verbatim stretch of `sentence` that is plainly a standing instruction, or ""."""
    text = sentence.strip()
    return text if len(text) <= 300 and "?" not in text and _OPENER.match(text) else ""
