"""The words that tell what a piece of text is about."""

import re
from pathlib import Path

from Stemmer import Stemmer

_UNSPACED = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"  # Chinese and Japanese
# Ranges this wide take milliseconds to compile, so only text that needs them pays.
_WORD = rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+"
_TERM = rf"(?P<han>[\u3400-\u9fff]+)|[\u30a1-\u30fa\u30fc]+|[^\W_{_UNSPACED}]+"
_ASCII_WORD = r"[a-z0-9]+"
_ENGLISH = Stemmer("english", 0)  # its cache costs more than it saves
_STOP_WORDS = frozenset(
    word
    for line in Path(__file__).with_name("stop_words.txt").read_text("utf-8").splitlines()
    if not line.startswith("#")
    for word in line.split()
)


def words(text: str) -> list[str]:
    """Lower-case words with no apostrophes; each Chinese or Japanese character is one."""
    text = _folded(text)
    return re.findall(_ASCII_WORD if text.isascii() else _WORD, text)


def stem(word: str) -> str:
    """The Snowball English stem of a lower-case word."""
    return str(_ENGLISH.stemWord(word))


def topic(text: str) -> set[str]:
    """Stems of the content words. Han characters count in pairs, katakana by the word, and hiragana not at all."""
    found: set[str] = set()
    text = _folded(text)
    for match in re.finditer(_ASCII_WORD if text.isascii() else _TERM, text):
        term = match[0]
        if match.lastgroup == "han":
            pairs = (term[index : index + 2] for index in range(len(term) - 1))
            found.update(pair for pair in pairs if _STOP_WORDS.isdisjoint((pair, *pair)))
        elif term not in _STOP_WORDS and (len(term) > 1 or term.isdigit()):
            found.add(stem(term))
    return found


def _folded(text: str) -> str:
    return text.lower().replace("'", "").replace("’", "")
