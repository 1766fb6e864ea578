"""Reads a labelled file into examples, with an account of every row."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from bagg.config import Source
from bagg.datasets import columns
from bagg.datasets.examples import Labelled, Origin, to_examples
from bagg.datasets.files import Table, open_table
from bagg.errors import InputError, count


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
    return labelled_rows(open_table(source), source)


def labelled_rows(table: Table, source: Source) -> Reading:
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
    again = columns.fold(label) == columns.fold(header[1]) and columns.fold(text) == columns.fold(header[0])
    return "the header again" if again else None


def _some_rows(numbers: Sequence[int]) -> str:
    return f"{count(len(numbers), 'row')} ({', '.join(map(str, numbers[:5]))}{', ...' if len(numbers) > 5 else ''})"
