"""What a page costs at 10,000 notes against 1,000: `python benchmarks/page.py`.

Both stores are served at once and asked in turn, so that a busy machine weighs on both alike. A cost is the CPU time
of one HTTP request, client included.
"""

import http.client
import random
import statistics
import threading
import time
from pathlib import Path

from common import throwaway_home

from mnemark import Memory
from mnemark.apps.demo.transcript import ClaudeTranscript
from mnemark.apps.web.server import PageServer
from mnemark.apps.web.server_state import ServerState
from mnemark.store.home import Home

SIZES = (1_000, 10_000)
ROUNDS = 15
PAGES = {
    "Inbox": "/",
    "Rules": "/rules",
    "Log": "/log",
    "Notes": "/notes",
    "Notes, last page": "/notes?page=9999",
    "Notes, one type": "/notes?tab=reference",
    "Notes, one type, last page": "/notes?tab=reference&page=9999",
    "Notes, search": "/notes?q=w123x",
    "One note": "/notes?note=fact-7",
    "Its versions": "/notes?note=fact-7&view=versions",
    "Its source": "/notes?note=fact-7&view=source",
    "Editor": "/notes/edit?note=fact-7",
    "Tasks": "/tasks",
    "Session": "/session",
    "History, search": "/history?q=refund",
    "Health": "/health",
    "Settings": "/settings",
    "Pulse (reads every note)": "/pulse",
}


def served(home, size):
    project, store, chance = home / f"project-{size}", home / f"store-{size}", random.Random(1)
    project.mkdir()
    with Memory.open(project, home=store) as memory:
        folder = Path(memory.workspace.notes_folder)
        folder.mkdir(parents=True, exist_ok=True)
        for n in range(size):
            kind = chance.choices(("project", "reference", "feedback"), (14, 5, 1))[0]
            body = " ".join(f"w{chance.randrange(2000)}x" for _ in range(40))
            (folder / f"fact-{n}.md").write_text(f"---\nname: fact-{n}\ntype: {kind}\n---\n{body}\n")
        memory.update("fact-7", "Changed once.")
        transcript = ClaudeTranscript(home, project, time.time() - 3600)
        for n in range(50):
            transcript.user(f"add refund step {n}")
            transcript.edit(f"app/step_{n}.py")
        memory.ingest(transcript.path)
    server = PageServer(ServerState(Home(str(store)), str(project)), 0)
    threading.Thread(target=server.run, daemon=True).start()
    return server


def cost(server, path):
    connection = http.client.HTTPConnection("127.0.0.1", server.port)
    start = time.process_time()
    connection.request("GET", path, headers={"Cookie": f"mnemark-{server.port}={server.state.token}"})
    response = connection.getresponse()
    response.read()
    spent = time.process_time() - start
    connection.close()
    if response.status != 200:
        raise SystemExit(f"{path} answered {response.status}")
    return 1000 * spent


def main():
    with throwaway_home() as home:
        servers = [served(home, size) for size in SIZES]
        warm_up = served(home, 10)  # so that a first visit does not count imports and compiling templates
        print("| Page | 1,000 notes, ms | 10,000 notes, ms | Ratio | First visit, ms |\n|---|--:|--:|--:|--:|")
        for title, path in PAGES.items():
            cost(warm_up, path)
            first, *rounds = ([cost(server, path) for server in servers] for _ in range(ROUNDS + 1))
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"| {title} | {small:.0f} | {large:.0f} | {large / small:.1f} | {first[0]:.0f} / {first[1]:.0f} |")


if __name__ == "__main__":
    main()
