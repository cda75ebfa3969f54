import html
import re
from datetime import date, timedelta
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from mnemark import Memory
from mnemark.apps.web import change_cache, markdown
from mnemark.apps.web.text import differences
from mnemark.apps.web.timeline import timeline
from support.sandbox import new_repository, run, run_json

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>{{ 7*7 }}'


def write_notes(memory, count):
    folder = Path(memory.workspace.notes_folder)
    folder.mkdir(parents=True, exist_ok=True)
    for n in range(count):
        kind = "decision" if n % 2 else "reference"
        (folder / f"fact-{n}.md").write_text(f"---\nname: fact-{n}\ntype: {kind}\n---\nPort {n} is reserved.\n")
    return folder


def text_of(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", str(markup)))


def rows(response):
    return [text_of(title) for title in re.findall(r'class="row-title">(.*)</span>', response.text)]


def test_stored_text_stays_text_on_every_page(client, memory, chat):
    first = memory.save(
        f"alert {MARKUP} [x](javascript:alert(3)) [[{MARKUP}]]", MARKUP, description=MARKUP, tags=[MARKUP]
    )
    second = memory.save(f"Another: {MARKUP}", "other", force=True)
    memory.update(first.name, f"{first.note.body} more")
    memory.upkeep.inbox.flag_conflict(first.name, second.name, MARKUP)
    chat.start()
    chat.user(f"never do this: {MARKUP}")
    chat.bash(MARKUP, MARKUP, 1)
    chat.edit("<img src=x>.py")
    chat.assistant(MARKUP)
    chat.compact()
    chat.stop()
    memory.rules.add(f"always {MARKUP}")
    memory.rules.lift(memory.rules.add(f"ended {MARKUP}").id, MARKUP)
    memory.tasks.set_plan([MARKUP], goal=MARKUP, criteria=[MARKUP])
    note = f"note={first.note.id}"
    for path in (
        *("/", f"/notes?{note}", f"/notes?{note}&view=versions", f"/notes/edit?{note}", f"/notes?q={MARKUP}"),
        *("/tasks?compaction=1", "/session", "/history?q=alert", f"/history?session={chat.session}"),
        *("/rules", "/log", "/log?file=<img src=x>.py", f"/log?file={MARKUP}&back=javascript:alert(1)"),
        f"/notes?note={MARKUP}",
    ):
        page = client.get(path).text
        assert "&lt;" in page, path
        assert not re.search(r'<img|<script>|href="javascript', page), path


def test_hidden_characters_are_shown_and_survive_an_edit(client, memory):
    folder = write_notes(memory, 0)
    (folder / "pay\u202egnp\u200d.md").write_text("Family 👩\u200d👧 plan\u200b\n")
    page = client.get("/notes", params={"note": memory.notes()[0].id}).text
    assert "pay‹U+202E›gnp‹U+200D›" in page and "👩\u200d👧 plan‹U+200B›" in page and "\u202e" not in page
    editor = client.get("/notes/edit", params={"note": memory.notes()[0].id}).text
    assert text_of(re.search(r"<textarea.*?</textarea>", editor, re.S)[0]).strip() == "Family 👩\u200d👧 plan\u200b"


def test_pages_cover_each_note_once_and_tabs_count_by_type(client, memory):
    write_notes(memory, 95)
    memory.forget("fact-0")
    pages = [client.get("/notes", params={"page": number}) for number in (1, 2, 3)]
    assert [len(rows(page)) for page in pages] == [40, 40, 14]
    assert len({name for page in pages for name in rows(page)}) == 94
    assert re.findall(r"(\w+) <b>(\d+)", pages[0].text) == [
        *(("All", "94"), ("Project", "47"), ("Reference", "47"), ("Forgotten", "1"))
    ]
    assert len(rows(client.get("/notes?tab=project&page=99"))) == 7
    assert rows(client.get("/notes?tab=forgotten")) == ["fact-0"]
    assert rows(client.get("/notes?layer=global")) == []


def test_search_takes_half_typed_words_chinese_and_then_close_matches(client, memory):
    memory.save("The importer keeps its wrapper.", "wrapper")
    memory.save("部署前先备份数据库。", "backup")
    assert rows(client.get("/notes?q=im")) == ["wrapper"]
    assert rows(client.get("/notes?q=备份")) == ["backup"]
    close = client.get("/notes?q=importer zebra")
    assert rows(close) == ["wrapper"] and "come closest" in close.text


def test_a_large_store_is_not_scanned_for_a_page_yet_shows_edits(client, memory, monkeypatch):
    monkeypatch.setattr(change_cache, "SMALL_STORE", 5)
    folder = write_notes(memory, 60)
    shown = rows(client.get("/notes"))
    unseen = next(name for n in range(60) if (name := f"fact-{n}") not in shown)
    before = client.get("/pulse").json()["versions"]["notes"]
    (folder / f"{unseen}.md").write_text("Zebras cross here.\n")
    assert rows(client.get("/notes?q=zebra")) == []
    assert client.get("/pulse").json()["versions"]["notes"] != before
    assert rows(client.get("/notes?q=zebra")) == [unseen]
    (folder / f"{shown[1]}.md").write_text("Edited in place.\n")
    assert "Edited in place." in client.get("/notes").text
    (folder / "added.md").write_text("---\nname: added\n")
    assert "added.md cannot be read" in client.get("/").text


def test_the_badge_leaves_out_what_cannot_be_acted_on(client, memory):
    folder = write_notes(memory, 210)
    assert "More than fits" in client.get("/").text
    assert client.get("/pulse").json()["waiting"] == 0
    (folder / "torn.md").write_text("---\nname: torn\n")
    assert client.get("/pulse").json()["waiting"] == 1


def test_upcoming_notes_say_when(client, memory):
    run("config", "set", "modes.companion", "true")
    for days in (-2, 0, 5):
        client.post(
            "/notes/create",
            data={"text": f"Visit on {date.today() + timedelta(days)}", "type": "upcoming", "force": "1"},
        )
    labels = re.findall(r'class="chip [^>]*>([^<]*)', client.get("/notes?tab=upcoming").text)
    assert sorted(labels) == ["in 5 days", "passed 2 days ago", "today"]


def test_a_refused_note_keeps_what_was_typed(client, memory):
    key = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    refused = client.post("/notes/create", data={"text": f"Deploy with {key}", "name": "deploy"})
    assert refused.status_code == 400 and "holds a secret" in refused.text and 'value="deploy"' in refused.text
    memory.save("The queue holds 40 jobs.")
    assert client.post("/notes/create", data={"text": "The queue holds 40 jobs."}).status_code == 409
    assert len(memory.notes()) == 1


def test_editing_a_tag_keeps_the_source_and_unknown_keys(client, memory):
    path = write_notes(memory, 0) / "seen.md"
    path.write_text(
        "---\nname: seen\ntype: decision\nowner: ops  # ask first\nsource: {said_by: tool}\n---\nIt is slow.\n"
    )
    note = memory.get("seen")
    form = {"note": note.path, "expected": note.checksum, "description": note.description, "type": "project"}
    client.post("/notes/update", data={**form, "text": "It is slow.\r\n", "tags": "speed，db"})
    note = memory.get("seen")
    assert (note.tags, note.said_by, note.type) == (["speed", "db"], "tool", "decision")
    assert "owner: ops  # ask first" in path.read_text()


def test_saving_keeps_the_private_span_in_the_users_file(client, memory):
    path = write_notes(memory, 0) / "door.md"
    path.write_text("Ask <private>Ilse</private> first.\n")
    note = memory.get("door")
    client.post("/notes/update", data={"note": note.path, "expected": note.checksum, "text": "Call [private] first."})
    assert path.read_text().endswith("Call <private>Ilse</private> first.\n")


def test_an_earlier_version_is_restored_and_a_note_promoted(client, memory):
    memory.save("The limit is 10.", "limit")
    memory.update("limit", "The limit is 20.")
    page = client.get("/notes?note=limit&view=versions").text
    assert "<del>10</del>" in page and "<ins>20</ins>" in page
    client.post("/notes/revert", data={"note": "limit", "snapshot": re.search(r'"snapshot" value="(\w+)', page)[1]})
    client.post("/notes/promote", data={"note": "limit"})
    assert [(note.body.strip(), note.layer) for note in memory.notes()] == [("The limit is 10.", "global")]


def test_only_a_notes_own_file_is_shown_in_the_file_manager(client, memory, monkeypatch):
    launched = []
    monkeypatch.setattr("click.launch", lambda path, locate: launched.append(path))
    saved = memory.save("The limit is 10.", "limit")
    assert client.post("/notes/reveal", data={"note": memory.workspace.root}).status_code == 404
    assert client.post("/notes/reveal", data={"note": "limit"}).status_code == 200
    assert launched == [saved.path]


def test_a_task_is_queued_for_the_next_session_and_closed(client, memory, chat):
    chat.user("add a refund button to the order page")
    chat.edit("app/order.py")
    chat.stop()
    client.post("/tasks/resume", data={"session": chat.session})
    assert memory.workspace.journal.deliveries.take_queued_resume() == chat.session
    client.post("/tasks/close", data={"session": chat.session})
    assert memory.tasks.unfinished() == []


def test_each_project_shows_its_own_notes_and_an_excluded_one_none(client, home):
    with Memory.open(folder := new_repository(home / "work/client")) as other:
        other.save("The client's launch is in May.", "launch")
        address = f"/notes?project={other.project.id}"
    own = client.get("/notes")
    assert rows(own) == [] and address in own.text
    assert rows(client.get(address)) == ["launch"]
    client.post("/settings/change", data={"key": "projects.exclude", "value": f"{folder}\r\n"})
    assert client.get(address).status_code == 403
    assert address not in client.get("/notes").text


def test_settings_open_where_memory_is_off_and_a_broken_config_is_named(client, project, store):
    run("config", "set", "projects.exclude", project)
    assert "Memory is off" in client.get("/").text
    assert str(project) in client.get("/settings").text
    client.post("/settings/change", data={"key": "projects.exclude", "value": ""})
    assert client.get("/").status_code == 200
    (store / "config.toml").write_text("[brief\n")
    assert "config-invalid" in client.get("/notes").text


def test_a_bad_setting_is_refused_and_a_type_added(client):
    for key, value in (("brief.budget", "7"), ("projects.allow", "relative"), ("llm.key_variable", "sk-made-up")):
        assert client.post("/settings/change", data={"key": key, "value": value}).status_code == 400
    client.post("/settings/type", data={"name": "Runbook", "description": "Steps for an incident"})
    client.post("/settings/change", data={"key": "types.runbook.stale_days", "value": "30"})
    config = run_json("config", "list")
    assert (config["brief.budget"], config["types.runbook.stale_days"]) == (6000, 30)
    assert '<option value="runbook"' in client.get("/notes/new").text


def test_the_store_moves_under_a_running_page(client, home):
    client.post("/notes/create", data={"text": "The queue holds 40 jobs.", "name": "queue"})
    assert "The store is now in" in client.post("/settings/move", data={"folder": "~/elsewhere"}).text
    assert list((home / "elsewhere").rglob("queue.md"))
    assert rows(client.get("/notes")) == ["queue"]


def test_a_long_conversation_is_read_a_stretch_at_a_time(client, chat):
    for n in range(40):
        chat.exchange(f"question {n}?", f"answer {n}.")
    chat.stop()
    address, seen = f"/history?session={chat.session}", set()
    while address:
        page = client.get(html.unescape(address)).text
        assert page.count('<li id="e') <= 41
        seen |= set(re.findall(r"answer (\d+)", page))
        address = (later := re.search(r'href="([^"]*)"[^>]*>Later', page)) and later[1]
    assert len(seen) == 40


def test_markdown_links():
    def render(text):
        return markdown.render(text, lambda name: (f"/to/{name}", name != "gone"))

    assert '<a href="/to/a" class="wiki">the first</a>' in render("[[a#part|the first]]")
    assert '<a href="/to/b c" class="wiki">' in render("[b](../b%20c.md)")
    assert "wiki missing" in render("[[gone]]")
    assert "href" not in render("`[[a]]` [out](//other.example) [in](/settings)")
    assert "<img" not in render("![](https://other.example/a.png)")
    assert "style" not in render("| a |\n|--:|\n| 1 |")


@given(st.text("ab <&\n中", max_size=40), st.text("ab <&\n中", max_size=40))
def test_marking_differences_loses_no_text(left, right):
    assert tuple(map(text_of, differences(left, right))) == (left, right)


def test_differences_in_chinese_and_in_long_texts():
    assert differences("超时是三十秒", "超时是六十秒") == ("超时是<del>三</del>十秒", "超时是<ins>六</ins>十秒")
    assert differences("a\n" * 5000, "b\n" * 5000)[0].count("<del>") == 1


def test_a_thinned_timeline_keeps_the_peak_at_each_compaction():
    usage = [(n, "", 1000 + n % 3333) for n in range(10_000)]
    plot = timeline(usage, [{"position": 3333}, {"position": None}], 0)
    assert len(plot.points) < 410
    assert min(plot.points, key=lambda point: point[1])[0] == plot.compactions[0][0]
    assert plot.compactions[1][0] == plot.points[-1][0]
