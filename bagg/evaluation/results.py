"""What each arm of each setting achieved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean

import numpy as np
import polars as pl
from numpy.typing import NDArray

from bagg.errors import InputError
from bagg.evaluation import metrics, paired
from bagg.evaluation.published import published
from bagg.study import Setting

Values = list[NDArray[np.float64]]  # for each repeat, a value for each row


@dataclass(frozen=True)
class Result:
    """One arm of one setting, over all the repeats."""

    setting: Setting
    arm: str
    predictions: pl.DataFrame
    fits: pl.DataFrame
    sample: int
    paper: float | None  # the published accuracy, if the setting is one of the paper's

    @property
    def role(self) -> str:
        """The rows on which the verdicts rest."""
        return "unseen" if (self.predictions["role"] == "unseen").any() else "test"

    @property
    def updates(self) -> int:
        return round(fmean(self.fits["losses"].list.len()))

    @property
    def seconds(self) -> float:
        return float(np.median(self.fits["seconds"]))

    def repeats(self, role: str) -> list[pl.DataFrame]:
        return self.predictions.filter(role=role).partition_by("repeat", maintain_order=True)

    def values(self, role: str) -> Values:
        """What each row adds to the main score, which is their mean."""
        return [(each["target"] == each["prediction"]).cast(pl.Float64).to_numpy() for each in self.repeats(role)]

    def interval(self, values: Values, role: str, comparisons: int = 1) -> paired.Interval:
        if role == "test":
            return paired.on_test_rows(values, self.sample, comparisons)
        tested = len(self.predictions.filter(role="test")) / len(self.fits)
        return paired.on_unseen_rows(values, tested / self.sample, comparisons)

    @cached_property
    def score(self) -> paired.Interval:
        found = self.interval(self.values(self.role), self.role)
        return replace(found, low=max(0, found.low))

    @cached_property
    def scores(self) -> dict[str, float]:
        """The content of metrics.json."""
        found = {}
        for role, prefix in {"test": "", "unseen": "unseen_"}.items():
            if pairs := [(each["target"].to_list(), each["prediction"].to_list()) for each in self.repeats(role)]:
                for name, score in {"accuracy": metrics.accuracy, "macro_f1": metrics.macro_f1}.items():
                    found[prefix + name] = round(fmean(score(*pair) for pair in pairs), 4)
        return found


def results(
    study: Sequence[Setting], predictions: pl.DataFrame, fits: pl.DataFrame, clusters: Mapping[str, pl.DataFrame]
) -> list[Result]:
    if set(fits["setting"]) != {setting.name for setting in study}:
        raise InputError("The results are those of other settings.", "Run `dvc repro` to renew them.")
    of_arm = predictions.partition_by("setting", "arm", as_dict=True)
    found = []
    for setting in study:
        examples = clusters[setting.clusters]
        size = len(examples.filter(part="sample"))
        paper = published(setting, size, examples["target"].n_unique())
        for (arm,), own in fits.filter(setting=setting.name).group_by("arm", maintain_order=True):
            found.append(Result(setting, arm, of_arm[setting.name, arm], own, size, paper.get(arm)))
    return found
