"""Note files with unusual headers are read and kept as they are."""

from pathlib import Path


def test_reading_never_changes_a_note(memory, chat):
    folder = Path(memory.save("Another fact").path).parent
    header = b"---\nname: x\ndescription: fix: retry on 429\n---\npelican\n"
    contents = [header, b"\xef\xbb\xbf" + header, header.replace(b"\n", b"\r\n"), b"\n" + header, header + b"---\nb\n"]
    for number, data in enumerate([*contents, b"---\nname: x\npelican"]):
        (folder / f"{number}.md").write_bytes(data)
    assert "5.md" in chat.start().notice
    assert memory.search("pelican").total == 6
    assert [(folder / f"{number}.md").read_bytes() for number in range(5)] == contents


def test_an_update_keeps_a_header_that_is_not_yaml(memory):
    path = Path(memory.save("Old", "a").path)
    header = 'name: a\ndescription: "he said "no" twice"\nnested:\n  deep: {x: 1}\nunknown: kept\n'
    path.write_text(f"---\n{header}---\nOld\n")
    memory.update("a", "New")
    assert header in path.read_text()
