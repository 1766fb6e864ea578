"""The arguments that several commands share, and the configuration that they add up to."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bagg import __version__, layout
from bagg.errors import InputError, suggest

from .terminal import log, warn

if TYPE_CHECKING:
    from bagg.config import Params, Source
    from bagg.datasets.examples import Reading

_READING = "Reading the file"

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV, xlsx, JSON Lines or Parquet file.")]
Text = Annotated[str | None, typer.Option(help="The column of texts, by name or position.", rich_help_panel=_READING)]
Label = Annotated[str | None, typer.Option(help="The column of labels, by name or position.", rich_help_panel=_READING)]
Group = Annotated[
    str | None,
    typer.Option(help="A column, such as patient, whose values must not straddle a split.", rich_help_panel=_READING),
]
Separator = Annotated[str | None, typer.Option(help="The character between cells.", rich_help_panel=_READING)]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, such as cp1252.", rich_help_panel=_READING)]

Augmenters = Annotated[
    str | None, typer.Option("--augment", metavar="A,B", help="Augmenters, such as eda,opus or t5+swap; or none.")
]
Protect = Annotated[list[str] | None, typer.Option(metavar="TERM", help="A term that every variant must keep.")]
Encoder = Annotated[str | None, typer.Option(metavar="ID", help="A Hugging Face encoder's id, or a folder.")]
Seed = Annotated[int | None, typer.Option(help="Fixes every random choice.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Any other parameter.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def source(path: Path, **reading: str | None) -> "Source":
    from bagg.config import Source
    from bagg.params import validate

    return validate(Source, {"path": str(path), **reading})


def read(source: "Source") -> "Reading":
    """Reads a labelled file, and says how."""
    from bagg.datasets.examples import read_labelled

    reading = read_labelled(source)
    log.info("%s", reading.summary)
    warn(reading.notes)
    return reading


def from_flags(settings: list[str] | None, augment: str | None = None, flags: Mapping[str, object] = {}) -> "Params":
    from bagg import params
    from bagg.augment.methods import links

    given = {key: value for key, value in flags.items() if value is not None}
    if augment is not None:
        given["augment.methods"] = params.method_names(augment)
    built = params.build({**given, **params.assignments(settings or ())})
    for method in built.augment.methods:
        links(method)
    return built


def from_project() -> "Params":
    from bagg import params

    loaded = params.load(layout.PARAMS)
    if not loaded.datasets:
        raise InputError(f"{layout.PARAMS} names no dataset.", "Add one under `datasets`, with a `path`.")
    for name in loaded.fit.datasets:
        if name not in loaded.datasets:
            raise InputError(f"fit.datasets names {name!r}, which is not a dataset.", suggest(name, loaded.datasets))
    if layout.VERSION.is_file() and (pinned := layout.VERSION.read_text().strip()) != __version__:
        warn([f"This is bagg {__version__}, but {layout.VERSION} says {pinned}. Update it to run every stage again."])
    return loaded
