"""Pairs, scores, several labels and several tasks, through the loop, the commands and the estimators."""

import json
import pickle
import random
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import torch
from scipy import stats
from sklearn.base import clone, is_regressor
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer
from transformers import AutoTokenizer

from bagg import BaggClassifier, BaggError, BaggRegressor, layout
from bagg.config import Train
from bagg.datasets import tables
from bagg.evaluation import measures, metrics
from bagg.model.model import Model
from bagg.model.targets import Labels, Problem, Score
from bagg.training import loop
from bagg.training.batching import Cluster, equal_updates, mixed
from bagg.training.learner import Learner

from .helpers import ABC, MINILM, bagg, downloaded, edit_params, read_csv, refusal, run, write_csv
from .test_study import through

WORDS = "card transfer phone money account rate cash fee".split()


def overlapping(n, seed=0):
    """Pairs of four words each, scored by how many they share."""
    rng = random.Random(seed)
    pairs = [(rng.sample(WORDS, 4), rng.sample(WORDS, 4)) for _ in range(n)]
    return [(" ".join(a), " ".join(b)) for a, b in pairs], [len({*a} & {*b}) + 0.5 for a, b in pairs]


def tagged(n, seed=0):
    """Texts whose labels are those of the first three words that they hold."""
    rng = random.Random(seed)
    texts = [rng.sample(WORDS, 3) for _ in range(n)]
    return [" ".join(words) for words in texts], [sorted({*words} & {*WORDS[:3]}) for words in texts]


def test_a_joint_pair_is_what_transformers_makes_of_it(tiny_encoder):
    pairs = [("my card is lost", "where is it"), ("card " * 100, "my phone")]
    model = Model.pretrained(Train(encoder=tiny_encoder, pairs="joint", readouts=["first"]), ABC)
    inputs = AutoTokenizer.from_pretrained(tiny_encoder)(
        *map(list, zip(*pairs, strict=True)), padding=True, truncation=True, max_length=64, return_tensors="pt"
    )
    expected = model.encoders[0].network(**inputs).last_hidden_state[:, 0]
    torch.testing.assert_close(model.features(pairs), expected, atol=1e-4, rtol=0)


def test_on_scores_bagg_is_the_standard_loss_less_the_variance_within_the_cluster(tiny_encoder, few):
    model = Model.pretrained(Train(encoder=tiny_encoder), {"": Problem(target=Score(mean=2, spread=4))})
    cluster = Cluster(tuple(text for text, _ in few[::6]), "4.0")
    outputs = model.heads[""].layers(model.features(cluster.views))
    standard, pooled = (loop.loss(model, *equal_updates([cluster], m, 1, 1, 0)) for m in ("standard", "bagg"))
    torch.testing.assert_close(standard, (outputs - 0.5).square().mean())
    torch.testing.assert_close(pooled, standard - outputs.var(correction=0))


def test_the_mix_follows_the_shares_and_not_the_sizes():
    tasks = {
        name: [Cluster((f"{n}",), "a", task=name) for n in range(size)] for name, size in [("big", 900), ("small", 9)]
    }
    order = [{cluster.task for cluster in batch} for batch in mixed(tasks, {"small": 2}, "bagg", 4, 30, 0)]
    assert order == [{"small"}, {"big"}, {"small"}] * 10
    with pytest.raises(BaggError, match="big would get none"):
        mixed(tasks, {"small": 100}, "bagg", 4, 30, 0)


def test_the_frozen_phase_trains_the_hidden_layers_and_leaves_the_encoder(tiny_encoder, few):
    examples = [Cluster((text,), "abc"[n // 12]) for n, (text, _) in enumerate(few)]

    def trained(updates):
        learner = Learner(
            Train(encoder=tiny_encoder, hidden_layers=2, frozen_updates=150, updates=updates), ABC, examples
        )
        before = [weight.clone() for weight in learner.model.all_encoders.parameters()]
        losses = learner.fit(examples, "bagg", 0)[""]
        assert [linear.out_features for linear in learner.model.heads[""].linears] == [32, 32, 3]
        return losses, all(map(torch.equal, before, learner.model.all_encoders.parameters()))

    (alone, unchanged), (both, still) = trained(0), trained(2)
    assert (unchanged, still, len(both)) == (True, False, 152)
    assert both[:150] == alone
    assert sum(alone[-20:]) < 0.9 * sum(alone[:20])


def test_the_scores_are_scipys_and_scikit_learns():
    rng = np.random.default_rng(0)
    x = rng.integers(5, size=60).astype(float)
    y = x + rng.normal(size=60)
    expected = {"pearson": stats.pearsonr(x, y)[0], "spearman": stats.spearmanr(x, y)[0]}
    assert measures.MEASURES["score"].scores(x.astype(str), y.astype(str)) == pytest.approx(expected)
    truth, found = tagged(60)[1], tagged(60, seed=1)[1]
    flags = [MultiLabelBinarizer(classes=WORDS[:3]).fit_transform(each) for each in (truth, found)]
    assert measures.MEASURES["labels"].scores(*([*map(json.dumps, each)] for each in (truth, found))) == pytest.approx(
        {f"{average}_f1": f1_score(*flags, average=average) for average in ("micro", "macro")}
    )


def test_the_intervals_of_a_correlation_and_of_micro_f1_hold_their_level():
    rng, groups, held = np.random.default_rng(0), list(map(str, range(60))), Counter()
    for _ in range(400):
        x, noise = rng.normal(size=(2, 60))
        _, low, high = metrics.score_interval(measures.pearson(x, 0.8 * x + 0.6 * noise), groups, -1)
        held["pearson"] += low < 0.8 < high
        truth = rng.random((60, 2)) < 0.5
        sets = (
            [json.dumps(np.flatnonzero(r).tolist()) for r in f] for f in (truth, truth ^ (rng.random((60, 2)) < 0.2))
        )
        _, low, high = metrics.score_interval(measures.micro_f1(*sets), groups, 0)
        held["f1"] += low < 0.8 < high
    assert min(held.values()) / 400 > 0.93


def test_a_regressor_of_pairs_is_a_scikit_learn_estimator_and_beats_concatenation(tiny_encoder):
    model, (pairs, scores) = BaggRegressor(tiny_encoder, augment=None, folds=0), overlapping(90)
    assert is_regressor(model)
    separate = cross_val_score(model, np.array(pairs), scores, cv=2, error_score="raise").mean()
    joined = clone(model).set_params(settings={"fit.pairs": "concatenate"})
    assert separate > 0.4 > 0.1 > cross_val_score(joined, pairs, scores, cv=2).mean()
    model.fit(pd.DataFrame(pairs), pd.Series(scores)).save("model")
    for copy in (BaggRegressor.load("model"), pickle.loads(pickle.dumps(model))):
        assert np.array_equal(copy.predict(pairs), model.predict(pairs))
    with pytest.raises(BaggError, match="two columns, for pairs"):
        model.predict(["one text"])
    with pytest.raises(BaggError, match="Load it with BaggRegressor"):
        BaggClassifier.load("model")
    with pytest.raises(BaggError, match="Row 1 has no second text"):
        model.fit([("a", "b"), ("c", None)], [1, 2])
    with pytest.raises(BaggError, match="row 1 is 'high', which is not a number"):
        model.fit(["a", "b"], [1, "high"])


def test_several_labels_come_back_in_the_form_that_they_were_given(tiny_encoder):
    model, (texts, labels), (new, truth) = BaggClassifier(tiny_encoder, None, folds=0), tagged(80), tagged(20, seed=1)
    assert model.fit(texts, labels).score(new, truth) > 0.8
    as_lists, probabilities = model.predict(new), model.predict_proba(new)
    flags = MultiLabelBinarizer(classes=[*model.classes_, "never"])
    model.fit(texts, pd.DataFrame(flags.fit_transform(labels), columns=flags.classes_)).save("model")
    model = BaggClassifier.load("model")
    assert np.array_equal(model.predict(new), flags.transform(as_lists))
    assert np.array_equal(model.predict_proba(new)[:, :3], probabilities)
    assert model.fit(texts, flags.transform(labels)).predict(new).shape == (20, 4)
    assert model.predict([]).shape == (0, 4)
    assert model.fit(texts, np.eye(2)[[len(text) % 2 for text in texts]]).predict(new).shape == (20, 2)


def test_thresholds_are_chosen_inside_the_folds(tiny_encoder, monkeypatch):
    seen, choose = [], Labels.after_training
    monkeypatch.setattr(Labels, "after_training", lambda *given: seen.append(len(given[2]())) or choose(*given))
    texts, labels = tagged(30)
    write_csv(
        "in.csv", [(f"{text} {n}", json.dumps(own)) for n, (text, own) in enumerate(zip(texts, labels, strict=True))]
    )
    assert "micro-F1" in bagg("fit", "in.csv", "--out", "model", "--encoder", tiny_encoder, "--folds", 3).stdout
    assert seen == [20, 20, 20, 30]


def test_a_threshold_follows_what_gives_the_best_f1():
    targets, scores = ['["a"]'] * 40 + ["[]"] * 60, torch.tensor([[0.32]] * 40 + [[0.1]] * 60)
    target = Labels(labels=["a"]).after_training(targets, lambda: scores)
    assert [target.answer([score]).plain for score in (0.32, 0.1)] == [["a"], []]


@pytest.fixture
def files(few):
    pairs, scores = overlapping(40)
    return [
        write_csv("intent.csv", few),
        write_csv(
            "alike.csv", [(*pair, s) for pair, s in zip(pairs, scores, strict=True)], ("text_a", "text_b", "score")
        ),
        write_csv("train.csv", [(text, json.dumps(own)) for text, own in zip(*tagged(40), strict=True)]),
    ]


def test_one_saved_model_predicts_any_of_its_tasks(files, tiny_encoder, browser):
    settings = ["fit={updates: 6, tasks: {alike: 2}}", "augment.datasets={alike: [swap]}"]
    flags = ["--encoder", tiny_encoder, "--folds", 2, "--augment", "swap", *(f"--set={each}" for each in settings)]
    said = bagg("fit", *files, "--out", "model", *flags).stdout
    assert all(line in said for line in ("alike: Expect a Pearson", "intent: Expect", "micro-F1"))
    figures = json.loads(Path("model/metrics.json").read_text())["tasks"]
    assert [name for name, task in figures.items() if task["settings"]["variants used"]] == ["alike"]
    assert [path.name for path in Path("model").glob("encoder*")] == ["encoder-0"]
    assert browser("model/report.html", 360)[0].locator(".verdict").count() == 3

    for file in files:
        bagg("predict", "model", file, "--out", f"{file.stem}-out.csv", "--task", file.stem)
    rows = read_csv("alike-out.csv")
    assert list(rows[0]) == ["text_a", "text_b", "score", "prediction"]
    expected = BaggRegressor.load("model", task="alike").predict([(row["text_a"], row["text_b"]) for row in rows])
    assert [float(row["prediction"]) for row in rows] == pytest.approx(expected)
    rows = read_csv("train-out.csv")
    expected = BaggClassifier.load("model", task="train").predict([row["text"] for row in rows])
    assert [json.loads(row["prediction"]) for row in rows] == expected.tolist()

    command = ["predict", "model", "intent.csv", "--out", "out.csv"]
    assert "Choose one with --task" in refusal(*command)
    assert "Did you mean 'intent'?" in refusal(*command, "--task", "intnet")
    assert "Name the two with --text and --text-b" in refusal(*command, "--task", "alike")
    write_csv("half.csv", [("my card", "a fee"), ("my card", "")], ("text_a", "text_b"))
    assert (
        "1 row (3) had only one text"
        in bagg("predict", "model", "half.csv", "--out", "out.csv", "--task", "alike").stderr
    )
    assert [bool(row["prediction"]) for row in read_csv("out.csv")] == [True, False]


@pytest.fixture
def project(files, tiny_encoder):
    bagg("init", "--dir", ".")
    small = {"train.encoder": tiny_encoder, "train.updates": 6, "prepare": {"repeats": 2}, "augment.methods": ["swap"]}
    datasets = {file.stem: {"path": file.name} for file in files}
    edit_params({**small, "datasets": datasets, "train.tasks": dict.fromkeys(datasets, 1), "train.pairs": "joint"})


def test_a_multitask_study_shows_where_each_augmenter_was_applied(project, browser, tiny_encoder):
    grids = [{"augment": {"datasets": [[], ["alike"]]}}, {"train": {"hidden_layers": [1], "arms": [["baseline"]]}}]
    edit_params({"grid": grids, "fit": {"datasets": ["alike+intent"], "encoder": tiny_encoder, "folds": 0}})
    assert "fit@alike+intent" in run("dvc", "stage", "list")
    said = through("download", "prepare", "augment swap", "merge", "train", "evaluate", "fit")
    assert "8 fits to make" in said  # in 2 repeats: the baseline once, two arms on `alike`, and the deeper head
    assert set(tables.read("fits", layout.FITS)["losses"].list.len()) == {2}
    figures = json.loads(layout.METRICS.read_text())
    assert [
        list(figures[f"{task} in alike+intent+train datasets=[alike]"]["bagg-swap"]) for task in ("alike", "train")
    ] == [
        ["pearson", "spearman"],
        ["micro_f1", "macro_f1"],
    ]
    page, _ = browser(layout.REPORT, 360)
    assert [page.locator(each).count() for each in (".matrix", ".matrix tr", "polyline")] == [3, 12, 21]
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert BaggRegressor.load(layout.MODEL, task="alike").predict([("card fee", "card fee")]).shape == (1,)


def test_a_text_that_one_task_tests_is_not_shown_to_another(project, few, monkeypatch):
    rows = [(text, len(text) % 2, n // 2) for n, (text, _) in enumerate(few)]
    write_csv("train.csv", rows, ("text", "label", "author"))
    edit_params({"datasets.train.group": "author"})
    seen, fit = [], Learner.fit
    monkeypatch.setattr(Learner, "fit", lambda self, rows, *a, **k: seen.append(rows) or fit(self, rows, *a, **k))
    edit_params({"train.arms": ["baseline"], "prepare.repeats": 1})
    through("download", "prepare", "augment swap", "merge", "train")
    tested = tables.read("predictions", layout.PREDICTIONS)["example_id"].to_list()
    samples = (
        tables.read("examples", path).filter(pl.col("example_id").is_in(tested)) for path in layout.SAMPLES.iterdir()
    )
    texts = {text for sample in samples for text in sample["text"]}
    assert len(texts & {text for text, _ in few}) > 8
    assert not texts & {cluster.views[0] for cluster in seen[0]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"train.tasks.intnet": 1}, "train.tasks names 'intnet', which is not a dataset.\nDid you mean 'intent'?"),
        ({"augment.datasets": ["alik"]}, "augment.datasets names 'alik'"),
        ({"augment.datasets": {"alike": ["eda"]}}, "augment.datasets.alike names 'eda', which is not enabled"),
        ({"train.epochs": 2}, "Use train.updates"),
        ({"fit.datasets": ["alike", "intent"]}, "as in [alike+intent]"),
        ({"fit.hidden_layers": 1}, "a probe has no hidden layers"),
    ],
)
def test_a_bad_task_names_its_key(project, changes, message):
    edit_params(changes)
    assert message in refusal("stage", "prepare")


def test_on_sts_a_fit_is_no_worse_than_its_encoders_cosine(shared):
    sts = pl.read_parquet(shared / "data/stsb.parquet")
    train, test = (sts.filter(split=part).sample(200, seed=0) for part in ("train", "validation"))
    model = BaggRegressor(downloaded(MINILM), folds=0).fit(train["text_a", "text_b"], train["score"])
    with torch.no_grad():
        left, right = (model._fitted.model.encode(test[side].to_list())[:, :384] for side in ("text_a", "text_b"))
    ours, cosine = model.predict(test["text_a", "text_b"]), torch.cosine_similarity(left, right)
    assert stats.pearsonr(ours, test["score"])[0] >= stats.pearsonr(cosine, test["score"])[0]
