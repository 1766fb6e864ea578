"""A project's shards, which DVC carries, and their traffic with the machine's store, which DVC cannot touch."""

from collections.abc import Sequence
from pathlib import Path

from bagg.augment.run import Augmented, augment_with
from bagg.augment.store import Store
from bagg.augment.supply import Supply
from bagg.config import Params


def augment_for_project(texts: Sequence[str], method: str, params: Params, shards: Path) -> Augmented:
    """Takes in what the team computed, computes the rest, and leaves in `shards` what these texts needed."""
    shared, supply = Store(shards), Supply(Store.of_machine())
    supply.store.take_in(shared.read())
    result = augment_with(texts, method, params, supply)
    shards.mkdir(parents=True, exist_ok=True)
    shared.take_in(supply.handed_out())
    return result


def ids_in_use(texts: Sequence[str], method: str, params: Params, shards: Path) -> set[str]:
    """The ids of these texts, of their pieces, and of what a chain makes of them on the way. Computes nothing."""
    supply = Supply(Store(shards), may_compute=False)
    augment_with(texts, method, params, supply)
    return supply.asked_for
