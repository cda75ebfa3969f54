"""Everything that the doctor can find: how serious it is, what it costs the score, and its fix."""

from dataclasses import dataclass
from enum import StrEnum

from mnemark.session.index_cap import HOW_TO_SHRINK


class Severity(StrEnum):
    ISSUE = "issue"
    ADVICE = "advice"


@dataclass(frozen=True)
class Check:
    """Each finding takes `cost` from the score, and all of a kind at most `most`."""

    severity: Severity
    cost: int
    most: int
    title: str
    fix: str


_RECHECK = "If the note still holds, run `mnemark confirm NAME`. If not, update or forget it."

# In the order in which they are reported.
CHECKS = {
    "secret": Check(
        Severity.ISSUE,
        25,
        100,
        "Secrets",
        "Replace the value with where it is kept, and rotate it if the file was ever shared.",
    ),
    "escaping-pointer": Check(
        Severity.ISSUE,
        5,
        20,
        "Pointers and links that leave the folder",
        "Move the note into the folder, or remove the pointer.",
    ),
    "bad-frontmatter": Check(
        Severity.ISSUE,
        5,
        20,
        "Notes that cannot be read",
        "Mend the file in an editor. Until then it is not given to agents.",
    ),
    "index-over-cap": Check(Severity.ISSUE, 25, 25, "Indexes over the cap", HOW_TO_SHRINK),
    "no-index": Check(
        Severity.ISSUE,
        25,
        25,
        "No usable index",
        "Create it as a text file, with a line `- [Title](note.md) — hook` for each note.",
    ),
    "broken-pointer": Check(Severity.ISSUE, 3, 15, "Broken pointers", "Correct the file name, or remove the line."),
    "orphan": Check(
        Severity.ISSUE,
        3,
        15,
        "Notes that nothing points to",
        "Add a line for each to the index, or move it to archive/.",
    ),
    "duplicate-name": Check(
        Severity.ISSUE,
        5,
        15,
        "Duplicate names",
        "Rename or merge one. A link, or a disk that ignores case, cannot tell them apart.",
    ),
    "duplicate-id": Check(Severity.ISSUE, 5, 15, "Duplicate ids", "Delete the `id:` line from the copy."),
    "schema": Check(
        Severity.ISSUE,
        2,
        10,
        "Missing or invalid fields",
        "Give each note a `name` and a known `type`, and write dates as 2026-11-02.",
    ),
    "missing-why": Check(
        Severity.ISSUE,
        1,
        5,
        "No Why or How to apply",
        "Add lines that start `Why:` and `How to apply:`, or `为什么：` and `怎么用：`.",
    ),
    "code-changed": Check(Severity.ADVICE, 5, 20, "Notes whose cited code has changed or gone", _RECHECK),
    "conflict": Check(
        Severity.ADVICE, 10, 40, "Conflicts that wait for a ruling", "Rule on each with `mnemark review`."
    ),
    "index-near-cap": Check(Severity.ADVICE, 3, 3, "Indexes near the cap", HOW_TO_SHRINK),
    "expired": Check(
        Severity.ADVICE, 1, 5, "Expired notes", "Archive each (`mnemark forget NAME`), or move its `validTo` on."
    ),
    "stale": Check(Severity.ADVICE, 1, 15, "Stale notes", _RECHECK),
    "code-page": Check(
        Severity.ADVICE,
        1,
        5,
        "Notes that are not in UTF-8",
        "Check the text with `mnemark show NAME`, and save the file as UTF-8.",
    ),
    "private-unclear": Check(
        Severity.ADVICE,
        1,
        5,
        "Notes that may hide more than was meant",
        "Close each private span, or put the tag in backticks if it is code.",
    ),
    "large-note": Check(
        Severity.ADVICE, 1, 5, "Large notes", "Keep one fact a note, and move its history to archive/."
    ),
    "long-line": Check(
        Severity.ADVICE, 1, 5, "Long index lines", "Keep a short hook, and move the detail into the note."
    ),
    "unlisted": Check(
        Severity.ADVICE, 0, 0, "Notes reached only through other notes", "Add a line for each to the index."
    ),
    "code-moved": Check(
        Severity.ADVICE, 0, 0, "Cited files that were renamed", "`mnemark confirm NAME` records the new path."
    ),
    "dangling-link": Check(
        Severity.ADVICE, 0, 0, "Links to notes that do not exist", "Write the note, or correct the [[link]]."
    ),
}
