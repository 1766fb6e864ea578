"""A project's shards, which DVC carries, and their traffic with the machine's store, which DVC cannot touch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from bagg.augment import backtranslation, google
from bagg.augment.recipe import whole
from bagg.augment.run import Augmented, augment_with
from bagg.augment.store import Store
from bagg.augment.supply import Supply
from bagg.config import Params
from bagg.hashing import text_id


def augment_for_project(texts: Sequence[str], method: str, params: Params, shards: Path) -> Augmented:
    """Takes in what the team computed, computes the rest, and leaves in `shards` what these texts needed."""
    shared, supply = Store(shards), Supply(Store.of_machine())
    supply.store.take_in(shared.read())
    result = augment_with(texts, method, params, supply)
    shards.mkdir(parents=True, exist_ok=True)
    shared.take_in(supply.handed_out())
    return result


def ids_in_use(texts: Iterable[str], language: str, stores: Iterable[Store]) -> set[str]:
    """The ids of these texts, of the pieces that translators cut them into, and of what chains go on to rewrite."""
    outputs = defaultdict(list)
    for store in stores:
        for id_, text in store.read().select("text_id", "text").iter_rows():
            outputs[id_].append(text)
    used: set[str] = set()
    waiting = list(texts)
    while waiting:
        text = waiting.pop()
        spans = [*whole(text), *backtranslation.pieces(text, language), *google.pieces(text, language)]
        for id_ in (text_id(text[start:end]) for start, end in spans):
            used.add(id_)
            waiting += outputs.pop(id_, [])
    return used
