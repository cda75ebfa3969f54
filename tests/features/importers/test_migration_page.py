import re
from pathlib import Path

from mnemark.apps.cli.main import cli
from mnemark.features.importers.formats import FORMATS
from mnemark.store.settings import SETTINGS

PAGE = (Path(__file__).parents[3] / "docs/guides/migrating.md").read_text(encoding="utf-8")


def test_every_command_and_option_on_the_page_exists():
    for line in re.findall(r"`mnemark ([^`]+)`", PAGE):
        command, words = cli, line.split()
        while words and hasattr(command, "commands") and re.fullmatch(r"[a-z-]+", words[0]):
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        options = {name for parameter in command.params for name in parameter.opts}
        assert {word for word in words if word.startswith("--")} <= options, line


def test_every_setting_of_ours_on_the_page_exists():
    ours = "\n".join(line.split(" | ")[-1] for line in PAGE.splitlines() if line.startswith("| "))
    groups = "|".join({key.partition(".")[0] for key in SETTINGS})
    named = set(re.findall(rf"`((?:{groups})\.\w+)`", ours))
    assert named and named <= SETTINGS.keys()


def test_the_page_and_the_help_name_every_format():
    assert all(f"| `{name}` |" in PAGE and name in cli.commands["import"].help for name in FORMATS)
