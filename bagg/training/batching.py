"""All that tells baseline, standard and BAGG apart: what counts as a cluster, and which clusters share a step."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from typing import Literal, Self

from bagg.errors import InputError
from bagg.model.tokens import Text

Method = Literal["baseline", "standard", "bagg"]


@dataclass(frozen=True)
class Cluster:
    """Views whose outputs are pooled before the loss. View 0 is the original."""

    views: tuple[Text, ...]
    target: str
    group: str = ""
    task: str = ""
    weight: float = 1.0
    uneven: tuple[float, ...] = ()  # each view's share in the pooling, if they are not equal

    @property
    def shares(self) -> tuple[float, ...]:
        return self.uneven or (1.0,) * len(self.views)

    def alone(self, view: int = 0) -> Self:
        return replace(self, views=(self.views[view],), uneven=())


Batch = list[Cluster]  # of one task; its loss is the weighted sum over the clusters


def as_method(cluster: Cluster, method: Method) -> list[Cluster]:
    """What a method makes of one example. The weights add up to the example's, however many variants it has."""
    if method == "standard":
        return [
            replace(cluster.alone(n), weight=cluster.weight / len(cluster.views)) for n in range(len(cluster.views))
        ]
    return [cluster.alone() if method == "baseline" else cluster]


def by_task(clusters: Sequence[Cluster]) -> dict[str, list[Cluster]]:
    tasks: dict[str, list[Cluster]] = {}
    for cluster in clusters:
        tasks.setdefault(cluster.task, []).append(cluster)
    return tasks


def mixed(
    tasks: Mapping[str, Sequence[Cluster]],
    shares: Mapping[str, float],
    method: Method,
    size: int,
    updates: int,
    seed: int,
) -> list[Batch]:
    """Each task gets its share of the updates, evenly spread, however many examples it has."""
    turns = sorted(((n + 0.5) / shares.get(task, 1), task) for task in tasks for n in range(updates))[:updates]
    order = [task for _, task in turns]
    if updates and (starved := sorted(tasks.keys() - order)):
        raise InputError(
            f"{starved[0]} would get none of the {updates} updates.", "Raise them, or its share in `tasks`."
        )
    batches = {task: iter(equal_updates(own, method, size, order.count(task), seed)) for task, own in tasks.items()}
    return [next(batches[task]) for task in order]


def equal_updates(examples: Sequence[Cluster], method: Method, size: int, updates: int, seed: int) -> list[Batch]:
    """Each step takes `size` examples; for standard, as many texts as those hold, from anywhere in the epoch."""
    size = min(size, len(examples))
    order, stream = _stream(examples, "bagg", seed), _stream(examples, method, seed)
    batches = []
    for _ in range(updates):
        clusters = sum(len(as_method(example, method)) for example in islice(order, size))
        batches.append(_scaled(list(islice(stream, clusters)), 1 / size))
    return batches


def equal_epochs(examples: Sequence[Cluster], method: Method, size: int, epochs: int, seed: int) -> list[Batch]:
    """The common practice, which gives standard augmentation several times as many updates as the others."""
    batches = []
    for epoch in range(epochs):
        clusters = _shuffled(examples, method, seed, epoch)
        scale = len(clusters) / len(examples) / size
        batches += [_scaled(clusters[start : start + size], scale) for start in range(0, len(clusters), size)]
    return batches


def _scaled(clusters: Batch, scale: float) -> Batch:
    return [replace(cluster, weight=cluster.weight * scale) for cluster in clusters]


def _stream(examples: Sequence[Cluster], method: Method, seed: int) -> Iterator[Cluster]:
    return chain.from_iterable(_shuffled(examples, method, seed, epoch) for epoch in count())


def _shuffled(examples: Sequence[Cluster], method: Method, seed: int, epoch: int) -> list[Cluster]:
    """Originals draw from their own generator, so that every method meets them in the same order."""
    originals, variants = (random.Random(f"{seed} {epoch} {kind}") for kind in ("originals", "variants"))
    ranked = [
        ((variants if n else originals).random(), cluster)
        for example in examples
        for n, cluster in enumerate(as_method(example, method))
    ]
    return [cluster for _, cluster in sorted(ranked, key=lambda pair: pair[0])]
