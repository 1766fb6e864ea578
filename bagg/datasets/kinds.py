"""What a column of labels holds: classes, scores, or several labels a row. Each is tidied into one string a row."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from bagg.config import Kind
from bagg.datasets.numbers import has_fraction, is_number, read_numbers
from bagg.errors import InputError, listing

Tidied = tuple[list[str], list[str]]  # a target for each row, and notes

_LIST = re.compile(r"(?s)\[.*\]")
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'""")
_SEPARATORS = ";|\n,"


def guess_kind(labels: Sequence[str]) -> Kind:
    """Whole numbers are classes. A few stray words do not make classes of scores: they are reported as faults."""
    if all(map(_LIST.fullmatch, labels)) and any(len(_listed(label)) > 1 for label in labels):
        return "labels"
    numbers = list(filter(is_number, labels))
    return "score" if len(numbers) >= 0.8 * len(labels) and any(map(has_fraction, numbers)) else "class"


def members(kind: str, target: str) -> list[str]:
    """The labels that a target names."""
    found: list[str] = json.loads(target) if kind == "labels" else [target] if kind == "class" else []
    return found


def _classes(labels: Sequence[str], rows: Sequence[int]) -> Tidied:
    if all(map(_LIST.fullmatch, labels)):  # as labelling tools export a single choice
        for label, row in zip(labels, rows, strict=True):
            if len(_listed(label)) != 1:
                raise InputError(f"Row {row} does not have one label, but {label}.", "Mend it, or use --kind labels.")
        labels = [_listed(label)[0] for label in labels]
    spelling, notes = _one_spelling(labels)
    joined = [label for label in spelling if len(parts := _split(label)) > 1 and any(p in spelling for p in parts)]
    if joined:
        notes.append(f"Read each of {listing(joined, 2)} as one class. If it is several labels, use --kind labels.")
    return [spelling[label] for label in labels], notes


def _scores(labels: Sequence[str], rows: Sequence[int]) -> Tidied:
    return list(map(repr, read_numbers(labels, rows))), []


def _label_sets(labels: Sequence[str], rows: Sequence[int]) -> Tidied:
    plain = "".join(label for label in labels if not _LIST.fullmatch(label))
    separator = next((each for each in _SEPARATORS if each in plain), ";")
    sets = [_listed(label) if _LIST.fullmatch(label) else _split(label, separator) for label in labels]
    notes = []
    if len(set(map(len, sets))) == 1 and all(re.fullmatch(r"[01](\.0*)?", flag) for each in sets for flag in each):
        sets = [[str(n) for n, flag in enumerate(each, 1) if float(flag)] for each in sets]
        notes.append("Read each list as flags, and named the labels by their positions, from 1.")
    spelling, respelled = _one_spelling(label for each in sets for label in each)
    targets = [json.dumps(sorted({spelling[label] for label in each}), ensure_ascii=False) for each in sets]
    return targets, notes + respelled


TIDY: dict[Kind, Callable[[Sequence[str], Sequence[int]], Tidied]] = {
    "class": _classes,
    "score": _scores,
    "labels": _label_sets,
}


def _split(label: str, separators: str = _SEPARATORS) -> list[str]:
    return [part.strip() for part in re.split(f"[{separators}]", label) if part.strip()]


def _listed(label: str) -> list[str]:
    """The items of a list as JSON, Python or NumPy write it."""
    with suppress(ValueError):
        return [text for item in json.loads(label) if item is not None and (text := str(item).strip())]
    quoted = [(double or single).strip() for double, single in _QUOTED.findall(label)]
    return quoted or _split(label[1:-1], _SEPARATORS + " " * bool(re.fullmatch(r"\[[\d.\s]*\]", label)))


def _one_spelling(labels: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """Maps each label as written to the commonest spelling of the same label."""
    written = Counter(labels)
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
