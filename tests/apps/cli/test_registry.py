import pkgutil
import subprocess
import sys

import click
import pytest

from mnemark.apps.cli import commands
from mnemark.apps.cli.main import cli
from support.sandbox import run


def test_help_leads_with_a_dozen_daily_commands():
    first = run("--help").output.split("\n\n")[3].splitlines()
    assert (first[0], len(first[1:])) == ("Daily use:", 12)


def test_every_command_that_is_defined_is_registered_under_its_name():
    names = [found.name for found in pkgutil.iter_modules(commands.__path__)]
    modules = [pkgutil.resolve_name(f"{commands.__name__}.{name}:") for name in names]
    defined = {value for module in modules for value in vars(module).values() if isinstance(value, click.Command)}
    nested = {child for command in defined for child in getattr(command, "commands", {}).values()}
    assert {command.name: command for command in defined - nested} == dict(cli.commands)


@pytest.mark.parametrize(("words", "loaded"), [(["--help"], []), (["config", "get", "language"], ["config"])])
def test_a_run_imports_only_its_own_command(words, loaded):
    program = f"import sys, {cli.callback.__module__} as m; m.cli({words}, standalone_mode=False); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert [name.rpartition(".")[2] for name in modules if name.startswith(f"{commands.__name__}.")] == loaded
    assert "mnemark.api.memory" not in modules
