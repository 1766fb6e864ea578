"""Scores as people write them: 3.5, 3,5, 1,200.5 and 1.200,5."""

import math
import re
import unicodedata
from collections.abc import Sequence

from bagg.errors import InputError


def _pattern(point: str, thousands: str) -> re.Pattern[str]:
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+)"
    return re.compile(rf"[-+]?(?:{whole}(?:[{point}]\d*)?|[{point}]\d+)(?:[eE][-+]?\d+)?")


_WRITTEN_WITH = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def _readings(cell: str) -> dict[str, float]:
    """Its value under each decimal mark that it could have."""
    cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-")
    return {
        point: float(re.sub(rf"[^-+eE\d{point}]", "", cell).replace(point, "."))
        for point, pattern in _WRITTEN_WITH.items()
        if pattern.fullmatch(cell)
    }


def is_number(cell: str) -> bool:
    return bool(_readings(cell))


def has_fraction(cell: str) -> bool:
    return not all(value.is_integer() for value in _readings(cell).values())


def read_numbers(cells: Sequence[str], rows: Sequence[int]) -> list[float]:
    """`1,200` is read as the column's other cells suggest. If none does, only a point is taken as decimal."""
    readings = list(map(_readings, cells))
    marks = {point for reading in readings if len(reading) == 1 for point in reading}
    hundreds = any(re.fullmatch(r"[1-9]\d\d", cell) for cell in cells)  # beside 950, 1.200 is likely 1200
    values = []
    for cell, reading, row in zip(cells, readings, rows, strict=True):
        if not reading or not all(map(math.isfinite, reading.values())):
            raise InputError(
                f"The score in row {row} is {cell[:60]!r}, which is not a number.",
                "Correct it or empty the cell. If the labels are classes, use --kind class.",
            )
        in_doubt = len(set(reading.values())) > 1
        if in_doubt and (len(marks) > 1 or (not marks and ("," in cell or hundreds))):
            raise InputError(
                f"The score in row {row} is {cell!r}, which could be {reading['.']:g} or {reading[',']:g}.",
                "Write the scores with a decimal point, and without marks for thousands.",
            )
        values.append(reading[min(marks, default=".")] if in_doubt else next(iter(reading.values())))
    return values
