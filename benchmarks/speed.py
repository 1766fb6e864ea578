"""The time and memory of whole commands on the first training set of each few-shot task. Needs a quiet machine.

    python benchmarks/speed.py fewshot.parquet

Each command starts with an empty store. The models must already be downloaded.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
FITS = {
    "default, no estimate": (["--folds", "0"], {}),
    # On one thread, as benchmarks/setfit_peer.py runs.
    "MiniLM, one thread": (["--folds", "0", "--encoder", MINILM], {"OMP_NUM_THREADS": "1"}),
}


def measure(train: pl.DataFrame, flags: list[str], environment: dict[str, str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        train.select("text", "label").write_csv(Path(scratch, "train.csv"))
        command = [Path(sys.executable).with_name("bagg"), "fit", "train.csv", "--out", "model", *flags]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        started = time.perf_counter()
        process = subprocess.Popen(
            command, cwd=scratch, env=os.environ | {"BAGG_CACHE": scratch} | environment, **quiet
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    return f"{time.perf_counter() - started:.1f} s, {usage.ru_maxrss / 2**20:.1f} GB"


if __name__ == "__main__":
    first_sets = pl.read_parquet(sys.argv[1]).filter(part="train0")
    for name, (flags, environment) in FITS.items():
        for (task,), train in first_sets.group_by("task", maintain_order=True):
            print(f"{name}: {task}: {measure(train, flags, environment)}", flush=True)
