"""Encoders side by side, shared by one head for each task. A single task is a model with one head."""

from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from bagg.config import PLAIN, Architecture, Training
from bagg.model import pairs
from bagg.model.encoder import Encoder
from bagg.model.pooling import Pooling
from bagg.model.targets import Problem
from bagg.model.tokens import Text

Encode = Callable[[Sequence[Text]], Tensor]


class Head(nn.Module):
    def __init__(
        self, problem: Problem, blocks: Sequence[int], hidden: Sequence[int], cosines: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.target, self.paired = problem.target, problem.paired
        self.blocks = list(blocks)  # the widths of the parts of its features
        self.cosines = list(cosines)  # the features that are a pair's cosine under each encoder's first readout
        self.linears = [nn.Linear(*sizes) for sizes in pairwise([sum(blocks), *hidden, self.target.outputs])]
        self.layers = nn.Sequential(*[part for linear in self.linears for part in (linear, nn.GELU())][:-1])
        self.pooling = Pooling(PLAIN, sum(blocks))

    def forward(self, features: Tensor, shares: Sequence[Sequence[float]]) -> Tensor:
        """[clusters, outputs], from the features of their views and the fixed weight of each."""
        outputs: Tensor = self.pooling(features, self.layers, shares, self.target.pool_scores)
        return outputs

    def scores(self, outputs: Tensor) -> Tensor:
        return self.target.scores(outputs.cpu().double())

    @torch.no_grad()
    def randomise(self) -> None:
        for linear in self.linears:
            scale = 0.02 if linear is self.linears[-1] else (2 / linear.in_features) ** 0.5
            linear.weight.copy_(scale * torch.randn(linear.weight.shape))
            linear.bias.zero_()


class Model(nn.Module):
    def __init__(self, encoders: Sequence[Encoder], problems: Mapping[str, Problem], shape: Architecture) -> None:
        super().__init__()
        self.encoders, self.pairs = list(encoders), shape.pairs
        self.device: torch.device = encoders[0].network.device
        self.blocks = [encoder.width for encoder in encoders for _ in encoder.rules]  # of one text, by readout
        of_pair, hidden = pairs.widths(shape.pairs, self.blocks), [encoders[0].width] * shape.hidden_layers
        cosines = range(0, len(self.blocks), len(shape.readouts)) if shape.pairs == "separate" else ()
        self.heads = {
            name: Head(problem, of_pair, hidden, cosines) if problem.paired else Head(problem, self.blocks, hidden)
            for name, problem in problems.items()
        }
        # As lists, since a task may have any name, also one that a module already uses.
        self.all_encoders, self.all_heads = nn.ModuleList(encoders), nn.ModuleList(self.heads.values())
        self.to(self.device).eval()

    @classmethod
    def pretrained(cls, training: Training, problems: Mapping[str, Problem]) -> Self:
        encoders = [Encoder.load(name, training.readouts, training.max_tokens) for name in training.encoders]
        return cls(encoders, problems, training)

    def _apart(self, view: Text) -> bool:
        return isinstance(view, tuple) and self.pairs in pairs.APART

    def inputs(self, views: Sequence[Text]) -> list[Text]:
        """What the encoders read of these views, each once."""
        return list({text: None for view in views for text in (view if self._apart(view) else [view])})

    def tokens(self, views: Sequence[Text]) -> int:
        """How long they are to the first encoder."""
        return sum(len(chunk.ids) for chunks in self.encoders[0].chunks(self.inputs(views)) for chunk in chunks)

    def encode(self, inputs: Sequence[Text]) -> Tensor:
        return torch.cat([encoder(inputs) for encoder in self.encoders], dim=1)

    def features(self, views: Sequence[Text], encode: Encode | None = None) -> Tensor:
        """[views, features], for views of one task. `encode` stands in for the encoders."""
        encode = encode or self.encode
        if not self._apart(views[0]):
            return encode(views)
        row = {text: n for n, text in enumerate(self.inputs(views))}
        encoded = encode(list(row))
        left, right = (encoded[[row[view[side]] for view in views]].split(self.blocks, 1) for side in (0, 1))
        return torch.cat(pairs.APART[self.pairs](left, right), dim=1)

    @torch.no_grad()
    def predict(self, task: str, texts: Sequence[Text]) -> Tensor:
        """[texts, outputs]: probabilities, or the score. Each distinct text is encoded once."""
        head, row = self.heads[task], {text: n for n, text in enumerate(dict.fromkeys(texts))}
        outputs = head.layers(self.features(list(row))) if row else torch.empty(0, head.target.outputs)
        return head.scores(outputs)[[row[text] for text in texts]]
