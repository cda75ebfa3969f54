import pytest

from mnemark import Memory
from mnemark.notes import citation_check
from mnemark.store.checkout import Checkout
from support.sandbox import commit, git, run

SOURCE = """import time

LIMIT = 5


class Pager:
    def fetch(self):
        return get(tries=3)

    def close(self):
        pass
"""


def states(memory, name="fact"):
    return [citation.state for citation in citation_check.check(memory.workspace, memory.get(name))]


@pytest.mark.git
@pytest.mark.parametrize("cite", ["app/pager.py#fetch", "app/pager.py#Pager.fetch", "app/pager.py:7-8", "app/pager.py"])
def test_a_citation_follows_its_text(memory, project, cite):
    commit(project, {"app/pager.py": SOURCE})
    memory.save("Paging tries again on failure.", "fact", cites=[cite])
    file = project / "app/pager.py"
    file.write_bytes(("# licence\n\n" + SOURCE).replace("\n", "\r\n").encode())
    assert states(memory) == ["valid"]
    file.write_text(SOURCE.replace("tries=3", "tries=9"))
    assert states(memory) == ["changed"]
    file.write_text(SOURCE)
    git(project, "mv", "app/pager.py", "app/paging.py")
    assert states(memory) == ["valid"]
    commit(project)
    git(project, "mv", "app/paging.py", "pages.py")
    commit(project)
    assert memory.labels(memory.get("fact")) == ["cited file is now pages.py"]
    (project / "pages.py").unlink()
    assert states(memory) == ["missing"]


@pytest.mark.git
def test_a_symbol_ignores_the_rest_of_its_file_and_can_go_missing(memory, project):
    commit(project, {"pager.py": SOURCE})
    memory.save("Paging tries again.", "fact", cites=[f"{project}/pager.py#fetch"])
    (project / "pager.py").write_text(SOURCE.replace("pass", "self.done = True"))
    assert states(memory) == ["valid"]
    (project / "pager.py").write_text(SOURCE.replace("fetch", "load"))
    assert states(memory) == ["missing"]


@pytest.mark.git
def test_paths_in_the_text_are_picked_up(memory, project):
    commit(project, {"app/pager.py": SOURCE, "Makefile": "all:\n"})
    text = "pager.py and the Makefile use Node.js and/or https://example.com/a/b.py, as /etc/app/x.yml says."
    assert memory.save(text, "fact").note.list_of("cites") == ["app/pager.py", "Makefile"]
    assert memory.update("fact", "Only the Makefile matters.").note.list_of("cites") == ["Makefile"]


@pytest.mark.git
def test_confirming_takes_the_code_as_it_is_now(memory, project):
    commit(project, {"pager.py": SOURCE})
    memory.save("Paging tries again.", "fact", cites=["pager.py#fetch"])
    (project / "pager.py").write_text(SOURCE.replace("tries=3", "tries=4"))
    assert [item.kind for item in memory.upkeep.inbox.items()] == ["outdated"]
    run("confirm", "fact")
    assert (states(memory), memory.upkeep.inbox.items()) == (["valid"], [])


@pytest.mark.git
def test_fingerprints_hold_in_another_clone_and_nothing_outside_it_is_read(memory, project, home):
    commit(project, {"pager.py": SOURCE})
    memory.save("Paging tries again.", "fact", cites=["pager.py#fetch", "../outside.py", "docs/*.md"])
    commit(project, {".mnemark/fact.md": memory.file_text("fact")[0]})
    git(home, "clone", "-q", str(project), "copy")
    with Memory.open(home / "copy", home=home / "other-store") as other:
        assert states(other) == ["valid", "unchecked", "missing"]
        (home / "copy/pager.py").write_text(SOURCE.replace("3", "4"))
        assert states(other)[0] == "changed"


@pytest.mark.git
def test_a_second_look_neither_reads_files_nor_runs_git(memory, project, monkeypatch):
    commit(project, {"pager.py": SOURCE, "gone.py": "x = 1\n"})
    memory.save("Paging tries again.", "fact", cites=["pager.py#fetch", "gone.py"])
    (project / "gone.py").unlink()
    monkeypatch.setattr(citation_check, "_SAME_TICK_NS", -1)
    assert states(memory) == ["valid", "missing"]
    monkeypatch.setattr(citation_check, "lines_of", None)
    monkeypatch.setattr(Checkout, "git", None)
    assert states(memory) == ["valid", "missing"]
