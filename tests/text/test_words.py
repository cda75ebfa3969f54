import pytest

from mnemark.text import related_words
from mnemark.text.words import stem, topic, words


def test_words_are_lower_case_without_apostrophes():
    assert words("Don’t edit kiln_ramp.py, it's Größe 2") == ["dont", "edit", "kiln", "ramp", "py", "its", "größe", "2"]


def test_each_chinese_or_japanese_character_is_a_word():
    assert words("用pnpm・テスト") == ["用", "pnpm", "テ", "ス", "ト"]


def test_forms_of_a_word_share_a_stem():
    assert {stem(word) for word in ("commit", "commits", "committed", "committing")} == {"commit"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Please never push the tags", {"push", "tag"}),
        ("bitte nie auf den Branch", {"branch"}),
        ("以后不要提交代码", {"提交", "交代", "代码"}),
        ("今後はテストを削除しないで", {"テスト", "削除"}),
        ("ok, do it \ud83d", set()),
    ],
)
def test_a_topic_holds_only_content_words(text, expected):
    assert topic(text) == expected


def test_the_table_of_related_words_is_in_the_stemmers_order():
    stems = [stem(word) for word in related_words.WORDS.read_text().splitlines()[1:]]
    assert stems == sorted(set(stems))
    assert related_words.TABLE.stat().st_size == 2 * related_words.EACH * len(stems)
    assert "dog" in related_words.related("puppies")
    assert related_words.related("zzzz") == []
