"""The arms of the comparison, and the clusters that each one trains on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from bagg.training.batching import Cluster, Method


@dataclass(frozen=True)
class Arm:
    name: str
    method: Method
    augmenters: tuple[str, ...]


def arms(augmenters: Sequence[str]) -> list[Arm]:
    """Baseline; standard and BAGG for each augmenter; and BAGG on all of them, if there are several."""
    methods: tuple[Method, ...] = ("standard", "bagg")
    single = [Arm(f"{method}-{name}", method, (name,)) for method in methods for name in augmenters]
    combined = [Arm("bagg-combined", "bagg", tuple(augmenters))] if len(augmenters) > 1 else []
    return [Arm("baseline", "baseline", ()), *single, *combined]


def labels_of(table: pl.DataFrame) -> list[str]:
    return sorted(set(table["target"]))


def to_clusters(table: pl.DataFrame, augmenters: Collection[str]) -> dict[str, Cluster]:
    """For each example's id, its original and its variants from these augmenters."""
    target = {label: n for n, label in enumerate(labels_of(table))}
    return {
        id_: Cluster(tuple(v["text"] for v in views if v["method"] in ("original", *augmenters)), target[label], group)
        for id_, views, label, group in table.select("example_id", "views", "target", "group").iter_rows()
    }
