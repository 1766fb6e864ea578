import re
import runpy
from pathlib import Path

import pytest

from bagg import augment_texts
from bagg.augment.methods import AUGMENTERS

from .helpers import MINILM, ROOT, downloaded

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_examples(page):
    names = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8")):
        exec(example, names)
    return names


def test_the_page_of_parameters_is_up_to_date():
    tool = runpy.run_path(str(ROOT / "tools/write_parameters.py"))
    assert tool["PAGE"].read_text(encoding="utf-8") == tool["page"](), "run tools/write_parameters.py"


def test_the_python_examples_run():
    downloaded(MINILM)
    Path("data").symlink_to(ROOT / "data")
    names = run_examples("python.md")
    assert names["model"].predict(["My phone was stolen on the train"]).tolist() == ["lost_or_stolen_phone"]
    assert all("$1,299.99" in variant for variant in names["variants"])
    assert names["logits"].grad is not None


def test_the_example_augmenter_works(monkeypatch):
    monkeypatch.setitem(AUGMENTERS, "polite", None)  # so that it is taken out again
    run_examples("contributing.md")
    assert augment_texts(["Where is my card?"], "polite") == [
        ["Excuse me. Where is my card?", "Where is my card? Thank you."]
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
