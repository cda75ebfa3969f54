from mnemark.text import markup


def test_nothing_that_is_cleaned_passes_for_printable():
    surrogates = range(0xD800, 0xE000)
    assert not any(chr(code).isprintable() for code in (*markup._CLEANING, *surrogates))
    assert markup.defuse("a\u200bb\r\nc\ud800") == "ab\nc?"
