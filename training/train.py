"""Rebuild the ranker's weights from data/.

uv run --group training python training/train.py
"""

from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from mnemark.task.ranking import BUCKETS, WEIGHT_STEP, WEIGHTS, features

DATA = Path(__file__).with_name("data")


def main() -> None:
    rows = [
        (path.parent.name, line)
        for path in sorted(DATA.glob("*/*.txt"))
        for line in path.read_text("utf-8").splitlines()
    ]
    vectorizer = DictVectorizer().fit([dict.fromkeys(range(BUCKETS), 1)])
    matrix = normalize(vectorizer.transform(dict.fromkeys(features(text), 1) for _, text in rows))
    model = LogisticRegression(C=10, fit_intercept=False, max_iter=1000, random_state=0)
    model.fit(matrix, [label != "passing" for label, _ in rows])
    WEIGHTS.write_bytes(np.clip(np.rint(model.coef_[0] / WEIGHT_STEP), -127, 127).astype(np.int8).tobytes())


if __name__ == "__main__":
    main()
