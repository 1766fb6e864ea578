"""One fit of the grid: all that decides it, how it is carried out, and the record that saves doing it twice."""

import time
from dataclasses import astuple, dataclass, field
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path

import torch
from pydantic import BaseModel, ValidationError

from bagg import hub
from bagg.atomic import write_bytes
from bagg.config import Train
from bagg.hashing import content_digest, digest
from bagg.machine import machine
from bagg.model.device import choose_device, uses_bf16
from bagg.training.batching import Cluster, Method
from bagg.training.learner import Learner


@dataclass(frozen=True)
class Shared:
    """What all the runs of a setting have in common, and a worker therefore prepares once."""

    train: Train = field(hash=False)
    labels: tuple[str, ...]
    clusters: tuple[Cluster, ...]


@dataclass(frozen=True)
class Run:
    """It names no file, so any process can carry it out."""

    shared: Shared
    arm: str
    method: Method
    repeat: int
    seed: int
    examples: tuple[Cluster, ...]
    tests: dict[str, Cluster]  # by the examples' ids


class Outcome(BaseModel, frozen=True):
    updates: int
    seconds: float
    scores: list[list[float]]  # [tests, labels]


def carry_out(run: Run) -> Outcome:
    learner, started = learner_for(run.shared), time.perf_counter()
    updates = learner.fit(run.examples, run.method, run.seed, run.shared.train.epochs, track=lambda *_: lambda _: None)
    scores = learner.predict(list(run.tests.values())).tolist()
    return Outcome(updates=updates, seconds=time.perf_counter() - started, scores=scores)


@lru_cache(maxsize=1)
def learner_for(shared: Shared) -> Learner:
    learner = Learner(shared.train, shared.labels, shared.clusters, pool=shared.train.pool)
    torch.optim.AdamW(learner.model.head.parameters())  # the first one imports for seconds, which no arm should pay
    return learner


class Records:
    """Finished runs, in the machine's cache. Each is filed under all that could change it, so none goes stale."""

    def __init__(self, train: Train) -> None:
        package, device = Path(__file__).parents[1], torch.device(choose_device())
        self._folder = machine().cache.expanduser() / "runs"
        self._common = digest(
            train.model_dump(),
            [hub.exact_identity(name) for name in train.encoders],
            [content_digest(package / part) for part in ("model", "training", "config.py")],
            [version("torch"), version("transformers"), device.type, uses_bf16(device)],
        )

    def _path(self, run: Run) -> Path:
        examples, tests = (list(map(astuple, clusters)) for clusters in (run.examples, run.tests.values()))
        key = digest(self._common, run.shared.labels, run.method, run.seed, examples, tests)
        return self._folder / f"{key}.json"

    def get(self, run: Run) -> Outcome | None:
        try:
            return Outcome.model_validate_json(self._path(run).read_bytes())
        except (FileNotFoundError, ValidationError):  # a damaged record costs only its run
            return None

    def put(self, run: Run, outcome: Outcome) -> None:
        write_bytes(self._path(run), outcome.model_dump_json().encode())
