import html
import re

from support.made_up import expand

KEY, _ = expand("gl¦pat-‹a20›")


def test_no_page_shows_a_key_in_a_file_name_and_its_buttons_still_work(memory, client):
    folder = memory.workspace.notes_folder
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{KEY}.md").write_text("Deploy on Fridays\n")
    (note,) = memory.notes()
    for address in ("/notes", "/notes/edit", "/", "/health"):
        page = client.get(address, params={"note": note.id})
        assert page.status_code == 200
        assert KEY not in page.text, address
    shown = re.search(r'name="note" value="([^"]+)"', client.get("/notes", params={"note": note.id}).text)[1]
    assert KEY not in client.post("/notes/forget", data={"note": html.unescape(shown)}).text
    assert memory.notes() == []
