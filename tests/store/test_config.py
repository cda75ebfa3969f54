import re
import subprocess
import sys

import pytest

from mnemark.store.settings import SETTINGS
from support.sandbox import ROOT, run, run_json, stored_bytes


@pytest.fixture
def config_file(store):
    store.mkdir()
    return store / "config.toml"


def test_setting_and_unsetting_keep_comments(config_file):
    config_file.write_text("# mine\n[brief]\nbudget = 3000  # small\n")
    run("config", "set", "brief.budget", "4000")
    run("config", "set", "types.decision.inject", "full")
    run("config", "set", "brief.notices", "off")
    run("config", "unset", "brief.notices")
    assert config_file.read_text().startswith("# mine\n[brief]\nbudget = 4000  # small\n")
    values = run_json("config")
    assert (values["brief.budget"], values["brief.notices"], values["types.decision.inject"]) == (4000, True, "full")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("brief.budgte", "1"), "Did you mean brief.budget?"),
        (("brief.budget", "lots"), "must be a whole number"),
        (("brief.budget", "99999"), "from 500 to 9500"),
        (("language", "fr"), "one of en, zh"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(config_file, words, message):
    assert message in run("config", "set", *words, code=1).output
    assert not config_file.exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_the_config_reads_however_it_was_saved(config_file, encoding):
    text = '\r\n# 这是我的配置文件，请不要随便修改里面的内容\r\nLanguage = "ZH"\r\n[Journal]\r\nkeep-days = 30\r\n'
    config_file.write_bytes(text.encode(encoding))
    assert (run_json("config", "get", "language"), run_json("config", "get", "journal.keep_days")) == ("zh", 30)


@pytest.mark.parametrize(
    "text", ["[projects\nexclude = 1", '[projects]\nexlude = ["/x"]', '[projects]\nexclude = ["x"]']
)
def test_an_unusable_config_suspends_capture_and_says_so(config_file, store, chat, text):
    config_file.write_text(text)
    chat.user("something confidential")
    assert "Capture is suspended" in chat.stop().notice
    assert chat.stop().raw == ""
    assert b"confidential" not in stored_bytes(store)
    assert "Capture is suspended" in (status := run("status").output)
    assert "?." not in status
    config_file.write_text("")
    assert chat.task()["last_message"]["text"] == "something confidential"


def test_an_agent_cannot_lift_an_exclusion():
    assert "[user-only]" in run("config", "unset", "projects.exclude", code=1, env={"CODEX_THREAD_ID": "t"}).output


def test_every_setting_is_read_by_something():
    source = "".join(path.read_text() for path in (ROOT / "src").rglob("*.py") if path.name != "settings.py")
    assert [key for key in SETTINGS if not re.search(rf"\.{re.escape(key)}\b", source)] == []


def test_a_number_or_a_truth_may_be_in_quotes(config_file):
    config_file.write_text('[brief]\nbudget = "4000"\nnotices = "False"\n')
    assert (run_json("config", "get", "brief.budget"), run_json("config", "get", "brief.notices")) == (4000, False)


def test_an_exclusion_in_a_misread_code_page_is_not_passed_over(config_file, home):
    (home / "naïve").mkdir()
    config_file.write_bytes(f'[projects]\nexclude = ["{home.as_posix()}/naïve"]\n'.encode("cp850"))
    assert "Save it as UTF-8" in run("-C", home / "naïve", "list", code=1).output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("journal.keep_days = true", "journal.keep_days must be a whole number from 0 to 36500, not True"),
        ("brief.notices = 2", "brief.notices must be true or false, not 2"),
        ("brief.budget = 499", "from 500 to 9500, not 499"),
        ("llm.model = 4", "llm.model must be text, not 4"),
        ("language = ['en']", "language must be one of en, zh"),
        ("projects.exclude = 1", "projects.exclude must be a list of paths"),
    ],
)
def test_a_value_of_another_kind_is_not_converted(config_file, line, message):
    config_file.write_text(line)
    assert message in run("config", code=1).output


def test_a_usual_config_is_read_without_heavy_imports_or_a_cache(config_file, store):
    config_file.write_bytes('# 设置\nlanguage = "zh"\nbrief.budget = 500\nprojects.exclude = ["~/x"]\n'.encode())
    script = """
import sys
from mnemark.store.config import Config, Home
print(Config.load(Home.locate()).brief.budget, *{"pydantic", "pydantic_core", "chardet", "tomlkit"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["500"]
    assert list(store.iterdir()) == [config_file]
