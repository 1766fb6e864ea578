"""Which row is the header, and which columns hold the text and the label."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from bagg.config import Source
from bagg.errors import InputError, listing, suggest

TEXT_NAMES = frozenset(
    "text texts sentence review comment feedback message body content document abstract utterance question query "
    "tweet".split()
)
LABEL_NAMES = frozenset("label labels class category intent topic sentiment target tag".split())
_NUMERIC = re.compile(r"-?\d[\d.,:/ TZ-]*")  # or a date
_ID_NAME = re.compile(r"(.*[ _])?(id|idx|index)|unnamed: \d+|__index_level_\d+__")

Columns = Mapping[str, Sequence[str]]  # a sample of each column's cells, by its name


def as_text(cell: object) -> str:
    """A cell without its outer spaces; empty if it holds nothing."""
    return "" if cell is None or cell != cell else str(cell).strip()  # NaN differs from itself


def fold(name: str) -> str:
    """The form in which names are compared: blind to case, spacing and Unicode's equivalent spellings."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\ufeff", "").casefold().split())


def name_test(source: Source) -> Callable[[str], bool]:
    """Recognises the usual names of columns, and those that the user gave."""
    given = {fold(name) for name in (source.text, source.label, source.group) if name and not name.isdecimal()}
    names = TEXT_NAMES | LABEL_NAMES | given
    return lambda cell: len(cell) < 200 and fold(cell) in names


@dataclass(frozen=True)
class Header:
    names: list[str]
    position: int  # of the table's first row, among the rows that are not empty
    present: bool
    guessed: bool  # from the look of the row alone


def find_header(rows: Sequence[Sequence[str]], source: Source) -> Header:
    """Looks at the first rows of a grid, none of them empty."""
    is_name = name_test(source)
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    start = next(n for n, row in enumerate(rows) if filled[n] >= min(usual, 2) and not _is_remark(row, usual))

    def names_in(position: int) -> int:
        # A label may be called "question" too, but then it comes again further down its column.
        row = rows[position]
        below = [other for other in rows[position + 1 :] if not _same_row(other, row)]
        return sum(is_name(cell) and not _recurs(cell, column, below) for column, cell in enumerate(row))

    # Only a title, a note or a row of headings can stand above a header.
    places = [n for n in range(min(len(rows), 12)) if n <= start + 1 or filled[n] > max(filled[:n])]
    position = max(places, key=lambda n: (names_in(n), filled[n]))
    known = source.header is not False and names_in(position) > (
        position == start + 1 and filled[position] <= filled[start]
    )
    position = position if known else start
    first, *below = rows[position:]
    present = known or (_looks_like_header(first, below) if source.header is None else source.header)
    if present and below and all(len(row) == len(first) + 1 and row[0].isdecimal() for row in below):
        first = ["", *first]  # R writes no name above its row numbers
    width = len(first) if present else Counter(map(len, rows[start:])).most_common(1)[0][0]
    names = [(present and first[n]) or f"column {n + 1}" for n in range(width)]
    unique = [name if name not in names[:n] else f"{name} ({n + 1})" for n, name in enumerate(names)]
    return Header(unique, position, present, guessed=present and not known and source.header is None)


def _same_row(one: Sequence[str], other: Sequence[str]) -> bool:
    return len(one) == len(other) and all(fold(a[:200]) == fold(b[:200]) for a, b in zip(one, other, strict=True))


def _is_remark(row: Sequence[str], usual: int) -> bool:
    return usual > 1 and row[0].startswith("# ") and len(row) != usual


def _recurs(cell: str, column: int, rows: Sequence[Sequence[str]]) -> bool:
    wanted = fold(cell)
    return any(len(row) > column and len(row[column]) < 200 and fold(row[column]) == wanted for row in rows)


def _looks_like_header(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Names are not numbers and do not come again as values. They are short, or they stand above numbers."""
    if len(row) > 1 and list(row) == list(map(str, range(len(row)))):
        return True  # as pandas names columns that have no names
    cells = [(column, cell) for column, cell in enumerate(row) if cell]
    if len(row) < 2 or any(_NUMERIC.fullmatch(cell) or _recurs(cell, column, below) for column, cell in cells):
        return False
    full = [other for other in below if len(other) >= len(row)]
    above_numbers = full and any(all(_NUMERIC.fullmatch(other[column]) for other in full) for column, _ in cells)
    return bool(above_numbers) or all(len(cell.split()) <= 3 for _, cell in cells)


def named(columns: Sequence[str], wanted: str, flag: str) -> str:
    """The column with this name, in any letter case, or at this position counted from 1."""
    matches = [wanted] if wanted in columns else [name for name in columns if fold(name) == fold(wanted)]
    if not matches and wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    if len(matches) != 1:
        raise InputError(
            f"There is no column {wanted!r} for {flag}: the columns are {listing(columns)}.", suggest(wanted, columns)
        )
    return matches[0]


def find_text(columns: Columns) -> str:
    """The column called `text`, or the only one that reads like prose."""
    content = _content(columns)
    prose = [name for name, cells in content.items() if _is_prose(cells) and fold(name) not in LABEL_NAMES]
    return _only("text", content, prose or list(content), TEXT_NAMES)


def find_label(columns: Columns) -> str:
    """The column called `label`, or the only one whose values repeat."""
    content = _content(columns)
    repeating = [
        name for name, cells in content.items() if fold(name) in LABEL_NAMES or 2 <= len(set(cells)) <= len(cells) * 0.6
    ]
    varied = [name for name, cells in content.items() if 2 <= len(set(cells)) < len(cells)]
    return _only("label", content, repeating or varied or list(content), LABEL_NAMES)


def _content(columns: Columns) -> dict[str, list[str]]:
    """The cells that hold something, in the columns that are neither empty nor a numbering of the rows."""
    filled = {name: [cell for cell in cells if cell] for name, cells in columns.items()}
    return {
        name: cells
        for name, cells in filled.items()
        if fold(name) in ("text", *LABEL_NAMES) or (cells and not _is_index(name, cells))
    }


def _is_index(name: str, cells: Sequence[str]) -> bool:
    numbering = len(cells) > 2 and all(map(str.isdigit, cells))
    return len(set(cells)) == len(cells) and (numbering or bool(_ID_NAME.fullmatch(fold(name))))


def _is_prose(cells: Sequence[str]) -> bool:
    if len(set(cells)) <= len(cells) / 2:  # or empty
        return False
    # Chinese, Japanese and Thai have no spaces to count.
    return fmean(len(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]|(?<!\S)[^\W\d_]", cell[:200])) for cell in cells) >= 2


def _only(role: str, content: Columns, candidates: Sequence[str], usual: frozenset[str]) -> str:
    exact = [name for name in content if re.fullmatch(rf"{role}( \(\d+\))?", fold(name))]
    familiar = [name for name in candidates if re.split(r"[ _]", fold(name))[-1] in usual]
    found = exact or familiar or candidates
    if not found:
        raise InputError(
            f"No column is left to hold the {role}.",
            "Each row needs a text and a label. If an unusual character separates them, name it with --separator.",
        )
    if len(found) > 1:
        raise InputError(
            f"The {role} could be in any of the columns {listing(found)}.",
            f"Choose one with --{role}, or with `{role}:` under the dataset in params.yaml.",
        )
    return found[0]
