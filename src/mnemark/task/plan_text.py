"""The title and the steps of a plan that the agent wrote in Markdown."""

import re

_MOST_CHARACTERS = 50_000
_MOST_STEPS = 30
_NUMBERED_HEADING = (
    r"(?im)^(#{2,4}) (?:(?:step|phase|task|part|fix|change|步骤|阶段) ?\d+\w?|\d+\w?[.:)：、])(?!\d)[ .:)：—–-]*(\S.*)"
)
_ABOUT_STEPS = r"(?i)step|change|implement|task|todo|approach|plan|fix|步骤|改动|实施|手順|schritt"
_ITEMS = (r"\d{1,2}[.)、]", r"[-*] \[ \]", r"[-*] (?!\[x\])")


def plan_title(plan: str) -> str:
    title = re.match(r"\s*#{1,2} (.+)", plan)
    return title[1].strip()[:200] if title else ""


def plan_steps(plan: str) -> list[str]:
    """Its numbered headings, or else the list in a section about the work. Other lists are findings or checks."""
    text = "".join(plan[:_MOST_CHARACTERS].split("```")[::2])
    headings = re.findall(_NUMBERED_HEADING, text)
    top = min((level for level, _ in headings), default="")
    steps = [title for level, title in headings if level == top] or _listed(text)
    return [step.replace("**", "").strip() for step in steps[:_MOST_STEPS]]


def _listed(text: str) -> list[str]:
    opening, *sections = re.split(r"(?m)^## ", text)
    for section in (opening, *(each for each in sections if re.search(_ABOUT_STEPS, each.partition("\n")[0]))):
        for pattern in ("### ", *_ITEMS):
            if items := re.findall(rf"(?m)^{pattern} ?(\S.*)", section):
                return items
    return []
