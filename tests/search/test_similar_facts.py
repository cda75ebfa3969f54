import json
from datetime import date, timedelta
from operator import itemgetter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark import Memory
from mnemark.core.errors import MnemarkError
from mnemark.search.similarity import Relation, relation
from support.embedding_model import model_folder
from support.sandbox import ROOT, run

PAIRS = {
    path.parent.name: [itemgetter("label", "old", "new")(json.loads(line)) for line in path.read_bytes().splitlines()]
    for path in ROOT.glob("benchmarks/data/*/pairs.jsonl")
}
ALL = [pair for pairs in PAIRS.values() for pair in pairs]
WORDS = [word for _, old, new in ALL for word in f"{old} {new}".split()]


def share(pairs, label, wanted):
    verdicts = [relation(old, new) == wanted for kind, old, new in pairs if kind == label]
    return sum(verdicts) / len(verdicts)


@pytest.mark.parametrize("cosine", [0, 1])
def test_different_facts_are_never_duplicates_in_either_order_whatever_a_model_says(cosine):
    different = [(old, new) for label, old, new in ALL if label != "same"]
    assert [
        pair for pair in different if Relation.SAME in (relation(*pair, cosine), relation(*pair[::-1], cosine))
    ] == []


@pytest.mark.parametrize("name", ["tuning", "held-out"])
def test_floors(name):
    assert share(PAIRS[name], "conflict", Relation.CLASH) >= 0.6
    assert share(PAIRS[name], "distinct", Relation.CLASH) <= 0.15


def test_a_synonym_is_saved_beside_the_note(memory):
    memory.save("Flush the write queue.")
    assert memory.save("Purge the write queue.").outcome == "created"
    assert len(memory.notes()) == 2


@pytest.mark.network
def test_an_embedding_model_names_a_paraphrase_as_a_neighbour(project):
    run("config", "set", "search.semantic", "true")
    run("config", "set", "search.model", model_folder())
    with Memory.open(project) as memory:
        memory.save("The scraper respects robots.txt.", "scraper")
        saved = memory.save("Our crawler obeys robots.txt.")
    assert (saved.outcome, [note.name for note in saved.neighbours]) == ("created", ["scraper"])


@given(*[st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=9).map(" ".join)] * 2)
def test_any_text_gets_a_verdict_and_restates_itself(old, new):
    assert relation(old, old) == Relation.SAME
    assert relation(old, f"{old} {new} 7351") != Relation.SAME


def test_a_restatement_confirms_a_stale_note(memory):
    path = Path(memory.save("Backups are retained for 30 days.", "backups").path)
    path.write_text(path.read_text().replace(memory.get("backups").updated, "2020-01-01"))
    assert memory.labels(memory.get("backups"))[0].startswith("stale")

    assert memory.save("backups are retained for thirty days").outcome == "duplicate"
    assert [memory.labels(note) for note in memory.notes()] == [[]]


def test_going_back_to_a_disputed_value_makes_it_the_newer_side(memory):
    memory.save("The timeout is 30 s.", "thirty")
    assert memory.save("The timeout is 60 s.", "sixty").outcome == "conflict"
    assert memory.save("The timeout is 30 seconds.").outcome == "conflict"
    (item,) = memory.upkeep.inbox.items()
    assert [note.name for note in item.notes] == ["sixty", "thirty"]


def test_a_neighbour_is_saved_and_named(memory):
    memory.save("Avatar uploads are resized by the image worker.", "avatars")
    saved = memory.save("Banner uploads are resized by the image worker.")
    assert (saved.outcome, [note.name for note in saved.neighbours]) == ("created", ["avatars"])


def test_the_same_words_with_another_lifetime_are_another_fact(memory):
    memory.save("Deploys are frozen.", valid_to="2990-01-05")
    assert memory.save("Deploys are frozen.", valid_to="2990-02-05").outcome == "created"


def test_a_chain_can_be_walked_and_cannot_loop(memory):
    memory.save("Use npm.", "npm")
    memory.save("Use yarn.", "yarn", supersedes=["npm"])
    memory.save("Use pnpm.", "pnpm", supersedes=["yarn"])
    assert [note.name for note in memory.upkeep.notes.lineage("yarn")] == ["npm", "yarn", "pnpm"]
    with pytest.raises(MnemarkError, match="superseded"):
        memory.update("npm", supersedes=["pnpm"])


def test_a_note_against_the_instructions_file(memory, project):
    (project / "AGENTS.md").write_text("# Rules\n\n- Install dependencies with pnpm.\n- Never commit secrets.\n")
    memory.save("Use yarn to install dependencies.", "yarn")
    (item,) = memory.upkeep.inbox.items()
    assert (item.kind, item.right.label) == ("instructions", "AGENTS.md:3")
    memory.upkeep.inbox.resolve(item.id, "keep-left")
    assert memory.upkeep.inbox.items() == []
    (project / "AGENTS.md").write_text("Install dependencies with bun.\n", encoding="utf-16")
    assert len(memory.upkeep.inbox.items()) == 1


@pytest.mark.parametrize(("days", "label"), [(-3, "passed 3 days ago"), (0, "today"), (1, "in 1 day")])
def test_an_upcoming_note_says_how_far_off_it_is(memory, days, label):
    path = Path(memory.save(f"The viva is on {date.today() + timedelta(days)}.", "viva").path)
    path.write_text(path.read_text().replace("type: project", "type: upcoming"))
    assert memory.labels(memory.get("viva")) == [label]
