"""Raw candidates for texts: read from the store where it has them, computed and stored where it does not."""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import polars as pl

from bagg.augment.recipe import Outputs, Recipe
from bagg.augment.store import KEY, Store, rows_of
from bagg.datasets import tables
from bagg.hashing import text_id
from bagg.progress import tracker

SAVE_EVERY_SECONDS = 1.0


@dataclass
class Supply:
    """Also keeps the account of what it handed out, which is what a project shares with its team."""

    store: Store
    computed: int = 0
    reused: int = 0
    _handed_out: list[tuple[str, Outputs]] = field(default_factory=list)

    def __call__(self, recipe: Recipe, texts: Collection[str]) -> Outputs:
        ids = {text: text_id(text) for text in texts}
        found = self.store.get(recipe.key, ids.values())
        self.reused += sum(map(len, found.values()))
        missing = [text for text, id_ in ids.items() if id_ not in found]
        if missing:
            for saved in self._compute(recipe, missing):
                found |= saved
                self.computed += sum(map(len, saved.values()))
        self._handed_out.append((recipe.key, found))
        return {text: found.get(id_, []) for text, id_ in ids.items()}

    def _compute(self, recipe: Recipe, texts: list[str]) -> Iterator[Outputs]:
        advance = tracker(recipe.name, len(texts))
        unsaved: Outputs = {}
        saved_at = time.monotonic()
        try:
            for outputs in recipe.compute(texts):
                unsaved |= {text_id(text): candidates for text, candidates in outputs.items()}
                advance(len(outputs))
                if time.monotonic() - saved_at > SAVE_EVERY_SECONDS:
                    self.store.append(rows_of(recipe.key, unsaved))
                    yield unsaved
                    unsaved, saved_at = {}, time.monotonic()
        finally:  # also when the service fails, or the user presses Ctrl-C
            self.store.append(rows_of(recipe.key, unsaved))
        yield unsaved

    def handed_out(self) -> pl.DataFrame:
        rows = (rows_of(recipe, outputs) for recipe, outputs in self._handed_out)
        return pl.concat([tables.build("variants", []), *rows]).unique(KEY)
