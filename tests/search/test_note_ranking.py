import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark import Memory
from mnemark.core.errors import Refused
from support.sandbox import call_tool, new_repository, run, run_json


def save(memory, **bodies):
    for name, body in bodies.items():
        memory.save(body, name=name.replace("_", "-"), description="A note", force=True)


def names(memory, query, **options):
    return [hit.name for hit in memory.search(query, source="notes", **options).hits]


def test_an_exact_name_or_id_comes_first(memory):
    save(memory, cache_policy="Entries live for an hour.", cache_policy_notes="cache policy, cache policy, cache")
    note = memory.get("cache-policy")
    for query in ("cache-policy", "Cache Policy", "cache-policy.md", "[[cache-policy]]", note.id):
        found = memory.search(query)
        assert (found.hits[0].path, found.codes) == (note.path, [])


def test_all_words_come_before_some(memory):
    save(memory, zeppelin="zeppelin " * 9, both="A long note. " * 40 + "The zeppelin has a port.", port="A port.")
    assert names(memory, "zeppelin port") == ["both", "zeppelin", "port"]
    assert names(memory, "zeppelin port", match_all=True) == ["both"]


def test_whole_words_come_before_parts(memory):
    save(memory, part="readScope readScope readScope", whole="Padding words. " * 50 + "The scope is narrow.")
    assert names(memory, "scope") == ["whole", "part"]
    assert names(memory, "readScope")[0] == "part"


@pytest.mark.parametrize("head", [{"name": "about-walrus"}, {"description": "The walrus"}, {"tags": ["walrus"]}])
def test_the_head_counts_for_more_than_the_body(memory, head):
    wanted = memory.save("Other words. " * 30, **{"name": "head", "description": "A note", **head}, force=True)
    save(memory, body="walrus walrus walrus")
    assert names(memory, "walrus") == [wanted.name, "body"]


@pytest.mark.parametrize(
    ("query", "codes"),
    [
        ("fetch_page", []),
        ("fetchPage", []),
        ("src/vendor/importer.py", []),
        ("importer", []),
        ("ＩＭＰＯＲＴＥＲ", []),
        ("cafe", []),
        ("令牌", []),
        ("database", []),
        ("reply", ["word-part"]),
        ("idempot", []),
        ("idem", ["word-part"]),
        ("idempotnet", ["spelling"]),
        ("improter", ["spelling"]),
        ("importer giraffe", ["some-words"]),
        ("erase", ["related-word"]),
    ],
)
def test_what_finds_a_note_and_the_code_that_it_gets(memory, query, codes):
    body = "src/vendor/importer.py: fetch_page is idempotent. parseHTTPReply may delete the café db. 刷新令牌很慢"
    save(memory, wanted=body, other="Nothing alike. 命令行")
    found = memory.search(query, source="notes")
    assert ([hit.name for hit in found.hits], found.total, found.codes) == (["wanted"], 1, codes)


def test_retired_notes_stay_out_unless_asked_for(memory):
    memory.save("The walrus is old.", name="old")
    memory.save("The walrus is new.", name="new", supersedes=["old"])
    memory.save("The walrus left.", name="expired", valid_to="2020-01-01", force=True)
    assert names(memory, "walrus") == ["new"]
    assert "expired" not in names(memory, "expired")
    assert sorted(names(memory, "walrus", retired=True)) == ["expired", "new", "old"]


def test_filters(memory, store):
    memory.save("A walrus preference.", name="liked", type="feedback")
    memory.save("A walrus everywhere.", name="everywhere", layer="global", force=True)
    (store / "notes/global/dated.md").write_text("---\ntype: decision\nupdated: 2021-03-04\n---\nwalrus")
    assert names(memory, "walrus", types=["feedback"]) == ["liked"]
    assert sorted(names(memory, "walrus", types=["project"])) == ["dated", "everywhere"]
    assert names(memory, "walrus", layer="project") == ["liked"]
    day = ("--since", "2021-03-04", "--until", "2021-03-04")
    assert [hit["name"] for hit in run_json("search", "walrus", *day)["hits"]] == ["dated"]
    assert run_json("search", "walrus", "--since", "2021-03-05")["total"] == 2
    with pytest.raises(Refused, match="role is one of"):
        memory.search("walrus", role="boss")


def test_other_projects_are_searched_only_on_request(memory, home):
    memory.save("A walrus for all.", name="shared", layer="global")
    with Memory.open(new_repository(home / "work/other")) as other:
        other.save("A walrus next door.", name="next-door", force=True)
    assert names(memory, "walrus") == ["shared"]
    found = memory.search("walrus", all_projects=True)
    assert (found.total, sorted(hit.name for hit in found.hits)) == (2, ["next-door", "shared"])


def test_a_result_has_the_total_the_path_and_the_best_passage(memory):
    save(
        memory, long="A walrus. " + "Filler text. " * 90 + "The walrus migrates north. " + "More. " * 90, short="walrus"
    )
    output = run("search", "walrus", "migration", "giraffe", "-n", "1").output
    assert memory.get("long").path in output
    assert "The walrus migrates north." in output
    assert "1 of 2 matches\n[some-words]" in output


def test_no_query_is_a_syntax_error(memory, chat):
    save(memory, note="foo-bar a.py don't NEAR")
    chat.user("foo-bar a.py don't NEAR")
    memory.ingest(chat.path)
    pieces = st.sampled_from(
        ['"', "*", "(", ":", "^", "-", "NEAR", " AND ", "{name}", "'", "\0", "・", "\ud800", "a.py"]
    )

    @given(st.lists(pieces | st.text(max_size=4), max_size=8).map("".join), st.booleans())
    def check(query, match_all):
        found = memory.search(query, match_all=match_all, tools=True)
        assert found.total == len(found.as_dict()["hits"]) <= 2

    check()
    assert memory.search("don't").total == memory.search("NEAR").total == 2


def test_what_an_import_keeps_in_the_frontmatter_is_found(memory, store):
    memory.save("Another note about DEC-001.", name="other", layer="global")
    (store / "notes/global/kept.md").write_text(
        "---\naliases: [DEC-001, other]\nhook: walrus\ntopic: tusks\n---\nText."
    )
    assert [names(memory, query)[0] for query in ("dec-001", "walrus", "tusk")] == ["kept"] * 3
    assert [memory.get(reference).name for reference in ("[[DEC-001]]", "other")] == ["kept", "other"]


def test_a_chat_host_cannot_search_in_social_mode(memory, project):
    memory.save("The walrus is private.")
    run("config", "set", "modes.audience", "social")
    assert "[not-private]" in call_tool(project, "memory_search", {"query": "walrus"}, host="openclaw")
    assert "is private" in call_tool(project, "memory_search", {"query": "walrus"}, host="codex")
