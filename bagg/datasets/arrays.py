"""Columns as Python callers hold them: lists, NumPy arrays, and pandas or polars series and frames."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bagg.datasets.columns import as_label, as_text
from bagg.datasets.examples import Labelled
from bagg.datasets.limits import check_length
from bagg.errors import InputError


def as_rows(values: Any, what: str) -> list[Any]:
    """Plain Python values, with None for each kind of missing one. A row of several values is a list."""
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InputError(f"Expected a list of {what}, not one {type(values).__name__}.", "Put it in a list.")
    if hasattr(values, "notna"):  # pandas
        values = values.astype(object).where(values.notna(), None)
    if not hasattr(values, "shape"):
        return list(map(_plain, values))
    array = np.asarray(values.toarray() if hasattr(values, "toarray") else values, dtype=object)
    return list(map(_plain, array[:, 0] if len(values.shape) == 2 and array.shape[1] == 1 else array))


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return list(map(_plain, value))
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and np.isnan(value) else value


def as_texts_or_pairs(values: Any) -> list[Any]:
    """All strings, or all tuples of two."""
    rows = as_rows(values, "texts")
    widths = {len(row) if isinstance(row, list) else 1 for row in rows}
    if widths == {2}:
        left, right = (as_texts([row[side] for row in rows]) for side in (0, 1))
        return list(zip(left, right, strict=True))
    if widths - {1}:
        raise InputError("Expected one column of texts, or two for pairs.", "Select them, the same in every row.")
    return as_texts([row[0] if isinstance(row, list) else row for row in rows])


def as_texts(values: Any) -> list[str]:
    """A missing text is blank."""
    texts = ["" if value is None else value for value in as_rows(values, "texts")]
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"The text in row {row} is of type {type(text).__name__}.", "Give strings.")
        check_length(text, row)
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(
                f"The text in row {row} holds half of a character (a lone surrogate).", "Decode its source again."
            ) from None
    return texts


def as_labelled(X: Any, labels: Sequence[object], groups: Any) -> list[Labelled]:
    texts = as_texts_or_pairs(X)
    columns = {"labels": labels, "groups": [""] * len(texts) if groups is None else as_rows(groups, "groups")}
    for name, column in columns.items():
        if len(column) != len(texts):
            raise InputError(f"There are {len(texts):,} texts but {len(column):,} {name}.", "Give one for each text.")
    rows = []
    for number, (given, label, group) in enumerate(zip(texts, *columns.values(), strict=True)):
        text, text_b = given if isinstance(given, tuple) else (given, None)
        for name, value in {"text": text, "second text": "-" if text_b is None else text_b, "label": label}.items():
            if not as_text(value):
                raise InputError(f"Row {number} has no {name}.", "Fill it in or leave it out.")
        if not isinstance(label, str | int | float | list):
            raise InputError(
                f"The label in row {number} is of type {type(label).__name__}.", "Give strings or numbers."
            )
        rows.append(Labelled(number, text, as_label(label), as_text(group), text_b))
    return rows
