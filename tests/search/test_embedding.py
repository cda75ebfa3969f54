import pytest

from mnemark.search.embedding import token_limit
from mnemark.store.config import Config
from support.sandbox import write


def test_the_default_model_reads_128_tokens():
    assert token_limit(Config({}).search.model, "") == 128


@pytest.mark.parametrize(("stated", "limit"), [("75", 75), ("8192", 256), ("null", 256)])
def test_another_model_reads_what_it_states_within_our_bound(home, stated, limit):
    config = write(home / "sentence_bert_config.json", f'{{"max_seq_length": {stated}}}')
    assert token_limit("~/model", str(config)) == limit
