"""What each hook may import. Importing is most of what a hook costs, so think before adding to these lists."""

import json
import subprocess
import sys

import pytest

from support.sandbox import run

# With whatever these import themselves.
STANDARD = "__future__ _thread encodings.utf_8_sig gc itertools json math os re sqlite3 stat time zlib"
CORE = "caller checkout clock config database errors faults files home hook limits paths project purged settings state"
EVERY_HOOK = f"{CORE} wording workspace hosts lifecycle journal"
# event: (mnemark's modules and packages, more of the standard library)
ALLOWED = {
    "edit": ("brief notes task.cache", "fnmatch"),
    "prompt": ("brief notes search.query search.relevance search.tokens search.vocabulary", "unicodedata"),
    "stop": ("redact task", "unicodedata"),
    "compact": ("brief mask notes redact task", "unicodedata"),
    "startup": ("brief mask notes redact task", "unicodedata"),
}
PROBE = """
import sys
from mnemark.home import Home
from mnemark.hook import _answer
output = _answer(Home.locate(None), ["claude-code"])
print(bool(output), *sys.modules)
"""


def loaded(code, data=""):
    done = subprocess.run([sys.executable, "-c", code], input=data, capture_output=True, text=True, check=True)
    return done.stdout.split()


@pytest.mark.parametrize("event", ALLOWED)
def test_a_hook_imports_only_what_is_listed(chat, memory, event):
    memory.save("PgBouncer rejects prepared statements. 连接池", cites=["db/*.py"])
    chat.exchange("Make the refund webhook idempotent. Never touch legacy/.", "On it.")
    chat.stop()
    chat.hook("UserPromptSubmit", prompt="hello")  # only a changed note needs the YAML parser
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(chat.project / "db/pool.py")}}
    payload = {
        "edit": chat.payload("PreToolUse", **edit),
        "prompt": chat.payload("UserPromptSubmit", prompt="why does pgbouncer reject prepared statements 连接池"),
        "stop": chat.payload("Stop"),
        "compact": chat.payload("SessionStart", source="compact"),
        "startup": chat.payload("SessionStart", source="startup"),
    }[event]
    chat.exchange("Add a test as well.", "I will.")
    answered, *modules = loaded(PROBE, json.dumps(payload))
    assert answered == str(event != "stop")

    ours, standard = ALLOWED[event]
    free = loaded(f"import sys, {', '.join([*STANDARD.split(), *standard.split()])}; print(*sys.modules)")
    listed = [f"mnemark.{name}." for name in f"{EVERY_HOOK} {ours}".split()]

    def is_listed(module):
        return any(f"{module}.".startswith(name) or name.startswith(f"{module}.") for name in listed)

    assert [module for module in modules if module not in free and not is_listed(module)] == []


def test_only_edits_and_our_own_tools_wait_for_a_hook(home, project):
    run("setup", "claude-code")
    hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]
    assert all(hook["async"] for group in hooks["PostToolUse"] for hook in group["hooks"])
    (group,) = hooks["PreToolUse"]
    assert all("mnemark" in tool or "Edit" in tool or tool == "Write" for tool in group["matcher"].split("|"))
