"""`status` must say of Codex's trust what Codex says."""

import json

import pytest

from support.real_hosts import Codex
from support.sandbox import run, run_json

pytestmark = pytest.mark.host


@pytest.mark.parametrize("folder", ["plain", "linked", "linked CODEX_HOME"])
def test_status_agrees_with_codex(home, project, model, monkeypatch, folder):
    if folder != "plain":
        (home / "réal").mkdir()
        (home / ".codex").symlink_to(home / "réal")
    codex = Codex(project, model)
    if "CODEX_HOME" in folder:
        monkeypatch.setenv("CODEX_HOME", str(home / ".codex"))
        codex.env["CODEX_HOME"] = str(home / ".codex")

    def is_trusted():
        with codex.app_server() as call:
            hooks = call("hooks/list", {"cwds": [str(project)]})["data"][0]["hooks"]
        by_codex = {hook["trustStatus"] for hook in hooks} == {"trusted"}
        assert by_codex == ("until you trust them" not in json.dumps(run_json("status")["hosts"]))
        return by_codex

    monkeypatch.setenv("MNEMARK_HOME", str(home / "mémoire"))
    run("setup", "codex")
    assert not is_trusted()
    codex.trust_hooks()
    assert is_trusted()
    run("setup", "codex", "--read-only")
    assert not is_trusted()
    run("uninstall")
    assert "trusted_hash" not in codex.config.read_text()
