"""The one training loop. It never learns which method it runs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor

from bagg.config import Training
from bagg.errors import InputError
from bagg.model.frozen import only_rows
from bagg.model.model import Encode, Model
from bagg.training.batching import Batch

WARM_UP = 0.1  # of the updates; the rate then falls in a straight line
PASSES_IN_MEMORY = 2


def loss(model: Model, batch: Batch, encode: Encode | None = None) -> Tensor:
    """Equation 2 of the paper on whole clusters, and equation 1 on clusters of one view each."""
    head = model.heads[batch[0].task]
    features = model.features([view for cluster in batch for view in cluster.views], encode)
    outputs = head(features, [cluster.shares for cluster in batch])  # [clusters, outputs]
    targets = head.target.encode([cluster.target for cluster in batch]).to(model.device)
    weights = torch.tensor([cluster.weight for cluster in batch], device=model.device)
    return (weights * head.target.loss(outputs, targets)).sum()


def accumulate_gradient(model: Model, batch: Batch, encode: Encode | None = None) -> Tensor:
    """Backpropagates a few whole clusters at a time, which bounds the memory and leaves the gradient as it is."""
    most = PASSES_IN_MEMORY * model.encoders[0].packing.tokens
    lengths = [model.tokens(cluster.views) for cluster in batch]
    parts: list[Batch] = []
    held = 0
    for length, cluster in sorted(zip(lengths, batch, strict=True), key=lambda pair: pair[0]):
        if not parts or held + length > most:
            parts.append([])
            held = 0
        parts[-1].append(cluster)
        held += length
    values = []
    for part in parts:
        value = loss(model, part, encode)
        value.backward()
        values.append(value.detach())
    return torch.stack(values).sum()


def fine_tune(
    model: Model, batches: Sequence[Batch], training: Training, advance: Callable[[int], None], encode: Encode
) -> list[float]:
    """Returns the loss of each batch. If `encode` gives stored features, only the heads train."""
    losses = []
    with _in_training(model, batches):
        optimizer = _optimizer(model, training)
        steps, warm = len(batches), max(1, round(WARM_UP * len(batches)))
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / warm, (steps - step) / (steps - warm + 1))
        )
        for batch in batches:
            losses.append(accumulate_gradient(model, batch, encode))
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
            optimizer.step()
            optimizer.zero_grad()
            schedule.step()
            advance(1)
    if not all(weight.isfinite().all() for weight in model.all_heads.parameters()):
        raise InputError("Training diverged: the weights are no longer numbers.", "Lower the learning rates.")
    return torch.stack(losses).tolist()


@contextmanager
def _in_training(model: Model, batches: Sequence[Batch]) -> Iterator[None]:
    texts = model.inputs([view for batch in batches for cluster in batch for view in cluster.views])
    with ExitStack() as stack:
        for encoder in model.encoders:
            used = {id_ for chunks in encoder.chunks(texts) for chunk in chunks for id_ in chunk.ids}
            stack.enter_context(only_rows(encoder.network.get_input_embeddings(), used))
            encoder.stack.start_dropout()
        stack.callback(model.eval)
        yield


def _optimizer(model: Model, training: Training) -> torch.optim.AdamW:
    tables = {encoder.network.get_input_embeddings().weight for encoder in model.encoders}
    groups = []
    rates = {model.all_encoders: training.learning_rate, model.all_heads: training.head_rate}
    for part, rate in rates.items():
        trained = [weight for weight in part.parameters() if weight.requires_grad]
        decayed = {weight for weight in trained if weight.dim() > 1} - tables
        groups += [
            {"params": [weight for weight in trained if weight in decayed], "lr": rate},
            {"params": [weight for weight in trained if weight not in decayed], "lr": rate, "weight_decay": 0.0},
        ]
    return torch.optim.AdamW(groups, weight_decay=training.weight_decay, fused=True)
