"""The splits and folds of a sample. Every choice is made by a hash, so row order changes nothing."""

from collections import Counter, defaultdict
from typing import NamedTuple

import polars as pl

from bagg.config import Prepare
from bagg.datasets import tables
from bagg.datasets.examples import lone_classes, strata
from bagg.errors import InputError, count
from bagg.hashing import digest


class _Unit(NamedTuple):
    """A group of examples, which goes to one side as a whole."""

    ids: list[str]
    label: str  # its commonest


def draw_splits(setting: str, examples: pl.DataFrame, prepare: Prepare, seed: int) -> pl.DataFrame:
    """With an official split, each repeat trains on the whole sample, and only the seed differs."""
    outside = pl.col("part").is_in(["unseen", "official"]).fill_null(False)
    sample, unseen = strata(examples.filter(~outside)), examples.filter(outside)
    rows = []
    for repeat in range(prepare.repeats):
        held_out = () if "official" in unseen["part"] else _hold_out(sample, prepare.test_share, digest(seed, repeat))
        rows += [(setting, repeat, id_, "test" if id_ in held_out else "train") for id_ in sample["example_id"]]
        rows += [(setting, repeat, id_, "unseen") for id_ in unseen["example_id"]]
    return tables.build("splits", rows)


def _hold_out(examples: pl.DataFrame, share: float, salt: str) -> set[str]:
    """Walks the groups class by class and takes one whenever the test side has fallen behind its share."""
    target = dict(examples.select("example_id", "target").iter_rows())
    training = Counter(target.values())
    held_out: set[str] = set()
    owed = int(salt, 16) / 16 ** len(salt)  # a random start, so that a small class is tested in some repeats
    spare = []
    for unit in _units(examples, salt):
        owed += share * len(unit.ids)
        leaving = Counter(target[id_] for id_ in unit.ids)
        if all(training[label] > n for label, n in leaving.items()):
            spare.append(unit.ids)
            if owed >= (len(unit.ids) + 1) / 2:
                held_out.update(unit.ids)
                training -= leaving
                owed -= len(unit.ids)
    if not spare:
        raise InputError(
            f"Of {count(len(examples), 'example')}, none can be held out while every class stays in training.",
            "Label more examples, or raise prepare.size.",
        )
    smallest = min(spare, key=len)  # for when every group is far larger than the share
    return held_out or set(smallest)


def draw_folds(examples: pl.DataFrame, folds: int, seed: int) -> list[set[str]]:
    """The ids that each fold tests. Examples of a class that cannot be on both sides are in none."""
    if not folds or examples["group"].n_unique() < 2:
        return []
    untestable = set(examples.filter(pl.col("target").is_in(lone_classes(examples)))["example_id"])
    tested: list[set[str]] = [set() for _ in range(folds)]
    of_class: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for unit in sorted(_units(strata(examples), digest(seed)), key=lambda unit: -len(unit.ids)):
        emptiest = min(range(folds), key=lambda n: (of_class[unit.label][n], len(tested[n])))
        of_class[unit.label][emptiest] += len(unit.ids)
        tested[emptiest].update(set(unit.ids) - untestable)
    return [ids for ids in tested if ids]


def _units(examples: pl.DataFrame, salt: str) -> list[_Unit]:
    """The groups, shuffled within each class, and the classes shuffled too."""
    members = defaultdict(list)
    for id_, group, label in examples.sort("example_id").select("example_id", "group", "target").iter_rows():
        members[group].append((id_, label))
    units = [
        _Unit([id_ for id_, _ in pairs], Counter(label for _, label in pairs).most_common(1)[0][0])
        for pairs in members.values()
    ]
    return sorted(units, key=lambda unit: (digest(salt, unit.label), digest(salt, unit.ids[0])))
