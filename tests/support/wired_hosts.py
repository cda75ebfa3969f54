"""Any of the real hosts, set up and given its scripted model."""

from contextlib import contextmanager

from support.dsh_host import Dsh
from support.model_server import ModelServer
from support.more_hosts import Gemini, GeminiModel, OpenCode
from support.real_hosts import Claude, Codex
from support.sandbox import run

HOSTS = {"claude-code": Claude, "codex": Codex, "dsh": Dsh, "gemini": Gemini, "opencode": OpenCode}


@contextmanager
def wired(name, project):
    with GeminiModel() if name == "gemini" else ModelServer() as model:
        host = HOSTS[name](project, model)
        run("setup", name, *(["--with", "stop-upload"] if name == "dsh" else []))
        if name == "codex":
            host.trust_hooks()
        yield host, model
