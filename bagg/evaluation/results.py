"""What each arm of each setting achieved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
import polars as pl

from bagg.errors import InputError
from bagg.evaluation import paired
from bagg.evaluation.measures import MEASURES, Measure, Values
from bagg.evaluation.published import published
from bagg.study import Setting, Task


@dataclass(frozen=True)
class Result:
    """One arm on one task of one setting, over all the repeats."""

    setting: Setting
    task: Task
    arm: str
    kind: str
    predictions: pl.DataFrame
    fits: pl.DataFrame
    sample: int
    paper: float | None  # the published accuracy, if the setting is one of the paper's

    @property
    def place(self) -> str:
        return f"{self.task.dataset} in {self.setting.name}" if len(self.setting.tasks) > 1 else self.setting.name

    @property
    def measure(self) -> Measure:
        return MEASURES[self.kind]

    @property
    def role(self) -> str:
        """The rows on which the verdicts rest."""
        return "unseen" if "unseen" in self.predictions["role"] else "test"

    @property
    def updates(self) -> int:
        return round(fmean(self.fits["losses"].list.len()))

    @property
    def seconds(self) -> float:
        return float(np.median(self.fits["seconds"]))

    def repeats(self, role: str) -> list[tuple[list[str], list[str]]]:
        """The targets and the predictions of each."""
        each = self.predictions.filter(role=role).partition_by("repeat", maintain_order=True)
        return [(rows["target"].to_list(), rows["prediction"].to_list()) for rows in each]

    @cached_property
    def values(self) -> list[Values]:
        """For each repeat, each row's part in the main score."""
        return [self.measure.values(*both) for both in self.repeats(self.role)]

    def interval(self, values: Sequence[Values], comparisons: int = 1) -> paired.Interval:
        if self.role == "test":
            return paired.on_test_rows(values, self.sample, comparisons)
        tested = len(self.predictions.filter(role="test")) / len(self.fits)
        return paired.on_unseen_rows(values, tested / self.sample, comparisons)

    @cached_property
    def score(self) -> paired.Interval:
        found = self.interval(self.values)
        return replace(found, low=max(self.measure.lowest, found.low))

    @cached_property
    def scores(self) -> dict[str, float]:
        """The content of metrics.json."""
        found: dict[str, float] = {}
        for role, prefix in {"test": "", "unseen": "unseen_"}.items():
            if each := [self.measure.scores(*both) for both in self.repeats(role)]:
                found |= {prefix + key: round(fmean(scores[key] for scores in each), 4) for key in each[0]}
        return found


def results(
    study: Sequence[Setting], predictions: pl.DataFrame, fits: pl.DataFrame, clusters: Mapping[str, pl.DataFrame]
) -> list[Result]:
    if set(fits["setting"]) != {setting.name for setting in study}:
        raise InputError("The results are those of other settings.", "Run `dvc repro` to renew them.")
    of_arm = predictions.partition_by("setting", "task", "arm", as_dict=True)
    found = []
    for setting, task in [(each, task) for each in study for task in each.tasks]:
        examples, own = clusters[task.clusters], fits.filter(setting=setting.name, task=task.dataset)
        kind, size = examples["kind"][0], len(examples.filter(part="sample"))
        paper = published(task, size, examples["target"].n_unique()) if kind == "class" else {}
        for (arm,), made in own.group_by("arm", maintain_order=True):
            predicted = of_arm[setting.name, task.dataset, arm]
            found.append(Result(setting, task, arm, kind, predicted, made, size, paper.get(arm)))
    return found
