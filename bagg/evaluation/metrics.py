"""Scores of predictions against labels."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean


@dataclass(frozen=True)
class ClassScore:
    examples: int
    precision: float | None  # None if the class was never predicted
    recall: float | None  # None if it was never tested
    f1: float


def accuracy(targets: Sequence[str], predictions: Sequence[str]) -> float:
    return fmean(target == prediction for target, prediction in zip(targets, predictions, strict=True))


def class_scores(targets: Sequence[str], predictions: Sequence[str]) -> dict[str, ClassScore]:
    tested, predicted = Counter(targets), Counter(predictions)
    hits = Counter(target for target, prediction in zip(targets, predictions, strict=True) if target == prediction)
    return {
        label: ClassScore(
            examples=tested[label],
            precision=hits[label] / predicted[label] if predicted[label] else None,
            recall=hits[label] / tested[label] if tested[label] else None,
            f1=2 * hits[label] / (tested[label] + predicted[label]),
        )
        for label in sorted(tested | predicted)
    }


def macro_f1(targets: Sequence[str], predictions: Sequence[str]) -> float:
    """Over the classes that were tested or predicted, as in scikit-learn."""
    return fmean(score.f1 for score in class_scores(targets, predictions).values())


def calibration_error(confidences: Sequence[float], correct: Sequence[bool], bins: int = 10) -> float:
    """The expected gap between confidence and accuracy, over bins of equal width."""
    gaps: defaultdict[int, float] = defaultdict(float)
    for confidence, hit in zip(confidences, correct, strict=True):
        gaps[min(bins - 1, int(confidence * bins))] += hit - confidence
    return sum(map(abs, gaps.values())) / len(correct)


def accuracy_interval(correct: Sequence[bool], groups: Sequence[str]) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval, on as many independent examples as the groups are worth.

    It is on the wide side for independent trials, which offsets folds that share most of their training rows.
    """
    from scipy.special import betaincinv, stdtrit

    rate = fmean(correct)
    excess: defaultdict[str, float] = defaultdict(float)
    for hit, group in zip(correct, groups, strict=True):
        excess[group] += hit - rate
    if 0 < rate < 1 and len(excess) > 1:
        variance = sum(value**2 for value in excess.values()) / len(correct) ** 2 * len(excess) / (len(excess) - 1)
        worth = rate * (1 - rate) / max(variance, rate * (1 - rate) / len(correct))
        # Korn and Graubard's correction: a few groups give only a rough idea of that variance.
        worth = max(len(excess), worth * (stdtrit(len(correct) - 1, 0.975) / stdtrit(len(excess) - 1, 0.975)) ** 2)
    else:  # nothing shows how alike the members of a group are, so assume the worst
        worth = len(excess)
    hits, misses = rate * worth, (1 - rate) * worth
    return (
        float(betaincinv(hits, misses + 1, 0.025)) if hits else 0.0,
        float(betaincinv(hits + 1, misses, 0.975)) if misses else 1.0,
    )
