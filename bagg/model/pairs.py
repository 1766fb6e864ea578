"""Features of a pair whose two texts were encoded apart. Each way gives blocks of [pairs, width]."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from bagg.config import Pairs

Blocks = Sequence[Tensor]  # one for each readout


def _compared(left: Blocks, right: Blocks) -> list[Tensor]:
    """The cosine under each readout; then where the two agree, how far apart they are, and in which direction."""
    cosines = [(one * other).mean(1, keepdim=True) for one, other in zip(left, right, strict=True)]
    u, v = torch.cat([*left], dim=1), torch.cat([*right], dim=1)
    # Adam moves every weight about as far, so at equal scales thousands of features would drown the few cosines.
    return [*(20 * (cosine - 0.5) for cosine in cosines), *(wide / 10 for wide in (u * v, (u - v).abs(), u - v))]


def _concatenated(left: Blocks, right: Blocks) -> list[Tensor]:
    """The second paper's. Under a linear head, neither text can bear on how the other is judged."""
    return [*left, *right]


APART: dict[Pairs, Callable[[Blocks, Blocks], list[Tensor]]] = {"separate": _compared, "concatenate": _concatenated}


def widths(way: Pairs, blocks: Sequence[int]) -> list[int]:
    """Those of a pair's blocks, from those of one text's."""
    none = [torch.empty(0, width) for width in blocks]
    return [block.shape[1] for block in APART[way](none, none)] if way in APART else list(blocks)
