"""Prompts that ask to go on with earlier work."""

import re

_LONGEST_PROMPT = 120
_LEAD_IN = (
    r"(?:(?:ok(?:ay)?|yes|yeah|alright|so|now|please|pls|let'?s|can you|bitte)\b|好的?|那|请|我们|では|"
    r"[ ,.!，。、]){0,8}"
)
_GO_ON = (
    r"(?:continue|resume|go on|carry on|keep going|pick up|where were we|mach weiter|weiter(?:machen)?)\b"
    r"|继续|繼續|接着[做来]|続けて(?:ください)?|続き(?:を?お願い(?:します)?)?"
)
_NAMES_NOTHING = (
    r"\b(?:please|pls|bitte|with|on|from|the|my|our|it|this|that|last|latest|previous|task|session|work|working|"
    r"where|we|you|i|left off|stopped|were|yesterday'?s?|mit|der|dem)\b|上次的?|之前的?|刚才的?|任务|工作|[做吧啊]"
)


def subject_to_continue(prompt: str) -> str | None:
    """The words that name the work to go on with: empty for a bare "continue", None for any other prompt."""
    text = prompt.strip().lower().replace("’", "'").strip('"')
    asked = re.match(f"{_LEAD_IN}(?:{_GO_ON})", text) if len(text) <= _LONGEST_PROMPT else None
    return asked and " ".join(re.findall(r"\w+", re.sub(_NAMES_NOTHING, " ", text[asked.end() :])))
