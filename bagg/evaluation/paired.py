"""Intervals for a score, or for a difference between two arms, over repeated splits of one sample.

Both take a value for each row of each repeat: 1 or 0 for right or wrong, say, or one arm's value less another's.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

LEVEL = 0.95


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        return "helps" if self.low > 0 else "hurts" if self.high < 0 else "cannot tell"


def on_test_rows(values: Sequence[ArrayLike], sample: int, comparisons: int = 1) -> Interval:
    """Each repeat is scored on its own part of a sample of this size."""
    rows = [np.asarray(each, dtype=float) for each in values]
    means, tested = np.array([each.mean() for each in rows]), float(np.mean([len(each) for each in rows]))
    if len(rows) < 2:
        return Interval(float(means[0]), -1, 1)
    # A few small test sets can agree by luck, so their spread is taken to be at least what their rows imply.
    squares = float(np.mean([np.square(each).sum() for each in rows])) - tested * means.mean() ** 2
    spread = max(means.var(ddof=1), max(1, squares) / tested**2 * (1 - tested / sample))
    return _interval(means.mean(), [(spread * _overlap(len(rows), tested / sample), len(rows) - 1)], comparisons)


def on_unseen_rows(values: ArrayLike, test_share: float, comparisons: int = 1) -> Interval:
    """[repeats, rows]: every repeat is scored on the same rows, whose luck no number of repeats averages away."""
    table = np.asarray(values, dtype=float)
    repeats, rows = table.shape
    if min(repeats, rows) < 2:
        return Interval(float(table.mean()), -1, 1)
    of_repeats = table.mean(axis=1).var(ddof=1) * _overlap(repeats, test_share)
    of_rows = max(table.mean(axis=0).var(ddof=1), 1 / rows) / rows  # at least as if one row differed
    return _interval(table.mean(), [(of_repeats, repeats - 1), (of_rows, rows - 1)], comparisons)


def _overlap(repeats: int, test_share: float) -> float:
    """Nadeau and Bengio: the splits share most of their rows, so the variance of their mean has a floor."""
    return 1 / repeats + test_share / (1 - test_share)


def _interval(mean: float, parts: Sequence[tuple[float, int]], comparisons: int) -> Interval:
    """From variances with their degrees of freedom (Satterthwaite), for all the comparisons at once (Bonferroni)."""
    from scipy.special import stdtrit

    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / free for part, free in parts)
    margin = stdtrit(freedom, 1 - (1 - LEVEL) / 2 / comparisons) * variance**0.5
    return Interval(float(mean), float(max(-1, mean - margin)), float(min(1, mean + margin)))
