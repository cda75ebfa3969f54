"""Events keep their stored form, whatever version wrote them."""

import json

from mnemark.features.export.journal_lines import JournalImport, records_of
from mnemark.journal.events import Event, EventData, Kind, encode_data


def test_only_the_fields_that_were_given_are_stored():
    event = Event(Kind.COMMAND, "", EventData(command="ls", ok=True, exit=None))
    assert not event.data.background
    assert encode_data(event) == '{"command":"ls","ok":true,"exit":null}'


def test_an_unknown_kind_and_unknown_keys_survive_an_import(memory):
    session = {"record": "session", "session": "s1", "host": "codex", "root": "", "branch": "", "head": "", "window": 0}
    event = {
        "record": "event",
        "session": "s1",
        "position": 3,
        "key": "k",
        "kind": "sketch",
        "at": "2026-11-02T10:00:00Z",
        "text": "a kiln",
        "data": {"self": 1, "__class__": "x", "two words": [None], "title": ""},
    }
    workspace, skipped = memory.workspace, []
    lines = [json.dumps(record).encode() for record in (session, event)]
    JournalImport(workspace, False, lambda *why: skipped.append(why)).read(lines)
    assert not skipped
    assert list(records_of(workspace.journal, workspace.journal.sessions())) == [session, event]
