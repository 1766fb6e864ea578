import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from bagg import BaggClassifier

from .helpers import bagg, read_csv, write_csv


@pytest.fixture
def model(tiny_encoder):
    return BaggClassifier(encoder=tiny_encoder, folds=0)


@pytest.fixture
def data(few):
    return [text for text, _ in few], [label for _, label in few]


def test_it_works_with_scikit_learn(model, data):
    assert is_classifier(model)
    assert clone(model.set_params(settings={"augment.alpha": 0.2})).get_params() == model.get_params()
    assert cross_val_score(model, *data, cv=3, error_score="raise").mean() > 0.5
    pipeline = make_pipeline(FunctionTransformer(lambda texts: [text.lower() for text in texts]), model)
    grid = {"baggclassifier__augment": [None, "eda"]}
    search = GridSearchCV(pipeline, grid, cv=2, scoring="neg_log_loss", error_score="raise").fit(*data)
    assert search.predict(data[0]).tolist() == data[1]
    assert pickle.loads(pickle.dumps(model.fit(*data))).predict(data[0]).tolist() == data[1]


def test_every_kind_of_column_gives_the_same_model(model, data):
    expected = model.fit(*data).predict_proba(data[0])
    for wrap in (np.array, pd.Series, pl.Series, lambda x: pd.DataFrame({"x": x}), lambda x: pl.DataFrame({"x": x})):
        texts, labels = map(wrap, data)
        assert np.array_equal(model.fit(texts, labels).predict_proba(texts), expected)
    assert model.predict([]).shape == (0,)


def test_numbers_for_labels_stay_numbers_through_saving(model, data):
    labels = [(10, 2, 33)[n // 12] for n in range(36)]
    model.fit(data[0], np.array(labels)).save("model")
    Path("model/metrics.json").unlink()  # as someone whose texts are private would
    BaggClassifier.load("model").save("model")
    for each in (model, BaggClassifier.load("model")):
        assert each.classes_.tolist() == [2, 10, 33]
        assert each.predict(data[0]).tolist() == labels
        assert np.array_equal(each.predict_proba(data[0]), model.predict_proba(data[0]))


def test_untidy_labels_come_back_as_given_and_a_loaded_model_trains_alike(model, data):
    labels = [("spam ", "1.0", "ham")[n // 12] for n in range(36)]
    model.set_params(settings={"fit.readouts": ["mean", "opening"]}).fit(data[0], labels).save("model")
    assert set(model.predict(data[0])) == set(labels)
    again = clone(BaggClassifier.load("model")).fit(data[0], labels)
    assert np.array_equal(again.predict_proba(data[0]), model.predict_proba(data[0]))


def test_it_is_the_model_of_bagg_fit(model, data, few, tiny_encoder):
    bagg("fit", write_csv("in.csv", few), "--out", "model", "--encoder", tiny_encoder, "--folds", "3")
    bagg("predict", "model", "in.csv", "--out", "out.csv")
    model.set_params(folds=3).fit(*data)
    confidences = [float(row["confidence"]) for row in read_csv("out.csv")]
    assert model.predict_proba(data[0]).max(axis=1) == pytest.approx(confidences, abs=1e-6)
    assert model.metrics_["accuracy"] == BaggClassifier.load("model").metrics_["accuracy"]


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        ("one text", ["a"], "Put it in a list"),
        (["a", "b"], ["x"], "2 texts but 1 labels"),
        (["a", None], ["x", "y"], "Row 1 has no text"),
        (["a", "b"], pd.Series(["x", pd.NA]), "Row 1 has no label"),
        (["a", 5], ["x", "y"], "of type int"),
        ([["a", "b", "c"], ["d", "e", "f"]], ["x", "y"], "one column"),
        (["a", "b"], ["x", "x"], "two classes"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_row(model, texts, labels, message):
    with pytest.raises(ValueError, match=message):
        model.fit(texts, labels)
    with pytest.raises(NotFittedError):
        model.predict(["a"])
