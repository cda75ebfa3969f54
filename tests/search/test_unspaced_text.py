"""Chinese and Japanese notes are found by a part of a sentence."""

import pytest


@pytest.mark.parametrize(("query", "name"), [("令牌", "zh"), ("会话令牌", "zh"), ("キャッシュ", "ja")])
def test_unspaced_text_is_found(memory, query, name):
    memory.save("登录时需要校验会话令牌", "zh")
    memory.save("キャッシュを削除する", "ja")
    assert [hit.name for hit in memory.search(query).hits] == [name]
