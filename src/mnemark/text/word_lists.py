"""Reading the word lists in `lists/`. A line that starts with # is a comment."""

from pathlib import Path

FOLDER = Path(__file__).with_name("lists")


def groups(name: str) -> list[list[str]]:
    """The words of each line."""
    lines = (FOLDER / f"{name}.txt").read_text("utf-8").splitlines()
    return [line.split() for line in lines if line and not line.startswith("#")]


def members(name: str) -> frozenset[str]:
    return frozenset(word for group in groups(name) for word in group)
