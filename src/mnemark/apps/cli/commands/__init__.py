"""One module for each group of commands. `cli/registry.py` names every command."""
