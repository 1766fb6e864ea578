"""The scikit-learn face of `bagg fit`."""

import copy
import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from bagg import params
from bagg.atomic import write_bytes
from bagg.config import Params
from bagg.datasets.arrays import as_column, as_texts
from bagg.datasets.columns import as_text
from bagg.datasets.examples import Labelled, Origin, to_examples
from bagg.errors import InputError
from bagg.fitting import Fitted, fit_examples
from bagg.model import folder

log = logging.getLogger(__name__)

_DEFAULT = Params()


class BaggClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A text classifier for a hundred or so examples.

    The arguments are the flags of `bagg fit`, and `settings` takes dotted keys as `--set` does. After `fit`,
    `classes_` holds the labels and `metrics_` the content of metrics.json.
    """

    def __init__(
        self,
        encoder: str | PathLike[str] = _DEFAULT.fit.encoder,
        augment: str | Sequence[str] | None = _DEFAULT.augment.methods,
        folds: int = _DEFAULT.fit.folds,
        seed: int = _DEFAULT.seed,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.encoder = encoder
        self.augment = augment
        self.folds = folds
        self.seed = seed
        self.settings = settings

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` are values, such as a patient's id, whose rows must stay together in the estimate."""
        chosen = {
            "fit.encoder": str(self.encoder),
            "augment.methods": params.method_names(self.augment or ()),
            "fit.folds": self.folds,
            "seed": self.seed,
        }
        options = params.build(chosen, self.settings or {})
        texts, values = as_texts(X), as_column(y, "labels")
        examples, notes = to_examples(_rows(texts, values, [""] * len(texts) if groups is None else groups))
        for note in notes:
            log.warning("%s", note)
        fitted = fit_examples(examples, options, Origin.of(examples, range(len(texts)), notes))
        # Inside, labels are tidy strings. The caller gets back what they most often gave, be it 1, 1.0 or "spam ".
        spellings = Counter(zip(examples["target"], values, strict=True)).most_common()
        given = dict(pair for pair, _ in reversed(spellings))
        card = fitted.card.model_copy(update={"values": [given[label] for label in fitted.card.labels]})
        return self._adopt(replace(fitted, card=card))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """[texts, classes], in the order of `classes_`."""
        check_is_fitted(self)
        return self._fitted.model.predict(as_texts(X)).numpy()[:, self._order]

    def predict(self, X: Any) -> NDArray[Any]:
        best = self.predict_proba(X).argmax(axis=1)
        predictions: NDArray[Any] = self.classes_[best]
        return predictions

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the folder that `bagg fit` would, which `bagg predict` reads."""
        check_is_fitted(self)
        self._fitted.save(Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        model, card = folder.load(Path(path))
        metrics = Path(path, "metrics.json")
        figures = json.loads(metrics.read_bytes()) if metrics.exists() else {}
        settings = copy.deepcopy(card.parameters)  # what the arguments do not cover, so that a clone trains alike
        arguments = (settings["fit"].pop("encoder"), settings["augment"].pop("methods"), settings["fit"].pop("folds"))
        seed = settings.pop("seed")
        return cls(*arguments, seed, settings)._adopt(Fitted(model, card, figures))

    def _adopt(self, fitted: Fitted) -> Self:
        self._fitted, self.metrics_ = fitted, fitted.figures
        values = np.array(fitted.card.values)
        self._order = values.argsort()  # scikit-learn expects 2 before 10
        self.classes_ = values[self._order]
        return self

    def __getstate__(self) -> dict[str, Any]:
        """For joblib. transformers' models hold closures, so a fitted one travels as the files of its folder."""
        files = {}
        if hasattr(self, "_fitted"):
            with TemporaryDirectory() as scratch:
                self.save(saved := Path(scratch, "model"))
                files = {str(path.relative_to(saved)): path.read_bytes() for path in saved.rglob("*.*")}
        return {**{name: value for name, value in vars(self).items() if name != "_fitted"}, "files": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        files = state.pop("files")
        self.__dict__.update(state)
        if files:
            with TemporaryDirectory() as scratch:
                for name, content in files.items():
                    write_bytes(Path(scratch, name), content)
                self._fitted = self.load(scratch)._fitted

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array = True, True
        return tags


def _rows(texts: Sequence[str], labels: Sequence[object], groups: Any) -> list[Labelled]:
    columns = {"labels": labels, "groups": as_column(groups, "groups")}
    for name, column in columns.items():
        if len(column) != len(texts):
            raise InputError(f"There are {len(texts):,} texts but {len(column):,} {name}.", "Give one for each text.")
    rows = []
    for number, (text, label, group) in enumerate(zip(texts, *columns.values(), strict=True)):
        if not (text.strip() and as_text(label)):
            raise InputError(
                f"Row {number} has no {'label' if text.strip() else 'text'}.", "Fill it in or leave it out."
            )
        if not isinstance(label, str | int | float):
            raise InputError(
                f"The label in row {number} is of type {type(label).__name__}.", "Give strings or numbers."
            )
        rows.append(Labelled(number, text, as_text(label), as_text(group)))
    return rows
