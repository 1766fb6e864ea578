"""Filters, the seeded sample, and the splits. Every choice is made by a hash, so row order changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from bagg.config import Prepare
from bagg.datasets import tables
from bagg.datasets.columns import fold
from bagg.datasets.examples import check_targets, content, distinct, lone_classes, strata
from bagg.errors import InputError, count, suggest
from bagg.hashing import digest

FEWEST_UNSEEN = 30  # fewer would say less than the test rows do


class _Unit(NamedTuple):
    """A group of examples, which goes to one side as a whole."""

    ids: list[str]
    label: str  # its commonest


def draw_sample(examples: pl.DataFrame, prepare: Prepare, seed: int) -> tuple[pl.DataFrame, list[str]]:
    """The examples to learn from, and a note on every row that is not among them."""
    drawn, notes = draw_for_study(examples, prepare.model_copy(update={"unseen": 0}), seed)
    return drawn.filter(part="sample"), notes


def draw_for_study(examples: pl.DataFrame, prepare: Prepare, seed: int) -> tuple[pl.DataFrame, list[str]]:
    """The sample, and then the rows on which every fit is scored, told apart by their `part`."""
    free, official, notes = _official_split(examples)
    ranked, filtered = _in_order_of_drawing(free, prepare, seed)
    notes += filtered
    if prepare.size and prepare.size > len(ranked):
        notes.append(f"prepare.size is {prepare.size:,}, but only {len(ranked):,} examples remain: using them all.")
    sample = ranked.head(prepare.size or len(ranked))
    notes += check_targets(sample)
    if len(official):
        kept = prepare.model_copy(update={"classes": None})
        unseen = _in_order_of_drawing(official, kept, seed)[0].head(prepare.unseen or len(official))
        if prepare.classes:
            unseen = unseen.filter((pl.col("kind") != "class") | pl.col("target").is_in(ranked["target"].to_list()))
    else:
        # They share no group with the sample or with each other, and so are independent trials. They come from the
        # far end of the order, so that samples of different sizes are scored on the same rows.
        outside = ranked.filter(~pl.col("group").is_in(sample["group"].to_list()))
        unseen = outside.unique("group", keep="last", maintain_order=True).tail(prepare.unseen)
        if len(unseen) < min(prepare.unseen, FEWEST_UNSEEN):
            notes.append(f"Only {count(len(unseen), 'example')} lie outside the sample: scoring on test rows alone.")
            unseen = unseen.clear()
    parts = {"sample": sample, "official" if len(official) else "unseen": unseen}
    return pl.concat(rows.sort("example_id").with_columns(part=pl.lit(part)) for part, rows in parts.items()), notes


def _official_split(examples: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame, list[str]]:
    """The rows to learn from, and the validation rows, or else the test rows."""
    held_out = examples.filter(pl.col("part").is_in(["validation", "test"]))
    if len(held_out) in (0, len(examples)):
        return examples, examples.clear(), []
    official = held_out.filter(part=held_out["part"].max())
    free = examples.filter(~pl.col("group").is_in(held_out["group"].to_list()))
    copies = len(examples) - len(held_out) - len(free)
    return (
        free,
        official,
        [
            f"Kept {count(len(held_out), 'row')} of the official validation and test splits out of training"
            + (f", and {copies:,} that share a text or group with them" if copies else "")
            + ". To ignore those splits, use --split none."
        ],
    )


def _in_order_of_drawing(examples: pl.DataFrame, prepare: Prepare, seed: int) -> tuple[pl.DataFrame, list[str]]:
    kept, notes = distinct(examples)
    words = pl.concat_str("text", "text_b", separator=" ", ignore_nulls=True).str.count_matches(r"\S+")
    sized = kept.filter(words.is_between(prepare.min_words, prepare.max_words or words))
    has_classes = prepare.classes and "class" in sized["kind"]
    chosen = sized.filter(pl.col("target").is_in(_classes(sized, prepare.classes))) if has_classes else sized
    for reason, dropped in (("length", len(kept) - len(sized)), ("class", len(sized) - len(chosen))):
        if dropped:
            notes.append(f"Left out {count(dropped, 'example')} by the {reason} filter.")
    # The lowest hashes: one more row changes at most one member, and a larger sample holds the smaller.
    ranks = pl.Series([digest(seed, content(*texts)) for texts in chosen["text", "text_b"].rows()], dtype=pl.String)
    return chosen.sort(ranks, "example_id"), notes


def _classes(examples: pl.DataFrame, wanted: int | Sequence[str] | None) -> list[str]:
    sizes = Counter(examples["target"])
    if wanted is None or isinstance(wanted, int):
        return sorted(sizes, key=lambda label: (-sizes[label], label))[:wanted]
    known = {fold(label): label for label in sizes}
    for label in wanted:
        if fold(label) not in known:
            raise InputError(f"prepare.classes names {label!r}, which no example has.", suggest(label, sorted(sizes)))
    return [known[fold(label)] for label in wanted]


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
