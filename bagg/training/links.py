"""For each kind of target, what the probe regresses on, and how its results become the head's outputs."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, one_hot

from bagg.config import Kind

BALANCE = 0.25  # a class's targets grow with this power of its rarity, or regression would neglect rare classes
MIXING_SPREAD = 0.1  # prior standard deviation of the share of one class's score that passes to another


class Link(NamedTuple):
    # From the encoded targets, their weights and the number of outputs to [clusters, outputs], of variance about 1.
    regressand: Callable[[Tensor, Tensor, int], Tensor]
    # From held-out results, the encoded targets and their weights to a matrix and an offset.
    calibrate: Callable[[Tensor, Tensor, Tensor], tuple[Tensor, Tensor]]
    constraints: int  # on each row of the regressand
    caution: float  # times the likeliest noise: the best regression follows single rows more than the best classifier


def posterior_mode(surprise: Callable[[Tensor], Tensor], size: int) -> Tensor:
    """Minimises a negative log likelihood under a standard normal prior."""
    z = torch.zeros(size, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([z], max_iter=30, history_size=10, line_search_fn="strong_wolfe")

    def bounded() -> Tensor:
        return 5 * torch.tanh(z / 5)  # so that no trial step can overflow

    def objective() -> Tensor:
        optimizer.zero_grad()
        value = surprise(bounded()) + z.square().sum() / 2
        value.backward()
        return value.detach()

    optimizer.step(objective)
    return bounded().detach()


def _one_hot(targets: Tensor, weights: Tensor, labels: int) -> Tensor:
    y = one_hot(targets, labels).double()
    y = y / (weights @ y).clamp(min=1) ** BALANCE
    y = y - y.mean(1, keepdim=True)
    return y / y.square().mean().sqrt()


def _temperature(scores: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A temperature, and some support between alike classes."""
    labels = scores.shape[1]

    def mixing(z: Tensor) -> Tensor:
        between = z[1:].view(labels, labels)
        return (z[0] + 0.7).exp() * (torch.eye(labels) + MIXING_SPREAD * (between + between.T) / 2)

    def surprise(z: Tensor) -> Tensor:
        return weights @ cross_entropy(scores @ mixing(z), targets, reduction="none")

    return mixing(posterior_mode(surprise, 1 + labels**2)), scores.new_zeros(labels)


def _centred(flags: Tensor, weights: Tensor, labels: int) -> Tensor:
    y = flags.double() - flags.double().mean(0)
    return y / y.square().mean().sqrt().clamp(min=1e-6)


def _logistic(scores: Tensor, flags: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """A slope and an offset for each label. Those of a rare label stay near the common ones."""
    labels = scores.shape[1]
    base_rates = ((weights @ flags.double() + 0.5) / (weights.sum() + 1)).logit()

    def line(z: Tensor) -> tuple[Tensor, Tensor]:
        (slope, offset), slopes, offsets = z.split([2, labels, labels])
        return (0.7 + slope + slopes / 3).exp(), base_rates + offset + offsets

    def surprise(z: Tensor) -> Tensor:
        slopes, offsets = line(z)
        losses = binary_cross_entropy_with_logits(scores * slopes + offsets, flags.double(), reduction="none")
        return weights @ losses.sum(1)

    slopes, offsets = line(posterior_mode(surprise, 2 + 2 * labels))
    return torch.diag(slopes), offsets


def _slope(scores: Tensor, targets: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """Stretches or shrinks the predictions by least squares, but never so far as to lose their order."""
    slope = (weights @ (scores * targets) + 1) / (weights @ scores.square() + 1)
    return slope.clamp(0.1, 2).view(1, 1), scores.new_zeros(1)


LINKS: dict[Kind, Link] = {
    "class": Link(_one_hot, _temperature, constraints=1, caution=3),
    "labels": Link(_centred, _logistic, constraints=0, caution=3),
    "score": Link(lambda scores, weights, outputs: scores.double(), _slope, constraints=0, caution=1),
}
