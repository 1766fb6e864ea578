"""The project in the current folder, as its stages see it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from bagg import __version__, layout
from bagg.errors import InputError, check_known

from .terminal import warn

if TYPE_CHECKING:
    import polars as pl

    from bagg.config import Params
    from bagg.study import Setting


def load() -> "Params":
    from bagg import params

    loaded = params.load(layout.PARAMS)
    if not loaded.datasets:
        raise InputError(f"{layout.PARAMS} names no dataset.", "Add one under `datasets`, with a `path`.")
    check_known(loaded.fit.task_names, loaded.datasets, "fit.datasets", "a dataset")
    if layout.VERSION.is_file() and (pinned := layout.VERSION.read_text().strip()) != __version__:
        warn([f"This is bagg {__version__}, but {layout.VERSION} says {pinned}. Update it to run every stage again."])
    return loaded


def note_unwatched(names: Iterable[str | None]) -> None:
    """DVC sees a model's name change, but not the content of its folder."""
    for name in sorted(set(filter(None, names))):
        if Path(name).expanduser().exists():
            warn([f"DVC does not watch {name}. If its content changes, run `dvc repro --force`."])


def clusters(study: Iterable["Setting"]) -> dict[str, "pl.DataFrame"]:
    from bagg.datasets import tables

    names = dict.fromkeys(task.clusters for setting in study for task in setting.tasks)
    return {name: tables.read("clusters", layout.of_setting(layout.CLUSTERS, name)) for name in names}
