import numpy as np
import pytest
from scipy import stats

from bagg.datasets import tables
from bagg.evaluation.comparison import verdicts
from bagg.evaluation.paired import difference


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
    assert np.mean([difference(gains, 100).verdict != "cannot tell" for gains in trials]) <= 0.06
    assert np.mean([stats.ttest_1samp(np.mean(gains, axis=1), 0).pvalue < 0.05 for gains in trials]) > 0.35
    assert np.mean([difference(simulated_gains(rng, [0.4, 1]), 100).verdict == "helps" for _ in range(50)]) > 0.8


def test_the_interval_is_nadeau_and_bengios_with_bonferronis_level():
    gains = [[1] * wins + [0] * (20 - wins) for wins in (0, 6, 1, 8, 5)]
    means = np.mean(gains, axis=1)
    error = np.sqrt(means.var(ddof=1) * (1 / 5 + 20 / 80))
    found = difference(gains, 100, comparisons=2)
    assert (found.low, found.high) == pytest.approx(stats.t.interval(0.975, 4, means.mean(), error))


@pytest.mark.parametrize("repeats", [1, 5])
def test_one_lucky_row_in_every_split_proves_nothing(repeats):
    assert difference([[1] + [0] * 19] * repeats, 100).verdict == "cannot tell"


def test_each_comparison_gets_a_sentence():
    right = {"baseline": 10, "standard-eda": 0, "bagg-eda": 20}
    rows = [
        ("data", arm, repeat, 1, str(n), "a", "a" if n < right[arm] else "b", [])
        for arm in right
        for repeat in range(25)
        for n in range(20)
    ]
    found = verdicts(tables.build("predictions", rows), 100, {"baseline": 1, "standard-eda": 4, "bagg-eda": 5})
    assert found[0] == "standard-eda against baseline: hurts, at -50.0 points (-64 to -36) and 4.0 times the time."
    assert [sentence.partition(",")[0] for sentence in found[1:]] == [
        "bagg-eda against baseline: helps",
        "bagg-eda against standard-eda: helps",
    ]
