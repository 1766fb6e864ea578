"""From examples to a model and its account. `bagg fit`, the `fit` stage and the estimator all come through here."""

import json
import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from bagg import __version__
from bagg.augment.run import augment_all
from bagg.config import Fit, Params
from bagg.datasets import clusters as cluster_tables
from bagg.datasets.columns import fold
from bagg.datasets.examples import Origin, lone_classes
from bagg.datasets.limits import MAX_FIT_EXAMPLES
from bagg.datasets.splits import draw_folds, draw_sample
from bagg.errors import InputError, suggest
from bagg.evaluation.estimate import HeldOut, estimate
from bagg.evaluation.report import fit_report
from bagg.model import folder
from bagg.model.classifier import Classifier
from bagg.progress import tracker
from bagg.training.arms import labels_of, to_clusters
from bagg.training.batching import Cluster
from bagg.training.learner import Learner

log = logging.getLogger(__name__)

_NOT_OF_A_FIT: dict[str, Any] = {
    "datasets": True,
    "train": True,
    "grid": True,
    "prepare": {"repeats", "test_share", "unseen"},
    "fit": {"datasets"},
}


@dataclass(frozen=True)
class Fitted:
    model: Classifier
    card: folder.Card
    figures: dict[str, Any]  # the content of metrics.json

    def save(self, path: Path) -> None:
        documents = {}
        if self.figures:  # a model that was loaded without its metrics has none
            documents = {"metrics.json": json.dumps(self.figures, indent=2), "report.html": fit_report(self.figures)}
        folder.save(self.model, self.card, path, documents)


def fit_examples(examples: pl.DataFrame, params: Params, origin: Origin) -> Fitted:
    """The pipeline's prepare, augment, merge and fit, with no files in between."""
    if changed := sorted(params.train.model_fields_set):
        raise InputError(f"train.{changed[0]} is for the pipeline's comparison, not for a fit.", "Set it under `fit`.")
    sample, notes = draw_sample(examples, params.prepare, params.seed)
    for note in notes:
        log.warning("%s", note)
    _check_size(sample)
    accepted = {result.method: result.table() for result in augment_all(sample["text"].to_list(), params)}
    clusters = cluster_tables.merge(sample, accepted)
    return fit_clusters(clusters, params, origin.noting(notes))


def fit_clusters(table: pl.DataFrame, params: Params, origin: Origin) -> Fitted:
    _check_size(table)
    options, labels = params.fit, labels_of(table)
    clusters = to_clusters(_without_long_eda(table, options.max_eda_words), params.augment.methods)
    made, used = int(table["views"].list.len().sum()) - len(table), sum(len(c.views) - 1 for c in clusters.values())
    if used < made:
        log.info("Using %d of %d variants: texts over %d words go without eda's.", used, made, options.max_eda_words)
    learner = Learner(options, labels, clusters.values(), _descriptions(options, labels))
    folds = draw_folds(table, options.folds, params.seed) if options.folds else []
    held_out = cross_validate(learner, clusters, folds, params.seed)
    learner.fit(list(clusters.values()), "bagg", params.seed)

    figures = {
        **(estimate(held_out, origin.rows) if held_out else {"accuracy": None}),
        "examples": len(table),
        "folds": len(folds),
        "labels": dict(sorted(Counter(table["target"]).items())),
        "not_evaluated": lone_classes(table),
        "notes": origin.notes,
        "settings": {
            "encoder": ", ".join(options.encoders),
            "augment": ", ".join(params.augment.methods) or "none",
            "variants used": used,
            **options.model_dump(include={"head", "updates", "folds"}),
            "seed": params.seed,
            "bagg": __version__,
        },
    }
    card = folder.Card(
        labels=labels,
        values=[*labels],
        text_column=origin.text_column,
        encoders=options.encoders,
        readouts=list(options.readouts),
        max_tokens=options.max_tokens,
        parameters=params.model_dump(mode="json", by_alias=True, exclude=_NOT_OF_A_FIT),
    )
    return Fitted(learner.model, card, figures)


def cross_validate(
    learner: Learner, clusters: Mapping[str, Cluster], folds: Sequence[set[str]], seed: int
) -> list[HeldOut]:
    """Each fold is a whole fit, so that whatever a fit tunes, it tunes without the fold's rows."""
    held_out, labels = [], learner.model.labels
    advance = tracker("Cross-validating", len(folds))
    for ids in folds:
        tested = {id_: clusters[id_] for id_ in sorted(ids)}
        groups = {cluster.group for cluster in tested.values()}
        learner.fit([cluster for cluster in clusters.values() if cluster.group not in groups], "bagg", seed)
        scores = learner.predict([cluster.alone() for cluster in tested.values()]).tolist()
        held_out += [
            HeldOut(id_, cluster.views[0], cluster.group, labels[cluster.target], dict(zip(labels, row, strict=True)))
            for (id_, cluster), row in zip(tested.items(), scores, strict=True)
        ]
        advance(1)
    return held_out


def _without_long_eda(table: pl.DataFrame, most_words: int | None) -> pl.DataFrame:
    if not most_words:
        return table
    others = pl.col("views").list.filter(pl.element().struct.field("method") != "eda")
    is_long = pl.col("text").str.count_matches(r"\S+") > most_words
    return table.with_columns(views=pl.when(is_long).then(others).otherwise("views"))


def _check_size(examples: pl.DataFrame) -> None:
    if len(examples) > MAX_FIT_EXAMPLES:
        raise InputError(
            f"There are {len(examples):,} examples, and bagg, which is made for small data, fits {MAX_FIT_EXAMPLES:,}.",
            "Fit on a sample with prepare.size, as in --set prepare.size=2000.",
        )


def _descriptions(options: Fit, labels: Sequence[str]) -> dict[str, str]:
    known = {fold(label): label for label in labels}
    for label in options.descriptions:
        if fold(label) not in known:
            raise InputError(f"fit.descriptions names {label!r}, which no example has.", suggest(label, labels))
    return {known[fold(label)]: phrase for label, phrase in options.descriptions.items()}
