"""The accuracies in tables 1 to 3 of Hui and Wen (2025)."""

from pathlib import Path

from bagg.study import Task

_AUGMENTERS = ("eda", "google", "opus")
_ARMS = ("baseline", *(f"{method}-{name}" for method in ("standard", "bagg") for name in _AUGMENTERS), "bagg-combined")
# By dataset, examples and classes.
_PERCENT = {
    ("amazon", 100, 8): (33.8, 41.8, 45.0, 41.4, 47.2, 48.6, 46.0, 49.6),
    ("amazon", 200, 8): (37.5, 41.7, 45.6, 41.6, 44.6, 46.6, 43.7, 45.9),
    ("amazon", 100, 12): (29.4, 43.8, 50.0, 41.8, 51.0, 53.2, 48.6, 50.2),
    ("amazon", 200, 12): (33.3, 37.4, 41.1, 38.2, 39.9, 41.4, 38.7, 39.8),
    ("newsgroups", 100, 8): (60.6, 72.2, 69.6, 69.4, 76.0, 75.4, 74.4, 73.4),
    ("newsgroups", 200, 8): (76.9, 78.2, 79.4, 78.6, 80.5, 81.7, 80.9, 80.5),
    ("newsgroups", 100, 12): (45.6, 61.0, 63.4, 63.0, 66.2, 67.4, 64.4, 67.6),
    ("newsgroups", 200, 12): (66.3, 71.5, 72.4, 70.6, 72.1, 72.9, 72.5, 73.5),
    ("litcovid", 100, 7): (69.2, 80.6, 80.2, 79.6, 81.0, 80.4, 82.0, 83.0),
    ("litcovid", 200, 7): (82.6, 82.7, 84.3, 84.5, 86.3, 85.3, 86.5, 87.0),
}


def published(task: Task, examples: int, classes: int) -> dict[str, float]:
    """For each arm, if the dataset, the encoder and the numbers of examples and classes are the paper's."""
    params = task.params
    dataset = params.datasets[task.dataset].hub or task.dataset
    if dataset == "litcovid" and not isinstance(params.prepare.classes, tuple):
        classes = min(7, params.prepare.classes or 7)  # a sample often misses its rarest topics
    row = _PERCENT.get((dataset, examples, classes))
    if not row or Path(params.train.encoder.partition("@")[0]).name != "bert-base-uncased":
        return {}
    arms = _ARMS if set(params.augment.methods) == set(_AUGMENTERS) else _ARMS[:-1]
    return {arm: round(percent / 100, 3) for arm, percent in zip(arms, row, strict=False)}
