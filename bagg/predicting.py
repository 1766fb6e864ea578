"""Labels a file of any length, a batch of rows at a time."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import pyarrow as pa

from bagg.config import Source
from bagg.datasets import columns, writing
from bagg.datasets.files import Table, open_table
from bagg.datasets.labelled import sample_columns
from bagg.datasets.limits import check_length
from bagg.errors import InputError, listing
from bagg.model import folder
from bagg.progress import tracker

log = logging.getLogger(__name__)

ROWS_AT_ONCE = 1024  # enough to find texts of like length to pack together


def predict_file(model_folder: Path, source: Source, out: Path, min_confidence: float = 0) -> Counter[str]:
    """Writes the rows with their predictions, and counts those that were `labelled`, `unsure` and `blank`."""
    writing.check_output(out, [source.path])
    card = folder.read_card(model_folder)
    table = open_table(source.model_copy(update={"text": source.text or card.text_column}))
    place = table.columns.index(_text_column(table, source.text, card.text_column))
    log.info("Reading %s (%s): text in %r.", table.path, table.form, table.columns[place])
    for note in table.notes:
        log.warning("%s", note)

    numbers = ["confidence", *(f"p_{label}" for label in card.labels)]
    if taken := [name for name in ("prediction", *numbers) if name in table.columns]:
        raise InputError(f"{table.path} already has the columns {listing(taken, 3)}.", "Rename or remove them.")
    schema = pa.schema([*writing.schema_of(table), ("prediction", pa.string()), *((n, pa.float64()) for n in numbers)])
    total = 0
    for total, (number, cells) in enumerate(table.rows(), 1):  # noqa: B007 (a fault is found before the long work)
        check_length(columns.as_text(cells[place]), number)

    model, _ = folder.load(model_folder)
    tally: Counter[str] = Counter()

    def rows() -> Iterator[Sequence[Any]]:
        advance = tracker("Predicting", total)
        for batch in writing.in_batches((cells for _, cells in table.rows()), ROWS_AT_ONCE):
            texts = [str(cells[place]) if columns.as_text(cells[place]) else None for cells in batch]
            scores = iter(model.predict([text for text in texts if text]).tolist())
            for cells, text in zip(batch, texts, strict=True):
                row = next(scores) if text else None
                label = card.labels[row.index(max(row))] if row and max(row) >= min_confidence else None
                tally["labelled" if label else "unsure" if row else "blank"] += 1
                yield [*cells, label, *([round(p, 6) for p in (max(row), *row)] if row else [None] * len(numbers))]
            advance(len(batch))

    writing.write_rows(out, schema, rows())
    return tally


def _text_column(table: Table, given: str | None, remembered: str | None) -> str:
    if given:
        return columns.named(table.columns, given, "--text")
    if remembered and not remembered.startswith("column "):  # a position says nothing about another file
        with suppress(InputError):
            return columns.named(table.columns, remembered, "--text")
    return table.columns[0] if len(table.columns) == 1 else columns.find_text(sample_columns(table))
