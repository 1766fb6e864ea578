"""A model on disk: safetensors and JSON, with nothing to unpickle, execute or download."""

import json
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from bagg.atomic import replacing
from bagg.config import Readout
from bagg.errors import InputError, listing
from bagg.model.classifier import Classifier
from bagg.model.encoder import Encoder

FORMAT_VERSION = 1
_OWN_FILES = re.compile(r"bagg\.json|head\.safetensors|encoder-\d+|metrics\.json|report\.html|\.DS_Store")


class Card(BaseModel, frozen=True):
    """The content of bagg.json."""

    format: Literal["bagg model"] = "bagg model"
    format_version: int = FORMAT_VERSION
    labels: list[str]
    values: list[bool | int | float | str]  # the labels as a Python caller gave them
    text_column: str | None
    encoders: list[str]  # where each came from; the copies in the folder are what is loaded
    readouts: list[Readout]
    max_tokens: int | None
    parameters: dict[str, Any]  # how it was trained, which loading does not need


def check_replaceable(folder: Path, inputs: Iterable[str | Path] = ()) -> None:
    """Saving replaces the whole folder, so it must hold nothing but an earlier model."""
    for source in map(Path, inputs):
        if source.exists() and source.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"Saving a model as {folder} would replace the input {source}.", "Choose a new folder.")
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / "bagg.json").is_file():
        raise InputError(f"{folder} exists and is not a bagg model.", "Choose a new folder, or move that one away.")
    read_card(folder)
    if foreign := sorted(path.name for path in folder.iterdir() if not _OWN_FILES.fullmatch(path.name)):
        raise InputError(
            f"{folder} holds {listing(foreign)} beside its model, and saving would delete that.",
            "Move it out, or choose a new folder.",
        )


def save(model: Classifier, card: Card, folder: Path, documents: Mapping[str, str]) -> None:
    check_replaceable(folder)
    with replacing(folder) as draft:
        draft.mkdir()
        try:
            for n, encoder in enumerate(model.encoders):
                encoder.save(draft / f"encoder-{n}")
            save_file(model.head.state_dict(), draft / "head.safetensors")
        except SafetensorError as error:  # how it reports a full disk
            raise OSError(str(error)) from error
        for name, text in {"bagg.json": card.model_dump_json(indent=2), **documents}.items():
            (draft / name).write_text(text + "\n", encoding="utf-8")
        for weights in draft.rglob("*.safetensors"):  # they are written for their owner's eyes only
            shutil.copymode(draft / "bagg.json", weights)


def read_card(folder: Path) -> Card:
    if not (folder / "bagg.json").is_file():
        raise InputError(f"{folder} is not a bagg model: it has no bagg.json.", "Give a folder that `bagg fit` wrote.")
    try:
        content = json.loads((folder / "bagg.json").read_bytes())
        if content["format_version"] <= FORMAT_VERSION:
            return Card.model_validate(content)
    except (ValueError, LookupError, TypeError):
        raise InputError(f"{folder / 'bagg.json'} is damaged.", "Copy the model again, or fit a new one.") from None
    raise InputError(f"{folder} was written by a newer release of bagg.", "Upgrade bagg to open it.")


def load(folder: Path) -> tuple[Classifier, Card]:
    card = read_card(folder)
    parts = [folder / f"encoder-{n}" for n in range(len(card.encoders))]
    try:
        for part in parts:
            part.stat()  # or a missing folder would be taken for the name of something to download
        encoders = [Encoder.load(str(p), card.readouts, card.max_tokens, use_safetensors=True) for p in parts]
        model = Classifier(encoders, card.labels)
        model.head.load_state_dict(load_file(folder / "head.safetensors"))
    except (OSError, SafetensorError) as error:
        raise InputError(
            f"The model in {folder} is incomplete ({error}).", "Copy it again, or fit a new one."
        ) from None
    return model, card
