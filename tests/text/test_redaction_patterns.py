from pathlib import Path

import pytest

from mnemark.text.redact import assignments, blocks, contexts, redact, vendors
from support.made_up import expand, is_gone

PATTERNS = [*vendors.PATTERNS, *blocks.PATTERNS, *contexts.PATTERNS, *assignments.PATTERNS]
SETS = Path(__file__).parents[2] / "benchmarks" / "data" / "redaction"


def is_right(template):
    text, secrets = expand(template)
    result = redact(text)
    return (is_gone(secrets, result) if secrets else result == text) and redact(result) == result


@pytest.mark.parametrize("pattern", PATTERNS, ids=lambda pattern: pattern.kind)
def test_a_pattern_catches_and_spares_its_examples(pattern):
    assert "«" in pattern.catches
    assert is_right(pattern.catches), pattern.catches
    assert is_right(pattern.spares), pattern.spares


@pytest.mark.parametrize("path", sorted(SETS.glob("*.txt")), ids=lambda path: path.stem)
def test_a_labelled_set_is_redacted_as_labelled_and_only_once(path):
    lines = path.read_text(encoding="utf-8").splitlines()
    assert [line for line in lines if not is_right(line)] == []


@pytest.mark.parametrize(
    "template",
    [
        *(
            "«zq¦v_‹h40›»",
            "«acme¦corp_‹h48›»",
            "«zq-‹l52›»",
            "«zq_li¦ve_‹a5›X‹a5›q7Z‹a6›»",
            "«ke¦y-‹h8›-‹h4›-‹h4›-‹h4›-‹h12›»",
        ),
        *("job_‹h32›", "artifact_‹h64›", "zq-‹h40›", "zq_‹a20›", "zq-‹h8›-‹h4›-‹h4›-‹h4›-‹h12›", "sha384_‹h96›"),
    ],
)
def test_an_unlisted_prefix_marks_a_key_unless_it_could_be_an_id(template):
    assert is_right(template)
