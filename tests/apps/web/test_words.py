import ast
import re
from pathlib import Path
from string import Formatter

from mnemark.apps import web
from mnemark.apps.web.language import Language, translations
from mnemark.apps.web.pages import inbox, notes, session, settings

_STRING = r"""("[^"\n]*"|'[^'\n]*')"""


def english_texts():
    found = {*session.KINDS.values(), *session.REASONS.values(), *settings.SECTIONS, *settings.TITLES.values()}
    found |= set(notes.OPERATIONS.values())
    for title, _, buttons in inbox.KINDS.values():
        found |= {title, *buttons.values()}
    for path in [*Path(web.__file__).parent.rglob("*.html"), *Path(web.__file__).parent.rglob("*.py")]:
        source = path.read_text("utf-8")
        found |= set(map(ast.literal_eval, re.findall(rf"\b(?:_|say|self|language)\(\s*{_STRING}", source)))
        found |= {ast.literal_eval(many) for _, many in re.findall(rf"\.count\([^\n]*?, {_STRING}, {_STRING}", source)}
    return found


def test_everything_that_the_page_says_has_its_chinese():
    texts = english_texts()
    assert len(texts) > 200
    assert texts - translations("zh").keys() == set()


def test_a_translation_keeps_its_placeholders():
    def fields(text):
        return {field for _, field, _, _ in Formatter().parse(text) if field}

    assert [english for english, said in translations("zh").items() if fields(english) != fields(said)] == []


def test_a_filled_in_phrase_is_translated_and_an_unknown_one_is_kept():
    chinese = Language("zh")
    assert chinese.phrase("in 4 days") == "4 天后"
    assert chinese.phrase("branch {odd}") == "分支 {odd}"
    assert chinese.phrase("something new") == "something new"
    assert Language("en").count(1, "{n} note", "{n} notes") == "1 note"
    assert chinese.count(1, "{n} note", "{n} notes") == "1 条笔记"
