"""Where a project keeps its files. The stages and dvc.yaml both take their paths from here."""

from pathlib import Path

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
TIMES = Path("results/times.json")
METRICS = Path("results/metrics.json")
PLOT = Path("results/arms.csv")
TABLE = Path("results/table.md")
MODEL = Path("results/model")


def table(folder: Path, name: str) -> Path:
    """The table of one dataset or augmenter."""
    return folder / f"{name}.parquet"


def reading(dataset: str) -> Path:
    """How a dataset's file was read."""
    return DOWNLOADED / f"{dataset}.json"
