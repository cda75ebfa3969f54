"""Stems, and the words that tell what a piece of text is about."""

import re

from Stemmer import Stemmer

from mnemark.text import tokens, word_lists

_ENGLISH = Stemmer("english", 0)  # its cache costs more than it saves
_NO_TOPIC = word_lists.members("no_topic")
# Ranges this wide take milliseconds to compile, so only text that needs them pays.
_HAN_OR_WORD = r"(?P<han>[\u3400-\u9fff]+)|[\u30a1-\u30fc]+|[\uac00-\ud7af]+"


def words(text: str) -> list[str]:
    """Lower-case words with no apostrophes; each Chinese or Japanese character is one."""
    return [word for run in _runs(text) for word in (run if "\u3040" <= run[0] <= "\u9fff" else [run])]


def stem(word: str) -> str:
    """The Snowball English stem of a lower-case word."""
    return str(_ENGLISH.stemWord(word))


def shared_start(first: str, second: str) -> str:
    length = next((n for n, (a, b) in enumerate(zip(first, second, strict=False)) if a != b), len(second))
    return first[:length]


def topic(text: str) -> set[str]:
    """Stems of the content words. Han characters count in pairs, katakana by the word, and hiragana not at all."""
    found: set[str] = set()
    terms = []
    for run in _runs(text):
        if not tokens.is_unspaced(run[0]):
            terms.append(run)
            continue
        for match in re.finditer(_HAN_OR_WORD, run):
            if match["han"]:
                found.update(pair for pair in tokens.stretches(match[0], 2) if _NO_TOPIC.isdisjoint((pair, *pair)))
            else:
                terms.append(match[0])
    return found | {stem(term) for term in terms if term not in _NO_TOPIC and (len(term) > 1 or term.isdigit())}


def _runs(text: str) -> list[str]:
    return [run for run in tokens.split(text.lower().replace("'", "").replace("’", "")) if run.isalnum()]
