"""From rows to examples: a tidy target and an id for each, and the groups that stay whole."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import polars as pl
from pydantic import BaseModel

from bagg.config import Kind
from bagg.datasets import tables
from bagg.datasets.columns import fold
from bagg.datasets.kinds import TIDY, members
from bagg.datasets.limits import MAX_CLASSES, check_length
from bagg.errors import InputError, count, listing
from bagg.hashing import digest


class Labelled(NamedTuple):
    number: int  # where the user finds this row
    text: str
    label: str
    group: str = ""
    text_b: str | None = None
    part: str | None = None  # its official split


class Origin(BaseModel, frozen=True):
    """Where examples came from: what a model's report, and `bagg predict`, need to know of the file."""

    text_columns: list[str] = []
    rows: dict[str, int] = {}  # for each example's id, the first row that holds it
    notes: list[str] = []

    @classmethod
    def of(cls, examples: pl.DataFrame, numbers: Sequence[int], notes: list[str], columns: Sequence[str] = ()) -> Self:
        first = dict(zip(reversed(examples["example_id"]), reversed(numbers), strict=True))
        return cls(text_columns=list(columns), rows=first, notes=notes)

    def noting(self, notes: Sequence[str]) -> Self:
        return self.model_copy(update={"notes": [*self.notes, *notes]})


def to_examples(rows: Sequence[Labelled], kind: Kind = "class") -> tuple[pl.DataFrame, list[str]]:
    """An example for each row, and notes on how their labels were read."""
    for row in rows:
        check_length(max(row.text, row.text_b or "", key=len), row.number)
    targets, notes = TIDY[kind]([row.label for row in rows], [row.number for row in rows])
    ids = [digest(_plain(row.text), _plain(row.text_b), target) for row, target in zip(rows, targets, strict=True)]
    records = zip(ids, rows, _groups(rows, ids), targets, strict=True)
    examples = [(id_, row.text, row.text_b, group, kind, target, row.part) for id_, row, group, target in records]
    return tables.build("examples", examples), notes


def _plain(text: str | None) -> str | None:
    return text and " ".join(unicodedata.normalize("NFC", text).split())


def content(text: str, text_b: str | None = None) -> str:
    """The same for copies of a text, and for a pair in either order."""
    return fold(text) if text_b is None else " | ".join(sorted((fold(text), fold(text_b))))


def texts_of(examples: pl.DataFrame) -> list[str]:
    """Both sides of the pairs, if they are pairs."""
    return [*examples["text"], *examples["text_b"].drop_nulls()]


def label_counts(examples: pl.DataFrame) -> Counter[str]:
    return Counter(label for kind, target in examples["kind", "target"].rows() for label in members(kind, target))


def strata(examples: pl.DataFrame) -> pl.DataFrame:
    """With each `target` as splits should balance it: classes as they are, and any other kind all alike."""
    return examples.with_columns(target=pl.when(kind="class").then("target").otherwise(pl.lit("")))


def _groups(rows: Sequence[Labelled], ids: Sequence[str]) -> list[str]:
    """Rows that share a text or a group value, even at one remove, get one id and are never split up."""
    parent: dict[str, str] = {}

    def root(node: str) -> str:
        while (above := parent.setdefault(node, node)) != node:
            parent[node] = node = parent[above]
        return node

    keys = [digest(content(row.text, row.text_b)) for row in rows]
    # Identical rows become one example, of one group. Otherwise a stock "Thanks" would tie every patient together.
    kept = {ids[n]: n for n in sorted(range(len(rows)), key=lambda n: fold(rows[n].group))}
    for n in kept.values():
        if group := fold(rows[n].group):
            low, high = sorted((root(keys[n]), root(f"#{digest(group)}")))  # sorts first, so tasks agree on the id
            parent[high] = low
    return [root(key) for key in keys]


def distinct(examples: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Identical rows collapsed into one, and what was found. Which copy stays does not depend on their order."""
    written = pl.concat_str("text", "text_b", separator="\n", ignore_nulls=True)
    smallest = examples.filter(written == written.min().over("example_id"))
    unique = smallest.unique("example_id", keep="first", maintain_order=True)
    notes = []
    if copies := len(examples) - len(unique):
        notes.append(f"Set aside {count(copies, 'duplicate row')}: each text counts once under its label.")
    labels = defaultdict(set)
    for text, text_b, label in unique.select("text", "text_b", "target").iter_rows():
        labels[content(text, text_b)].add(label)
    if disputed := sorted(text for text in labels if len(labels[text]) > 1):
        notes.append(
            f"Found {count(len(disputed), 'text')} under several labels: {listing(disputed, 2)}. "
            "Every copy is kept, on the same side of each split."
        )
    return unique, notes


def check_targets(examples: pl.DataFrame) -> list[str]:
    """Refuses targets that no model can be trained on; notes the classes that cannot be evaluated."""
    sizes = label_counts(examples)
    if "score" in examples["kind"]:
        if examples["target"].n_unique() < 2:
            raise InputError("Every example has the same score.", "Add others, or choose another column with --label.")
        return []
    if len(sizes) < 2:
        raise InputError(
            f"A classifier needs at least two classes, but found {listing(sizes) or 'none'}.",
            "Add examples of another class, loosen the filters, or choose another column with --label.",
        )
    if len(sizes) > MAX_CLASSES or len(sizes) == len(examples) > 50:
        raise InputError(
            f"{count(len(examples), 'row')} have {len(sizes):,} different labels, which look like ids or free text.",
            f"Choose another column with --label, or merge the labels into at most {MAX_CLASSES:,} classes. "
            "If they are scores, use --kind score.",
        )
    if lone := lone_classes(examples):
        return [f"Only one example, or one group, of {listing(lone)}: such a class trains, but cannot be evaluated."]
    return []


def lone_classes(examples: pl.DataFrame) -> list[str]:
    """Classes that cannot be on both sides of a split."""
    groups = examples.filter(kind="class").group_by("target").agg(pl.col("group").n_unique())
    return sorted(groups.filter(group=1)["target"])
