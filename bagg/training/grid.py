"""Carries out the runs of a study that no record holds. The grid keeps predictions, not weights."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import polars as pl

from bagg.datasets import tables
from bagg.errors import count
from bagg.model.tokens import sides
from bagg.progress import tracker
from bagg.training.plan import Cell
from bagg.training.runs import Outcome, Run, recall, record
from bagg.training.workers import as_they_finish

log = logging.getLogger(__name__)


class Grid(NamedTuple):
    predictions: pl.DataFrame
    fits: pl.DataFrame  # apart, since they hold times, and the same seed should give the same file of predictions


def missing_runs(cells: Sequence[Cell]) -> tuple[list[Run], dict[str, Outcome]]:
    """The distinct runs that remain, and the outcomes of the others by their keys."""
    runs = {cell.run.key: cell.run for cell in cells}
    outcomes = {key: outcome for key, run in runs.items() if (outcome := recall(run))}
    return [run for key, run in runs.items() if key not in outcomes], outcomes


def run_grid(cells: Sequence[Cell]) -> Grid:
    missing, outcomes = missing_runs(cells)
    log.info("%s to make, %d done before.", count(len(missing), "fit"), len(outcomes))
    advance = tracker("Training", sum(map(_work, missing)))
    for run, outcome in as_they_finish(missing):
        record(run, outcome)
        outcomes[run.key] = outcome
        advance(_work(run))
    return _tables(cells, outcomes)


def _work(run: Run) -> int:
    """Roughly the characters that a run reads, so that the time left allows for arms of unequal cost."""
    training = run.shared.training
    most = 5 * (training.max_tokens or 10**6)
    epoch = sum(min(most, len(text)) for cluster in run.examples for view in cluster.views for text in sides(view))
    return 1 + round(epoch * (run.epochs or training.updates * training.batch_size / len(run.examples)))


def _tables(cells: Sequence[Cell], outcomes: Mapping[str, Outcome]) -> Grid:
    predictions, fits = [], []
    for cell in cells:
        run, outcome, where = cell.run, outcomes[cell.run.key], (cell.setting, cell.arm, cell.repeat)
        for task, losses in outcome.losses.items():
            fits.append((*where, task, run.key, losses, outcome.seconds, outcome.device, cell.software))
        found = zip(cell.tested, run.tests, outcome.predictions, outcome.scores, strict=True)
        rows = [(*where, *place, test.target, prediction, scores) for place, test, prediction, scores in found]
        predictions.append(tables.build("predictions", rows))
    return Grid(pl.concat(predictions), tables.build("fits", fits))
