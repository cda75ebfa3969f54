"""DeepSeek Harness. It has no command hooks, so a plugin (`plugin/`) passes its events to a Python child (`bridge`)."""

import os

HOST = "dsh"


def config_folder() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("DSH_HOME", "").strip() or "~/.dsh"))
