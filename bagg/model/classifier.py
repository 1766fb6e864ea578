"""Encoders side by side under one linear head."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor, nn

from bagg.config import PLAIN, Pool, Training
from bagg.model.encoder import Encoder
from bagg.model.pooling import Pooling


class Classifier(nn.Module):
    def __init__(self, encoders: Sequence[Encoder], labels: Sequence[str], pool: Pool = PLAIN) -> None:
        super().__init__()
        self.encoders = list(encoders)
        self.registered = nn.ModuleList(encoders)
        self.labels = list(labels)
        self.blocks = [encoder.width for encoder in encoders for _ in encoder.rules]  # the features, by readout
        self.head = nn.Linear(sum(self.blocks), len(labels), device=encoders[0].network.device)
        self.pooling = Pooling(pool, sum(self.blocks)).to(self.head.weight.device)
        self.eval()

    @classmethod
    def pretrained(cls, training: Training, labels: Sequence[str], pool: Pool = PLAIN) -> Self:
        encoders = [Encoder.load(name, training.readouts, training.max_tokens) for name in training.encoders]
        return cls(encoders, labels, pool)

    def tokens(self, texts: Sequence[str]) -> list[int]:
        """How long each text is to the first encoder."""
        return [sum(len(chunk.ids) for chunk in chunks) for chunks in self.encoders[0].chunks(texts)]

    def features(self, texts: Sequence[str]) -> Tensor:
        return torch.cat([encoder(texts) for encoder in self.encoders], dim=1)

    def forward(self, views: Sequence[Sequence[str]], shares: Sequence[Sequence[float]]) -> Tensor:
        """[clusters, labels], from the views of each cluster and their fixed weights."""
        logits: Tensor = self.pooling(self.features([text for each in views for text in each]), self.head, shares)
        return logits

    @torch.no_grad()
    def predict(self, texts: Sequence[str]) -> Tensor:
        """[texts, labels]: probabilities. Each distinct text is encoded once."""
        rows = {text: n for n, text in enumerate(dict.fromkeys(texts))}
        logits: Tensor = self.head(self.features(list(rows)))
        return logits.cpu().double().softmax(dim=1)[[rows[text] for text in texts]]
