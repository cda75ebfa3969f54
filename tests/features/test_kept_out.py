"""What the user kept out stays out, and nothing else goes with it."""

import shlex
import sys

from mnemark import Memory
from mnemark.session.unjudged import dismiss, dismissed_ids
from mnemark.store.home import Home
from mnemark.store.off_switch import OffSwitch
from support.sandbox import Chat, run, run_json, stored_bytes, write


def test_one_projects_export_carries_pauses_off_sessions_and_dismissals(chat, project, memory, home, monkeypatch):
    memory.save("The queue holds 40 jobs.")
    dismiss(memory.workspace, "c1f09a3e")
    chat.user("about the medlars")
    run("pause")
    chat.stop()
    run("export", home / "backup", "--this-project")
    monkeypatch.setenv("MNEMARK_HOME", str(home / "new"))
    for _ in range(2):
        run("import", "mnemark", home / "backup")
    switch = OffSwitch(Home.locate())
    assert len(switch.pauses()) == 1 and not switch.paused_since()
    with Memory.open(project) as restored:
        restored.ingest(chat.path)
        assert dismissed_ids(restored.workspace) == {"c1f09a3e"}
    assert b"medlars" not in stored_bytes(home / "new")


def test_config_edit_does_not_shorten_history_unasked(project, store, home):
    old = Chat(project, days_ago=30)
    old.user("an old heron")
    old.stop()
    script = "import sys\nopen(sys.argv[1], 'w').write('[journal]\\nkeep_days = 7\\n[brief]\\nbudget = 3000\\n')"
    editor = shlex.join([sys.executable, str(write(home / "editor.py", script))])
    assert "deletes 1 session" in run("config", "edit", env={"EDITOR": editor}).output
    values = run_json("config", "list")
    assert (values["journal.keep_days"], values["brief.budget"]) == (0, 3000)
