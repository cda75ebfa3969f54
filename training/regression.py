"""Multinomial logistic regression with an L2 penalty, for the classifiers' shared table."""

import numpy as np

from mnemark.task import classifier
from mnemark.task.classifier import Classifier, Features

Example = tuple[Features, str, float]  # features, label, weight
SIGNAL_TRUST = 0.25  # signals are not scaled down as words are, so they need holding back more


class Problem:
    """Examples as a sparse matrix, which can be fitted many times with some of them left out."""

    def __init__(self, model: Classifier, examples: list[Example], penalty: float, steps: int) -> None:
        sizes, slots, values, trust = [], [], [], []
        for each, _, _ in examples:
            names = [*sorted(each.words), *sorted(each.signals), *each.measures]
            sizes.append(len(names))
            slots += model.slots(names)
            trust += [1.0] * len(each.words) + [SIGNAL_TRUST if not each.measures else 1.0] * (
                len(names) - len(each.words)
            )
            values += [each.word_scale] * len(each.words) + [1] * len(each.signals) + [*each.measures.values()]
        self.slots, self.columns = np.unique(slots, return_inverse=True)
        self.sizes, self.values = np.array(sizes), np.array(values)
        self.truth = np.array([[label == name for _, label, _ in examples] for name in model.labels], dtype=float)
        self.importance = np.array([weight for _, _, weight in examples])
        self.is_of_words = not examples[0][0].measures
        self.penalty, self.steps = np.zeros(len(self.slots)), steps
        self.penalty[self.columns] = penalty / np.array(trust)

    def fit(self, table: np.ndarray, kept: np.ndarray | None = None) -> None:
        """By full-batch Adam. Adds the weights into `table`, and has the classifiers use it."""
        kept = np.ones(len(self.sizes), bool) if kept is None else kept
        entries = np.repeat(kept, self.sizes)
        sizes, columns, values = self.sizes[kept], self.columns[entries], self.values[entries]
        truth, importance, starts = self.truth[:, kept], self.importance[kept], np.cumsum(sizes) - sizes
        penalty = self.penalty / (self._tellingness(truth, sizes, columns) if self.is_of_words else 1)
        weights = np.zeros((len(truth), len(self.slots)))
        mean, spread = np.zeros_like(weights), np.zeros_like(weights)
        for step in range(1, self.steps + 1):
            scores = np.array([np.add.reduceat(row.take(columns) * values, starts) for row in weights])
            odds = np.exp(scores - scores.max(axis=0))
            errors = (odds / odds.sum(axis=0) - truth) * importance
            gradient = np.array([np.bincount(columns, row.repeat(sizes) * values, len(self.slots)) for row in errors])
            gradient += penalty * weights
            mean, spread = 0.8 * mean + 0.2 * gradient, 0.95 * spread + 0.05 * gradient**2
            rate = 0.12 * (1 - step / (self.steps + 1))
            weights -= rate * (mean / (1 - 0.8**step)) / (np.sqrt(spread / (1 - 0.95**step)) + 0.01)
        for index, row in enumerate(weights):
            np.add.at(table, self.slots + index, row)
        classifier.use_weights(stored(table))

    def _tellingness(self, truth: np.ndarray, sizes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A feature that naive Bayes finds telling is held back less."""
        counts = np.array([np.bincount(columns, row.repeat(sizes), len(self.slots)) for row in truth])
        rest = counts.sum(axis=0) - counts + 1
        counts += 1
        ratio = np.log(counts / counts.sum(axis=1, keepdims=True) / (rest / rest.sum(axis=1, keepdims=True)))
        scale: np.ndarray = (0.4 + 0.6 * np.abs(ratio)) ** 2
        return scale


def stored(table: np.ndarray) -> bytes:
    return np.clip(np.round(table / classifier.STEP), -127, 127).astype(np.int8).tobytes()
