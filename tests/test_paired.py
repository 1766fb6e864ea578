import numpy as np
import polars as pl
import pytest
from scipy import stats

from bagg import params
from bagg.datasets import tables
from bagg.evaluation.comparison import compare, headline
from bagg.evaluation.paired import on_test_rows, on_unseen_rows
from bagg.evaluation.results import results
from bagg.study import settings


def simulated_gains(rng, noise):
    """Two nearest-mean classifiers, each on its own feature, on 25 splits of one sample of 100."""
    y = np.arange(100) % 2
    x = y[:, None] + rng.normal(size=(100, 2)) * noise
    gains = []
    for _ in range(25):
        test, train = np.split(rng.permutation(100), [20])
        middle = (x[train][y[train] == 0].mean(0) + x[train][y[train] == 1].mean(0)) / 2
        right = ((x[test] > middle) == y[test, None]).astype(int)
        gains.append((right[:, 0] - right[:, 1]).tolist())
    return gains


def test_equally_good_methods_are_seldom_told_apart_and_unequal_ones_are():
    rng = np.random.default_rng(0)
    trials = [simulated_gains(rng, [1, 1]) for _ in range(600)]
    assert np.mean([on_test_rows(gains, 100).verdict != "cannot tell" for gains in trials]) <= 0.06
    assert np.mean([stats.ttest_1samp(np.mean(gains, axis=1), 0).pvalue < 0.05 for gains in trials]) > 0.35
    assert np.mean([on_test_rows(simulated_gains(rng, [0.4, 1]), 100).verdict == "helps" for _ in range(50)]) > 0.8


def test_the_interval_is_nadeau_and_bengios_with_bonferronis_level():
    gains = [[1] * wins + [0] * (20 - wins) for wins in (0, 6, 1, 8, 5)]
    means = np.mean(gains, axis=1)
    error = np.sqrt(means.var(ddof=1) * (1 / 5 + 20 / 80))
    found = on_test_rows(gains, 100, comparisons=2)
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.975, 4, means.mean(), error))


@pytest.mark.parametrize("repeats", [1, 5])
def test_one_lucky_row_in_every_split_proves_nothing(repeats):
    assert on_test_rows([[1] + [0] * 19] * repeats, 100).verdict == "cannot tell"


def unseen_gains(rng, noise):
    """Two nearest-mean classifiers, each on five features of its own, on 8 splits and the same 200 further rows."""
    y = np.arange(300) % 2
    x = y[:, None, None] + rng.normal(size=(300, 2, 5)) * np.array(noise)[:, None]
    gains = []
    for _ in range(8):
        train = rng.permutation(100)[:80]
        distance = [((x[100:] - x[train][y[train] == label].mean(0)) ** 2).sum(2) for label in (0, 1)]
        right = ((distance[1] < distance[0]) == y[100:, None]).astype(int)
        gains.append(right[:, 0] - right[:, 1])
    return np.array(gains)


def test_on_unseen_rows_the_interval_reflects_the_rows_as_well_as_the_repeats():
    rng = np.random.default_rng(0)
    trials = [unseen_gains(rng, [2, 2]) for _ in range(600)]
    assert np.mean([on_unseen_rows(gains, 0.2).verdict != "cannot tell" for gains in trials]) <= 0.06
    assert np.mean([stats.ttest_1samp(gains.mean(axis=1), 0).pvalue < 0.05 for gains in trials]) > 0.5
    assert np.mean([on_unseen_rows(unseen_gains(rng, [1, 2]), 0.2).verdict == "helps" for _ in range(50)]) > 0.8
    # Where every row agrees, the repeats alone decide.
    erratic = np.repeat([[1], [0], [1], [-1], [1]], 5000, axis=1)
    assert on_unseen_rows(erratic, 0.2).verdict == "cannot tell"


def test_each_comparison_gets_a_sentence():
    right, seconds = {"baseline": 10, "standard-eda": 0, "bagg-eda": 20}, [1, 4, 5]
    places = [("data", arm, repeat, "data") for arm in right for repeat in range(25)]
    rows = [(*at, "test", str(n), "a", "a" if n < right[at[1]] else "b", []) for at in places for n in range(20)]
    fits = [(*at, str(at), [], seconds[n // 25], "", "") for n, at in enumerate(places)]
    found = compare(
        results(
            settings(params.build({"datasets.data.path": ""})),
            tables.build("predictions", rows),
            tables.build("fits", fits),
            {"data": pl.DataFrame({"part": ["sample"] * 100, "target": "a", "kind": "class"})},
        )
    )
    assert found[0].sentence == (
        "standard-eda against baseline: hurts, at -50.0 points (-63.9 to -36.1) and 4.0 times the time."
    )
    assert [each.sentence.partition(",")[0] for each in found[1:]] == [
        "bagg-eda against baseline: helps",
        "bagg-eda against standard-eda: helps",
    ]
    assert headline(found) == [
        "Augmentation: helps in 1 and hurts in 1 of 2 comparisons.",
        "BAGG in place of standard augmentation: helps in 1 of 1 comparison.",
    ]
