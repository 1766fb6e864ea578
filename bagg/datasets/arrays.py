"""Columns as Python callers hold them: lists, NumPy arrays, and pandas or polars series and frames."""

from typing import Any

import numpy as np

from bagg.datasets.limits import check_length
from bagg.errors import InputError


def as_column(values: Any, what: str) -> list[Any]:
    """Plain Python values, with None for each kind of missing one."""
    if isinstance(values, str | bytes) or not hasattr(values, "__iter__"):
        raise InputError(f"Expected a list of {what}, not one {type(values).__name__}.", "Put it in a list.")
    if hasattr(values, "notna"):  # pandas
        values = values.astype(object).where(values.notna(), None)
    array = np.asarray(values if hasattr(values, "shape") else list(values), dtype=object)
    if array.ndim > 1 and array.shape[1:] != (1,):
        raise InputError(f"Expected one column of {what}, but found the shape {array.shape}.", "Select one column.")
    plain = (value.item() if isinstance(value, np.generic) else value for value in array.ravel())
    return [None if isinstance(value, float) and np.isnan(value) else value for value in plain]


def as_texts(values: Any) -> list[str]:
    """A missing text is blank."""
    texts = ["" if value is None else value for value in as_column(values, "texts")]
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
