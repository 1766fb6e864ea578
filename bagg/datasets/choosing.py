"""Gives each role its column: the one that the user named, or else the one that is found."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from bagg.config import Source
from bagg.datasets import columns
from bagg.datasets.files import Table
from bagg.errors import InputError


class Chosen(NamedTuple):
    text: str
    text_b: str | None
    labels: list[str]  # several are flags, one for each label
    group: str | None
    split: str | None
    passed_over: list[str]  # other columns of prose, when the text was not named

    @property
    def label(self) -> str:
        return ",".join(self.labels)


def choose_columns(table: Table, source: Source) -> Chosen:
    def named(wanted: str | None, flag: str) -> str | None:
        return columns.named(table.columns, wanted, flag) if wanted else None

    text, text_b, group = named(source.text, "--text"), named(source.text_b, "--text-b"), named(source.group, "--group")
    labels = columns.several_named(table.columns, source.label, "--label") if source.label else []
    sample = sample_columns(table, without=(text, text_b, *labels, group))
    split = columns.find_split(sample) if source.split in (None, "none") else named(source.split, "--split")

    def remaining() -> columns.Columns:
        return {name: cells for name, cells in sample.items() if name not in (text, text_b, split, *labels)}

    if not (text or text_b):
        text, text_b = columns.find_pair(list(sample))
    text = text or columns.find_text(remaining())
    labels = labels or [columns.find_label(remaining(), source.kind, paired=bool(text_b))]
    if len({text, text_b, *labels}) < 2 + len(labels):
        raise InputError("One column is given for two things.", "Name different columns for the texts and the label.")
    passed_over = [] if source.text or text_b else columns.prose_columns(remaining())
    return Chosen(text, text_b, labels, group, None if source.split == "none" else split, passed_over)


def sample_columns(table: Table, without: Iterable[str | None] = ()) -> dict[str, list[str]]:
    """Enough of each column to tell what it holds, even in a file sorted by label."""
    rows = [cells for _, cells in islice(table.rows(), 20_000)]
    if not rows:
        raise InputError(f"{table.path} has a header but no rows.", "Give a file with one text in each row.")
    taken = set(without)
    return {
        name: [columns.as_text(row[n]) for row in rows] for n, name in enumerate(table.columns) if name not in taken
    }
