"""Rebuild the ranker's weights from data/. README.md gives the method."""

from array import array
from pathlib import Path

from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from mnemark.task.ranking import BUCKETS, WEIGHT_STEP, WEIGHTS, features

DATA = Path(__file__).with_name("data")
TARGETS = {"rule": 1.0, "decision": 0.7, "passing": 0.0}
STYLE_WEIGHTS = {"casual": 6, "tidy": 1}


def main() -> None:
    rows = [
        (dict.fromkeys(features(sentence), 1), TARGETS[path.parent.name], STYLE_WEIGHTS[path.stem.split("-")[0]])
        for path in sorted(DATA.glob("*/*.txt"))
        for sentence in path.read_text("utf-8").splitlines()
    ]
    # A target between 0 and 1 is learnt from two copies of the row, one of each class, that share its weight.
    copies = [
        (found, matters, weight * (target if matters else 1 - target))
        for found, target, weight in rows
        for matters in (True, False)
    ]
    buckets, classes, weights = zip(*copies, strict=True)
    vectorizer = DictVectorizer().fit([dict.fromkeys(range(BUCKETS), 1)])
    # A fitted intercept would favour long sentences and unknown words.
    model = LogisticRegression(C=3, fit_intercept=False, tol=1e-8, max_iter=1000, random_state=0)
    model.fit(normalize(vectorizer.transform(buckets)), classes, sample_weight=list(weights))
    # array refuses a weight that does not fit a byte: raise WEIGHT_STEP if it does.
    WEIGHTS.write_bytes(array("b", [round(weight / WEIGHT_STEP) for weight in model.coef_[0]]).tobytes())


if __name__ == "__main__":
    main()
