"""From rows to examples: one spelling for each label, an id for each example, and an account of every row."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import polars as pl
from pydantic import BaseModel

from bagg.config import Source
from bagg.datasets import columns, tables
from bagg.datasets.files import Table, open_table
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


@dataclass(frozen=True)
class Reading:
    """A labelled file as it was understood."""

    examples: pl.DataFrame  # one for each labelled row, in the file's order, duplicates included
    numbers: list[int]  # the row that each came from
    text: str
    label: str
    summary: str
    notes: list[str]

    @property
    def origin(self) -> Origin:
        return Origin.of(self.examples, self.numbers, self.notes, self.text)


def read_labelled(source: Source) -> Reading:
    table = open_table(source)
    text, label, group = _choose_columns(table, source)
    places = [table.columns.index(name) for name in (text, label, group) if name]
    rows, dropped = [], defaultdict(list)
    for number, cells in table.rows():
        values = [columns.as_text(cells[place]) for place in places]
        for place, kind in zip(places, ("texts", "labels"), strict=False):
            if isinstance(cells[place], list | dict):
                raise InputError(
                    f"Row {number} of {table.path} has several {kind}.", "Give one plain value in each cell."
                )
        if reason := _unusable(values[0], values[1], (text, label)):
            dropped[reason].append(number)
        else:
            rows.append(Labelled(number, str(cells[places[0]]), *values[1:]))
    notes = [*table.notes, *(f"Left out {_some_rows(numbers)}: {reason}." for reason, numbers in dropped.items())]
    if not rows:
        raise InputError(
            f"{table.path} has no row with both a text in {text!r} and a label in {label!r}.",
            "Fill them in, or choose other columns with --text and --label.",
        )
    examples, respelled = to_examples(rows)
    chosen = f"text in {text!r}, label in {label!r}" + (f", group in {group!r}" if group else "")
    summary = f"Read {count(len(rows), 'labelled row')} from {table.path} ({table.form}): {chosen}."
    return Reading(examples, [row.number for row in rows], text, label, summary, notes + respelled)


def sample_columns(table: Table, without: Iterable[str | None] = ()) -> dict[str, list[str]]:
    """Enough of each column to tell what it holds, even in a file sorted by label."""
    rows = [cells for _, cells in islice(table.rows(), 20_000)]
    if not rows:
        raise InputError(f"{table.path} has a header but no rows.", "Give a file with one text in each row.")
    taken = set(without)
    return {
        name: [columns.as_text(row[n]) for row in rows] for n, name in enumerate(table.columns) if name not in taken
    }


def _choose_columns(table: Table, source: Source) -> tuple[str, str, str | None]:
    text, label, group = (
        wanted and columns.named(table.columns, wanted, flag)
        for wanted, flag in ((source.text, "--text"), (source.label, "--label"), (source.group, "--group"))
    )
    if not (text and label):
        sample = sample_columns(table, without=(text, label, group))
        text = text or columns.find_text(sample)
        label = label or columns.find_label({name: cells for name, cells in sample.items() if name != text})
    if text == label:
        raise InputError(f"{text!r} is given as both the text and the label.", "Name two different columns.")
    return text, label, group


def _unusable(text: str, label: str, header: tuple[str, str]) -> str | None:
    if not text or not label:
        return "no label" if text else "no text" if label else "empty"
    return (
        "the header again"
        if columns.fold(label) == columns.fold(header[1]) and columns.fold(text) == columns.fold(header[0])
        else None
    )


def _some_rows(numbers: Sequence[int]) -> str:
    return f"{count(len(numbers), 'row')} ({', '.join(map(str, numbers[:5]))}{', ...' if len(numbers) > 5 else ''})"


def to_examples(rows: Sequence[Labelled]) -> tuple[pl.DataFrame, list[str]]:
    """An example for each row, and a note for each label that was written in several ways."""
    for row in rows:
        check_length(row.text, row.number)
    spelling, notes = _one_spelling(Counter(row.label for row in rows))
    labels = [spelling[row.label] for row in rows]
    plain = (" ".join(unicodedata.normalize("NFC", row.text).split()) for row in rows)
    ids = [digest(text, None, label) for text, label in zip(plain, labels, strict=True)]
    records = zip(ids, rows, _groups(rows, ids), labels, strict=True)
    return tables.build("examples", [(id_, row.text, None, group, label) for id_, row, group, label in records]), notes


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

    keys = [digest(columns.fold(row.text)) for row in rows]
    # Identical rows become one example, of one group. Otherwise a stock "Thanks" would tie every patient together.
    kept = {ids[n]: n for n in sorted(range(len(rows)), key=lambda n: columns.fold(rows[n].group))}
    first_of_group: dict[str, str] = {}
    for n in kept.values():
        if group := columns.fold(rows[n].group):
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
        labels[columns.fold(text)].add(label)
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
