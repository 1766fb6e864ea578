"""What cross-validation says about a model."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from bagg.evaluation import metrics

THRESHOLDS = (0.5, 0.6, 0.7, 0.8, 0.9)
SUSPECT_ODDS = 10  # a label is suspect when a model that never saw it finds another this many times as likely


@dataclass(frozen=True)
class HeldOut:
    """An example, as judged by a model trained without it."""

    example_id: str
    text: str
    group: str
    label: str
    probabilities: Mapping[str, float]

    @property
    def prediction(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)

    @property
    def confidence(self) -> float:
        return self.probabilities[self.prediction]

    @property
    def correct(self) -> bool:
        return self.prediction == self.label


def estimate(held_out: Sequence[HeldOut], rows: Mapping[str, int]) -> dict[str, Any]:
    """The estimate's part of metrics.json. `rows` tells where in the user's file each example stands."""
    labels, predictions = [each.label for each in held_out], [each.prediction for each in held_out]
    correct = [each.correct for each in held_out]
    low, high = metrics.accuracy_interval(correct, [each.group for each in held_out])
    return {
        "accuracy": {"estimate": fmean(correct), "low": low, "high": high},
        "majority_rate": max(Counter(labels).values()) / len(labels),
        "macro_f1": metrics.macro_f1(labels, predictions),
        "calibration_error": metrics.calibration_error([each.confidence for each in held_out], correct),
        "classes": {label: asdict(score) for label, score in metrics.class_scores(labels, predictions).items()},
        "confusions": [
            {"label": label, "prediction": prediction, "examples": times}
            for (label, prediction), times in Counter(zip(labels, predictions, strict=True)).most_common()
            if label != prediction
        ],
        "abstention": [
            {"min_confidence": threshold, "answered": len(sure) / len(held_out), "accuracy": fmean(sure)}
            for threshold in THRESHOLDS
            if (sure := [each.correct for each in held_out if each.confidence >= threshold])
        ],
        "suspects": [
            {
                "row": rows.get(each.example_id),
                "text": each.text[:300],
                "label": each.label,
                "prediction": each.prediction,
                "confidence": each.confidence,
            }
            for each in sorted(held_out, key=lambda each: each.probabilities[each.label])
            if each.confidence >= max(0.5, SUSPECT_ODDS * each.probabilities[each.label])
        ],
    }


def verdict(figures: Mapping[str, Any]) -> str:
    """The figures of metrics.json in plain words."""
    if not (accuracy := figures["accuracy"]):
        reason = "no class has two examples that can be kept apart" if figures["settings"]["folds"] else "folds is 0"
        return f"The accuracy was not estimated: {reason}."
    proven = accuracy["low"] > figures["majority_rate"]
    return (
        f"Expect {accuracy['estimate']:.0%} accuracy on new texts like these "
        f"(95% interval: {accuracy['low']:.0%} to {accuracy['high']:.0%}). "
        f"Always answering with the commonest class gives {figures['majority_rate']:.0%}"
        + ("." if proven else ", and these examples do not show that the model does better.")
    )
