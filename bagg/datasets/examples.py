"""From rows to examples: one spelling for each label, an id for each example, and the groups that stay whole."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import polars as pl
from pydantic import BaseModel

from bagg.datasets import tables
from bagg.datasets.columns import fold
from bagg.datasets.limits import MAX_CLASSES, check_length
from bagg.errors import InputError, count, listing
from bagg.hashing import digest


class Labelled(NamedTuple):
    number: int  # where the user finds this row
    text: str
    label: str
    group: str = ""


class Origin(BaseModel, frozen=True):
    """Where examples came from: what a model's report, and `bagg predict`, need to know of the file."""

    text_column: str | None = None
    rows: dict[str, int] = {}  # for each example's id, the first row that holds it
    notes: list[str] = []

    @classmethod
    def of(cls, examples: pl.DataFrame, numbers: Sequence[int], notes: list[str], column: str | None = None) -> Self:
        first = dict(zip(reversed(examples["example_id"]), reversed(numbers), strict=True))
        return cls(text_column=column, rows=first, notes=notes)

    def noting(self, notes: Sequence[str]) -> Self:
        return self.model_copy(update={"notes": [*self.notes, *notes]})


def to_examples(rows: Sequence[Labelled]) -> tuple[pl.DataFrame, list[str]]:
    """An example for each row, and a note for each label that was written in several ways."""
    for row in rows:
        check_length(row.text, row.number)
    spelling, notes = _one_spelling(Counter(row.label for row in rows))
    labels = [spelling[row.label] for row in rows]
    plain = (" ".join(unicodedata.normalize("NFC", row.text).split()) for row in rows)
    ids = [digest(text, None, label) for text, label in zip(plain, labels, strict=True)]
    records = zip(ids, rows, _groups(rows, ids), labels, strict=True)
    examples = [(id_, row.text, None, group, label, None) for id_, row, group, label in records]
    return tables.build("examples", examples), notes


def _one_spelling(written: Counter[str]) -> tuple[dict[str, str], list[str]]:
    """Maps each label as written to the commonest spelling of the same label."""
    whole_numbers = all(re.fullmatch(r"-?\d+([.,]0+)?", label) for label in written)
    alike = defaultdict(list)
    for label in sorted(written, key=lambda label: (-written[label], label)):
        plain = unicodedata.normalize("NFC", label.strip())
        if (whole := re.fullmatch(r"(-?\d+)[.,]0{1,2}", plain)) and (whole_numbers or whole[1] in written):
            plain = whole[1]
        alike[" ".join(plain.casefold().split())].append((label, plain))
    notes = [
        f"Read the labels {listing(label for label, _ in forms)} as one label, {forms[0][1]!r}."
        for forms in alike.values()
        if len(forms) > 1
    ]
    return {label: forms[0][1] for forms in alike.values() for label, _ in forms}, notes


def _groups(rows: Sequence[Labelled], ids: Sequence[str]) -> list[str]:
    """Rows that share a text or a group value, even at one remove, get one id and are never split up."""
    parent: dict[str, str] = {}

    def root(node: str) -> str:
        while (above := parent.setdefault(node, node)) != node:
            parent[node] = node = parent[above]
        return node

    keys = [digest(fold(row.text)) for row in rows]
    # Identical rows become one example, of one group. Otherwise a stock "Thanks" would tie every patient together.
    kept = {ids[n]: n for n in sorted(range(len(rows)), key=lambda n: fold(rows[n].group))}
    first_of_group: dict[str, str] = {}
    for n in kept.values():
        if group := fold(rows[n].group):
            low, high = sorted((root(keys[n]), root(first_of_group.setdefault(group, keys[n]))))
            parent[high] = low
    return [root(key) for key in keys]


def distinct(examples: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Identical rows collapsed into one, and what was found. Which copy stays does not depend on their order."""
    smallest = examples.filter(pl.col("text") == pl.col("text").min().over("example_id"))
    unique = smallest.unique("example_id", keep="first", maintain_order=True)
    notes = []
    if copies := len(examples) - len(unique):
        notes.append(f"Set aside {count(copies, 'duplicate row')}: each text counts once under its label.")
    labels = defaultdict(set)
    for text, label in unique.select("text", "target").iter_rows():
        labels[fold(text)].add(label)
    if disputed := sorted(text for text in labels if len(labels[text]) > 1):
        notes.append(
            f"Found {count(len(disputed), 'text')} under several labels: {listing(disputed, 2)}. "
            "Every copy is kept, on the same side of each split."
        )
    return unique, notes


def check_classes(examples: pl.DataFrame) -> list[str]:
    """Refuses labels that no classifier can be trained on; notes the classes that cannot be evaluated."""
    sizes = Counter(examples["target"])
    if len(sizes) < 2:
        raise InputError(
            f"A classifier needs at least two classes, but found {listing(sizes) or 'none'}.",
            "Add examples of another class, loosen the filters, or choose another column with --label.",
        )
    if len(sizes) > MAX_CLASSES or len(sizes) == len(examples) > 50:
        raise InputError(
            f"{count(len(examples), 'row')} have {len(sizes):,} different labels, which look like ids or free text.",
            f"Choose another column with --label, or merge the labels into at most {MAX_CLASSES:,} classes.",
        )
    if lone := lone_classes(examples):
        return [f"Only one example, or one group, of {listing(lone)}: such a class trains, but cannot be evaluated."]
    return []


def lone_classes(examples: pl.DataFrame) -> list[str]:
    """Classes that cannot be on both sides of a split."""
    groups = examples.group_by("target").agg(pl.col("group").n_unique())
    return sorted(groups.filter(group=1)["target"])
