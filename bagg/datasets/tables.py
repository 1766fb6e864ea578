"""The Parquet tables that stages hand to each other. docs/formats.md describes them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bagg.atomic import write_bytes
from bagg.errors import BaggError, InputError

FORMAT_VERSION = 1
_TEXT = pl.String()

_EXAMPLE = dict.fromkeys(("example_id", "text", "text_b", "group", "kind", "target", "part"), _TEXT)
_VIEW = pl.Struct(dict.fromkeys(("method", "text", "text_b"), _TEXT))
_RUN = {"setting": _TEXT, "arm": _TEXT, "repeat": pl.Int32(), "task": _TEXT}

SCHEMAS: Mapping[str, Mapping[str, pl.DataType]] = {
    "examples": _EXAMPLE,
    "splits": {"setting": _TEXT, "repeat": pl.Int32(), "example_id": _TEXT, "role": _TEXT},
    "variants": {"text_id": _TEXT, "recipe": _TEXT, "index": pl.Int32(), "text": _TEXT},
    "accepted": {"setting": _TEXT, "original": _TEXT, "variants": pl.List(_TEXT)},
    "clusters": {**_EXAMPLE, "views": pl.List(_VIEW)},
    "predictions": {
        **_RUN,
        **dict.fromkeys(("role", "example_id", "target", "prediction"), _TEXT),
        "scores": pl.List(pl.Float32),
    },
    "fits": {
        **_RUN,
        "key": _TEXT,
        "losses": pl.List(pl.Float32),
        "seconds": pl.Float64(),
        **dict.fromkeys(("device", "software"), _TEXT),
    },
}


def build(kind: str, rows: Sequence[Sequence[object]]) -> pl.DataFrame:
    """A table of this kind, from rows in the order of its schema."""
    columns = zip(*rows, strict=True) if rows else [()] * len(SCHEMAS[kind])
    return pl.DataFrame(dict(zip(SCHEMAS[kind], map(list, columns), strict=True)), schema=SCHEMAS[kind])


def to_bytes(kind: str, table: pl.DataFrame) -> bytes:
    """The same rows in the same order always give the same bytes, which is what lets DVC skip later stages."""
    arrow = table.select(pl.col(name).cast(dtype) for name, dtype in SCHEMAS[kind].items()).rechunk().to_arrow()
    sink = pa.BufferOutputStream()
    metadata = {"bagg.table": kind, "bagg.format_version": str(FORMAT_VERSION)}
    pq.write_table(arrow.replace_schema_metadata(metadata), sink, compression="zstd")
    return bytes(sink.getvalue())


def from_bytes(kind: str, content: bytes, path: Path) -> pl.DataFrame:
    try:
        metadata = pl.read_parquet_metadata(content)
        if int(metadata.get("bagg.format_version", 0)) > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer release of bagg.", "Upgrade bagg to open it.")
        if metadata.get("bagg.table") != kind:
            raise InputError(f"{path} is not a table of {kind} written by bagg.", "Delete it and run `dvc repro`.")
        return pl.read_parquet(content)
    except pl.exceptions.PolarsError as error:
        raise BaggError(f"{path} is damaged.", "Delete it and run `dvc repro`.") from error


def write(kind: str, table: pl.DataFrame, path: Path) -> None:
    write_bytes(path, to_bytes(kind, table))


def read(kind: str, path: Path) -> pl.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} does not exist yet.", "Run `dvc repro`, which runs the earlier stages first.")
    return from_bytes(kind, path.read_bytes(), path)
