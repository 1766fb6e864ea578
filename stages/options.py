"""The arguments that several commands share, and the configuration that they add up to."""

from collections.abc import Callable, Mapping
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .terminal import log, warn

if TYPE_CHECKING:
    from bagg.config import Params, Source
    from bagg.datasets.labelled import Reading

Data = Annotated[Path, typer.Argument(metavar="DATA", help="A CSV, TSV, xlsx, JSON Lines or Parquet file.")]
Augmenters = Annotated[
    str | None, typer.Option("--augment", metavar="A,B", help="Augmenters, such as eda,opus or t5+swap; or none.")
]
Protect = Annotated[list[str] | None, typer.Option(metavar="TERM", help="A term that every variant must keep.")]
Encoder = Annotated[str | None, typer.Option(metavar="ID", help="A Hugging Face encoder's id, or a folder.")]
Seed = Annotated[int | None, typer.Option(help="Fixes every random choice.")]
Settings = Annotated[list[str] | None, typer.Option("--set", metavar="SECTION.KEY=VALUE", help="Any other parameter.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


_READING_FLAGS = {
    "text": "The column of texts, by name or position.",
    "text_b": "For pairs, the column of second texts.",
    "label": "The column of labels or scores. Or several columns of 0 and 1, as a,b,c.",
    "kind": "What the labels are: class, score, or labels (several a row).",
    "split": "A column of official splits, or none to ignore one.",
    "group": "A column, such as patient, whose values must not straddle a split.",
    "separator": "The character between cells.",
    "encoding": "The file's encoding, such as cp1252.",
    "sheet": "The sheet of a workbook.",
    "header": "Whether the first row names the columns.",
}
HowToRead = Mapping[str, object]


def reads_a_file(*unwanted: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the flags that say how a file is read. It receives their values as its first argument."""
    flags = [
        Parameter(
            name,
            Parameter.KEYWORD_ONLY,
            default=typer.Option(None, help=meaning, rich_help_panel="Reading the file"),
            annotation=bool | None if name == "header" else str | None,
        )
        for name, meaning in _READING_FLAGS.items()
        if name not in unwanted
    ]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        def with_flags(**arguments: object) -> None:
            how = {flag.name: arguments.pop(flag.name) for flag in flags}
            command(how, **arguments)

        _, *own = signature(command).parameters.values()
        vars(with_flags)["__signature__"] = Signature([*own, *flags])
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *flags)}
        with_flags.__doc__ = command.__doc__
        return with_flags

    return decorate


def source(path: Path, how: HowToRead) -> "Source":
    from bagg.config import Source
    from bagg.params import validate

    return validate(Source, {"path": str(path), **how})


def read(source: "Source") -> "Reading":
    from bagg.datasets.labelled import read_labelled

    return told(read_labelled(source))


def told(reading: "Reading") -> "Reading":
    """Says how a file was read."""
    log.info("%s", reading.summary)
    warn(reading.notes)
    return reading


def from_flags(settings: list[str] | None, augment: str | None = None, flags: Mapping[str, object] = {}) -> "Params":
    from bagg import params
    from bagg.augment.methods import links

    given = {key: value for key, value in flags.items() if value is not None}
    if augment is not None:
        given["augment.methods"] = params.method_names(augment)
    built = params.build(given, params.assignments(settings or ()))
    for method in built.augment.methods:
        links(method)
    return built
