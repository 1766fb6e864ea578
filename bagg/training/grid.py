"""Every arm on every split. The grid keeps predictions, not weights."""

import logging
import multiprocessing
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from functools import lru_cache

import polars as pl
import psutil
import torch

from bagg import hub
from bagg.config import Params, Train
from bagg.datasets import tables
from bagg.errors import BaggError
from bagg.hashing import digest
from bagg.machine import machine
from bagg.model.device import choose_device
from bagg.progress import tracker
from bagg.training.arms import arms, labels_of, to_clusters
from bagg.training.batching import Cluster, Method
from bagg.training.learner import Learner

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shared:
    """What all the runs of a setting have in common, and a worker therefore prepares once."""

    train: Train
    labels: tuple[str, ...]
    pool: tuple[Cluster, ...]


@dataclass(frozen=True)
class Run:
    """One fit. It names no file, so any process can carry it out."""

    shared: Shared
    arm: str
    method: Method
    repeat: int
    seed: int
    examples: tuple[Cluster, ...]
    tests: dict[str, tuple[str, str]]  # from an example's id to its original text and its label


def plan(clusters: pl.DataFrame, splits: pl.DataFrame, params: Params) -> list[Run]:
    """Within a repeat, the arms have the same split and the same seed."""
    methods, labels = params.augment.methods, labels_of(clusters)
    pool = to_clusters(clusters, methods)
    shared = Shared(params.train, tuple(labels), tuple(pool.values()))
    runs = []
    for arm in arms(methods):
        of_arm = to_clusters(clusters, arm.augmenters)
        for (repeat,), split in splits.group_by("repeat", maintain_order=True):
            train, test = (split.filter(role=role)["example_id"] for role in ("train", "test"))
            tests = {id_: (pool[id_].views[0], labels[pool[id_].target]) for id_ in test}
            seed = int(digest(params.seed, repeat), 16)
            runs.append(Run(shared, arm.name, arm.method, repeat, seed, tuple(of_arm[id_] for id_ in train), tests))
    return runs


def run_grid(setting: str, clusters: pl.DataFrame, splits: pl.DataFrame, params: Params) -> pl.DataFrame:
    runs = plan(clusters, splits, params)
    advance = tracker(f"Training on {setting}", len(runs))
    rows = []
    for run, (updates, scores) in zip(runs, _carry_out(runs), strict=True):
        for (id_, (_, label)), row in zip(run.tests.items(), scores, strict=True):
            rows.append(
                (setting, run.arm, run.repeat, updates, id_, label, run.shared.labels[row.index(max(row))], row)
            )
        advance(1)
    return tables.build("predictions", rows)


def _fit(run: Run) -> tuple[int, list[list[float]]]:
    learner = _learner(run.shared)
    updates = learner.fit(run.examples, run.method, run.seed, run.shared.train.epochs, lambda *_: lambda _: None)
    return updates, learner.predict([text for text, _ in run.tests.values()]).tolist()


@lru_cache(maxsize=1)
def _learner(shared: Shared) -> Learner:
    return Learner(shared.train, shared.labels, shared.pool)


def _carry_out(runs: Sequence[Run]) -> Iterator[tuple[int, list[list[float]]]]:
    """Small batches keep several cores poorly fed, so each core gets a process and fits of its own."""
    workers = min(len(runs), _affordable_workers(runs[0].shared.train))
    if workers == 1:
        yield from map(_fit, runs)
        _learner.cache_clear()
        return
    threads = max(1, torch.get_num_threads() // workers)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (threads,))
    try:
        yield from pool.map(_fit, runs)
    except BrokenProcessPool:
        raise BaggError(
            "A training process was killed, most likely for lack of memory.",
            "Set BAGG_WORKERS=1, or lower train.max_tokens or train.layers.",
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once and without a traceback
    torch.set_num_threads(threads)


def _affordable_workers(train: Train) -> int:
    """Also downloads the encoders, once, before any worker asks for them."""
    weights = sum(hub.weight_bytes(name) for name in train.encoders)
    if choose_device() != "cpu":
        return 1
    each = 10 * weights + 2**30  # with gradients, AdamW's moments, a pristine copy, activations, and torch itself
    return max(1, min(machine().workers, int(psutil.virtual_memory().available) // each))
