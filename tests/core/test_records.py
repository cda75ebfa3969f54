import json
from dataclasses import dataclass, field

import pytest

from mnemark.core.records import as_data, dumps, load
from mnemark.task.model import StepStatus


@dataclass
class Leaf:
    name: str
    status: StepStatus = StepStatus.PENDING


@dataclass
class Tree:
    count: int = 0
    weight: float = 0
    is_old: bool = False
    top: Leaf | None = None
    leaves: list[Leaf] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)


def test_a_record_comes_back_equal_with_its_own_types():
    tree = Tree(1, 0.5, True, Leaf("顶"), [Leaf("a", StepStatus.DONE)], {"b": 2, "a": 1})
    loaded = load(Tree, json.loads(dumps(tree)))
    assert loaded == tree == load(Tree, as_data(tree))
    assert (loaded.leaves[0].status, list(loaded.sizes)) == (StepStatus.DONE, ["b", "a"])
    assert isinstance(loaded.leaves[0].status, StepStatus)


def test_unknown_keys_are_ignored_and_missing_ones_take_their_defaults():
    assert load(Tree, {"colour": "red", "weight": 2}) == Tree(weight=2.0)


@pytest.mark.parametrize(
    "data",
    [
        [],
        None,
        {"count": "1"},
        {"count": 1.5},
        {"count": None},
        {"weight": "heavy"},
        {"weight": "nan"},
        {"is_old": 1},
        {"top": "a"},
        {"top": {}},
        {"top": {"name": 1}},
        {"leaves": "ab"},
        {"leaves": [None]},
        {"leaves": [{"name": "a", "status": "lost"}]},
        {"sizes": [["a", 1]]},
        {"sizes": {"a": "1"}},
    ],
)
def test_a_wrong_type_is_refused(data):
    with pytest.raises((TypeError, ValueError)):
        load(Tree, data)
