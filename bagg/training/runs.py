"""One fit of the grid: all that decides it, how it is carried out, and the record that saves doing it twice."""

import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import torch
from pydantic import BaseModel, ValidationError

from bagg.atomic import write_bytes
from bagg.config import Pool, Training
from bagg.hashing import content_digest, digest
from bagg.machine import machine
from bagg.model.device import describe_device
from bagg.model.targets import Problem
from bagg.progress import Tracker
from bagg.training.batching import Cluster, Method, by_task
from bagg.training.learner import Learner


@dataclass(frozen=True)
class Shared:
    """What many runs have in common, and a worker therefore prepares once."""

    training: Training = field(hash=False)
    problems: dict[str, Problem] = field(hash=False)
    clusters: tuple[Cluster, ...]


@dataclass(frozen=True)
class Run:
    """It names no file but its encoder, so any process that has the encoder can carry it out."""

    key: str  # stands for all that could change its outcome
    shared: Shared
    method: Method
    pool: Pool
    epochs: int | None
    seed: int
    examples: tuple[Cluster, ...]
    tests: tuple[Cluster, ...]  # task after task


class Outcome(BaseModel, frozen=True):
    losses: dict[str, list[float]]  # for each task, one for each of its updates
    predictions: list[str]
    scores: list[list[float]]  # [tests, outputs]
    seconds: float  # of the fit, without the scoring
    device: str


class Workers(NamedTuple):
    executor: Executor
    carry_out: Callable[[Run], Outcome]
    width: int  # runs to hand over at once; each carries its texts, so a whole grid would take gigabytes


def carry_out(run: Run, track: Tracker = lambda work, total: lambda units: None) -> Outcome:
    learner, started = learner_for(run.shared), time.perf_counter()
    losses = learner.fit(run.examples, run.method, run.seed, run.epochs, run.pool, track)
    seconds, scores, predictions = time.perf_counter() - started, [], []
    for task, tests in by_task(run.tests).items():
        scores += (found := learner.predict(tests).tolist())
        predictions += [learner.model.heads[task].target.answer(row).target for row in found]
    return Outcome(losses=losses, predictions=predictions, scores=scores, seconds=seconds, device=describe_device())


@lru_cache(maxsize=1)
def learner_for(shared: Shared) -> Learner:
    learner_for.cache_clear()  # or two models would be in memory at once
    learner = Learner(shared.training, shared.problems, shared.clusters)
    torch.optim.AdamW(
        learner.model.all_heads.parameters()
    )  # the first one imports for seconds, which no arm should pay
    return learner


def versions() -> dict[str, str]:
    return {name: version(name) for name in ("torch", "transformers")}


@cache
def code_digest() -> str:
    """Stands for the code that carries out a run. A build of torch for another device counts as the same."""
    package = Path(__file__).parents[1]
    releases = [each.partition("+")[0] for each in versions().values()]
    return digest([content_digest(package / part) for part in ("model", "training")], releases)


def _record(run: Run) -> Path:
    return machine().cache / "runs" / f"{run.key}.json"


def recall(run: Run) -> Outcome | None:
    """The outcome, if any earlier grid on this machine, finished or killed, got as far as this run."""
    try:
        return Outcome.model_validate_json(_record(run).read_bytes())
    except (FileNotFoundError, ValidationError):  # a damaged record costs only its run
        return None


def record(run: Run, outcome: Outcome) -> None:
    write_bytes(_record(run), outcome.model_dump_json().encode())
