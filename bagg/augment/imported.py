"""Variants made elsewhere, by a language model or a person."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from bagg.augment.quality import wording
from bagg.augment.recipe import Augmenter, Outputs, Recipe
from bagg.config import Params, Source
from bagg.datasets import columns
from bagg.datasets.files import open_table
from bagg.errors import InputError, count, listing
from bagg.hashing import digest


def imported(params: Params) -> Augmenter:
    options = params.augment.imported
    if not options.path:
        raise InputError("`import` needs a file.", "Set augment.import.path to a file of `original` and `variant`.")
    table = open_table(Source(path=options.path, text=options.original, label=options.variant))
    original, variant = (
        table.columns.index(columns.named(table.columns, name, f"augment.import.{key}"))
        for key, name in (("original", options.original), ("variant", options.variant))
    )
    given = defaultdict(list)
    for _, cells in table.rows():
        if any(map(columns.as_text, cells)):
            given[_key(columns.as_text(cells[original]))].append(columns.as_text(cells[variant]))

    def compute(texts: list[str]) -> Iterator[Outputs]:
        yield {text: given.get(_key(text), []) for text in texts}

    def unmatched(texts: Sequence[str]) -> str | None:
        strays = sorted(given.keys() - set(map(_key, texts)))
        if not strays:
            return None
        return f"{table.path} has {count(len(strays), 'original')} that no example matches: {listing(strays, 2)}."

    recipe = Recipe("import", {"method": "import", "content": digest(given)}, compute)
    return Augmenter([recipe], params.augment.variants, unmatched)


def _key(text: str) -> str:
    """A trip through a chat window or a word processor changes spacing and quotes."""
    return " ".join(wording(text))
