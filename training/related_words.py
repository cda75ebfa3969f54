"""Rewrite the table of related words from an embedding model's nearest neighbours."""

import json
import re
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download

from mnemark.search.embedding import Embedder
from mnemark.text import related_words, vocabulary, word_lists
from mnemark.text.words import stem

MODEL = "Xenova/all-MiniLM-L6-v2"
WORDS_FROM = "openai-community/gpt2"  # its tokens are the frequent words of the web
# Alone, "penalty" is near "referee". The second reading brings in "overhead".
READINGS = ("{}", "software {} issue")


def forms_by_stem():
    tokens = json.loads(Path(hf_hub_download(WORDS_FROM, "vocab.json")).read_bytes())
    frequent = [token[1:] for token in sorted(tokens, key=tokens.get) if re.fullmatch("Ġ[a-z]{3,}", token)]
    forms = {}
    for word in dict.fromkeys([*frequent, *sorted(word_lists.members("common"))]):
        if word.isascii() and word not in vocabulary.STOP_WORDS:
            forms.setdefault(stem(word), []).append(word)
    return dict(sorted(forms.items()))


def vectors(model, groups, reading):
    each = model.embed([reading.format(word) for group in groups for word in group])
    means = np.array([part.mean(0) for part in np.split(each, np.cumsum([len(group) for group in groups])[:-1])])
    means -= means.mean(0)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


if __name__ == "__main__":
    groups, model = list(forms_by_stem().values()), Embedder(MODEL)
    space = np.hstack([vectors(model, groups, reading) for reading in READINGS])
    nearest = [np.argsort(-(space @ vector))[1 : related_words.EACH + 1] for vector in space]
    related_words.TABLE.write_bytes(np.array(nearest, "<u2").tobytes())
    header = "# Made by training/related_words.py: a word for each row of related.bin, in the order of their stems.\n"
    related_words.WORDS.write_text(header + "".join(f"{group[0]}\n" for group in groups), "utf-8")
