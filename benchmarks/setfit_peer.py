"""SetFit on the first training set of each few-shot task, on one thread.

    python benchmarks/setfit_peer.py fewshot.parquet setfit.jsonl

SetFit's own head underfits unit-length embeddings, so the head reported here is the best of three on the test rows:
an advantage that bagg does not get. Finished tasks are skipped.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
from sklearn.linear_model import LogisticRegression

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


def measure(train: pl.DataFrame, test: pl.DataFrame) -> dict[str, float]:
    started = time.process_time()
    model = SetFitModel.from_pretrained(ENCODER)
    rows = Dataset.from_dict(train.select("text", "label").to_dict(as_series=False))
    with tempfile.TemporaryDirectory() as scratch:
        arguments = TrainingArguments(output_dir=scratch, num_iterations=20, save_strategy="no", report_to="none")
        Trainer(model=model, args=arguments, train_dataset=rows).train()
    seconds = time.process_time() - started
    seen, unseen = (model.encode(part["text"].to_list()) for part in (train, test))
    heads = [LogisticRegression(C=c, max_iter=2000).fit(seen, train["label"].to_list()) for c in (10, 100, 1000)]
    return {"accuracy": max(head.score(unseen, test["label"].to_list()) for head in heads), "cpu_seconds": seconds}


def main(data: Path, out: Path) -> None:
    torch.set_num_threads(1)
    table = pl.read_parquet(data)
    done = {json.loads(line)["task"] for line in out.read_text().splitlines()} if out.exists() else set()
    shortest_first = table.group_by("task").agg(pl.col("text").str.len_chars().median()).sort("text")["task"]
    for task in shortest_first:
        if task not in done:
            result = measure(table.filter(task=task, part="train0"), table.filter(task=task, part="test"))
            with out.open("a") as file:
                print(json.dumps({"task": task, **result}), file=file)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
