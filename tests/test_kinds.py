"""Reading pairs, scores, several labels and official splits."""

import json
from pathlib import Path

import polars as pl
import pytest

from bagg import BaggError
from bagg.config import Prepare, Source
from bagg.datasets.labelled import read_labelled
from bagg.datasets.sampling import draw_for_study, draw_sample
from bagg.datasets.splits import draw_splits

from .helpers import bagg, bagg_json, read_csv, refusal, write_csv


def read(labels, **how):
    path = write_csv("in.csv", [(f"This is text number {n}", label) for n, label in enumerate(labels)])
    examples = read_labelled(Source(path=str(path), **how)).examples
    return examples["kind"][0], examples["target"].to_list()


@pytest.mark.parametrize(
    ("written", "scores"),
    [
        (["３．５", "4", "-0.25", "1e-1"], [3.5, 4, -0.25, 0.1]),
        (["3,5", "4", "−0,25", "1,200"], [3.5, 4, -0.25, 1.2]),
        (["1.200,5", "1.200", "7,5"], [1200.5, 1200, 7.5]),
        (["1,200.5", "1,200", "7.5"], [1200.5, 1200, 7.5]),
        (["3.800", "4.250", "2.000"], [3.8, 4.25, 2]),
        (["0,750", "3,800", "5,000"], [0.75, 3.8, 5]),
        (["3,5", "2.5", "1 200,5"], [3.5, 2.5, 1200.5]),
    ],
)
def test_decimals_are_scores_however_they_are_written(written, scores):
    assert read(written) == ("score", [repr(float(score)) for score in scores])


def test_whole_numbers_are_classes_unless_the_user_says_otherwise():
    assert read(["1", "2.0", "3"]) == ("class", ["1", "2", "3"])
    assert read(["1", "2.0", "3"], kind="score") == ("score", ["1.0", "2.0", "3.0"])
    assert read(["1.1", "1.10"], kind="class") == ("class", ["1.1", "1.10"])


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (["1.5", "2", "3", "4", "n/a"], "row 6 is 'n/a', which is not a number"),
        (["1.5", "2", "3", "4", "1e999"], "row 6 is '1e999', which is not a number"),
        (["1.5", "NA", "NA", "2"], "row 3 is 'NA', which is not a number"),
        (["950", "1.200"], "row 3 is '1.200', which could be 1.2 or 1200"),
        (["1,200", "3,400"], "row 2 is '1,200', which could be 1200 or 1.2"),
    ],
)
def test_a_doubtful_score_names_its_row(written, message):
    with pytest.raises(BaggError, match=message):
        read(written)


@pytest.mark.parametrize(
    ("written", "how"),
    [
        (['["b c", "a"]', '["a"]', "[]"], {}),
        (["['b c', 'a']", "['a']", "[]"], {}),
        (["['b c' 'a']", "['A']", "[]"], {}),
        (["{'b c', 'a'}", "a", "[]"], {}),
        (["[b c, a]", "[a]", "[]"], {}),
        (["b c; a", "a;", "[]"], {"kind": "labels"}),
        (["b c|a|a", "a", "[]"], {"kind": "labels"}),
        (["b c, a", "a", "[]"], {"kind": "labels"}),
    ],
)
def test_lists_of_labels_read_alike_as_any_tool_writes_them(written, how):
    kind, targets = read([*written, written[0]], **how)
    assert (kind, list(map(json.loads, targets[:3]))) == ("labels", [["a", "b c"], ["a"], []])


def test_flags_are_labels_in_columns_or_in_a_list():
    write_csv(
        "wide.csv", [("Too slow", 1, 0), ("Slow and rude", "TRUE", "x"), ("Fine", 0, 0)], ("text", "slow", "rude")
    )
    assert bagg_json("check", "wide.csv", "--label", "slow,rude")["classes"] == {"slow": 2, "rude": 1}
    assert "Row 2 of wide.csv has neither 0 nor 1 in 'text'" in refusal(
        "check", "wide.csv", "--text", "rude", "--label", "slow,text"
    )
    assert read(["[ True False]", "[False False]"]) == ("labels", ['["1"]', "[]"])
    assert read(["[1 0 1]", "[0 1 0]"]) == ("labels", ['["1", "3"]', '["2"]'])


def test_lists_of_one_are_classes_and_joined_classes_are_pointed_out():
    assert read(['["a"]', '["b"]']) == ("class", ["a", "b"])
    read(["a", "b", "a;b"])
    assert "use --kind labels" in bagg("check", "in.csv").stderr


PAIRS = [(f"The cat {n} sat down", f"A dog {n % 3} stood up", f"{n},5") for n in range(6)]


@pytest.mark.parametrize("names", [("sentence1", "sentence2"), ("text_a", "text_b"), ("Premise", "Hypothesis")])
def test_the_usual_names_of_a_pair_need_no_flag(names):
    found = bagg_json("check", write_csv("in.csv", PAIRS, (*names, "similarity")))
    assert [found[key] for key in ("text", "text_b", "label", "kind")] == [*names, "similarity", "score"]


def test_other_pairs_need_the_flag_and_a_missing_half_names_its_row():
    write_csv("in.csv", [(a, f"{b} at {n}", s) for n, (a, b, s) in enumerate(PAIRS)], ("claim", "reply", "score"))
    assert "--text-b" in refusal("check", "in.csv")
    assert bagg_json("check", "in.csv", "--text-b", "reply")["text"] == "claim"
    write_csv("in.csv", [*PAIRS, ("All alone", " ", "1")], ("text_a", "text_b", "score"))
    assert "only one of 'text_a' and 'text_b': 1 row (8).\nFill in" in refusal("check", "in.csv")


@pytest.mark.parametrize("variants", [1, 4, 10])
def test_each_variant_alters_one_side_and_a_shared_sentence_is_augmented_once(banking, variants):
    texts = [text for text, _ in banking if len(text.split()) > 14][:21]
    write_csv("in.csv", [(text, texts[20], n % 2) for n, text in enumerate(texts[:20])], ("text", "text_b", "label"))
    command = ["augment", "in.csv", "--out", "out.csv", "--augment", "swap", "--set", f"augment.variants={variants}"]
    computed = bagg_json(*command)["computed"]
    lefts = 0
    for (_,), rows in pl.DataFrame(read_csv("out.csv")).group_by("example_id"):
        (left, right), *views = rows["text", "text_b"].rows()
        assert len(views) == variants
        assert all((a == left) != (b == right) for a, b in views)
        lefts += (altered := sum(a != left for a, _ in views))
        assert abs(altered - variants / 2) <= 0.5
    assert 0 < lefts < 20 * variants
    write_csv("in.csv", [(text, n % 2) for n, text in enumerate(texts)])
    assert [bagg_json(*command)[key] for key in ("computed", "reused")] == [0, computed]


def test_official_splits_are_kept_and_a_copy_of_a_held_out_text_does_not_train():
    parts = ["train"] * 20 + ["dev"] * 6 + ["test"] * 4
    rows = [(f"Text number {n}", n % 2, part) for n, part in enumerate(parts)] + [("TEXT number 21", 1, "train")]
    source = Source(path=str(write_csv("in.csv", rows, ("text", "stars", "split"))))
    drawn, notes = draw_for_study(read_labelled(source).examples, Prepare(repeats=2), 0)
    splits = draw_splits("x", drawn, Prepare(repeats=2), 0).filter(repeat=1).join(drawn, on="example_id")
    numbers = {role: {int(t.split()[-1]) for t in rows["text"]} for (role,), rows in splits.group_by("role")}
    assert numbers == {"train": set(range(20)), "unseen": set(range(20, 26))}
    assert "and 1 that share a text" in notes[0]
    ignoring = read_labelled(source.model_copy(update={"split": "none"})).examples
    assert len(draw_sample(ignoring, Prepare(), 0)[0]) == 31


def test_the_papers_files_read_without_flags(shared):
    expected = {"stsb": ("score", "text_b"), "quora": ("class", "text_b"), "sst5": ("class", None)}
    for name, reading in expected.items():
        pl.read_parquet(shared / f"data/{name}.parquet").sample(200, seed=0).write_parquet(Path("part.parquet"))
        found = bagg_json("check", "part.parquet")
        assert (found["kind"], found["text_b"]) == reading
    assert len(bagg_json("check", shared / "data/litcovid.parquet", "--kind", "labels")["classes"]) == 7


@pytest.mark.parametrize(
    ("header", "labels", "kind", "note"),
    [
        ("category", ["1.1", "1.10"], "class", "For scores, use --kind score"),
        ("labels", ["1", "2", "1,2"], "class", "use --kind labels"),
        ("label", ["1", "2"] * 9 + ["1,2"], "class", "use --kind labels"),
        ("label", ["1.1", "2.5"], "score", "use --kind class or labels"),
        ("score", ["1", "2"] * 9 + ["1,5"], "score", ""),
    ],
)
def test_numbers_that_could_be_codes_are_read_with_a_note(header, labels, kind, note):
    rows = [(f"This is text number {n}", label) for n, label in enumerate(labels * 2)]
    found = bagg_json("check", write_csv("in.csv", rows, ("text", header)))
    assert found["kind"] == kind
    assert note in " ".join(found["notes"]) if note else not found["notes"]


@pytest.mark.parametrize(
    "header", [("sentence1", "sentence2", "score", "topic"), ("text", "notes", "score", "source")], ids=str
)
def test_a_score_beside_another_candidate_is_not_passed_over(header):
    write_csv("in.csv", [(a, f"{b} at {n}", 10 * n, "xy"[n % 2]) for n, (a, b, _) in enumerate(PAIRS)], header)
    assert "Choose one with --label" in refusal("check", "in.csv")
    found = bagg_json("check", "in.csv", "--kind", "score")
    assert found["label"] == "score"
    assert ("use --text-b" in " ".join(found["notes"])) == ("notes" in header)


def test_an_odd_cell_does_not_hide_an_official_split():
    header = ("text", "label", "split")
    rows = [(f"Text number {n}", n % 2, "train" if n < 8 else "test") for n in range(12)]
    assert "Kept 4 rows" in bagg("check", write_csv("in.csv", [*rows[:8], header, *rows[8:]], header)).stderr
    assert "Row 14 of in.csv has the split 'eval'" in refusal(
        "check", write_csv("in.csv", [*rows, ("One more", 1, "eval")], header)
    )
