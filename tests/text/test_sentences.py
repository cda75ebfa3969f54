import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.text.sentences import LONGEST, sentences

FRAGMENTS = [*' \n\r\t.!?,`"。「」好', "e.g.", "1.", "word", "x" * 170, " " * 170, "and so, " * 30]


@given(st.text() | st.lists(st.sampled_from(FRAGMENTS)).map("".join))
def test_the_pieces_give_the_text_back_and_none_is_too_long(text):
    pieces = sentences(text)
    assert "".join(pieces) == text
    assert all(len(piece.strip()) <= LONGEST for piece in pieces)
    assert text.isspace() or all(piece.strip() for piece in pieces)


@pytest.mark.parametrize(
    "pieces",
    [
        [],
        ["\n Fix the kiln. ", "Is it hot?! ", "no idea\r\n\r\n", "thanks"],
        ["1. add the table\n", "2. drop the view. ", "Then stop."],
        ["Set the limit to 30. ", "Leave the rest."],
        ["The limit is now exactly 12. ", "Leave the rest."],
        ["(It was late.) ", "Try again."],
        ["that is odd.. ", "look again"],
        ["Nimm z. B. die Liste bzw. die Tabelle. ", "Danach ggf. testen."],
        ["好的。", "以后用 pnpm！", "行吗?", "就这样"],
        ["「終わり。」と出ます。", "直してください。"],
        ['The 5" screen is cut off. ', 'The 7" one is fine.'],
    ],
)
def test_text_is_split_where_sentences_end(pieces):
    assert sentences("".join(pieces)) == pieces


@pytest.mark.parametrize(
    "text",
    [
        "Use a queue, e.g. Redis, i.e. nothing new.",
        "Open kiln.ramp.py in v2.10.1 from https://example.com/a.b?c=d now",
        "Run `echo done. ok? yes` first",
        'It prints "Saved. Closing now" and hangs',
        "run git add . and commit",
        "well... maybe later",
        "two things: 1. the header, 2. the footer",
    ],
)
def test_a_dot_inside_a_sentence_does_not_end_it(text):
    assert sentences(text) == [text]


def test_a_run_on_is_split_at_its_clauses():
    pieces = sentences("the glaze table is read again on every single call, " * 12)
    assert len(pieces) > 2
    assert all(piece.endswith("call, ") for piece in pieces)
