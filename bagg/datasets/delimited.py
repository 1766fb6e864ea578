"""Text files of rows: which character separates the cells, and whether quotes are syntax or text."""

import csv
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from bagg.datasets.limits import MAX_TEXT_CHARACTERS
from bagg.errors import InputError

SEPARATORS = "\t;,|"  # a rarer character that fits the rows is the better explanation, so it wins a tie
Row = tuple[int, list[str]]  # the line that it starts on, and its cells


@dataclass(frozen=True)
class Dialect:
    separator: str | None  # None: each line is one cell
    quoted: bool = True
    spaced: bool = False  # a space follows each separator


def read_rows(path: Path, encoding: str, dialect: Dialect) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_CHARACTERS))
    with path.open(encoding=encoding, newline="") as file:
        if dialect.separator is None:
            yield from ((number, [line.rstrip("\r\n")]) for number, line in enumerate(file, 1))
            return
        reader = csv.reader(
            file,
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.spaced,
            strict=True,
        )
        line = 1
        try:
            for cells in reader:
                yield line, cells
                line = reader.line_num + 1
        except csv.Error as error:
            if "field limit" in str(error):
                raise InputError(
                    f"Line {line} of {path} starts a cell of more than {MAX_TEXT_CHARACTERS:,} characters.",
                    "Shorten that text, or close its quotes if one is left open.",
                ) from None
            raise InputError(
                f'Line {line} of {path} has a quote (") that is not closed at the end of its cell.',
                'Put the whole cell in quotes and double the quotes inside it (""), or save the file as xlsx.',
            ) from None


def find_dialect(path: Path, encoding: str, separator: str | None, is_name: Callable[[str], bool]) -> Dialect:
    """The reading under which the file is most nearly a rectangle. `is_name` recognises a column's name."""

    def rows(dialect: Dialect) -> Iterator[list[str]]:
        return (cells for _, cells in read_rows(path, encoding, dialect) if any(cell.strip() for cell in cells))

    def head(dialect: Dialect) -> list[list[str]]:
        with suppress(*_excused(dialect)):
            return list(islice(rows(dialect), 500))
        return []

    def widths_of(dialect: Dialect) -> Counter[int]:
        """How many rows have each number of cells; nothing if the file cannot be read this way."""
        with suppress(*_excused(dialect)):
            return Counter(map(len, rows(dialect)))
        return Counter()

    if separator is None:
        fits = {
            mark: max(_fit(head(Dialect(mark, quoted)), is_name) for quoted in (True, False)) for mark in SEPARATORS
        }
        separator = max(fits, key=lambda mark: fits[mark])
        named, share = fits[separator]
        titled = any(is_name(cells[0]) for cells in head(Dialect(None))[:1])
        if not named and (share < 0.8 or titled):
            return Dialect(",") if widths_of(Dialect(",")).keys() == {1} else Dialect(None)

    quoted = Dialect(separator)
    readings = [quoted, replace(quoted, spaced=True), replace(quoted, quoted=False)]
    widths = {reading: widths_of(reading) for reading in readings}
    if separator == "\t" and _ragged(widths[readings[-1]]) == 0 and widths[readings[-1]] != widths[quoted]:
        return readings[-1]  # every line is a whole row, so quotes that would join lines are only text
    best = min(readings, key=lambda reading: _ragged(widths[reading]))
    # Where no reading fits, the standard one gives the error that names the line at fault.
    return best if widths[quoted] or max(widths[best], default=0) == _usual(widths[best]) else quoted


def _fit(rows: Collection[list[str]], is_name: Callable[[str], bool]) -> tuple[bool, float]:
    """Whether the split reveals a header, and the share of rows that it gives the usual number of cells."""
    widths = Counter(map(len, rows))
    header = next((cells for cells in islice(rows, 5) if len(cells) > 1), [])
    named = any(map(is_name, header)) and all(len(cell.split()) < 12 for cell in header)
    return named, widths[_usual(widths)] / len(rows) if _usual(widths) > 1 else 0


def _excused(dialect: Dialect) -> list[type[Exception]]:
    """A stray quote can cause any fault. With quotes read as text, a fault is the file's own."""
    return [InputError] if dialect.quoted else []


def _usual(widths: Counter[int]) -> int:
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _ragged(widths: Counter[int]) -> float:
    return widths.total() - widths[_usual(widths)] if widths else float("inf")
