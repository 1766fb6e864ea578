"""Solves for a linear head on frozen features, as Bayesian regression on the labels. docs/method.md explains it.

Nothing here is tuned by hand for a task. How far to trust each readout, and the names of the labels, is read off the
training rows by their marginal likelihood, and the confidence off their leave-one-out predictions.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from bagg.model.model import Head
from bagg.training.batching import Cluster
from bagg.training.links import LINKS, Link, posterior_mode

TRUST_SPREAD = 3.0  # prior standard deviation of a readout's log variance, and of the weight on its label names
ROWS_FOR_TRUST = 400  # more would cost their cube and change little


class Solved(NamedTuple):
    weight: Tensor  # [outputs, features]
    bias: Tensor
    held_out: Tensor  # [clusters, outputs], each from a head solved without its group


class _Trust(NamedTuple):
    variance: Tensor  # [readouts]: how much the weights on each may vary
    names: Tensor  # [readouts]: how far they lean towards the label names
    offset: Tensor  # the variance of the bias
    noise: Tensor


def solve(features: Tensor, names: Tensor | None, head: Head, clusters: Sequence[Cluster]) -> Solved:
    """`features` has a row for each cluster, and `names` one for each label."""
    target, features = head.target, features.cpu().double()
    link, targets = LINKS[target.kind], target.encode([cluster.target for cluster in clusters])
    names = features.new_zeros(target.outputs, features.shape[1]) if names is None else names.cpu().double()
    weights = torch.tensor([cluster.weight for cluster in clusters], dtype=torch.float64)
    y = link.regressand(targets, weights, target.outputs)

    solved = _regress(features, names, head.blocks, y, weights, link, clusters)
    if head.cosines:  # a few hundred pairs can mislead the full head, so it is averaged with one of the cosines alone
        only_cosines = torch.zeros_like(features)
        only_cosines[:, head.cosines] = features[:, head.cosines]
        plain = _regress(only_cosines, names, head.blocks, y, weights, link, clusters)
        solved = Solved(*((one + other) / 2 for one, other in zip(solved, plain, strict=True)))
    mixing, offset = link.calibrate(solved.held_out, targets, weights)
    return Solved(mixing @ solved.weight, mixing @ solved.bias + offset, solved.held_out @ mixing + offset)


def _regress(
    features: Tensor,
    names: Tensor,
    blocks: Sequence[int],
    y: Tensor,
    weights: Tensor,
    link: Link,
    clusters: Sequence[Cluster],
) -> Solved:
    centre, widths = features.mean(0), torch.tensor(blocks)
    scale = _scale(features - centre, blocks)
    x = (features - centre) * scale
    hints = torch.cat([normalize(part) for part in ((names - names.mean(0)) * scale).split(blocks, 1)], dim=1)
    hints = hints - hints.mean(0)

    some = torch.randperm(len(x), generator=torch.Generator().manual_seed(0))[:ROWS_FOR_TRUST]
    trust = _most_likely(x[some].split(blocks, 1), hints.split(blocks, 1), y[some], weights[some], link.constraints)

    prior = hints * trust.names.repeat_interleave(widths)  # [outputs, features]
    scaled = x * trust.variance.repeat_interleave(widths)
    precision = torch.linalg.inv(scaled @ x.T + trust.offset + torch.diag(link.caution * trust.noise / weights))
    dual = precision @ (y - x @ prior.T)  # [clusters, outputs]
    weight, bias = (prior + dual.T @ scaled) * scale, trust.offset * dual.sum(0)
    return Solved(weight, bias - weight @ centre, y - _held_out_errors(precision, dual, clusters))


def _scale(centred: Tensor, blocks: Sequence[int]) -> Tensor:
    """Tames a transformer's few huge dimensions, then gives each readout rows of length 1 on average."""
    scales = []
    for variance in centred.square().mean(0).split(blocks):
        padded = variance + 0.3 * variance.mean() + 1e-8
        scales.append((padded * (variance / padded).sum().clamp(min=1)).rsqrt())
    return torch.cat(scales)


def _most_likely(x: Sequence[Tensor], hints: Sequence[Tensor], y: Tensor, weights: Tensor, constraints: int) -> _Trust:
    kernels = torch.stack([part @ part.T for part in x], dim=-1)  # [clusters, clusters, readouts]
    likeness = torch.stack([part @ hint.T for part, hint in zip(x, hints, strict=True)], dim=-1)
    free = y.shape[1] - constraints

    def trust(z: Tensor) -> _Trust:
        """Every z has a standard normal prior."""
        variance, names, (offset, noise) = z.split([len(x), len(x), 2])
        return _Trust(
            (TRUST_SPREAD * variance - 2).exp(),
            TRUST_SPREAD * names,
            (2 * offset - 2).exp(),
            (2 * noise - 1).exp() + 1e-3,
        )

    def surprise(z: Tensor) -> Tensor:
        now = trust(z)
        root = torch.linalg.cholesky(kernels @ now.variance + now.offset + torch.diag(now.noise / weights))
        residual = torch.linalg.solve_triangular(root, y - likeness @ now.names, upper=False)
        value: Tensor = free * (residual.square().sum() / y.shape[1] / 2 + root.diagonal().log().sum())
        return value

    return trust(posterior_mode(surprise, 2 * len(x) + 2))


def _held_out_errors(precision: Tensor, dual: Tensor, clusters: Sequence[Cluster]) -> Tensor:
    """The error on each group of a head solved without it, which regression gives with no further fit."""
    members = defaultdict(list)
    for n, cluster in enumerate(clusters):
        members[cluster.group or n].append(n)
    errors = torch.empty_like(dual)
    for rows in members.values():
        errors[rows] = torch.linalg.solve(precision[rows][:, rows], dual[rows])
    return errors
