"""The settings of a study: each dataset, under each combination of the grid's axes."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from bagg.config import Params
from bagg.errors import InputError, suggest
from bagg.params import build

# The sections that decide each product, so that settings which differ only in later ones share it.
_SAMPLE = ("seed", "prepare")
_CLUSTERS = (*_SAMPLE, "augment")
_FITS = (*_CLUSTERS, "train")


@dataclass(frozen=True)
class Setting:
    dataset: str
    choices: Mapping[str, object]  # the value of each axis
    params: Params

    @property
    def name(self) -> str:
        return self._named(_FITS)

    @property
    def sample(self) -> str:
        """The name of its sample and splits. Settings that share these can be compared row by row."""
        return self._named(_SAMPLE)

    @property
    def clusters(self) -> str:
        return self._named(_CLUSTERS)

    def _named(self, sections: tuple[str, ...]) -> str:
        chosen = (_describe(key, value) for key, value in self.choices.items() if key.partition(".")[0] in sections)
        return " ".join([self.dataset, *chosen])


def settings(params: Params) -> list[Setting]:
    """Those that are compared. The last axis changes fastest."""
    found = {}
    for name, dataset in params.datasets.items():
        given = dict([*_axes(params.grid), *_axes(dataset.grid)])
        # In a fixed order, since DVC sees no change when keys are moved.
        axes = {key: given[key] for key in sorted(given, key=lambda key: (_FITS.index(key.partition(".")[0]), key))}
        for values in product(*axes.values()):
            setting = _setting(name, dict(zip(axes, values, strict=True)), params)
            found[setting.name] = setting
    return list(found.values())


def settings_to_prepare(params: Params) -> list[Setting]:
    """One for each table of clusters: those of the grid, and that of the `fit` stage, which no axis changes."""
    every = [*settings(params), *(Setting(name, {}, params) for name in params.fit.datasets)]
    return list({setting.clusters: setting for setting in every}.values())


def _setting(dataset: str, choices: Mapping[str, object], params: Params) -> Setting:
    varied = build(params.model_dump(by_alias=True, exclude_unset=True), choices)
    if extra := [name for name in varied.augment.methods if name not in params.augment.methods]:
        raise InputError(f"The grid uses the augmenter {extra[0]!r}, which has no stage.", "Add it to augment.methods.")
    return Setting(dataset, choices, varied)


def _axes(grid: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[object]]]:
    for name, values in grid.items():
        key = f"{prefix}{name}"
        if (section := key.partition(".")[0]) not in _FITS:
            fix = "List each variant as a dataset of its own." if section == "datasets" else suggest(section, _FITS)
            raise InputError(f"grid.{key} is not a parameter of the comparison.", fix)
        if isinstance(values, Mapping):
            yield from _axes(values, f"{key}.")
        elif isinstance(values, list | tuple) and values:
            yield key, list(values)
        else:
            raise InputError(f"grid.{key} is {values!r}, which is not an axis.", "List its values, as in [100, 200].")


def _describe(key: str, value: object) -> str:
    """`size=100`, `pool.of=probabilities`: the key without its section."""
    if isinstance(value, Mapping) and value:
        return " ".join(_describe(f"{key}.{name}", inner) for name, inner in sorted(value.items()))
    written = "default" if value == {} else json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return f"{key.partition('.')[2] or key}={written}".replace('"', "")
