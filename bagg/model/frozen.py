"""Skips the work that the unchanging parts of a transformer would repeat at every step."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from bagg.errors import InputError


class _Reached(Exception):
    """Ends a forward pass early, with the states so far."""


class Stack:
    """A network's list of layers, found by its length, since every architecture has its own name for it."""

    def __init__(self, network: Any) -> None:
        self._network = network
        depth = network.config.num_hidden_layers
        lists = (
            name for name, part in network.named_modules() if isinstance(part, nn.ModuleList) and len(part) == depth
        )
        self._path = next(lists, None)
        self._trained: nn.Module = network

    @property
    def _layers(self) -> nn.ModuleList:
        if self._path is None:
            raise InputError("This encoder's layers cannot be trained apart.", "Set `layers: null` to train them all.")
        layers: nn.ModuleList = self._network.get_submodule(self._path)
        return layers

    def train_top(self, layers: int | None) -> None:
        self._trained = self._network if layers is None else self._layers[-layers:] if layers else nn.Identity()
        self._network.requires_grad_(False)
        self._trained.requires_grad_(True)

    def start_dropout(self) -> None:
        """Only in the layers that train: the others give the same states whether or not those were remembered."""
        self._trained.train()

    def states_after(
        self, layers: set[int], inputs: Mapping[str, Tensor], start: int, below: Tensor | None
    ) -> dict[int, Tensor]:
        """Runs the network's own code. Given the states `below` the layer `start`, it leaves out the lower ones."""
        depth = self._network.config.num_hidden_layers
        if self._path and len(layers) == 1 and (only := min(layers)) < depth and below is None:
            return {only: self._input_of(only, inputs)}
        with nullcontext() if below is None else self._starting_at(start, below):
            states = self._network(**inputs, output_hidden_states=True).hidden_states
        return {layer: states[layer - depth - 1] for layer in layers}

    def _input_of(self, layer: int, inputs: Mapping[str, Tensor]) -> Tensor:
        """The states that enter this layer. The network goes no further."""

        def stop(module: nn.Module, arguments: tuple[Any, ...]) -> None:
            raise _Reached(arguments[0])

        try:
            with self._layers[layer].register_forward_pre_hook(stop):
                self._network(**inputs)
        except _Reached as reached:
            states: Tensor = reached.args[0]
            return states
        raise RuntimeError(f"layer {layer} never ran")

    @contextmanager
    def _starting_at(self, layer: int, states: Tensor) -> Iterator[None]:
        layers = self._layers
        self._network.set_submodule(self._path, layers[layer:])
        try:
            with layers[layer].register_forward_pre_hook(lambda module, inputs: (states, *inputs[1:])):
                yield
        finally:
            self._network.set_submodule(self._path, layers)


@contextmanager
def only_rows(table: nn.Embedding, ids: Collection[int]) -> Iterator[None]:
    """Shrinks a token table to the rows in use, which would otherwise be most of what a small model updates."""
    whole, padding = table.weight, table.padding_idx
    rows = torch.tensor(sorted(ids), device=whole.device)
    new_id = torch.zeros(len(whole), dtype=torch.long, device=whole.device)
    new_id[rows] = torch.arange(len(rows), device=whole.device)  # padding lands on any row, and is masked
    table.weight, table.padding_idx = nn.Parameter(whole.detach()[rows], whole.requires_grad), None
    try:
        with table.register_forward_pre_hook(lambda module, inputs: (new_id[inputs[0]],)):
            yield
    finally:
        whole.detach()[rows] = table.weight.detach()
        table.weight, table.padding_idx = whole, padding
