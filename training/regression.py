"""Logistic regression with an L2 penalty, for the classifiers' shared table."""

from collections.abc import Callable

import numpy as np

from mnemark.task import classifier
from mnemark.task.classifier import Classifier, Detector, Features

Example = tuple[Features, set[str], float]  # features, labels, weight
SIGNAL_PENALTY = 4  # beside words, which are scaled down by their number, signals need holding back more
REMEMBERED_STEPS = 8


class Problem:
    """Examples as a sparse matrix, which can be fitted many times with some of them left out."""

    def __init__(self, model: Classifier, examples: list[Example], penalty: float, steps: int) -> None:
        self.is_detector, self.steps = isinstance(model, Detector), steps
        self.is_of_words = len(examples[0][0].measures) == 1
        sizes, slots, values, penalties = [], [], [], []
        for each, _, _ in examples:
            names = [*sorted(each.words), *sorted(each.signals), *each.measures]
            sizes.append(len(names))
            slots += model.slots(names)
            values += [each.word_scale] * len(each.words) + [1] * len(each.signals) + [*each.measures.values()]
            penalties += [1] * len(each.words) + [SIGNAL_PENALTY if self.is_of_words else 1] * len(each.signals)
            penalties += [1] * len(each.measures)
        self.slots, self.columns = np.unique(slots, return_inverse=True)
        self.sizes, self.values = np.array(sizes), np.array(values)
        self.truth = np.array([[name in labels for _, labels, _ in examples] for name in model.labels], dtype=float)
        self.importance = np.array([weight for _, _, weight in examples])
        self.penalty = np.zeros(len(self.slots))
        self.penalty[self.columns] = penalty * np.array(penalties)

    def fit(self, table: np.ndarray, kept: np.ndarray | None = None) -> None:
        """Puts the weights into `table`, and has the classifiers use it."""
        kept = np.ones(len(self.sizes), bool) if kept is None else kept
        entries, width = np.repeat(kept, self.sizes), len(self.slots)
        sizes, columns, values = self.sizes[kept], self.columns[entries], self.values[entries]
        truth, importance, starts = self.truth[:, kept], self.importance[kept], np.cumsum(sizes) - sizes
        penalty = self.penalty / (self._tellingness(truth, sizes, columns) if self.is_of_words else 1)

        def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
            scores = np.array([np.add.reduceat(row.take(columns) * values, starts) for row in weights])
            totals = np.logaddexp(0, scores) if self.is_detector else np.logaddexp.reduce(scores, keepdims=True)
            errors = (np.exp(scores - totals) - truth) * importance
            gradient = np.array([np.bincount(columns, row.repeat(sizes) * values, width) for row in errors])
            misfit = (totals * importance).sum() - (scores * truth * importance).sum()
            return misfit + (penalty * weights**2).sum() / 2, gradient + penalty * weights

        curvature = penalty + 0.03 * np.bincount(columns, importance.repeat(sizes) * values**2, width)
        for index, row in enumerate(_minimised(loss, np.zeros((len(truth), width)), 1 / curvature, self.steps)):
            table[self.slots + index] = row
        classifier.use_weights(stored(table))

    def _tellingness(self, truth: np.ndarray, sizes: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """A feature that naive Bayes finds telling is held back less."""
        counts = np.array([np.bincount(columns, row.repeat(sizes), len(self.slots)) for row in truth])
        rest = np.bincount(columns, minlength=len(self.slots)) - counts + 1
        counts += 1
        ratio = np.log(counts / counts.sum(axis=1, keepdims=True) / (rest / rest.sum(axis=1, keepdims=True)))
        scale: np.ndarray = (0.4 + 0.6 * np.abs(ratio)) ** 2
        return scale


def _minimised(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], point: np.ndarray, scale: np.ndarray, steps: int
) -> np.ndarray:
    """By L-BFGS, with `scale` as the first guess at the inverse curvature."""
    history: list[tuple[np.ndarray, np.ndarray, float]] = []
    value, gradient = loss(point)
    for _ in range(steps):
        direction, shares = gradient.copy(), []
        for moved, turned, product in reversed(history):
            shares.append((moved * direction).sum() / product)
            direction -= shares[-1] * turned
        direction *= scale * (history[-1][2] / (history[-1][1] ** 2 * scale).sum() if history else 0.02)
        for (moved, turned, product), share in zip(history, reversed(shares), strict=True):
            direction += (share - (turned * direction).sum() / product) * moved
        while (tried := loss(point - direction))[0] > value:
            direction /= 2
        if value - tried[0] < 1e-7 * value:
            break
        turned = tried[1] - gradient
        history = [*history[1 - REMEMBERED_STEPS :], (-direction, turned, -(direction * turned).sum())]
        point, (value, gradient) = point - direction, tried
    return point


def stored(table: np.ndarray) -> bytes:
    return np.clip(np.round(table / classifier.STEP), -127, 127).astype(np.int8).tobytes()
