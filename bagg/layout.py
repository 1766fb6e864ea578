"""Where a project keeps its files. The stages and dvc.yaml both take their paths from here."""

import re
from pathlib import Path

from bagg.hashing import digest

ONLY_TASK = "data"  # the name of a dataset that has no other beside it

PARAMS = Path("params.yaml")
VERSION = Path("bagg-version.txt")
RAW = Path("data/raw")
DOWNLOADED = Path("data/downloaded")
SAMPLES = Path("data/samples")
SPLITS = Path("data/splits.parquet")
SHARDS = Path("data/augmented")
ACCEPTED = Path("data/accepted")
CLUSTERS = Path("data/clusters")
PREDICTIONS = Path("results/predictions.parquet")
FITS = Path("results/fits.parquet")
METRICS = Path("results/metrics.json")
PLOT = Path("results/arms.csv")
TABLE = Path("results/table.md")
VERDICTS = Path("results/verdicts.csv")
REPORT = Path("results/report.html")
MODEL = Path("results/model")


def table(folder: Path, name: str) -> Path:
    """The table of one dataset or augmenter."""
    return folder / f"{name}.parquet"


def of_setting(folder: Path, name: str) -> Path:
    """The table of one setting, whose name may hold any value of an axis."""
    plain = re.fullmatch(r"[\w+=. -]{1,100}", name)
    return table(folder, name.replace(" ", ",") if plain else f"{name.split()[0]},{digest(name)}")


def account(method: str) -> Path:
    """What an augmenter made and rejected."""
    return ACCEPTED / f"{method}.json"


def reading(dataset: str) -> Path:
    """How a dataset's file was read."""
    return DOWNLOADED / f"{dataset}.json"
