"""Working out, as a note is saved, what it cites and what that holds now."""

import os
import re
from collections.abc import Sequence

from mnemark.core.errors import Refused
from mnemark.notes.citation_check import (
    ABSENT,
    EXISTS,
    MOST_CITED,
    Citation,
    checker_for,
    fingerprints_of,
    lines_of,
    symbol_of,
)
from mnemark.notes.excerpts import anchors, digest, locate
from mnemark.notes.model import Note
from mnemark.store.project_store import ProjectStore

_SCANNED_CHARACTERS = 20_000
_MOST_NAMED = 10
_NAMED_GLOB = re.compile(r"(?<![\w./*:-])(?:[\w.-]{1,60}+/){1,6}(?:\*\*/)?[\w-]{0,40}+\*\.\w{1,10}", re.ASCII)
_NAMED = re.compile(
    r"(?<![\w./\\~@$%*<{:-])(?:\./)?([\w.@-]{1,100}+(?>(?:/[\w.@-]{1,100}+){0,20}))(?![/*<{])"
    r"(#[A-Za-z_][\w.]{0,100}|::\w{1,100}|:\d{1,6}(?:-\d{1,6})?)?",
    re.ASCII,
)
_SOURCE_FILE = re.compile(
    r"[\w-]\.(?:py|pyi|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kt|swift|c|h|cc|cpp|hpp|cs|php|sh|sql|proto|tf|ya?ml"
    r"|toml|json|ini|cfg|conf|xml|html|s?css|md|rst|txt|lock|gradle|dart|lua|ex|exs|scala)$"
)
_SAYS_ABSENT = re.compile(
    r"(?i)\b(?:no|not|never|don't|removed|deleted|gone|was|generate[sd]?|e\.g)\b|不要|没有|删|禁止|不存在|生成"
)


def cited_fields(
    store: ProjectStore, text: str, given: Sequence[str], earlier: Note | None = None
) -> dict[str, list[str] | None]:
    """The `cites` and `fingerprints` of a note with this text, for the citations `given` and the paths it names.

    With `earlier`, the citations are that note's, and follow their files and lines to where those are now.
    """
    if len(given) > MOST_CITED:
        raise Refused("too-large", f"A note may cite {MOST_CITED} places. Cite a folder, or split the note.")
    known = fingerprints_of(earlier) if earlier else {}
    cites = [_spelled(store, cite.strip()) for cite in given if cite.strip()]
    paths = {Citation(cite).path for cite in cites}
    named = [cite for cite in named_paths(store, text) if Citation(cite).path not in paths]
    entries: dict[str, str] = {}
    for cite in [*cites, *named][:MOST_CITED]:
        if not store.root or not Citation(cite).is_checkable:
            entries[cite] = known.get(cite, "")
            continue
        is_loose = cite in named or known.get(cite) in (EXISTS, ABSENT)
        cite = _followed(store, cite, known.get(cite, EXISTS)) if earlier else cite
        entries[cite] = _fingerprint(store, Citation(cite), text, is_loose)
        if entries[cite] == digest([]) and Citation(cite).first and not earlier and not is_loose:
            raise Refused("schema-invalid", f"{cite} holds no text. Check the line numbers.")
    fingerprints = [f"{fingerprint} {cite}" for cite, fingerprint in entries.items() if fingerprint]
    return {"cites": list(entries) or None, "fingerprints": fingerprints or None}


def named_paths(store: ProjectStore, text: str) -> list[str]:
    """Files that a text names: those that exist, and those that it plainly claims do."""
    text = text[:_SCANNED_CHARACTERS]
    found: list[str] = []
    for match in _NAMED.finditer(text) if store.root else ():
        path, place = match[1].rstrip("."), (match[2] or "").rstrip(".")
        if len(found) >= _MOST_NAMED or not ("." in path or "/" in path or path.endswith("file")):
            continue
        if not Citation(path).is_checkable:
            continue
        if os.path.isfile(os.path.join(store.root, path)):
            found.append(path + place)
        elif _SOURCE_FILE.search(path):
            is_claimed = "/" in path and "." not in os.path.dirname(path).lstrip(".")
            around = text[max(0, match.start() - 60) : match.end() + 30]
            tracked = _tracked_as(store, path)
            if len(tracked) == 1:
                found.append(tracked[0] + place)
            elif is_claimed and not tracked and not _SAYS_ABSENT.search(around):
                found.append(path + place)
    globs = (match[0] for match in _NAMED_GLOB.finditer(text))
    return list(dict.fromkeys([*found, *globs]))[:_MOST_NAMED]


def _tracked_as(store: ProjectStore, ending: str) -> list[str]:
    """People name a file by the end of its path."""
    if not store.checkout.git_dir or not os.path.exists(os.path.join(store.checkout.git_dir, "index")):
        return []
    return [path for path in (store.checkout.git("ls-files", "-z", "--", f"*/{ending}") or "").split("\0") if path]


def _spelled(store: ProjectStore, cite: str) -> str:
    """With its path from the working tree's root, so that it holds in every clone."""
    citation = Citation(cite)
    path, place = citation.path, cite[len(citation.path) :]
    if not store.root or "://" in path or not path or not path.isprintable():
        return cite
    if not citation.is_checkable:
        return store.relative(os.path.expanduser(path)) + place
    return (path.replace("\\", "/").removeprefix("./") or ".") + place


def _followed(store: ProjectStore, cite: str, fingerprint: str) -> str:
    citation = Citation(cite)
    place = cite[len(citation.path) :]
    checker_for(store).state(citation, fingerprint)
    if citation.first and (span := locate(lines_of(store, citation.path) or [], fingerprint)):
        place = f":{span[0]}" + (f"-{span[1]}" if span[1] > span[0] else "")
    return citation.path + place


def _fingerprint(store: ProjectStore, citation: Citation, text: str, is_only_named: bool) -> str:
    """A whole file stands for the statements that the note is about. If none stands out, a file that was cited
    on purpose counts in full, and one that was only named need only exist."""
    if not os.path.exists(os.path.join(store.root, citation.path)):
        return ABSENT
    if (lines := lines_of(store, citation.path)) is None:
        return EXISTS
    if citation.symbol:
        return digest(definition) if (definition := symbol_of(citation, lines)) else ABSENT
    if citation.first:
        return digest(lines[citation.first - 1 : citation.last])
    claim = text[:_SCANNED_CHARACTERS].replace(citation.path, " ")
    if passages := anchors(lines, claim):
        return "+".join(map(digest, passages))
    return EXISTS if is_only_named else digest(lines)
