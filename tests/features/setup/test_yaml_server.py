from pathlib import Path

import pytest
import yaml

from mnemark.core.errors import Refused
from mnemark.hosts.settings.yaml_server import YamlServer

ENTRY = {"command": '/opt/it\'s a "tool": #1/记忆/mnemark', "args": ["mcp", "C:\\store"]}
EDIT = YamlServer(Path("config.yaml"), "mcp_servers", ENTRY)


@pytest.mark.parametrize(
    "text",
    [
        None,
        "",
        "# only a comment\n",
        "model: x",
        "mcp_servers:\nmodel: x\n",
        "mcp_servers: {}  # none yet\n",
        "mcp_servers: {other: {command: a}}\n",
        "---\nmcp_servers:  # mine\n    # the first\n    other:\n        args:\n        - a\n\nmodel: x\n",
    ],
)
def test_the_entry_is_added_and_taken_out_byte_for_byte(text):
    memo = {}
    wired = EDIT.apply(text, memo)
    assert yaml.safe_load(wired)["mcp_servers"]["mnemark"] == ENTRY
    assert EDIT.apply(wired, memo) == wired
    assert EDIT.undo(wired, memo) == text


def test_a_file_that_the_host_has_rewritten_is_still_edited_in_place():
    text = (
        "mcp_servers:\n  mnemark:\n    timeout: 5\n    args:\n    - old\n  # the other one\n  other:\n    command: a\n"
    )
    updated = EDIT.apply(text, {})
    assert yaml.safe_load(updated)["mcp_servers"]["mnemark"] == {**ENTRY, "timeout": 5}
    assert (
        EDIT.undo(text, {}) == EDIT.undo(updated, {}) == "mcp_servers:\n  # the other one\n  other:\n    command: a\n"
    )


def test_a_spelled_out_null_takes_the_entry():
    assert yaml.safe_load(EDIT.apply("mcp_servers: null\n", {})) == {"mcp_servers": {"mnemark": ENTRY}}


@pytest.mark.parametrize("text", ["a: [", "- a list\n", "mcp_servers: [a]\n", "x: &s {a: 1}\nmcp_servers: *s\n", "{}"])
def test_what_cannot_be_edited_safely_is_refused(text):
    with pytest.raises(Refused, match=r"config\.yaml"):
        EDIT.apply(text, {})
