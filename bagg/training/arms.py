"""The arms of the comparison, and the clusters that each one trains on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from bagg.config import PLAIN, Params, Pool
from bagg.errors import InputError, suggest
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


def arms_of(params: Params) -> list[Arm]:
    every = {arm.name: arm for arm in arms(params.augment.methods)}
    for name in params.train.arms or ():
        if name not in every:
            raise InputError(f"train.arms names {name!r}, which is not an arm of this study.", suggest(name, every))
    return [arm for name, arm in every.items() if name in (params.train.arms or every)]


def labels_of(table: pl.DataFrame) -> list[str]:
    """Those that a model can learn. An unseen row may have another, which then counts as a mistake."""
    return sorted(set(table.filter(part="sample")["target"]))


def to_clusters(table: pl.DataFrame, augmenters: Collection[str], pool: Pool = PLAIN) -> dict[str, Cluster]:
    """For each example's id, its original and its variants from these augmenters."""
    target = {label: n for n, label in enumerate(labels_of(table))}
    clusters = {}
    for id_, views, label, group in table.select("example_id", "views", "target", "group").iter_rows():
        methods, texts = zip(
            *((v["method"], v["text"]) for v in views if v["method"] in ("original", *augmenters)), strict=True
        )
        shares = tuple(pool.weights.get(name, 1) / (methods.count(name) if pool.two_level else 1) for name in methods)
        clusters[id_] = Cluster(texts, target.get(label, -1), group, uneven=shares if len(set(shares)) > 1 else ())
    return clusters
