import copy
import json
import runpy
from string import Formatter

import pytest

from mnemark.apps.web.language import Language
from mnemark.core.message import Message, plural
from support.sandbox import ROOT, commit, run

CHINESE = Language("zh")


@pytest.fixture(scope="module")
def messages():
    """Each message in the code, with its Chinese."""
    script = runpy.run_path(str(ROOT / "scripts/translations.py"))
    (catalogue,) = map(script["updated"], script["CATALOGUES"])
    return [(m.id[1], m.string[0]) if m.pluralizable else (m.id, m.string) for m in catalogue if m.id]


def test_everything_that_the_page_says_has_its_chinese(messages):
    assert len(messages) > 400
    assert [english for english, chinese in messages if not chinese] == [], "run scripts/translations.py"


def test_a_translation_keeps_its_placeholders(messages):
    def fields(text):
        return {field for _, field, _, _ in Formatter().parse(text) if field}

    assert [english for english, chinese in messages if chinese and fields(english) != fields(chinese)] == []


def test_a_message_is_translated_by_its_id_and_its_values_are_kept():
    assert CHINESE(plural("in {n} day", "in {n} days", 4)) == "4 天后"
    assert CHINESE(Message("branch {name}", name="{odd} today")) == "分支 {odd} today"
    assert [CHINESE(text) for text in ("something {new}", "")] == ["something {new}", ""]
    assert Language("en").ngettext("{n} note", "{n} notes", 1) == "1 note"
    assert CHINESE.ngettext("{n} note", "{n} notes", 1000) == "1,000 条笔记"


def test_other_peoples_text_is_never_translated():
    assert (CHINESE.if_ours("today"), CHINESE.if_ours(Message("today"))) == ("today", "今天")


def test_a_stored_message_returns_only_while_it_matches_its_text():
    message = Message("corrects {name}; {why}", name="a", why=[Message("cites {path}", path="{x}.py")])
    stored = json.loads(json.dumps(message.as_json()))
    assert CHINESE(Message.restored(str(message), stored)) == CHINESE(copy.deepcopy(message)) != message
    assert CHINESE.if_ours(Message.restored("corrects [purged]", stored)) == "corrects [purged]"
    assert Message.restored("text", {"id": "{broken", "values": {"a": 1}}) == "text"


@pytest.mark.git
def test_labels_findings_and_reasons_reach_the_page_in_chinese(client, memory, project, chat):
    commit(project, {"config.py": "TIMEOUT = 30\n"})
    memory.save("timeout is 30", "timeout", cites=["config.py"])
    memory.save("The heron queue is slow", "heron")
    chat.prompt("is the heron queue slow")
    chat.stop()
    (project / "config.py").unlink()
    run("config", "set", "language", "zh")
    assert "timeout 可能已过时" in client.get("/").text
    assert CHINESE("cited code missing: {cite}", cite="config.py") in client.get("/notes").text
    assert CHINESE("the prompt has {words}", words="") in client.get("/session").text
