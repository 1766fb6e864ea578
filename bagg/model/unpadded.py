"""BERT's layers, run on the real tokens alone. Only attention, a few percent of the work, ever sees padding."""

from typing import Any

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

# transformers builds the layers of all these from the same parts.
_LIKE_BERT = ("bert", "roberta", "xlm-roberta", "camembert")


def supports(network: Any) -> bool:
    config = network.config
    absolute = getattr(config, "position_embedding_type", "absolute") == "absolute"
    return config.model_type in _LIKE_BERT and absolute and not config.is_decoder


def states_after(
    layers: set[int], network: Any, padded: Tensor, real: Tensor, start: int, only_first: bool
) -> dict[int, Tensor]:
    """From the states that enter the layer `start` to those after each of `layers`, all [chunks, tokens, width].

    With `only_first`, the last layer computes each chunk's first token alone, and repeats it in every place.
    """
    rows, stack = _Rows(real), network.encoder.layer
    found, states = {start: padded}, rows.flat(padded)
    for n in range(start + 1, max(layers) + 1):
        cut_short = only_first and n == len(stack)
        states = _run_layer(stack[n - 1], states, rows, cut_short)
        if n in layers:
            found[n] = states.unsqueeze(1).expand(-1, real.shape[1], -1) if cut_short else rows.padded(states)
    return found


class _Rows:
    """Moves between [chunks, tokens, width] and [real tokens, width]."""

    def __init__(self, real: Tensor) -> None:
        self.shape = real.shape
        self.places = real.flatten().nonzero().squeeze(1)
        self.full = len(self.places) == real.numel()
        self.mask = None if self.full else real[:, None, None, :]
        lengths = real.sum(1)
        self.firsts = lengths.cumsum(0) - lengths

    def flat(self, padded: Tensor) -> Tensor:
        rows = padded.flatten(0, 1)
        return rows if self.full else rows.index_select(0, self.places)

    def padded(self, flat: Tensor) -> Tensor:
        rows = flat if self.full else flat.new_zeros(self.shape.numel(), flat.shape[1]).index_copy(0, self.places, flat)
        return rows.view(*self.shape, -1)


def _run_layer(layer: Any, states: Tensor, rows: _Rows, only_first: bool) -> Tensor:
    """[real tokens, width]; or [chunks, width] if only each chunk's first token is wanted, at a sixth of the work."""
    attention = layer.attention.self
    asking = states[rows.firsts] if only_first else states
    query = attention.query(asking).unsqueeze(1) if only_first else rows.padded(attention.query(asking))
    query, key, value = (
        part.unflatten(2, (attention.num_attention_heads, -1)).transpose(1, 2)  # [chunks, heads, tokens, head width]
        for part in (query, rows.padded(attention.key(states)), rows.padded(attention.value(states)))
    )
    dropout = attention.dropout.p if attention.training else 0.0
    attended = scaled_dot_product_attention(query, key, value, rows.mask, dropout).transpose(1, 2).flatten(2)
    mixed = layer.attention.output(attended[:, 0] if only_first else rows.flat(attended), asking)
    output: Tensor = layer.output(layer.intermediate(mixed), mixed)
    return output
