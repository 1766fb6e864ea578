"""Easy Data Augmentation (Wei and Zou, 2019), whole and one operation at a time."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from bagg.augment import edits, wordnet
from bagg.augment.recipe import Augmenter, variants_wanted
from bagg.config import Params
from bagg.errors import listing


def eda(params: Params) -> Augmenter:
    return _with_wordnet("eda", params, edits.replace, edits.insert, edits.swap, edits.delete)


def synonym(params: Params) -> Augmenter:
    return _with_wordnet("synonym", params, edits.replace)


def insert(params: Params) -> Augmenter:
    return _with_wordnet("insert", params, edits.insert)


def swap(params: Params) -> Augmenter:
    return Augmenter([edits.word_recipe("swap", params, [edits.swap])], variants_wanted(params.augment))


def delete(params: Params) -> Augmenter:
    return Augmenter([edits.word_recipe("delete", params, [edits.delete])], variants_wanted(params.augment))


def _with_wordnet(name: str, params: Params, *operations: edits.Operation) -> Augmenter:
    language = params.augment.language

    @cache
    def covered(text: str) -> bool:
        return language == "en" and wordnet.covers(text)

    recipe = edits.word_recipe(name, params, operations, lambda: wordnet.synonyms, covered, {"language": language})
    return Augmenter([recipe], variants_wanted(params.augment), partial(_uncovered, covered))


def _uncovered(covered: Callable[[str], bool], texts: Sequence[str]) -> str | None:
    foreign = [text for text in texts if not covered(text)]
    if not foreign:
        return None
    return (
        f"WordNet, which knows only English, does not cover {len(foreign):,} of {len(texts):,} texts, such as "
        f"{listing(foreign[:1])}. They get no variants: `swap`, `delete` and the translators need no dictionary."
    )
