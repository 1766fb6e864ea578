"""What the study's report draws and quotes: loss curves, confusion matrices, and clusters with their edits."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
import polars as pl

from bagg.evaluation.results import Result

CURVE_POINTS = 40
CLASSES_SHOWN = 16
CLUSTERS_SHOWN, VIEWS_SHOWN, WORDS_SHOWN = 2, 2, 60  # of a dataset; of an augmenter; of a text


class Curves(NamedTuple):
    lines: dict[str, str]  # for each arm, the points of an SVG polyline in a square of side 100
    updates: int
    loss: float  # the top of the scale


def curves(results: Sequence[Result]) -> Curves | None:
    """Each arm's loss, averaged over the repeats and over neighbouring updates."""
    traces = {}
    for result in results:
        repeats = result.fits["losses"].to_list()
        if steps := min(map(len, repeats)):
            losses = np.mean([each[:steps] for each in repeats], axis=0)
            bins = np.array_split(np.arange(steps), min(steps, CURVE_POINTS))
            traces[result.arm] = [(some[-1] + 1, float(losses[some].mean())) for some in bins]
    if not traces:
        return None
    updates, top = np.max([point for trace in traces.values() for point in trace], axis=0)
    lines = {
        arm: " ".join(f"{100 * step / updates:.1f},{100 - 100 * loss / (top or 1):.1f}" for step, loss in trace)
        for arm, trace in traces.items()
    }
    return Curves(lines, int(updates), float(top))


class Confusion(NamedTuple):
    arm: str
    shares: dict[str, list[float]]  # for each label, how its rows were predicted
    left_out: int


def confusion(results: Sequence[Result]) -> Confusion | None:
    """Of the arm that scored highest, over all its repeats."""
    best = max(results, key=lambda result: result.score.mean)
    if best.kind != "class":
        return None
    rows = best.predictions.filter(role=best.role)
    sizes, cells = Counter(rows["target"]), Counter(rows.select("target", "prediction").iter_rows())
    shown = sorted(label for label, _ in sizes.most_common(CLASSES_SHOWN))
    shares = {label: [cells[label, other] / sizes[label] for other in shown] for label in shown}
    return Confusion(best.arm, shares, len(sizes) - len(shown))


class Piece(NamedTuple):
    tag: str  # `ins`, `del`, or empty for what is unchanged
    text: str


class Shown(NamedTuple):
    label: str
    views: list[tuple[str, list[list[Piece]]]]  # the method, and each text of the view


def some_clusters(table: pl.DataFrame) -> list[Shown]:
    """The first that have variants. Their ids are hashes, so nothing about them is hand-picked."""
    shown = []
    for label, views in table.filter(pl.col("views").list.len() > 1).head(CLUSTERS_SHOWN)["target", "views"].rows():
        seen: Counter[str] = Counter()
        rows = []
        for view in views:
            seen[view["method"]] += 1
            if seen[view["method"]] <= VIEWS_SHOWN:
                marked = [edits(views[0][side], view[side]) for side in ("text", "text_b") if view[side]]
                rows.append((view["method"], marked))
        shown.append(Shown(label, rows))
    return shown


def edits(original: str, variant: str) -> list[Piece]:
    """The start of the variant, with the words that it lost and gained."""
    # Compared somewhat past what is shown, so that the cut does not pass for an edit.
    old, new = (re.findall(r"\S+", text)[: 3 * WORDS_SHOWN] for text in (original, variant))
    pieces = []
    for kind, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if c < WORDS_SHOWN:
            lost, kept = old[a:b][:WORDS_SHOWN], new[c : min(d, WORDS_SHOWN)]
            pieces += [("", kept)] if kind == "equal" else [("del", lost), ("ins", kept)]
    cut = [Piece("", "…")] * (len(new) > WORDS_SHOWN)
    return [Piece(tag, " ".join(words)[: 20 * WORDS_SHOWN]) for tag, words in pieces if words] + cut
