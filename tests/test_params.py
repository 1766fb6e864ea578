from pathlib import Path

import pytest

from bagg import BaggError, params
from bagg.machine import machine


def load(text):
    Path("params.yaml").write_text(text)
    return params.load(Path("params.yaml"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("train: {learning_rte: 1}", "no parameter train.learning_rte. Did you mean 'learning_rate'?"),
        ("trian: {}", "Did you mean 'train'?"),
        ("datasets: {a: {path: x, lable: y}}", "no parameter datasets.a.lable. Did you mean 'label'?"),
        ("datasets: {a: {text: x}}", "datasets.a.path is missing"),
        ("augment: {opus: {routes: [{pivot: x, out: y, bak: z}]}}", "opus.routes.0.bak. Did you mean 'back'?"),
        ("augment: {alpha: 2}", "augment.alpha cannot be 2"),
        ("augment: {methods: eda}", "should be a list"),
        ("augment: {patterns: ['(']}", "not a regular expression"),
        ("fit: {folds: 1}", "at least 2"),
        ("seed: 1\ntrain: [a", "not valid YAML at line 2"),
        ("", "holds no parameters"),
    ],
)
def test_a_fault_is_named_with_its_fix(text, message):
    with pytest.raises(BaggError) as raised:
        load(text)
    assert message in str(raised.value)


def test_yaml_is_read_as_dvc_reads_it():
    loaded = load("train: {learning_rate: 2e-5}\naugment: {language: no}\nprepare: {classes: [1, no]}")
    assert (loaded.train.learning_rate, loaded.augment.language, loaded.prepare.classes) == (2e-5, "no", ("1", "no"))


def test_an_override_keeps_the_other_defaults():
    built = params.build(params.assignments(["fit.folds=3", "augment.opus.routes=[de]"]))
    assert (built.fit.folds, built.augment.opus.routes, built.fit.head) == (3, ("de",), "probe")
    assert params.build({"fit.folds": 3}, {"fit": {"updates": 2}}).fit.folds == 3


def test_a_bad_machine_setting_is_named(monkeypatch):
    monkeypatch.setenv("BAGG_WORKERS", "many")
    with pytest.raises(BaggError, match="BAGG_WORKERS is 'many'"):
        machine()
