"""Text classifiers from a hundred labelled examples, and a true account of how good they are."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bagg.augment.run import augment_texts
    from bagg.errors import BaggError
    from bagg.estimator import BaggClassifier, BaggRegressor
    from bagg.model.pooling import BatchAggregation

__all__ = ["BaggClassifier", "BaggError", "BaggRegressor", "BatchAggregation", "augment_texts"]
__version__ = "0.1.0"

_HOMES = {
    "BaggClassifier": "estimator",
    "BaggError": "errors",
    "BaggRegressor": "estimator",
    "BatchAggregation": "model.pooling",
    "augment_texts": "augment.run",
}


def __getattr__(name: str) -> object:
    """Imports on first use, so that `import bagg` does not wait for torch."""
    if name not in _HOMES:
        raise AttributeError(f"module 'bagg' has no attribute {name!r}")
    return getattr(import_module(f"bagg.{_HOMES[name]}"), name)
