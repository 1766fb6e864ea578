"""Trains one model after another on subsets of some clusters, sharing all the work that no label can influence."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence

import torch
from torch import Tensor

from bagg.config import PLAIN, Pool, Training
from bagg.model.classifier import Classifier
from bagg.model.pooling import BatchAggregation, Pooling, cluster_index
from bagg.progress import tracker
from bagg.training import loop, probe
from bagg.training.batching import Batch, Cluster, Method, as_method, equal_epochs, equal_updates

TEXTS_AT_ONCE = 64


def label_phrase(label: str) -> str:
    """`card_arrival`, `CardArrival` and `card.arrival` all read `card arrival`, give or take a capital."""
    return re.sub(r"[_.]+|(?<=[a-z])(?=[A-Z])", " ", label).strip() or label


class Learner:
    def __init__(
        self,
        training: Training,
        labels: Sequence[str],
        clusters: Iterable[Cluster],
        descriptions: Mapping[str, str] = {},
    ) -> None:
        self.training = training
        self.model = Classifier.pretrained(training, labels)
        self.phrases = [descriptions.get(label) or label_phrase(label) for label in labels]
        self.frozen: dict[str, Tensor] = {}  # features from the encoders as they were loaded
        self._pretrained: dict[Tensor, Tensor] = {}
        # All at once and in one order: a state's last bits depend on what it was packed with.
        texts = sorted({text for cluster in clusters for text in cluster.views})
        if training.head == "probe":
            self._frozen_features(texts)
        if training.updates:
            for encoder in self.model.encoders:
                encoder.prepare(texts, training.layers)
            trained = (weight for weight in self.model.registered.parameters() if weight.requires_grad)
            self._pretrained = {weight: weight.detach().clone() for weight in trained}

    def fit(
        self,
        examples: Sequence[Cluster],
        method: Method,
        seed: int,
        epochs: int | None = None,
        pool: Pool = PLAIN,
        track: Callable[[str, int], Callable[[int], None]] = tracker,
    ) -> list[float]:
        """Makes `self.model` a model of these examples alone, and returns the loss at each update."""
        device = self.model.head.weight.device
        self.model.pooling = Pooling(pool, sum(self.model.blocks)).to(device)
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
            torch.manual_seed(seed)
            self._start([cluster for example in examples for cluster in as_method(example, method)])
            if batches := self._batches(examples, method, seed, epochs):
                return loop.fine_tune(self.model, batches, self.training, track("Fine-tuning", len(batches)))
        return []

    @torch.no_grad()
    def predict(self, clusters: Sequence[Cluster]) -> Tensor:
        """[clusters, labels], from the latest fit. Their targets are not looked at."""
        texts = [text for cluster in clusters for text in cluster.views]
        features = self.model.features(texts) if self.training.updates else self._frozen_features(texts)
        logits: Tensor = self.model.pooling(features, self.model.head, [cluster.shares for cluster in clusters])
        return logits.cpu().double().softmax(dim=1)

    def _batches(self, examples: Sequence[Cluster], method: Method, seed: int, epochs: int | None) -> list[Batch]:
        if epochs and self.training.updates:
            return equal_epochs(examples, method, self.training.batch_size, epochs, seed)
        return equal_updates(examples, method, self.training.batch_size, self.training.updates, seed)

    @torch.no_grad()
    def _start(self, clusters: Sequence[Cluster]) -> None:
        for weight, pretrained in self._pretrained.items():
            weight.copy_(pretrained)
        if self.training.head == "probe":
            # The head is linear, so pooling a cluster's features pools its logits.
            views = self._frozen_features([text for cluster in clusters for text in cluster.views])
            index = cluster_index([len(cluster.views) for cluster in clusters], views.device)
            features = BatchAggregation()(views, index, views.new_tensor([s for each in clusters for s in each.shares]))
            head = probe.solve(features, self._frozen_features(self.phrases), self.model.blocks, clusters)
        else:
            head = probe.Head(0.02 * torch.randn(self.model.head.weight.shape), torch.zeros(len(self.phrases)))
        self.model.head.load_state_dict(head._asdict())

    @torch.no_grad()
    def _frozen_features(self, texts: Sequence[str]) -> Tensor:
        missing = sorted(set(texts) - self.frozen.keys(), key=lambda text: (-len(text), text))
        if missing:
            advance = tracker("Encoding", sum(map(len, missing)))
            for start in range(0, len(missing), TEXTS_AT_ONCE):
                some = missing[start : start + TEXTS_AT_ONCE]
                self.frozen.update(zip(some, self.model.features(some), strict=True))
                advance(sum(map(len, some)))
        return torch.stack([self.frozen[text] for text in texts])
