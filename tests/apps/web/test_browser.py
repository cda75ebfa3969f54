"""The main flows, in Chromium, on the demo's data."""

import shutil
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from mnemark.apps.demo import demo
from mnemark.apps.web.server_state import ServerState
from mnemark.store.config import Config
from support.sandbox import OUTSIDE, write_files

CHROMIUM = shutil.which("chromium", path=OUTSIDE.get("PATH"))
pytestmark = [pytest.mark.browser, pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")]
expect.set_options(timeout=20_000)


@pytest.fixture
def tour():
    with demo(tour=True) as made:
        yield made


@pytest.fixture
def memory(tour):
    with tour.open() as opened:
        yield opened


@pytest.fixture
def page(tour, serving, home):
    """Opened by its link. Any script error, policy violation or request to another place fails the test."""
    problems = []
    with serving(ServerState(tour.home, str(tour.project))) as server, sync_playwright() as playwright:
        # Chromium keeps a socket under TMPDIR, and a test's own folder is too long a path for one.
        environment = {"HOME": str(home), "PATH": OUTSIDE["PATH"]}
        browser = playwright.chromium.launch(executable_path=CHROMIUM, env=environment)
        context = browser.new_context(base_url=server.origin, permissions=["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security" in line.text and problems.append(line.text))
        page.on("request", lambda request: request.url.startswith(server.origin) or problems.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(server.link())
        yield page
        browser.close()
    assert problems == []


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def test_the_inbox_is_settled_in_place_and_undone(page, memory):
    assert "token" not in page.url
    conflict = page.locator("[data-kind=conflict]")
    expect(conflict.locator("del")).to_have_text("30")
    expect(conflict.locator("ins")).to_have_text("10")
    waiting = int(page.inner_text("#badge"))
    button(conflict, "Keep this one").last.click()
    expect(conflict).to_have_count(0)
    expect(page.locator("#badge")).to_have_text(str(waiting - 1))
    assert memory.get("webhook-timeout").status != "active"
    page.keyboard.press("u")
    expect(conflict).to_have_count(1)
    assert memory.get("webhook-timeout").status == "active"

    for kind, verdict in (
        ("secret", "Mask it in the file"),
        ("outdated", "Still true"),
        ("global-candidate", "Use in every project"),
    ):
        button(page.locator(f"[data-kind={kind}]"), verdict).click()
        expect(page.locator(f"[data-kind={kind}]")).to_have_count(0)
    assert "[redacted:" in Path(memory.get("reporting-replica").path).read_text()
    assert memory.get("failing-test-first").layer == "global"

    page.locator("[data-kind=broken]").get_by_role("link", name="Edit").click()
    page.fill("[name=text]", page.input_value("[name=text]").replace("reference\n", "reference\n---\n"))
    button(page, "Save").click()
    expect(page.locator(".prose")).to_contain_text("weekdays only")
    assert memory.get("vendor-contacts").status == "active"


def test_notes_are_found_added_edited_forgotten_and_restored(page, memory):
    page.keyboard.press("5")
    page.wait_for_url("**/notes")
    page.keyboard.press("/")
    page.keyboard.type("wrapp")
    expect(page.locator(".row")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    page.locator(".prose").get_by_role("link", name="bank-sandbox").click()
    page.wait_for_load_state()
    expect(page.locator("#detail h2")).to_have_text("bank-sandbox")

    page.get_by_role("link", name="New note").click()
    page.wait_for_load_state()
    page.fill("[name=text]", "Exports are written in **UTF-8**.")
    page.fill("[name=name]", "encoding")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".prose strong")).to_have_text("UTF-8")

    page.wait_for_load_state()
    page.keyboard.press("e")
    page.fill("[name=text]", "Exports are written in UTF-16.")
    memory.update("encoding", "Exports are written in Latin-1.")
    button(page, "Save").click()
    expect(page.locator(".pair pre")).to_contain_text(["Latin-1", "UTF-16"])
    assert "Latin-1" in memory.get("encoding").body
    button(page, "Save").click()
    expect(page.locator(".prose")).to_contain_text("UTF-16")
    assert "UTF-16" in memory.get("encoding").description

    button(page, "Forget").click()
    page.get_by_role("link", name="Forgotten 3").click()
    page.locator(".row", has_text="encoding").click()
    button(page, "Restore").click()
    expect(page.locator(".toast")).to_contain_text("Restored encoding")

    memory.save("Saved while the page is open.", "meanwhile")
    page.locator(".row", has_text="meanwhile").wait_for()
    page.locator(".row", has_text="split-remainder").click()
    expect(page.locator("#detail h2")).to_have_text("split-remainder")
    page.get_by_role("link", name="Source").click()
    expect(page.locator(".conversation .focus")).to_contain_text("always goes to the last part")
    page.go_back()
    expect(page.locator(".prose")).to_contain_text("3 cents short")


@pytest.mark.parametrize(("path", "words"), [("/notes", "wrapp"), ("/history", "paranoia")])
def test_words_typed_before_the_scripts_arrive_are_searched(page, path, words):
    held = []
    page.route("**/htmx.min.js", lambda route: held.append(route))
    page.goto(path, wait_until="commit")
    page.fill("#q", words)
    while not held:
        page.wait_for_timeout(10)
    held[0].continue_()
    page.wait_for_url(f"**q={words}*")
    expect(page.locator(".row")).to_have_count(1)


def test_a_task_its_session_and_its_history(page, memory, tour):
    page.goto("/tasks")
    page.locator(".mark text").last.click()
    assert page.text_content("#handoff pre") == memory.tasks.receipts(tour.session)[-1]["handoff"]

    page.locator("#rules summary").click()  # nobody has judged it yet
    rule = page.locator("#rules li", has_text="ledger schema")
    button(rule, "Pin").click()
    expect(rule).to_contain_text("pinned")
    (kept,) = (note for note in memory.notes(types=["feedback"]) if "ledger schema" in note.body)
    button(rule, "Lift").click()
    expect(rule.locator("s")).to_be_visible()
    assert any("ledger schema" in rule.text for rule in memory.tasks.get(tour.session).lifted_rules)
    button(page, "Undo").click()
    expect(rule).to_contain_text("pinned")
    assert memory.get(kept.id).is_live and memory.get(kept.id).is_set("pinned")

    page.get_by_role("link", name="Given and saved").click()
    expect(page.locator(".delivery", has_text="Recalled for a prompt").first).to_contain_text("retry-wrapper-stays")
    saved = page.locator("#saved li", has_text="local-database-port")
    button(saved, "Delete").click()
    expect(button(saved, "Restore")).to_be_visible()
    assert memory.get("local-database-port").status == "archived"

    page.goto("/history")
    page.fill("#q", "paranoia")
    page.locator(".row", has=page.locator("mark")).click()
    expect(page.locator(".conversation .focus mark")).to_have_text("paranoia")
    expect(page.locator(".conversation")).to_contain_text("It has to stay")


def act(page, within, name, message):
    button(within, name).click()
    expect(page.locator(".toast")).to_contain_text(message)


def undo(page, message="Undone"):
    act(page, page.locator(".toast"), "Undo", message)


def test_lasting_rules_are_changed_and_each_change_is_undone(page, memory):
    def state():
        return sorted((rule.id, rule.text, rule.scope, rule.pinned) for rule in memory.rules.all())

    page.keyboard.press("2")
    pinned, before = page.locator("#project li", has_text="production database"), state()
    for row, name, message in (
        (pinned, "Lift", "Lifted. New sessions"),
        (pinned, "Unpin", "still in force"),
        (pinned, "Use in every project", "in all projects"),
        (page.locator("#everywhere li"), "Pin", "Pinned"),
        (page.locator("#everywhere li"), "Use only here", "payments only"),
        (page.locator("#everywhere li"), "Lift", "Lifted in all projects"),
        (page.locator("#lifted li"), "Put in force", "payments only"),
    ):
        act(page, row, name, message)
        assert state() != before, name
        undo(page)
        assert state() == before, name

    page.get_by_label("A new rule").fill("never write <b>bold</b> claims")
    page.get_by_label("Where it holds").select_option("everywhere")
    act(page, page, "Add", "in all projects")
    expect(page.locator("#everywhere q").last).to_have_text("never write <b>bold</b> claims")
    undo(page)
    expect(page.locator("#lifted li")).to_have_count(1)
    page.get_by_label("A new rule").fill(memory.rules.get("production database").text)
    act(page, page, "Add", "Nothing changed")
    expect(button(page, "Undo")).to_have_count(0)
    assert state() == before

    candidate = page.locator("#candidates li", has_text="card number")
    for name, message in (("Accept", "In force"), ("Dismiss", "Dismissed")):
        act(page, candidate, name, message)
        expect(candidate).to_have_count(0)
        assert any("card number" in rule.text for rule in memory.rules.all()) == (name == "Accept")
        undo(page)
        expect(candidate).to_have_count(1)

    memory.rules.add("always sign release tags")
    expect(page.locator("#project")).to_contain_text("sign release tags")
    pinned.get_by_role("link", name="Conversation").click()
    expect(page.locator(".conversation .focus")).to_contain_text("use the staging copy")


def test_the_log_leads_to_a_files_history_and_a_hit_names_its_session(page):
    page.keyboard.press("3")
    expect(page.locator(".block > h2 time").first).to_be_visible()
    entry = page.locator(".entry", has_text="payouts at the weekend")
    for fact in ("answered", "next banking day, with its fee", "4be91c2 Move weekend payouts"):
        expect(entry).to_contain_text(fact)
    entry.get_by_role("link", name="app/ledger/split.py").click()
    expect(page.locator(".entry")).to_contain_text(["the parts now add up", "next banking day"])
    page.get_by_role("link", name="‹ Back").click()
    page.get_by_label("History of a file").fill("importer.py")
    page.keyboard.press("Enter")
    expect(page.locator(".empty")).to_contain_text("No edit")

    page.goto("/history?q=paranoia")
    expect(page.locator(".row .row-source")).to_contain_text("can we delete the retry wrapper")
    expect(page.locator(".row .facts")).to_contain_text("claude-code")


def test_a_task_shows_its_facts_takes_a_missed_rule_and_is_reopened(page, memory, tour):
    tasks = memory.tasks
    page.goto("/tasks")
    expect(page.locator("#plan")).to_contain_text("An event delivered twice posts one refund")
    expect(page.locator("#turn")).to_contain_text("inside the transaction")
    expect(page.locator("#facts")).to_contain_text("DB_PORT=6543 make migrate")
    expect(page.locator("#said")).to_contain_text("never log a card number")

    handoff = tasks.handoff(tour.session)
    page.get_by_label("A rule that was missed").fill("leave the queue alone")
    act(page, page, "Add to this task", "In force for this task")
    assert "leave the queue alone" in tasks.handoff(tour.session)
    undo(page)
    assert tasks.handoff(tour.session) == handoff

    page.locator("#possible summary").click()
    possible = page.locator("#possible li", has_text="ledger schema")
    for name, message in (("Keep", "payments only"), ("Lift", "Lifted"), ("Put in force", "for this task")):
        act(page, possible, name, message)
        expect(possible).to_have_count(0)
        undo(page)
        expect(possible).to_have_count(1)
    for words in ("production database", "British spelling", "real bank"):
        act(page, page.locator("#rules li", has_text=words), "Lift", "New sessions will not get it")
        undo(page)
    assert tasks.handoff(tour.session) == handoff

    act(page, page, "Resume in the next session", "takes this task over")
    act(page, page, "Close the task", "Closed")
    assert tasks.queued() == ""
    undo(page, "queued for the next session again")
    assert tasks.queued() == tour.session
    act(page, page, "Cancel the resume", "Cancelled")
    assert tasks.queued() == ""
    act(page, page, "Close the task", "Closed")
    act(page, page, "Reopen", "among the open tasks")
    assert tasks.get(tour.session).is_unfinished


def test_settings_health_themes_and_a_phone(page, tour):
    config = Path(tour.home.config)
    config.write_text("# mine\n" + config.read_text())
    page.goto("/settings")
    page.fill("[id='brief.budget']", "4000")
    page.keyboard.press("Tab")
    expect(page.locator(".toast")).to_contain_text("Saved")
    page.fill("[id='projects.exclude']", "not/absolute")
    page.keyboard.press("Tab")
    expect(page.locator(".toast.error")).to_contain_text("absolute paths")
    expect(page.locator("[id='projects.exclude']")).to_have_value("not/absolute")
    page.uncheck("[id='task.nudges']")
    expect(page.locator(".toast")).to_contain_text("Saved")
    assert all(line in config.read_text() for line in ("# mine\n", "budget = 4000", "nudges = false"))

    page.goto("/health")
    button(page, "Copy tidy-up instructions for an agent").click()
    expect(button(page, "Copied")).to_be_visible()
    assert "vendor-contacts.md" in page.evaluate("navigator.clipboard.readText()")

    background = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(background)
    button(page, "Light or dark").click()
    page.goto("/settings")
    assert page.evaluate(background) != light
    page.select_option("#language", "zh")
    expect(page.locator("h1")).to_have_text("设置")

    page.set_viewport_size({"width": 360, "height": 740})
    session = f"?session={tour.session}"
    for path in ("/", "/notes", "/notes?note=release-steps", "/notes/new", "/rules", "/log", "/health", "/settings"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    for path in ("/tasks", "/session", "/history"):
        page.goto(path + session)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path


def test_a_double_click_acts_once(page, memory):
    for meal in ("Lunch", "Tea"):
        names = [memory.save(f"{meal} is {food}.", force=True).name for food in ("ham", "egg")]
        memory.upkeep.inbox.flag_conflict(*names)
    page.reload()
    conflicts = page.locator("[data-kind=conflict]")
    expect(conflicts).to_have_count(3)
    button(conflicts.first, "Keep this one").first.hover()
    sent = []
    page.on("request", lambda request: request.method == "POST" and sent.append(request))
    for count in (1, 2):  # the second half comes once the next card has slid under the pointer
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(conflicts).to_have_count(2)
    page.wait_for_timeout(500)
    assert len(sent) == len(memory.upkeep.inbox.resolutions()) == 1


def test_a_setting_that_destroys_asks_and_a_wrong_one_is_refused(page, tour, monkeypatch):
    def enter(key, text):
        page.locator(f"[id='{key}']").clear()
        page.locator(f"[id='{key}']").press_sequentially(text)
        page.keyboard.press("Tab")

    page.goto("/settings")
    before = Config.load(tour.home).values
    enter("journal.keep_days", "1")
    expect(page.locator(".toast")).to_contain_text("for good")
    expect(button(page.locator(".toast"), "Cancel")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("[id='journal.keep_days']")).to_have_value("0")
    enter("brief.budget", "lots")
    expect(page.locator(".toast.error")).to_contain_text("whole number")
    enter("llm.base_url", "not a url")
    expect(page.locator(".toast.error")).to_contain_text("http://")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    page.click("[id='search.semantic']")
    expect(page.locator(".toast.error")).to_contain_text("extra")
    expect(page.locator("[id='search.semantic']")).not_to_be_checked()
    assert Config.load(tour.home).values == before
    enter("journal.keep_days", "2")
    button(page.locator(".toast"), "Go ahead").click()
    expect(page.locator(".toast")).to_contain_text("Saved")
    assert Config.load(tour.home).journal.keep_days == 2


def test_still_true_settles_a_note_whose_function_is_gone(page, memory, tour):
    write_files(tour.project, {"kiln.py": "def ramp():\n    return 1\n"})
    memory.save("kiln.py#ramp heats slowly.", "ramp", cites=["kiln.py#ramp"])
    write_files(tour.project, {"kiln.py": "SLOW = 1\n"})
    page.reload()
    card = page.locator("[data-kind=outdated]", has_text="heats slowly")
    button(card, "Still true").click()
    expect(page.locator(".toast")).to_contain_text("Settled")
    assert card.count() == 0


def test_a_broken_config_is_mended_on_the_page(page, tour):
    tour.home.config.write_text("[brief\n")
    page.goto("/notes")
    page.locator("#main").get_by_role("link", name="Settings").click()
    expect(page.locator("#main textarea")).to_have_value("[brief\n")
    page.fill("[name=text]", "[brief]\nbudget = 3000\n")
    button(page, "Save").click()
    expect(page.locator("[id='brief.budget']")).to_have_value("3000")


def test_a_note_forgotten_while_it_is_edited_is_restored_with_the_edit(page, memory):
    page.goto("/notes/edit?note=release-steps")
    page.fill("[name=text]", "Tag, then publish.")
    memory.forget("release-steps")
    button(page, "Save").click()
    expect(page.locator("#main [role=alert]")).to_contain_text("forgotten")
    button(page, "Restore and save").click()
    expect(page.locator(".prose")).to_have_text("Tag, then publish.")
    assert memory.get("release-steps").status == "active"


@pytest.fixture
def many_notes(memory):
    write_files(Path(memory.workspace.notes_folder), {f"port-{n}.md": f"Berth {n} is taken.\n" for n in range(60)})


def test_the_search_and_the_page_outlast_an_edit(page, many_notes):
    page.goto("/notes?q=berth&page=2")
    page.locator(".row").nth(3).click()
    for leave in (page.get_by_role("link", name="Cancel"), button(page, "Save")):
        page.get_by_role("link", name="Edit", exact=True).click()
        page.wait_for_load_state()
        leave.click()
        expect(page.locator("#q")).to_have_value("berth")
        expect(page.locator(".pager")).to_contain_text("41–60")


def test_the_open_note_outlasts_a_search_and_is_a_few_keys_away(page, memory, many_notes):
    page.goto("/notes?note=release-steps")
    page.fill("#q", "berth")
    page.wait_for_url("**q=berth*")
    page.keyboard.press("Escape")
    expect(page.locator(".row").first).to_be_focused()
    memory.save("Berth 99 is new.", "newest", force=True)
    expect(page.locator(".pager")).to_contain_text("of 61")
    expect(page.locator("#detail h2")).to_have_text("release-steps")
    for _ in range(2):  # the pager, then the note
        page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Edit", exact=True)).to_be_focused()


def test_going_back_on_a_phone_keeps_the_scroll(page, many_notes):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/notes")
    row = page.locator(".row").nth(30)
    for back in (page.go_back, page.locator(".back").click):
        row.click()
        expect(page.locator("#detail h2")).to_be_in_viewport()
        back()
        expect(row).to_be_in_viewport()


def test_a_reload_and_a_new_tab_stay_signed_in_with_no_cookie(page):
    page.reload()
    expect(page.locator("#app")).to_be_visible()
    tab = page.context.new_page()
    tab.goto("/notes")
    expect(tab.locator("#rows")).to_be_visible()
    assert page.context.cookies() == []
