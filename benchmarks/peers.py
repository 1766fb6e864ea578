"""bagg's parts beside the usual way of doing the same work, in one process. Needs a quiet machine.

    python benchmarks/peers.py DATA_FOLDER

The folder holds clinc150.parquet and cfimdb.parquet, neither of which bagg was tuned on. Imports are not timed.
"""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import polars as pl
import torch
import transformers
from nlpaug.augmenter.word import RandomWordAug
from sentence_transformers import SentenceTransformer

from bagg import BaggClassifier, augment_texts
from bagg.augment.backtranslation import t5_route
from bagg.config import Train
from bagg.model.targets import Classes, Problem
from bagg.training.batching import Cluster, equal_updates
from bagg.training.learner import Learner

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
UPDATES = 4


def compare(work: str, ours: Callable[[], object], theirs: Callable[[], object]) -> None:
    seconds = []
    for side in (ours, theirs):
        started = time.perf_counter()
        side()
        seconds.append(time.perf_counter() - started)
    print(f"{work}: bagg {seconds[0]:.2f} s, peer {seconds[1]:.2f} s, {seconds[1] / seconds[0]:.1f} times", flush=True)


def edits(name: str, texts: list[str]) -> None:
    peers = [RandomWordAug(action, aug_p=0.1, aug_max=None) for action in ("swap", "delete")]
    compare(
        f"Four word edits, {name}",
        lambda: augment_texts(texts, "eda"),
        lambda: [peer.augment(texts) for peer in peers * 2],
    )


def translation(texts: list[str]) -> None:
    route = t5_route("en", "fr")

    def generate(name: str, prefix: str, sources: list[str]) -> list[str]:
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
        outputs = []
        for start in range(0, len(sources), 32):
            batch = tokenizer(
                [f"{prefix} {text}" for text in sources[start : start + 32]], padding=True, return_tensors="pt"
            )
            outputs += tokenizer.batch_decode(
                model.generate(**batch, num_beams=4, max_length=100), skip_special_tokens=True
            )
        return outputs

    augment_texts(["This one converts the models."], "t5")
    compare(
        f"Back-translation, {len(texts)} short texts",
        lambda: augment_texts(texts, "t5"),
        lambda: generate(route.back, route.back_prefix, generate(route.out, route.out_prefix, texts)),
    )


def training(texts: list[str]) -> None:
    clusters = [
        Cluster((text, *found), "ab"[n % 2])
        for n, (text, found) in enumerate(zip(texts, augment_texts(texts), strict=True))
    ]

    def plain_loop() -> None:
        tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(MINILM).train()
        optimizer = torch.optim.AdamW(model.parameters(), 5e-5, fused=True)
        for batch in equal_updates(clusters, "bagg", 8, UPDATES, 0):
            views, targets = zip(*((view, each.target) for each in batch for view in each.views), strict=True)
            inputs = tokenizer(list(views), padding=True, truncation=True, max_length=128, return_tensors="pt")
            model(**inputs, labels=torch.tensor(targets)).loss.backward()
            optimizer.step()
            optimizer.zero_grad()

    options = Train(encoder=MINILM, layers=None, updates=UPDATES)
    compare(
        "Training every layer, mixed lengths",
        lambda: Learner(options, {"": Problem(target=Classes.of("ab"))}, clusters).fit(clusters, "bagg", 0),
        plain_loop,
    )


def prediction(name: str, texts: list[str]) -> None:
    ours = BaggClassifier(MINILM, augment=None, folds=0).fit(texts[:20], ["a", "b"] * 10)
    theirs = SentenceTransformer(MINILM)
    compare(f"Prediction, {name}", lambda: ours.predict(texts), lambda: theirs.encode(texts))


def main(folder: Path) -> None:
    short, long = (
        pl.read_parquet(folder / f"{name}.parquet")["text"].sample(size, seed=0).to_list()
        for name, size in (("clinc150", 2000), ("cfimdb", 150))
    )
    for name, texts in (("2,000 short texts", short), ("150 reviews", long)):
        edits(name, texts)
        prediction(name, texts)
    training(short[:24] + long[:8])
    translation(short[:64])


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as os.environ["BAGG_CACHE"]:
        main(Path(sys.argv[1]))
