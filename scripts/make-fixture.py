"""Write a small store in today's format to tests/fixtures/NAME, for every later version to open.

    uv run python scripts/make-fixture.py format-2

Run it once for each new format. Never regenerate a released one.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mnemark import Memory, hosts
from mnemark.apps.demo.transcript import ClaudeTranscript
from mnemark.features.purge.targets import purge_text
from mnemark.session.dispatch import handle
from mnemark.store.home import Home

REMOTE = "https://example.invalid/team/shop.git"


def fill(home: Path, project: Path) -> None:
    transcript = ClaudeTranscript(home, project, 1_790_000_000)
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


def main(name: str) -> None:
    target = Path(__file__).resolve().parents[1] / "tests/fixtures" / name
    with TemporaryDirectory(prefix="fixture-") as folder:
        home = Path(folder).resolve()
        os.environ.clear()
        os.environ.update(HOME=str(home), PATH=os.defpath)
        subprocess.run(["git", "init", "-q", project := home / "shop"], check=True)
        subprocess.run(["git", "-C", project, "remote", "add", "origin", REMOTE], check=True)
        (project / "export.py").write_text("TIMEOUT = 45\n")
        fill(home, project)
        shutil.copytree(home / ".mnemark", target, ignore=shutil.ignore_patterns("cache", "log", "*.lock"))


if __name__ == "__main__":
    main(sys.argv[1])
