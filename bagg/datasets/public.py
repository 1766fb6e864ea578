"""The papers' public datasets: where each lives on the hub, how it is laid out, and which of its rows are used."""

import gzip
import re
import shutil
import zlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bagg import hub
from bagg.config import Dataset, Kind, Source
from bagg.datasets.columns import PARTS, as_text, named
from bagg.datasets.files import Row, Table, open_table
from bagg.datasets.labelled import Reading, labelled_rows, read_labelled
from bagg.errors import InputError, count, listing, suggest

ANY_TABLE = tuple(f"*.{kind}" for kind in ("csv", "tsv", "parquet", "jsonl", "jsonl.gz", "xlsx"))
PLAIN = ["text", "text_b", "label", "split", "group"]

Record = Mapping[str, Any]


@dataclass(frozen=True)
class Public:
    repository: str
    files: tuple[str, ...]
    columns: tuple[str, ...]
    convert: Callable[[Record, Kind | None], Record | None]  # to the columns of `PLAIN`; None leaves the row out
    kind: Kind = "class"
    official: bool = False  # whether its files' names are splits that the paper kept to
    terms: str = ""


AMAZON_CLASSES = (
    "apparel automotive beauty drugstore electronics home kitchen lawn_and_garden pet_products sports toy wireless"
).split()
NEWSGROUPS_CLASSES = (
    "comp.graphics comp.sys.ibm.pc.hardware comp.sys.mac.hardware comp.windows.x rec.autos rec.motorcycles "
    "rec.sport.baseball rec.sport.hockey sci.crypt sci.electronics sci.med sci.space"
).split()
LITCOVID_TOPICS = "Treatment,Diagnosis,Prevention,Mechanism,Transmission,Epidemic Forecasting,Case Report".split(",")


def _amazon(row: Record, kind: Kind | None) -> Record | None:
    wanted = row.get("language", "en") == "en" and row["product_category"] in AMAZON_CLASSES
    return {"text": row["review_body"], "label": row["product_category"]} if wanted else None


def _newsgroups(row: Record, kind: Kind | None) -> Record | None:
    return row if row["label"] in NEWSGROUPS_CLASSES else None


def _litcovid(row: Record, kind: Kind | None) -> Record | None:
    flags = [float(flag) for flag in re.findall(r"[\d.]+", str(row["label"]))]  # a list, or a list written as text
    if len(flags) != len(LITCOVID_TOPICS) or not set(flags) <= {0, 1}:
        raise ValueError(f"its label is {row['label']!r}, not seven flags of 0 or 1")
    topics = [topic for topic, flag in zip(LITCOVID_TOPICS, flags, strict=True) if flag]
    text = " ".join(filter(None, map(as_text, (row["title"], row["abstract"]))))
    return {"text": text, "label": topics} if kind == "labels" or len(topics) == 1 else None


def _sst5(row: Record, kind: Kind | None) -> Record:
    return {"text": row["text"], "label": row["label_text"]}


def _stsb(row: Record, kind: Kind | None) -> Record:
    return {"text": row["sentence1"], "text_b": row["sentence2"], "label": row["score"]}


def _quora(row: Record, kind: Kind | None) -> Record | None:
    label = {"0": "not duplicate", "1": "duplicate"}.get(as_text(row["label"]))  # the test split has -1
    whole = label and as_text(row["question1"]) and as_text(row["question2"])
    return {"text": row["question1"], "text_b": row["question2"], "label": label} if whole else None


PUBLIC = {
    "amazon": Public(
        "goosmanlei/amazon_reviews_multi",
        ("en/*.jsonl.gz",),
        ("review_body", "product_category"),
        _amazon,
        terms="Amazon's reviews are for academic use only, and may not be republished. The hub's copy is unofficial.",
    ),
    "newsgroups": Public("galileo-ai/20_Newsgroups_Fixed", ("*.csv",), ("text", "label"), _newsgroups),
    "litcovid": Public("KushT/LitCovid_BioCreative", ANY_TABLE, ("title", "abstract", "label"), _litcovid),
    "sst5": Public("SetFit/sst5", ("*.jsonl",), ("text", "label_text"), _sst5, official=True),
    "stsb": Public(
        "sentence-transformers/stsb", ("data/*.parquet",), ("sentence1", "sentence2", "score"), _stsb, "score", True
    ),
    "quora": Public(
        "nyu-mll/glue",
        ("qqp/train-*.parquet", "qqp/validation-*.parquet"),
        ("question1", "question2", "label"),
        _quora,
        official=True,
    ),
}


def read_dataset(dataset: Dataset) -> Reading:
    """A dataset of the pipeline: a file of the user's, or a public one from its local copy or else from the hub."""
    if not dataset.hub:
        return read_labelled(dataset)
    if dataset.hub not in PUBLIC:
        raise InputError(f"There is no public dataset {dataset.hub!r}.", suggest(dataset.hub, PUBLIC))
    public, place = PUBLIC[dataset.hub], Path(dataset.path).expanduser()
    files, form = [place] if place.is_file() else _tables_in(place), f"a local copy of {dataset.hub}"
    if len(files) == 1 and _is_plain(copy := dataset.model_copy(update={"path": str(files[0])}), public):
        return read_labelled(copy)
    if not files:
        snapshot = hub.fetch_dataset(public.repository, public.files, place)
        # The cache may hold other files of the repository, fetched for other work.
        files = [f for f in _tables_in(snapshot) if any(fnmatch(str(f.relative_to(snapshot)), p) for p in public.files)]
        place, form = Path(public.repository), f"revision {snapshot.name[:7]} on the hub"
    if not files:
        raise InputError(
            f"{public.repository} no longer holds {listing(public.files)}.", f"Put a copy in {dataset.path}."
        )
    converted = [row for file in files for row in _converted(file, dataset, public)]
    rows: list[Row] = [(n, [row.get(name) for name in PLAIN]) for n, row in enumerate(converted, 1) if row]
    notes = [public.terms] if public.terms else []
    if dropped := len(converted) - len(rows):
        notes.append(f"Left out {count(dropped, 'row')}, as the paper does.")
    source = Source(
        path=dataset.path,
        text="text",
        text_b="text_b" if any(cells[1] for _, cells in rows) else None,
        label="label",
        group=dataset.group and "group",
        kind=dataset.kind or public.kind,
        split=dataset.split if public.official else "none",
    )
    return labelled_rows(Table(place, PLAIN, lambda: iter(rows), form, tuple(notes)), source)


def _is_plain(copy: Source, public: Public) -> bool:
    """Whether it is no longer in the hub's layout, but has been made into an ordinary labelled file."""
    names = set() if copy.path.endswith(".gz") else set(open_table(copy).columns)
    return bool(not names >= set(public.columns) and names & {"text", "text_a"} and names & {"label", "score"})


def _tables_in(folder: Path) -> list[Path]:
    return sorted({path for pattern in ANY_TABLE for path in folder.rglob(pattern) if path.name[0] not in ".~"})


def _converted(file: Path, dataset: Dataset, public: Public) -> Iterator[Record | None]:
    part = next((word for word in re.split(r"[^a-z]", file.name.lower()) if word in PARTS), None)
    with TemporaryDirectory() as scratch:
        table = open_table(dataset.model_copy(update={"path": str(_unpacked(file, Path(scratch)))}))
        if missing := [name for name in public.columns if name not in table.columns]:
            raise InputError(
                f"{file} lacks {listing(missing)}, which {dataset.hub} has: its columns are {listing(table.columns)}.",
                f"Give a copy of {public.repository}, or remove `hub:` to read it as a plain labelled file.",
            )
        group = named(table.columns, dataset.group, "group") if dataset.group else ""
        for number, cells in table.rows():
            try:
                row = public.convert(given := dict(zip(table.columns, cells, strict=True)), dataset.kind)
                yield row and {**row, "split": given.get("split", part), "group": given.get(group)}
            except ValueError as error:
                raise InputError(
                    f"Row {number} of {file} is not of {dataset.hub}: {error}.", f"Give a copy of {public.repository}."
                ) from None


def _unpacked(file: Path, scratch: Path) -> Path:
    if file.suffix != ".gz":
        return file
    try:
        with gzip.open(file) as packed, (scratch / file.stem).open("wb") as plain:
            shutil.copyfileobj(packed, plain)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{file} cannot be unpacked ({error}).", "Download or copy it again.") from None
    return scratch / file.stem
