"""How each kind of target is scored. Targets and predictions are strings, as the tables hold them."""

import json
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bagg.evaluation import metrics

Values = NDArray[np.float64]
Strings = Sequence[str]


class Measure(NamedTuple):
    key: str  # of the main score, on which verdicts rest
    # Each row's part in the main score: their mean is the score, and their variance over n is its variance.
    values: Callable[[Strings, Strings], Values]
    others: dict[str, Callable[[Strings, Strings], float]]
    lowest: float = 0
    form: str = "{:.1%}"

    def scores(self, targets: Strings, predictions: Strings) -> dict[str, float]:
        others = {key: score(targets, predictions) for key, score in self.others.items()}
        return {self.key: float(self.values(targets, predictions).mean()), **others}


def _right(targets: Strings, predictions: Strings) -> Values:
    return np.array([target == prediction for target, prediction in zip(targets, predictions, strict=True)], float)


def _correlation(x: Values, y: Values) -> Values:
    """Pearson's, plus each row's influence on it. A constant correlates with nothing."""
    if not (np.ptp(x) and np.ptp(y)):
        return np.zeros(len(x))
    x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    r = np.mean(x * y)
    return np.asarray(r + x * y - r * (x**2 + y**2) / 2)


def pearson(targets: Strings, predictions: Strings) -> Values:
    return _correlation(np.array(targets, float), np.array(predictions, float))


def spearman(targets: Strings, predictions: Strings) -> Values:
    from scipy.stats import rankdata

    return _correlation(rankdata(np.array(targets, float)), rankdata(np.array(predictions, float)))


def label_sets(targets: Strings) -> list[set[str]]:
    return [set(json.loads(target)) for target in targets]


def micro_f1(targets: Strings, predictions: Strings) -> Values:
    pairs = zip(label_sets(targets), label_sets(predictions), strict=True)
    twice_hits, total = np.array([(2 * len(true & found), len(true) + len(found)) for true, found in pairs], float).T
    f1 = twice_hits.sum() / max(1, total.sum())
    return np.asarray(f1 + (twice_hits - f1 * total) / (total.mean() or 1))


def _macro_f1_of_sets(targets: Strings, predictions: Strings) -> float:
    scores = metrics.label_scores(label_sets(targets), label_sets(predictions))
    return fmean([score.f1 for score in scores.values()] or [0])


MEASURES = {
    "class": Measure("accuracy", _right, {"macro_f1": metrics.macro_f1}),
    "labels": Measure("micro_f1", micro_f1, {"macro_f1": _macro_f1_of_sets}),
    "score": Measure("pearson", pearson, {"spearman": lambda *both: float(spearman(*both).mean())}, -1, "{:.3f}"),
}
TITLES = {"macro_f1": "macro-F1", "micro_f1": "micro-F1", "pearson": "Pearson", "spearman": "Spearman"}
