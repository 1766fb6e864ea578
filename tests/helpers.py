import csv
import json
import subprocess
from pathlib import Path

import pytest
from bagg_stages import app
from ruamel.yaml import YAML
from typer.testing import CliRunner

from bagg import hub
from bagg.errors import BaggError
from bagg.model.targets import Classes, Problem

ROOT = Path(__file__).resolve().parents[1]
DEMO = ROOT / "data/raw/banking77.csv"
ABC = {"": Problem(target=Classes(labels=("a", "b", "c")))}
MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def bagg(*arguments):
    """Runs a command in this process, and expects it to succeed."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def bagg_json(*arguments):
    return json.loads(bagg(*arguments, "--json").stdout)


def refusal(*arguments):
    """Runs a command that must end with a message rather than a traceback, and returns what it said."""
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 1, result.output
    assert "Error: " in result.stderr
    return result.stderr


def run(*command, ok=True, **options):
    """Runs a program, and returns all that it printed."""
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=280, **options
    )
    assert (done.returncode == 0) == ok, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def write_csv(path, rows, header=("text", "label")):
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return Path(path)


def read_csv(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def edit_params(changes):
    yaml = YAML(typ="safe")
    params = yaml.load(Path("params.yaml"))
    for key, value in changes.items():
        *sections, name = key.split(".")
        place = params
        for section in sections:
            place = place.setdefault(section, {})
        place[name] = value
    yaml.dump(params, Path("params.yaml"))


def downloaded(model):
    try:
        hub.fetch(model)
    except BaggError as error:
        pytest.skip(error.cause)
    return model


def snapshot(folder):
    return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
