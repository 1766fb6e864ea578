"""The augmenters, by name."""

from collections.abc import Callable

from bagg.augment import backtranslation, eda, google, imported, noise
from bagg.augment.recipe import Augmenter
from bagg.config import Params
from bagg.errors import InputError, suggest

AUGMENTERS: dict[str, Callable[[Params], Augmenter]] = {
    "eda": eda.eda,
    "synonym": eda.synonym,
    "insert": eda.insert,
    "swap": eda.swap,
    "delete": eda.delete,
    "opus": backtranslation.opus,
    "t5": backtranslation.t5,
    "google": google.google,
    "word2vec": noise.word2vec,
    "keyboard": noise.keyboard,
    "ocr": noise.ocr,
    "spelling": noise.spelling,
    "import": imported.imported,
}


def links(method: str) -> list[str]:
    """The augmenters in a chain such as `t5+swap`. A plain name is a chain of one."""
    for name in (names := method.split("+")):
        if name not in AUGMENTERS:
            raise InputError(f"There is no augmenter {name!r}.", suggest(name, AUGMENTERS))
    return names


def chain(method: str, params: Params) -> list[Augmenter]:
    """The first link decides how many variants there are. Each later link rewrites each of them once."""
    first, *later = links(method)
    once = params.model_copy(update={"augment": params.augment.model_copy(update={"variants": 1})})
    return [AUGMENTERS[first](params), *(AUGMENTERS[name](once) for name in later)]
