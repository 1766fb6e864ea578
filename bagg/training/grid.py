"""Every arm on every split of every setting. The grid keeps predictions, not weights."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

import polars as pl

from bagg import __version__, hub
from bagg.config import PLAIN, Training
from bagg.datasets import tables
from bagg.errors import InputError, count, suggest
from bagg.hashing import canonical, digest
from bagg.machine import machine
from bagg.progress import tracker
from bagg.study import Setting
from bagg.training.arms import arms_of, labels_of, to_clusters
from bagg.training.runs import Outcome, Run, Shared, code_digest, recall, record, versions
from bagg.training.workers import as_they_finish

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cell:
    """A place in the grid. Several may have the same run, as when an axis does not touch the baseline."""

    setting: str
    arm: str
    repeat: int
    run: Run
    tested: Sequence[tuple[str, str, str]]  # the role, id and label of each of the run's tests
    software: str


class Grid(NamedTuple):
    predictions: pl.DataFrame
    fits: pl.DataFrame  # apart, since they hold times, and the same seed should give the same file of predictions


def plan(setting: Setting, clusters: pl.DataFrame, splits: pl.DataFrame) -> Iterator[Cell]:
    """Within a repeat, the arms have the same split and the same seed."""
    params, train = setting.params, setting.params.train
    _check_pool(setting)
    training = Training.model_validate(train.model_dump(include=set(Training.model_fields)))
    shared = Shared(training, tuple(labels_of(clusters)), tuple(to_clusters(clusters, params.augment.methods).values()))
    encoders = [hub.exact_identity(name) for name in train.encoders]
    software = canonical({"bagg": __version__, **versions(), "encoder": ", ".join(encoders)})
    common = digest(training.model_dump(), train.epochs, shared.labels, encoders, code_digest(), machine().precision)
    label = dict(clusters.select("example_id", "target").iter_rows())
    splits = splits.filter(setting=setting.sample)
    for arm in arms_of(params):
        pool = train.pool if arm.method == "bagg" or (arm.augmenters and train.pool.tests) else PLAIN
        whole = to_clusters(clusters, arm.augmenters, pool)
        alone = whole if pool.tests else {id_: cluster.alone() for id_, cluster in whole.items()}
        as_example, as_test = ({id_: digest(astuple(c)) for id_, c in each.items()} for each in (whole, alone))
        for (repeat,), split in splits.group_by("repeat", maintain_order=True):
            rows = split.select("role", "example_id").rows()
            ids = [id_ for role, id_ in rows if role == "train"]
            tested = [(role, id_, label[id_]) for role, id_ in rows if role != "train"]
            seed = int(digest(params.seed, repeat), 16)
            content = [as_example[id_] for id_ in ids], [as_test[id_] for _, id_, _ in tested]
            key = digest(common, arm.method, pool.model_dump(), seed, content)
            examples, tests = tuple(whole[id_] for id_ in ids), tuple(alone[id_] for _, id_, _ in tested)
            run = Run(key, shared, arm.method, pool, train.epochs, seed, examples, tests)
            yield Cell(setting.name, arm.name, repeat, run, tested, software)


def _check_pool(setting: Setting) -> None:
    params, pool = setting.params, setting.params.train.pool
    if unknown := sorted(pool.weights.keys() - (known := ["original", *params.augment.methods])):
        raise InputError(f"train.pool.weights names {unknown[0]!r}, which is not enabled.", suggest(unknown[0], known))
    if pool.tests and params.prepare.unseen and not params.augment.unseen:
        raise InputError("train.pool.tests needs variants of the unseen rows too.", "Set augment.unseen to true.")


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
    epoch = sum(min(most, len(text)) for cluster in run.examples for text in cluster.views)
    return 1 + round(epoch * (run.epochs or training.updates * training.batch_size / len(run.examples)))


def _tables(cells: Sequence[Cell], outcomes: Mapping[str, Outcome]) -> Grid:
    predictions, fits = [], []
    for cell in cells:
        run, outcome, place = cell.run, outcomes[cell.run.key], (cell.setting, cell.arm, cell.repeat)
        fits.append((*place, run.key, outcome.losses, outcome.seconds, outcome.device, cell.software))
        rows = [
            (*place, *tested, run.shared.labels[scores.index(max(scores))], scores)
            for tested, scores in zip(cell.tested, outcome.scores, strict=True)
        ]
        predictions.append(tables.build("predictions", rows))
    return Grid(pl.concat(predictions), tables.build("fits", fits))
