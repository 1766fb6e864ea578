"""Encoders side by side under one linear head."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from bagg.config import Training
from bagg.model.encoder import Encoder
from bagg.model.pooling import BatchAggregation


class Classifier(nn.Module):
    def __init__(self, encoders: Sequence[Encoder], labels: Sequence[str]) -> None:
        super().__init__()
        self.encoders = list(encoders)
        self.registered = nn.ModuleList(encoders)
        self.labels = list(labels)
        self.blocks = [encoder.width for encoder in encoders for _ in encoder.rules]  # the features, by readout
        self.head = nn.Linear(sum(self.blocks), len(labels), device=encoders[0].network.device)
        self.pool = BatchAggregation()
        self.eval()

    @classmethod
    def pretrained(cls, training: Training, labels: Sequence[str]) -> Self:
        return cls([Encoder.load(name, training.readouts, training.max_tokens) for name in training.encoders], labels)

    def tokens(self, texts: Sequence[str]) -> list[int]:
        """How long each text is to the first encoder."""
        return [sum(len(chunk.ids) for chunk in chunks) for chunks in self.encoders[0].chunks(texts)]

    def features(self, texts: Sequence[str]) -> Tensor:
        return torch.cat([encoder(texts) for encoder in self.encoders], dim=1)

    def pooled(self, outputs: Tensor, clusters: Sequence[Sequence[str]]) -> Tensor:
        """One row for each cluster, from one for each of their views."""
        index = torch.tensor([n for n, views in enumerate(clusters) for _ in views], device=outputs.device)
        pooled: Tensor = self.pool(outputs, index, len(clusters))
        return pooled

    def forward(self, clusters: Sequence[Sequence[str]]) -> Tensor:
        """[clusters, labels]: the mean of the logits of each cluster's views."""
        return self.pooled(self.head(self.features([text for views in clusters for text in views])), clusters)

    @torch.no_grad()
    def probabilities(self, features: Tensor) -> Tensor:
        logits: Tensor = self.head(features)
        return logits.cpu().double().softmax(dim=1)

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> Tensor:
        """[texts, labels]. Each distinct text is encoded once."""
        rows = {text: n for n, text in enumerate(dict.fromkeys(texts))}
        return self.probabilities(self.features(list(rows)))[[rows[text] for text in texts]]
