import subprocess
from pathlib import Path

import pytest

from bagg import augment_texts
from bagg.augment.store import Store, rows_of

from .google_server import round_trip
from .helpers import bagg, bagg_json, read_csv, refusal, snapshot, write_csv

ROWS = [(f"Where is parcel {n} now?", "ab"[n % 2]) for n in range(150)]
COMMAND = ["augment", "in.csv", "--out", "out.csv", "--augment", "google", "--set", "augment.google.pivots=[ja]"]


def test_only_new_work_is_computed(google):
    def sent(rows, *flags):
        write_csv("in.csv", rows)
        bagg(*COMMAND, *flags)
        return sorted(google.take_sent())

    assert len(sent(ROWS)) == 150
    assert sent([*ROWS, ("One more row", "a")]) == [("One more row", "ja")]
    assert sent([(text, "relabelled") for text, _ in reversed(ROWS)], "--seed", "5") == []
    assert sent(ROWS[:9], "--set", "augment.google.pivots=[ja,ko]") == [(text, "ko") for text, _ in ROWS[:9]]


def test_the_account_counts_what_was_computed_and_reused(banking):
    def account(rows):
        found = bagg_json("augment", write_csv("in.csv", rows), "--out", "out.parquet")
        return found["computed"], found["reused"]

    assert [account(banking[:150]), account(banking[:151])] == [(600, 0), (4, 600)]
    assert "eda: 604 candidates for 151 texts" in bagg("cache", "info").stdout


def test_two_processes_on_one_store_corrupt_nothing(google):
    write_csv("in.csv", ROWS[:60])
    google.fault = lambda number: 0.05
    both = [subprocess.Popen(["bagg", *COMMAND, "--out", f"{n}.csv"], stderr=subprocess.DEVNULL) for n in range(2)]
    assert [process.wait(120) for process in both] == [0, 0]
    assert bagg_json(*COMMAND)["computed"] == 0
    assert read_csv("0.csv") == read_csv("1.csv") == read_csv("out.csv")
    assert [row["text"] for row in read_csv("out.csv")[1::2]] == [round_trip(text, "ja") for text, _ in ROWS[:60]]


def test_stores_that_disagree_converge():
    ours, theirs = Store(Path("ours")), Store(Path("theirs"))
    ours.append(rows_of("recipe", {"x": ["a", "b", "c"], "y": ["b"]}))
    theirs.append(rows_of("recipe", {"x": ["b", "a"], "y": ["a"], "z": ["c"]}))
    assert (ours.take_in(theirs.read()), theirs.take_in(ours.read())) == (3, 1)
    assert ours.get("recipe", "xyz") == theirs.get("recipe", "xyz") == {"x": ["b", "a"], "y": ["b"], "z": ["c"]}
    before = snapshot("ours")
    assert ours.take_in(theirs.read()) == 0
    assert snapshot("ours") == before


@pytest.mark.parametrize("damage", [lambda content: content[:100], lambda content: content[:99] + b"?" + content[100:]])
def test_a_damaged_shard_is_named_and_its_fix_works(few, damage):
    command = ["augment", write_csv("in.csv", few), "--out", "out.csv"]
    augment_texts([text for text, _ in few[1:]])
    (kept,) = Store.of_machine().shards()
    bagg(*command)
    (shard,) = set(Store.of_machine().shards()) - {kept}
    shard.write_bytes(damage(shard.read_bytes()))
    said = refusal(*command)
    assert str(shard) in said
    assert "Delete that file" in said
    shard.unlink()
    assert bagg_json(*command)["computed"] == 4
