"""Every arm on every split. The grid keeps predictions, not weights."""

import logging
import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from statistics import median
from typing import NamedTuple

import polars as pl
import psutil
import torch

from bagg import hub
from bagg.config import Params, Train
from bagg.datasets import tables
from bagg.errors import BaggError, InputError, count, suggest
from bagg.hashing import digest
from bagg.machine import machine
from bagg.model.device import choose_device
from bagg.progress import tracker
from bagg.training.arms import arms, labels_of, to_clusters
from bagg.training.runs import Outcome, Records, Run, Shared, carry_out, learner_for

log = logging.getLogger(__name__)


class Grid(NamedTuple):
    predictions: pl.DataFrame
    seconds: dict[str, float]  # of one fit of each arm; apart, so that the same seed gives the same predictions file


def plan(clusters: pl.DataFrame, splits: pl.DataFrame, params: Params) -> list[Run]:
    """Within a repeat, the arms have the same split and the same seed."""
    methods, pool = params.augment.methods, params.train.pool
    if unknown := sorted(pool.weights.keys() - (known := ["original", *methods])):
        raise InputError(f"train.pool.weights names {unknown[0]!r}, which is not enabled.", suggest(unknown[0], known))
    shared = Shared(params.train, tuple(labels_of(clusters)), tuple(to_clusters(clusters, methods).values()))
    runs = []
    for arm in arms(methods):
        of_arm = to_clusters(clusters, arm.augmenters, pool)
        for (repeat,), split in splits.group_by("repeat", maintain_order=True):
            train, test = (split.filter(role=role)["example_id"] for role in ("train", "test"))
            tests = {id_: of_arm[id_] if pool.tests else of_arm[id_].alone() for id_ in test}
            seed = int(digest(params.seed, repeat), 16)
            runs.append(Run(shared, arm.name, arm.method, repeat, seed, tuple(of_arm[id_] for id_ in train), tests))
    return runs


def run_grid(setting: str, clusters: pl.DataFrame, splits: pl.DataFrame, params: Params) -> Grid:
    """Carries out only the runs that no earlier grid, finished or killed, has recorded."""
    runs, records = plan(clusters, splits, params), Records(params.train)
    outcomes = {n: outcome for n, run in enumerate(runs) if (outcome := records.get(run))}
    missing = {n: run for n, run in enumerate(runs) if n not in outcomes}
    log.info("%s: %s to make, %d done before.", setting, count(len(missing), "fit"), len(outcomes))
    advance = tracker(f"Training on {setting}", len(missing))
    for n, outcome in _as_they_finish(missing, params.train):
        records.put(runs[n], outcome)
        outcomes[n] = outcome
        advance(1)

    rows, seconds = [], defaultdict(list)
    for n, run in enumerate(runs):
        seconds[run.arm].append(outcomes[n].seconds)
        for (id_, cluster), scores in zip(run.tests.items(), outcomes[n].scores, strict=True):
            label, prediction = run.shared.labels[cluster.target], run.shared.labels[scores.index(max(scores))]
            rows.append((setting, run.arm, run.repeat, outcomes[n].updates, id_, label, prediction, scores))
    return Grid(tables.build("predictions", rows), {arm: median(times) for arm, times in seconds.items()})


def _as_they_finish(runs: Mapping[int, Run], train: Train) -> Iterator[tuple[int, Outcome]]:
    """Small batches keep several cores poorly fed, so each core gets a process and fits of its own."""
    workers = min(len(runs), _affordable_workers(train))
    if workers <= 1:
        yield from ((n, carry_out(run)) for n, run in runs.items())
        learner_for.cache_clear()
        return
    threads = max(1, torch.get_num_threads() // workers)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (threads,))
    try:
        futures = {pool.submit(carry_out, run): n for n, run in runs.items()}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    except BrokenProcessPool:
        raise BaggError(
            "A training process was killed, most likely for lack of memory.",
            "Set BAGG_WORKERS=1, or lower train.max_tokens or train.layers. Finished fits are kept.",
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once and without a traceback
    torch.set_num_threads(threads)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """Or a killed run would leave its workers waiting for ever, each with a model in memory."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _affordable_workers(train: Train) -> int:
    weights = sum(hub.weight_bytes(name) for name in train.encoders)
    if choose_device() != "cpu":
        return 1
    each = 10 * weights + 2**30  # with gradients, AdamW's moments, a pristine copy, activations, and torch itself
    return max(1, min(machine().workers, int(psutil.virtual_memory().available) // each))
