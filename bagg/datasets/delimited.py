"""Text files of rows: which character separates the cells, and whether quotes are syntax or text."""

import csv
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice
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

    quoted, spaced, literal = Dialect(separator), Dialect(separator, spaced=True), Dialect(separator, quoted=False)
    if any(cell.startswith(' "') for cells in head(literal) for cell in cells[1:]):
        quoted = min(spaced, quoted, key=lambda reading: _ragged(widths_of(reading)))
    standard = widths_of(quoted)
    # Quotes may be only text. Between tabs, where no cell needs them, even if they happen to pair up across lines.
    if (_ragged(standard) or separator == "\t") and _ignores_quotes(rows(literal)) and widths_of(literal) != standard:
        return literal
    return quoted  # if it does not fit either, its error names the line at fault


def _ignores_quotes(rows: Iterator[list[str]]) -> bool:
    """Whether, below any title, every line is a whole row and hardly any cell stands in quotes."""
    widths: Counter[int] = Counter()
    wrapped = 0
    for cells in dropwhile(lambda cells: len(cells) == 1, rows):
        widths[len(cells)] += 1
        wrapped += any(len(cell) > 1 and cell[0] == cell[-1] == '"' for cell in cells)
    return len(widths) == 1 and wrapped <= 0.05 * widths.total()


def _fit(rows: Collection[list[str]], is_name: Callable[[str], bool]) -> tuple[bool, float]:
    """Whether the split reveals a header, and the share of rows that it gives the usual number of cells."""
    widths = Counter(map(len, rows))
    header = next((cells for cells in islice(rows, 5) if len(cells) > 1), [])
    named = any(map(is_name, header)) and all(len(cell.split()) < 30 for cell in header)
    return named, widths[_usual(widths)] / len(rows) if _usual(widths) > 1 else 0


def _excused(dialect: Dialect) -> list[type[Exception]]:
    """A stray quote can cause any fault. With quotes read as text, a fault is the file's own."""
    return [InputError] if dialect.quoted else []


def _usual(widths: Counter[int]) -> int:
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _ragged(widths: Counter[int]) -> float:
    return widths.total() - widths[_usual(widths)] if widths else float("inf")
