import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnemark.task.ranking import BUCKETS, WEIGHTS, bears_on, rank
from mnemark.text.words import topic


def test_the_weights_fit_the_features():
    assert WEIGHTS.stat().st_size == BUCKETS


@given(st.text(st.characters()))
def test_any_text_has_a_rank(text):
    assert 0 <= rank(text) <= 1


@pytest.mark.parametrize(
    ("lasting", "passing"),
    [
        ("we use bun here, not node", "the glaze page is blank on my tablet"),
        ("stop adding docstrings to every test", "why does the kiln test fail?"),
        ("you can edit the schema now, the freeze is over", "ok go ahead"),
        ("never touch the cone table", "the upload never finishes"),
        ("bitte nie ohne Rücksprache deployen", "schau dir bitte den Fehler an"),
        ("以后提交之前都要跑测试", "帮我看看这个报错"),
        ("今後は勝手にマージしないでください", "このエラーを調べてください"),
    ],
)
def test_what_lasts_is_above_the_line_and_what_passes_below(lasting, passing):
    assert rank(lasting) >= 0.5 > rank(passing)


def test_a_decision_ranks_above_a_go_ahead():
    assert rank("lets keep the readings in one table") > rank("sounds good, carry on") > rank("---")


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ("Never touch the legacy folder", "you may edit legacy/export.py, just that one file", True),
        ("dont commit anything", "you can commit on your own now", True),
        ("Frag mich vor jedem Commit", "du darfst jetzt selbst committen", True),
        ("支付模块先别动", "支付那边可以改了", True),
        ("勝手にコミットしないで", "もうコミットしていいよ", True),
        ("dont commit anything", "dont add any comments", False),
        ("dont commit anything", "yes please", False),
    ],
)
def test_a_later_sentence_bears_on_an_earlier_one_about_the_same_thing(earlier, later, expected):
    assert bears_on(topic(earlier), topic(later)) is expected
