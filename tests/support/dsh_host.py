"""The real DeepSeek Harness, in the scratch HOME, talking to the scripted model with a made-up key."""

import json
import re
import subprocess
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx

from mnemark.hosts.dsh.logs import session_logs
from mnemark.journal.transcript_file import open_transcript
from support.real_hosts import Host, installed, texts


def seen(request):
    """The text that a request shows the model. dsh also sends its session log, which must not count."""
    return "\n".join(texts([request.get("system"), request["messages"]]))


def summary_requests(model):
    return [request for request in model.requests if "x-deepseek-harness-compact" in map(str.lower, request["headers"])]


class Dsh(Host):
    def __init__(self, project, model):
        self.home = Path.home() / ".dsh"
        self.home.mkdir(exist_ok=True)
        super().__init__(
            installed("dsh/bin/dsh"),
            project,
            DSH_HOME=str(self.home),
            DEEPSEEK_BASE_URL=model.url,
            DEEPSEEK_API_KEY="made-up",
            DSH_TELEMETRY_DISABLED="1",
            DSH_PERMISSION_MODE="danger-full-access",  # its shell sandbox needs bubblewrap
        )
        self.stderr = ""

    def run(self, prompt, session=None):
        """One headless turn. Returns the session's id, and keeps what the user was told in `stderr`."""
        command = [self.binary, "--profile", "headless", "--json", *["--session-id", session] * bool(session), prompt]
        options = {"cwd": self.project, "env": self.env, "stdin": subprocess.DEVNULL, "timeout": 180}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        self.stderr = done.stderr
        return json.loads(done.stdout.splitlines()[0])["sessionId"]

    def records(self, session):
        for path in session_logs(str(self.home / "sessions"), session):
            with open_transcript(path) as log:
                log.seek(0)
                yield from (json.loads(line) for line in log if line.endswith(b"\n"))

    @contextmanager
    def web(self):
        """The web profile, started outside the project as a user might, with a client that has logged in."""
        output = self.home / "web.log"
        command = [self.binary, "--profile", "web", "--port", "0", "--no-open"]
        with output.open("w") as log:
            pipes = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            server = subprocess.Popen(command, cwd=Path.home(), env=self.env, **pipes)
        try:
            link = eventually(lambda: re.search(r"(http://127\.0\.0\.1:\d+)/\?token=\S+\s", output.read_text()))
            with httpx.Client(base_url=link[1], timeout=60) as client:
                client.get(link[0].strip())
                yield DshWeb(self, client)
        finally:
            server.terminate()
            try:
                server.wait(30)
            finally:
                server.kill()


class DshWeb:
    def __init__(self, dsh, client):
        self.dsh, self.client = dsh, client

    def rpc(self, method, **arguments):
        body = {"type": "client-request", "rpcId": str(uuid.uuid4()), "method": method, "payload": {"args": arguments}}
        result = self.client.post(f"/api/{method}", json=body).json()["result"]
        assert result["ok"], result
        return result.get("value")

    def new_session(self):
        return self.rpc("session/create", request={"cwd": str(self.dsh.project)})["sessionId"]

    def prompt(self, session, text, from_browser=True):
        """One whole turn. dsh's own window sends its time zone; a program that uses the API does not."""

        def turns():
            return sum(record["type"] == "turn/end" for record in self.dsh.records(session))

        before = turns()
        request = {"requestId": str(uuid.uuid4()), "sessionId": session, "mode": "queue"}
        request |= {"content": [{"type": "text", "text": text}], **({"clientTimeZone": "UTC"} if from_browser else {})}
        self.rpc("session/prompt", request=request)
        eventually(lambda: turns() > before)

    def command(self, session, line):
        return self.rpc("commands/execute", agentId=session, line=line, submittedAttachments=[])["result"]


def eventually(condition):
    for _ in range(1800):
        if result := condition():
            return result
        time.sleep(0.05)
    raise AssertionError("it never happened")
