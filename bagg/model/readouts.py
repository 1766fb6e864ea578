"""A readout turns token states into one vector: a weighted sum of the tokens of some layers."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from bagg.config import Readout


class Places(NamedTuple):
    """Where each token of a pack stands. All are [chunks, tokens]."""

    real: Tensor  # not padding
    content: Tensor  # neither padding nor a special token
    from_start: Tensor  # of the whole text
    from_end: Tensor


class Rule(NamedTuple):
    layers: Callable[[int], set[int]]  # from the encoder's depth; layer 0 is the embeddings
    weights: Callable[[Places], Tensor]


def _last(depth: int) -> set[int]:
    return {depth}


def _upper_middle(depth: int) -> set[int]:
    """The last layer is bent to the task of pre-training. Grammar and tone are clearer a little below it."""
    return {3 * depth // 4, min(depth, 3 * depth // 4 + 1)}


def _fading(distance: Tensor, tokens: float) -> Tensor:
    return torch.exp(-distance.clamp(min=0) / tokens)


RULES: dict[Readout, Rule] = {
    "mean": Rule(_last, lambda at: at.real),
    "first": Rule(_last, lambda at: at.real.cumsum(1) * at.real == 1),
    "middle": Rule(_upper_middle, lambda at: at.real),
    # A mean drowns what a few words say: how a sentence starts, or what a document concludes.
    "opening": Rule(_upper_middle, lambda at: at.content * _fading(at.from_start, 1.5)),
    "ending": Rule(_upper_middle, lambda at: at.content * _fading(at.from_end, 8)),
}
