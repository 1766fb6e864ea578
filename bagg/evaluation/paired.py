"""Whether one arm is really better than another, when both were scored on the same overlapping splits."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

LEVEL = 0.95


@dataclass(frozen=True)
class Difference:
    """In accuracy, from -1 to 1."""

    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        return "helps" if self.low > 0 else "hurts" if self.high < 0 else "cannot tell"


def difference(gains: Sequence[Sequence[int]], sample: int, comparisons: int = 1) -> Difference:
    """`gains[repeat][row]` is 1 where only the first arm was right, -1 where only the second was, and otherwise 0.

    The interval holds for all the comparisons at once (Bonferroni).
    """
    from scipy.special import stdtrit

    means, tested = [fmean(rows) for rows in gains], fmean(map(len, gains))
    mean = fmean(means)
    if len(means) < 2:
        return Difference(mean, -1, 1)
    # A few small test sets can agree by luck, so their spread is taken to be at least what their rows imply.
    disagreements = fmean(sum(map(abs, rows)) for rows in gains)
    spread = max(variance(means), max(1, disagreements - tested * mean**2) / tested**2 * (1 - tested / sample))
    # Nadeau and Bengio: the splits share most of their rows, so more repeats never average the sample's luck away.
    error = (spread * (1 / len(means) + tested / (sample - tested))) ** 0.5
    margin = float(stdtrit(len(means) - 1, 1 - (1 - LEVEL) / 2 / comparisons)) * error
    return Difference(mean, max(-1, mean - margin), min(1, mean + margin))
