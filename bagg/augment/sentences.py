"""Cuts a text into the pieces that a translator is given. What lies between them passes through untouched."""

from collections.abc import Callable, Iterator

import regex
from sentencex import get_sentence_boundaries

from bagg.augment.recipe import Span

# A sentence without the bullets, quoting marks, emoji and spaces at its ends.
_CORE = regex.compile(r"(?s)[^\s\w]*\w.*(?<![\s\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f\u200d])")
_ORNAMENT = regex.compile(r"(?:[\s>*|\u2022\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f\u200d]|[^\s\w]+\s)*+")
_WORDY = regex.compile(
    r"(?<!\S)\p{P}*+[\p{L}\p{M}'\u2019-]++(?<=[\p{L}\p{M}])\p{P}*+(?!\S)|[\p{Han}\p{Katakana}\p{Hiragana}\p{Thai}]"
)


def has_words(text: str) -> bool:
    """Given a bare number, an address or punctuation, a translator invents something."""
    return bool(_WORDY.search(text))


def sentences(text: str, language: str, fits: Callable[[str], bool]) -> list[Span]:
    """The sentences that hold words, with any that does not fit cut further."""
    spans = []
    for found in get_sentence_boundaries(language, text):
        start, end = found["start_index"], found["end_index"]
        ornament = _ORNAMENT.match(text, start, end)
        if ornament and (core := _CORE.match(text, ornament.end(), end)):
            spans += [span for span in _halves(text, core.start(), core.end(), fits) if has_words(text[slice(*span)])]
    return spans


def passages(text: str, language: str, fits: Callable[[str], bool]) -> list[Span]:
    """Runs of sentences within a paragraph, each as long as fits."""
    runs: list[Span] = []
    for start, end in sentences(text, language, fits):
        if runs and not text[runs[-1][1] : start].strip(" ") and fits(text[runs[-1][0] : end]):
            start = runs.pop()[0]
        runs.append((start, end))
    return runs


def _halves(text: str, start: int, end: int, fits: Callable[[str], bool]) -> Iterator[Span]:
    """Cuts near the middle, after a clause if there is one, or else between words."""
    if fits(text[start:end]):
        yield start, end
        return
    middle, third = (start + end) // 2, (end - start) // 3
    for gap in (r"(?<=[;:,])\s+", r"\s+", r""):
        if gaps := [match.span() for match in regex.finditer(gap, text, pos=start + third, endpos=end - third)]:
            left, right = min(gaps, key=lambda span: abs(span[0] - middle))
            yield from _halves(text, start, left, fits)
            yield from _halves(text, right, end, fits)
            return
