"""Write a small store in today's format to tests/fixtures/, for every later version to open.

    uv run python scripts/make-fixture.py 3

That writes the store (format-3), its export (export-3) and its sync remote (remote-3.bundle).
Run it once for each new format. Never regenerate a released one.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from mnemark import Memory, hosts
from mnemark.apps.demo.transcript import ClaudeTranscript
from mnemark.core.clock import DAY
from mnemark.features.export.write import Export
from mnemark.features.purge.targets import purge_text
from mnemark.features.sync.run import sync
from mnemark.session.dispatch import handle
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch

REMOTE = "https://example.invalid/team/shop.git"


def new_session(home: Path, project: Path, name: str, days_ago: int) -> ClaudeTranscript:
    transcript = ClaudeTranscript(home, project, time.time() - days_ago * DAY)
    transcript.session, transcript.path = name, home / f"{name}.jsonl"
    return transcript


def checkout(folder: Path) -> Path:
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "-C", folder, "remote", "add", "origin", REMOTE], check=True)
    (folder / "export.py").write_text("TIMEOUT = 45\n")
    return folder


def fill(home: Path, project: Path) -> None:
    """What every format has held."""
    transcript = new_session(home, project, "main", days_ago=1)
    transcript.user("Never edit a migration that has shipped.")
    transcript.assistant("Understood.")
    transcript.user("add a currency column to the export 导出")
    transcript.todos(("Add the column", "completed"), ("Test mixed currencies", "in_progress"))
    transcript.edit("export.py")
    transcript.bash("make migrate", "connection refused", code=2)
    handle(Home.locate(), hosts.hooks("claude-code").parse(transcript.payload("SessionStart", source="compact")))
    transcript.compacted()
    with Memory.open(project) as memory:
        memory.ingest(transcript.path)
        memory.tasks.add_rule("Ask before deleting anything")
        memory.tasks.write_checkpoint("The port is 6543", "Findings")
        memory.save("Keep answers short.", "short-answers", "feedback", layer="global")
        memory.save("The export times out after 30 seconds.", "timeout", cites=["export.py"])
        memory.update("timeout", "The export times out after 45 seconds.")
        memory.save("The export times out after 60 seconds.", "longer-timeout")
        memory.save("Use npm.", "npm")
        memory.save("Use pnpm.", "pnpm", supersedes=["npm"])
        memory.save("登录时需要校验会话令牌", "令牌", "reference")
        memory.save("A passing remark.", "remark")
        memory.forget("remark")
        purge_text(memory.workspace, "a purged string")
    Path(Home.locate().config).write_text("# A comment\n[brief]\nbudget = 5000\n")


def fill_since_format_2(home: Path, project: Path, remote: Path) -> None:
    laptop = new_session(home, checkout(home / "laptop/shop"), "laptop", days_ago=3)
    laptop.user("round the totals half to even")
    laptop.todos(("Round the totals", "in_progress"))
    laptop.edit("totals.py")
    laptop.edit("cents.py")
    with Memory.open(laptop.project, home=home / "laptop/store") as memory:
        memory.ingest(laptop.path)
        sync(memory.workspace, str(remote), tasks=True)

    earlier = new_session(home, project, "earlier", days_ago=2)
    earlier.user("From now on, always write prices with two decimals.")
    earlier.assistant("Understood.")
    earlier.append(type="user", promptSource="system", message={"role": "user", "content": "Check the nightly build."})
    earlier.bash("make nightly", "ok")
    earlier.append(type="user", message={"role": "user", "content": "[Request interrupted by user]"})
    with Memory.open(project) as memory:
        memory.ingest(earlier.path)
        memory.rules.dismiss(*(each.id for each in memory.rules.candidates() if "two decimals" in each.text))
        memory.rules.pin(memory.rules.add("Sign every release tag").id)
        old = Path(memory.workspace.notes_folder, "ports.md")
        old.write_bytes("测试环境的数据库端口是六五四三，生产环境不要直接连接，请先联系值班的同事。\n".encode("gbk"))
        memory.forget("ports")
        memory.restore("ports")
        sync(memory.workspace, str(remote))

    switch = OffSwitch(Home.locate())
    switch.keep_out("kept-out")
    switch.set_paused(True)
    time.sleep(2)  # a pause covers only the whole seconds inside it
    switch.set_paused(False)


def main(number: str) -> None:
    fixtures = Path(__file__).resolve().parents[1] / "tests/fixtures"
    if (target := fixtures / f"format-{number}").exists():
        sys.exit(f"{target} exists already. Give the next number.")
    with TemporaryDirectory(prefix="fixture-") as folder:
        home = Path(folder).resolve()
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=os.defpath)
        project = checkout(home / "shop")
        subprocess.run(["git", "init", "-q", "--bare", remote := home / "memory.git"], check=True)
        fill(home, project)
        fill_since_format_2(home, project, remote)
        with Memory.open(project) as memory:
            Export(memory.workspace, journal=True, masked=False).write(fixtures / f"export-{number}", all_projects=True)
        bundle = fixtures / f"remote-{number}.bundle"
        subprocess.run(["git", "-C", remote, "bundle", "create", "-q", bundle, "mnemark"], check=True)
        shutil.copytree(home / ".mnemark", target, ignore=shutil.ignore_patterns("cache", "log", "*.lock"))


if __name__ == "__main__":
    main(sys.argv[1])
