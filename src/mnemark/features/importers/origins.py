"""Which project a store belongs to, judging by where it lies."""

import os
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from mnemark.core.paths import canonical
from mnemark.features.importers.model import NOWHERE, Origin
from mnemark.features.importers.reading import as_mapping, as_text
from mnemark.notes.layers import claude_slug
from mnemark.store.checkout import Checkout, CheckoutKind, ancestors

_FIRST_LINES = 30
_LINE_BYTES = 1_000_000
_MOST_TRANSCRIPTS = 20
_LONGEST_SLUG = 200
_USUAL_PARENTS = re.compile(
    r"(?i)(?:[a-z]-|-mnt-[a-z])?-(?:(?:home|users)-[^-]+-|root-)?"
    r"(?:(?:work|workspace|src|code|dev|projects?|repos?|git|github|documents|desktop)-)*"
)


def checkout_at(folder: Path) -> Origin:
    """A store that lies at the top of a checkout is that project's. Anywhere else it may be a copy."""
    checkout = Checkout.containing(str(folder))
    return (
        Origin(path=str(folder))
        if checkout.kind is not CheckoutKind.FOLDER and checkout.root == str(folder)
        else NOWHERE
    )


def of_notes_folder(store: Path) -> Origin:
    slug = store.parent.name
    if store.name == "memory" and re.fullmatch(r"(?:[A-Za-z]-)?-[A-Za-z0-9-]+", slug):
        return _of_slug(store.parent)
    return checkout_at(store.parent)


def _of_slug(project_folder: Path) -> Origin:
    """A slug cannot be reversed, so the path comes from the transcripts, or else from the one folder that fits."""
    slug = project_folder.name
    folders = {
        place
        for transcript in islice(project_folder.glob("*.jsonl"), _MOST_TRANSCRIPTS)
        for place in ancestors(_working_folder(transcript).replace("\\", "/"))
        if place and _fits(claude_slug(place), slug)
    }
    folders = folders or set(_folders_fitting(slug))
    if len(folders) == 1:
        return Origin(path=canonical(folders.pop()))
    parents = _USUAL_PARENTS.match(slug)
    return Origin(name=slug[parents.end() if parents else 0 :].strip("-") or slug.strip("-"), slug=slug)


def _fits(whole: str, slug: str) -> bool:
    # Claude Code cuts a long slug, and adds a hash of its own.
    return whole == slug or (len(whole) > _LONGEST_SLUG and slug.startswith(whole[:_LONGEST_SLUG] + "-"))


def _working_folder(transcript: Path) -> str:
    with suppress(OSError):
        if transcript.is_file():
            with transcript.open(encoding="utf-8", errors="replace") as file:
                for _ in range(_FIRST_LINES):
                    if folder := as_text(as_mapping(file.readline(_LINE_BYTES)).get("cwd")):
                        return folder.replace("\0", "")
    return ""


def _folders_fitting(slug: str, folder: str = "") -> list[str]:
    folder = folder or (f"{slug[0]}:\\" if os.name == "nt" else "/")
    try:
        names = os.listdir(folder)
    except OSError:
        return []
    found = []
    for path in (os.path.join(folder, name) for name in names):
        if (own := claude_slug(path)) == slug and os.path.isdir(path):
            found.append(path)
        elif slug.startswith(own + "-"):
            found += _folders_fitting(slug, path)
    return found
