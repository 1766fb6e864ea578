"""Append-only Parquet shards of raw variants, in one folder for each recipe.

A shard is named by the hash of its bytes. Writers therefore never collide, two stores merge by holding both sets of
files, and damage shows as a name that no longer fits.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from bagg.atomic import write_bytes
from bagg.augment.recipe import Outputs
from bagg.datasets import tables
from bagg.errors import BaggError
from bagg.hashing import digest
from bagg.machine import machine

KEY = ["recipe", "text_id", "index"]


def rows_of(recipe: str, outputs: Mapping[str, Iterable[str]]) -> pl.DataFrame:
    """Rows for a store, from the candidates of each text id."""
    rows = [(id_, recipe, index, text) for id_, texts in outputs.items() for index, text in enumerate(texts)]
    return tables.build("variants", rows)


@dataclass(frozen=True)
class Store:
    root: Path

    @classmethod
    def of_machine(cls) -> Self:
        return cls(machine().cache / "variants")

    def shards(self, recipe: str | None = None) -> list[Path]:
        return sorted(self.root.glob(f"{digest(recipe) if recipe else '*'}/[!.]*.parquet"))

    def read(self, recipe: str | None = None) -> pl.DataFrame:
        return _settle(map(_read_shard, self.shards(recipe))).drop("source")

    def get(self, recipe: str, ids: Collection[str]) -> Outputs:
        rows = self.read(recipe).filter(pl.col("text_id").is_in(list(ids)))
        return dict(rows.group_by("text_id", maintain_order=True).agg("text").iter_rows())

    def append(self, rows: pl.DataFrame) -> None:
        for (recipe,), shard in rows.sort(KEY).partition_by("recipe", as_dict=True).items():
            content = tables.to_bytes("variants", shard)
            write_bytes(self.root / digest(recipe) / _name(content), content)

    def take_in(self, rows: pl.DataFrame) -> int:
        """Appends the rows that would change what is read, and counts them. With none, no byte changes."""
        if rows.is_empty():
            return 0
        held = pl.concat(self.read(recipe) for recipe in rows["recipe"].unique())
        new = _settle([held, rows]).filter(source=1)
        self.append(new)
        return len(new)

    def keep_only(self, ids: Collection[str]) -> int:
        """Drops the rows of every other text, and counts them. A shard goes only once its successor is written."""
        dropped = 0
        for path in self.shards():
            rows = _read_shard(path)
            kept = rows.filter(pl.col("text_id").is_in(list(ids)))
            if len(kept) < len(rows):
                self.append(kept)
                path.unlink()
                dropped += len(rows) - len(kept)
        return dropped


def _settle(sources: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """One list of candidates for each text and recipe, with the number of the first source that holds it.

    Where machines disagree, the list that sorts last wins as a whole, so that teammates converge.
    """
    entry = ["recipe", "text_id"]
    numbered = [rows.with_columns(source=n) for n, rows in enumerate(sources)]
    rows = pl.concat(numbered or [tables.build("variants", []).with_columns(source=0)]).sort(*KEY, "source")
    ranked = rows.with_columns(rank=pl.col("text").str.join("\0").over(*entry, "source"))
    best = ranked.filter(pl.col("rank") == pl.col("rank").max().over(entry)).drop("rank")
    return best.filter(pl.col("source") == pl.col("source").min().over(entry))


def _name(content: bytes) -> str:
    return f"{hashlib.sha256(content).hexdigest()[:32]}.parquet"


def _read_shard(path: Path) -> pl.DataFrame:
    content = path.read_bytes()
    if path.name != _name(content):
        raise BaggError(
            f"The shard {path} is damaged: its content no longer matches its name.",
            "Delete that file and run the command again. Only what no other shard holds is computed again.",
        )
    return tables.from_bytes("variants", content, path)
