from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bagg import BaggError
from bagg.config import Prepare
from bagg.datasets.examples import Labelled, distinct, lone_classes, to_examples
from bagg.datasets.sampling import draw_for_study, draw_sample
from bagg.datasets.splits import draw_folds, draw_splits


def examples(rows):
    return to_examples([Labelled(n, *row) for n, row in enumerate(rows)])[0]


def sample(rows, seed=0, **options):
    return draw_sample(examples(rows), Prepare(**options), seed)[0]


def test_the_sample_ignores_order_and_one_more_row_changes_at_most_one_member(banking):
    drawn = sample(banking[:300], size=100)
    assert drawn.equals(sample(banking[:300][::-1], size=100))
    assert not drawn.equals(sample(banking[:300], seed=1, size=100))
    changes = [
        len(set(sample([*banking[:300], row], size=100)["text"]) - set(drawn["text"])) for row in banking[300:312]
    ]
    assert set(changes) == {0, 1}


def test_filters(banking):
    rows = banking[:10] + banking[40:70] + banking[80:100]
    first, second, third = (banking[n][1] for n in (0, 40, 80))
    assert set(sample(rows, classes=2)["target"]) == {second, third}
    assert set(sample(rows, classes=[first.upper(), third])["target"]) == {first, third}
    assert {len(text.split()) for text in sample(banking, min_words=6, max_words=7)["text"]} == {6, 7}
    with pytest.raises(BaggError, match=f"Did you mean '{first}'"):
        sample(rows, classes=[first[:-1], third])
    with pytest.raises(BaggError, match="at least two classes"):
        sample(rows, classes=[first])


def test_splits_are_80_20_stratified_and_differ(banking):
    drawn = sample(banking[:50] + banking[80:130])
    label = dict(drawn.select("example_id", "target").iter_rows())
    splits = draw_splits("x", drawn, Prepare(repeats=10), 0)
    tests = [frozenset(splits.filter(repeat=n, role="test")["example_id"]) for n in range(10)]
    assert len(set(tests)) == 10
    for ids in tests:
        assert sorted(Counter(label[id_] for id_ in ids).values()) == [2, 2, 8, 8]


def test_duplicates_collapse_and_disputes_are_reported():
    unique, notes = distinct(examples([("a b", "x"), (" a  b\n", "x"), ("A b", "y"), ("c", "y")]))
    assert len(unique) == 3
    assert unique["group"].n_unique() == 2
    assert "1 duplicate row" in notes[0]
    assert "1 text under several labels" in notes[1]


@pytest.mark.parametrize("sizes", [(50, 50), (60, 20, 20), (1, 1, 1, 1)])
def test_few_or_large_groups_can_still_be_split(sizes):
    groups = [str(group) for group, size in enumerate(sizes) for _ in range(size)]
    drawn = examples([(f"text {n}", "ab"[n % 2], group) for n, group in enumerate(groups)])
    assert draw_splits("x", drawn, Prepare(repeats=20), 0).filter(role="test")["repeat"].n_unique() == 20


def test_a_stock_phrase_does_not_tie_the_groups_together():
    rows = [(text, "a", str(patient)) for patient in range(5) for text in (f"note {patient}", "Thanks")]
    assert distinct(examples(rows))[0]["group"].n_unique() == 5


@given(st.lists(st.tuples(st.integers(0, 40), st.sampled_from("xxxyyz"), st.integers(0, 40)), min_size=25, max_size=40))
def test_groups_and_copies_stay_together_and_every_class_trains(drawn):
    rows = [(f"text {text}", label, str(group) if group > 25 else "") for text, label, group in drawn]
    rows += [(f"free {n}", "xy"[n % 2], "") for n in range(20)] + [("the only one", "lone", "")]
    rows = list({row[:2]: row for row in rows}.values())  # identical rows are one example, of one group
    every = examples(rows)
    unique, _ = distinct(every)
    splits = draw_splits("x", unique, Prepare(repeats=2), 0)
    folds = draw_folds(unique, 4, 0)
    testable = [row[1] not in lone_classes(unique) for row in rows]
    for held_out in (*(set(splits.filter(repeat=n, role="test")["example_id"]) for n in range(2)), *folds):
        sides = [
            (row, id_ in held_out)
            for row, id_, counts in zip(rows, every["example_id"], testable, strict=True)
            if counts
        ]
        for key in (0, 2):
            assert not {row[key] for row, out in sides if out} & {row[key] for row, out in sides if not out} - {""}
    for n in range(2):
        assert set(unique.join(splits.filter(repeat=n, role="train"), on="example_id")["target"]) == set(
            unique["target"]
        )
    assert sorted(id_ for fold in folds for id_ in fold) == sorted(set(every.filter(testable)["example_id"]))


def test_unseen_rows_are_like_the_rest_when_groups_differ_in_size():
    rows = [(f"alone {n}", "xy"[n % 2], f"a{n}") for n in range(400)]
    rows += [(f"grouped {n}", "xy"[n % 2], f"g{n // 10}") for n in range(4000)]
    drawn, _ = draw_for_study(examples(rows), Prepare(size=100, unseen=100), 0)
    unseen = drawn.filter(part="unseen")
    assert unseen["text"].str.starts_with("grouped").mean() > 0.75
    assert len(set(unseen["group"]) - set(drawn.filter(part="sample")["group"])) == 100
