import re
import socket
import subprocess
import time
from pathlib import Path

import httpx
import pytest

from mnemark.apps.web import app
from mnemark.apps.web.access import BODY_BYTES, QUERY_BYTES
from support.sandbox import run

ROUTES = [(method, path) for page in app.PAGES for method, path, _ in page.ROUTES]


def test_every_route_needs_the_token(server, stranger):
    stranger.headers["Origin"] = server.origin
    for method, path in [*ROUTES, ("GET", "/nowhere")]:
        assert stranger.request(method, path).status_code == 401, path
    assert stranger.get("/", params={"token": "wröng"}).status_code == 401
    assert stranger.get("/", headers={"Cookie": f"mnemark-{server.port}=wrong"}).status_code == 401


def test_a_browser_gets_no_cookie_since_other_ports_would_get_it_too(server, stranger):
    stranger.headers["User-Agent"] = "Mozilla/5.0"
    opened = stranger.get(server.link(server.state.launch_token))
    assert "set-cookie" not in opened.headers and f'data-token="{server.state.token}"' in opened.text
    refused = stranger.get("/notes")
    assert refused.status_code == 401 and "sign-in.js" in refused.text and server.state.token not in refused.text
    assert stranger.get("/notes", headers={"X-Mnemark-Token": "wrong"}).status_code == 401
    assert stranger.get("/notes", headers={"X-Mnemark-Token": server.state.token}).status_code == 200


def test_the_link_gives_a_script_a_cookie(server, stranger):
    response = stranger.get(server.link())
    assert "HttpOnly" in response.headers["set-cookie"]
    assert server.state.token not in response.text
    assert stranger.get("/notes").status_code == 200


def test_the_link_given_to_the_browser_works_once(server, stranger):
    link = server.link(server.state.launch_token)
    assert stranger.get(link).status_code == 200
    stranger.cookies.clear()
    assert stranger.get(link).status_code == 401
    assert stranger.get("/?token=").status_code == 401


def test_only_loopback_names_are_answered(server, client):
    del client.headers["Origin"]
    for host in ("other.example", f"127.0.0.1.other.example:{server.port}", "localhost:80@other.example"):
        assert client.get(server.link(), headers={"Host": host}).status_code == 403
    assert client.get(server.link(), headers={"Host": "localhost:9000"}).status_code == 200


def test_another_origin_changes_nothing(client, memory):
    form = {"text": "The queue holds 40 jobs."}
    for origin in ("http://other.example", "null", "http://127.0.0.1:1"):
        assert client.post("/notes/create", data=form, headers={"Origin": origin}).status_code == 403
    assert client.get("/pulse", headers={"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"}).status_code == 403
    assert client.get("/notes/create", params=form).status_code == 405
    del client.headers["Origin"]
    assert client.post("/notes/create", data=form).status_code == 403
    assert memory.notes() == []


def test_every_answer_has_the_policy_and_an_empty_store_has_every_page(client):
    for path in [path for method, path in ROUTES if method == "GET" and path != "/notes/edit"] + ["/nowhere"]:
        response = client.get(path)
        assert response.status_code == (404 if path == "/nowhere" else 200), path
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert response.headers["cache-control"] == "no-store"
        assert not re.search(r'(?:src|href)="(?:https?:)?//| style=', response.text)


def test_requests_past_the_limits_are_refused(client, memory):
    assert client.post("/notes/create", content=b"text=" + b"a" * BODY_BYTES).status_code == 413
    assert client.post("/notes/create", content=iter([b"text=", b"a" * BODY_BYTES])).status_code == 413
    assert client.post("/notes/create", content=b"text=%ff").status_code == 400
    assert client.post("/notes/create", content=b"a=1&" * 500).status_code == 400
    assert client.get("/notes", params={"q": "a" * QUERY_BYTES}).status_code == 414
    assert memory.notes() == []


def test_odd_values_get_an_answer_and_never_a_fault(client, chat, store):
    chat.exchange("add a refund button", "Added.")
    chat.stop()
    names = "q page at note tab layer view session compaction from item verdict ruling key value back rule action"
    for value in ("", "-1", "9" * 40, '"* OR (\0', "//other.example"):
        for method, path in ROUTES:
            values = dict.fromkeys(names.split(), value)
            response = client.request(method, path, **{"params" if method == "GET" else "data": values})
            assert response.status_code < 500, (path, value)
    assert not (store / "log/faults.jsonl").exists()


def test_idle_and_half_sent_connections_block_nobody(server, client):
    head = f"POST /notes/create?token={server.state.token} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 9\r\n\r\nte"
    idle = [socket.create_connection(("127.0.0.1", server.port)) for _ in range(60)]
    try:
        for connection in idle[10:]:
            connection.sendall(head.encode())
        assert client.get("/notes").status_code == 200
    finally:
        for connection in idle:
            connection.close()


def test_a_taken_port_is_named(server):
    assert "[port-unavailable]" in run("ui", "--port", server.port, "--no-open", code=1).output


def started(*arguments):
    return subprocess.Popen(["mnemark", *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.mark.posix
def test_the_command_prints_its_link_and_opens_a_browser(project, home, monkeypatch):
    (home / "bin").mkdir()
    for name in ("xdg-open", "open"):
        (home / "bin" / name).write_text('#!/bin/sh\necho "$1" > ~/opening && mv ~/opening ~/opened\n')
        (home / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(home / "bin"), prepend=":")
    monkeypatch.setenv("DISPLAY", ":0")
    with started("ui", "--port", "0") as process:
        try:
            link = re.search(r"http://127\.0\.0\.1:\d+/\?token=\S{32}", process.stdout.readline())[0]
            assert "shop" in httpx.get(link, timeout=30).text
            for _ in range(300):
                if (home / "opened").exists():
                    break
                time.sleep(0.05)
            opened = (home / "opened").read_text().strip()
            assert opened != link and httpx.get(opened, timeout=30).status_code == 200
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.posix
def test_the_demo_looks_at_no_real_agent_and_keeps_nothing(home, tmp_path):
    (home / ".codex").mkdir()
    with started("demo", "--ui", "--port", "0", "--no-open") as process:
        try:
            link = re.search(r"http://\S+", process.stdout.readline())[0]
            health = httpx.get(link.replace("/?", "/health?"), timeout=30).text
            assert "Claude Code" in health and "mnemark setup codex" not in health
        finally:
            process.terminate()
    assert list(home.rglob("*")) == [home / ".codex"]
    assert list(Path(tmp_path, "tmp").iterdir()) == []


def test_a_page_that_an_agent_started_has_an_agents_authority(server, client):
    server.state.caller.is_agent = True
    assert "An agent started this page" in client.get("/").text
    assert "[user-only]" in client.post("/settings/change", data={"key": "projects.exclude", "value": ""}).text
    assert "[user-only]" in client.post("/settings/move", data={"folder": "~/moved"}).text
