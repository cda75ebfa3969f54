"""DeepSeek Harness. It has no command hooks, so a plugin (`plugin/`) passes its events to a Python child (`bridge`)."""

import os

HOST = "dsh"
SESSION_VARIABLE = "DSH_SESSION_ID"
# Of dsh's folder. Its logs hold the memory that was injected, and its settings decide whether the plugin runs at all.
PRIVATE_PARTS = ("sessions", "storages", "profiles", "cordis.patch.yml")


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("DSH_HOME", "").strip() or "~/.dsh"))
