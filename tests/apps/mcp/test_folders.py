"""A server that was started in a folder of many projects."""

import asyncio

import pytest
from mcp import Client
from mcp.types import ErrorData, ListRootsResult, Root

from mnemark.apps.mcp.server import Binding, build_server
from support.sandbox import Chat, call_tool, new_repository, run, run_json

FACT = {"content": "Invoices are due in 45 days"}


def save_with_roots(home, answer, mode):
    async def list_roots(_):
        return answer

    async def session():
        async with Client(build_server(Binding(str(home))), list_roots_callback=list_roots, mode=mode) as client:
            return await client.call_tool("memory_save", FACT)

    return asyncio.run(session()).content[0].text


def roots(*folders):
    return ListRootsResult(roots=[Root(uri=folder.as_uri()) for folder in folders])


@pytest.mark.parametrize("place", ["~", "/"])
def test_with_no_project_only_global_notes_are_served(home, project, place):
    place = place.replace("~", str(home))
    run("-C", place, "save", "Invoices of Acme are secret")
    run("save", "Invoices are in euros", "--global")
    for extra in ({}, {"folder": "shop"}, {"folder": place}):
        assert call_tool(place, "memory_save", FACT | extra).startswith("[no-project]")
    found = call_tool(place, "memory_search", {"query": "invoices"})
    assert ("euros" in found, "Acme" in found, "`folder`" in found) == (True, False, True)
    assert call_tool(place, "memory_save", {"content": "Answer briefly", "scope": "global"}).startswith("[created]")
    assert "answer-briefly" in run("--project", "no-project", "review").output
    for verb in ("link", "merge"):
        assert "[no-project]" in run("project", verb, "no-project", code=1).output


def test_a_call_names_its_folder(home, project):
    other = new_repository(home / "other")
    assert call_tool(home, "memory_save", FACT | {"folder": str(project)}).startswith("[created]")
    assert len(run_json("list")) == 1
    assert call_tool(home, "memory_search", {"query": "invoices", "folder": str(other)}).startswith("[no-match]")
    run("config", "set", "projects.exclude", project)
    assert call_tool(home, "memory_search", {"query": "invoices", "folder": str(project)}).startswith("[excluded]")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_clients_roots_decide_if_they_are_one_project(home, project, mode):
    other = new_repository(home / "other one")
    assert save_with_roots(home, roots(project, other), mode).startswith("[no-project]")
    assert save_with_roots(home, roots(other), mode).startswith("[created]")
    assert (len(run_json("-C", other, "list")), run_json("list")) == (1, [])


def test_a_client_that_fails_to_list_its_roots_is_told_to_name_the_folder(home):
    assert save_with_roots(home, ErrorData(code=-32601, message="no"), "legacy").startswith("[no-project]")


def test_a_session_that_really_runs_at_home_has_its_memory(home):
    (chat := Chat(home)).start()
    assert chat.call("memory_save", **FACT).startswith("[created]")
    assert len(run_json("-C", home, "list")) == 1
