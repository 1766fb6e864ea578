"""The papers' datasets, through the hub's real client. The texts are made up; the layouts are the hub's."""

import gzip
import json
import os
from collections import Counter
from io import BytesIO
from pathlib import Path

import polars as pl
import pytest

from bagg import layout, params
from bagg.datasets import tables
from bagg.datasets.public import AMAZON_CLASSES, LITCOVID_TOPICS, NEWSGROUPS_CLASSES
from bagg.study import settings

from .helpers import bagg, edit_params, refusal, run
from .hub_server import serving


def reviews(language, part):
    rows = [
        {"review_body": f"Review {n} in {language} {part} of {kind}.", "product_category": kind, "language": language}
        for kind in [*AMAZON_CLASSES, "book"]
        for n in range(10)
    ]
    return gzip.compress("".join(json.dumps(row) + "\n" for row in rows).encode())


def posts(part):
    rows = [
        (f'Post {n},\n"{part}", on {kind}.', kind) for kind in [*NEWSGROUPS_CLASSES, "None", None] for n in range(12)
    ]
    table = pl.DataFrame([*rows, (None, "sci.med")], schema=["text", "label"], orient="row")
    return table.with_row_index("id").write_csv().encode()


def abstracts():
    flags = [[int(n % 7 == topic) for topic in range(7)] for n in range(210)] + [[1, 1, 0, 0, 0, 0, 0]] * 5
    return pl.DataFrame(
        [{"title": f"Study {n}.", "abstract": "It was small.", "label": f} for n, f in enumerate(flags)]
    )


def as_text(table):
    return table.with_columns(label=pl.Series(map(str, table["label"].to_list()))).write_csv().encode()


HUB = {
    "goosmanlei/amazon_reviews_multi": {
        f"{language}/{part}.jsonl.gz": reviews(language, part)
        for language in ("en", "de")
        for part in ("train", "validation", "test")
    },
    "galileo-ai/20_Newsgroups_Fixed": {"README.md": b"", "train.csv": posts("train"), "test.csv": posts("test")},
    "KushT/LitCovid_BioCreative": {"README.md": b"", "any/name.csv": as_text(abstracts())},
}


@pytest.fixture
def paper():
    bagg("init", "--preset", "paper", "--dir", ".")


def downloaded(name):
    return tables.read("examples", layout.table(layout.DOWNLOADED, name))


def against(address):
    return os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(Path("../hf").resolve()), "HF_HUB_OFFLINE": "0"}


def test_the_papers_study_is_downloaded_filtered_and_counted(paper):
    with serving(HUB) as (address, sent):
        assert "academic use only" in run("dvc", "repro", "prepare", env=against(address))
        work = run("bagg", "stage", "train", "--dry-run", env=against(address))
    assert len(sent) == len(set(sent)) == 6  # each file once, and neither German nor a README
    assert Counter(downloaded("amazon")["target"]) == dict.fromkeys(AMAZON_CLASSES, 30)
    assert Counter(downloaded("newsgroups")["target"]) == dict.fromkeys(NEWSGROUPS_CLASSES, 24)
    assert Counter(downloaded("litcovid")["target"]) == dict.fromkeys(LITCOVID_TOPICS, 30)
    assert downloaded("litcovid").row(1, named=True)["text"] == "Study 1. It was small."

    samples = {path.stem: tables.read("examples", path).filter(part="sample") for path in layout.SAMPLES.iterdir()}
    classes = {"amazon": (8, 12), "newsgroups": (8, 12), "litcovid": (7,)}
    assert {name: sample["target"].n_unique() for name, sample in samples.items()} == {
        f"{name},classes={k},size={size}": k for name in classes for size in (100, 200) for k in classes[name]
    }
    assert "2,000 fits in 10 settings." in work
    assert "opus fr: " in work
    assert "google hi: " in work
    assert {each.params.train.encoder for each in settings(params.load(layout.PARAMS))} == {
        "google-bert/bert-base-uncased"
    }


def test_a_dataset_that_is_gone_from_the_hub_says_where_to_put_a_copy(paper):
    with serving({}) as (address, _):
        said = run("bagg", "stage", "download", "amazon", env=against(address), ok=False)
    assert "put a copy of its files in data/raw/amazon" in said


def test_a_local_copy_is_a_folder_or_a_file_and_stays_out_of_git(paper):
    for language in ("en", "de"):
        Path(f"data/raw/amazon/{language}.jsonl.gz").write_bytes(reviews(language, "train"))
    abstracts().write_parquet("data/raw/copy.parquet")
    edit_params({"datasets.litcovid.path": "data/raw/copy.parquet", "datasets.amazon.group": "product_category"})
    for name in ("amazon", "litcovid"):
        assert "a local copy" in bagg("stage", "download", name).stderr
    assert (len(downloaded("amazon")), len(downloaded("litcovid"))) == (120, 210)
    assert downloaded("amazon")["group"].n_unique() == 12
    assert "jsonl" not in run("git", "status", "--short", "--untracked-files")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", as_text(abstracts().drop("abstract")), "lacks 'abstract', which litcovid has"),
        ("a.csv", b"title,abstract,label\nA title,An abstract,Treatment\n", "Row 2 of"),
        ("a.jsonl.gz", reviews("en", "test")[:99], "cannot be unpacked"),
    ],
    ids=["column", "flags", "cut short"],
)
def test_a_copy_in_another_layout_is_refused(paper, name, content, message):
    Path("data/raw/litcovid", name).write_bytes(content)
    assert message in refusal("stage", "download", "litcovid")


def parquet(**columns):
    pl.DataFrame(columns).write_parquet(file := BytesIO())
    return file.getvalue()


def test_the_second_papers_datasets_keep_their_official_splits():
    def texts(part, side=""):
        return [f"Sentence {n}{side} of {part}" for n in range(40)]

    def sst(part):
        rows = (
            {"text": text, "label": n % 2, "label_text": ("bad", "good")[n % 2]} for n, text in enumerate(texts(part))
        )
        return "\n".join(map(json.dumps, rows)).encode()

    parts = ("train", "validation", "test")
    hub = {
        "SetFit/sst5": {f"{part}.jsonl": sst(part) for part in ("train", "dev", "test")},
        "sentence-transformers/stsb": {
            f"data/{p}-00000-of-00001.parquet": parquet(
                sentence1=texts(p), sentence2=texts(p, "b"), score=[0.0, 1.0] * 20
            )
            for p in parts
        },
        "nyu-mll/glue": {
            f"{task}/{p}-00000-of-00001.parquet": parquet(
                question1=texts(p), question2=["", *texts(p, "b")[1:]], label=[0, 1] * 20
            )
            for task in ("qqp", "mnli")
            for p in parts
        },
    }
    bagg("init", "--preset", "multitask", "--dir", ".")
    with serving(hub) as (address, sent):
        run("bagg", "stage", "download", env=against(address))
        assert "108 fits in 9 settings" in run("bagg", "stage", "train", "--dry-run", env=against(address))
    assert len(sent) == 8
    bagg("stage", "prepare")
    for name, (kind, held_out, rows) in {
        "sst": ("class", "dev", 40),
        "sts": ("score", "validation", 40),
        "quora": ("class", "validation", 39),
    }.items():
        drawn = tables.read("examples", layout.of_setting(layout.SAMPLES, name))
        found = Counter((row["kind"], row["part"], row["text"].split()[-1]) for row in drawn.iter_rows(named=True))
        assert found == {(kind, "sample", "train"): rows, (kind, "official", held_out): rows}


def test_litcovid_keeps_all_its_topics_on_request_and_a_plain_file_is_a_copy_too(paper):
    abstracts().write_parquet("data/raw/litcovid/all.parquet")
    Path("data/raw/amazon/mine.csv").write_text("text,label\nA fine toy,toy\nA poor pan,kitchen\n")
    edit_params({"datasets.litcovid.kind": "labels"})
    for name in ("amazon", "litcovid"):
        bagg("stage", "download", name)
    assert downloaded("litcovid")["target"][-1] == '["Diagnosis", "Treatment"]'
    assert downloaded("amazon")["target"].to_list() == ["toy", "kitchen"]
