import csv
import os
import re
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from .google_server import FakeGoogle
from .helpers import DEMO

os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
os.environ["DVC_NO_ANALYTICS"] = "1"
for role in ("AUTHOR", "COMMITTER"):
    os.environ |= {f"GIT_{role}_NAME": "bagg tests", f"GIT_{role}_EMAIL": "tests@example.invalid"}

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """A folder and a store of the test's own, exact arithmetic, and no way to reach the real Google."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    for name in ("GOOGLE_TRANSLATE_API_KEY", "BAGG_SCHEDULER"):
        monkeypatch.delenv(name, raising=False)
    machine = {"CACHE": tmp_path / "cache", "DEVICE": "cpu", "PRECISION": "fp32", "WORKERS": 1, "GOOGLE_URL": "none"}
    for name, value in machine.items():
        monkeypatch.setenv(f"BAGG_{name}", str(value))
    monkeypatch.setenv("DVC_SITE_CACHE_DIR", str(tmp_path / "dvc-site"))


@pytest.fixture(scope="session")
def banking():
    """The demo's rows as (text, label), 40 of each class in turn."""
    with DEMO.open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def few(banking):
    """Twelve rows of each of three classes."""
    return [row for start in (0, 120, 280) for row in banking[start : start + 12]]


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, banking):
    """A real BERT, with four small random layers and no dropout."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = Counter(word for text, _ in banking for word in re.findall(r"\w+|\S", text.lower()))
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(words)]
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 4, "num_attention_heads": 2}
    no_dropout = {"hidden_dropout_prob": 0, "attention_probs_dropout_prob": 0}
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    BertModel(
        BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **sizes, **no_dropout)
    ).save_pretrained(folder)
    BertTokenizer(vocab={word: n for n, word in enumerate(vocabulary)}).save_pretrained(folder)
    return str(folder)


@pytest.fixture
def google(monkeypatch):
    with FakeGoogle() as server:
        for name, value in {"URL": server.url, "RATE": 10_000, "BACKOFF": 0.001, "TIMEOUT": 5}.items():
            monkeypatch.setenv(f"BAGG_GOOGLE_{name}", str(value))
        yield server


@pytest.fixture(scope="session")
def shared():
    """The folder of outside material, which the project may not copy."""
    folder = Path(os.environ.get("BAGG_SHARED", DEMO.parents[3] / "shared"))
    if not (folder / "files").is_dir():
        pytest.skip("BAGG_SHARED does not name the folder of outside files")
    return folder


@pytest.fixture
def browser():
    """Opens a file in Chromium at some width, and gives the page and the addresses that it asked for."""
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("no Chromium on the PATH")

    def open_page(path, width):
        page, fetched = window.new_page(viewport={"width": width, "height": 700}), []
        page.on("request", lambda request: fetched.append(request.url))
        page.goto(Path(path).resolve().as_uri())
        return page, fetched

    with sync_playwright() as playwright:
        window = playwright.chromium.launch(executable_path=chromium)
        yield open_page
