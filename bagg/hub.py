"""Turns a model's name (a folder, a Hugging Face id, or `id@revision`) into a folder."""

import logging
from contextlib import suppress
from pathlib import Path

from bagg.errors import BaggError, InputError
from bagg.hashing import content_digest

log = logging.getLogger(__name__)

VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model", "*.spm")
# In order of preference: most repositories hold the same weights in both forms, and some OPUS-MT models only the last.
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")


def identity(model: str) -> str:
    """What makes this model this model, found without the network: a folder's content, or else the name."""
    folder = Path(model).expanduser()
    return f"folder:{content_digest(folder)}" if folder.is_dir() else model


def exact_identity(model: str) -> str:
    """The same, but it tells the commits of a hub model apart, for which it needs a copy."""
    return identity(model) if Path(model).expanduser().is_dir() else f"{model}@{fetch(model).name}"


def fetch(model: str) -> Path:
    """The folder that holds the model, downloading it only if no complete copy is at hand."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        folder = _download(model)
    if not _complete(folder):
        raise InputError(
            f"{model} is not a complete Hugging Face model: it needs config.json, weights and a tokenizer.",
            "For a folder, call save_pretrained on both the model and its tokenizer.",
        )
    return folder


def weight_bytes(model: str) -> int:
    folder = fetch(model)
    return max(sum(file.stat().st_size for file in folder.glob(pattern)) for pattern in WEIGHTS)


def _complete(folder: Path) -> bool:
    return all(_holds(folder, *patterns) for patterns in (("config.json",), VOCABULARIES, WEIGHTS))


def _holds(folder: Path, *patterns: str) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _download(model: str) -> Path:
    from huggingface_hub import snapshot_download

    repository, _, revision = model.partition("@")

    def snapshot(*patterns: str, offline: bool = False) -> Path:
        return Path(
            snapshot_download(
                repository,
                revision=revision or None,
                allow_patterns=list(patterns),
                ignore_patterns=["*/*"],
                local_files_only=offline,
            )
        )

    with suppress(OSError, ValueError):
        if _complete(cached := snapshot("config.json", offline=True)):
            return cached
    log.info("Downloading %s.", model)
    try:
        folder = snapshot("*.json", "merges.txt", *VOCABULARIES)
        for weights in WEIGHTS:  # last, so that a copy with weights has everything else
            if not _holds(folder, *WEIGHTS):
                snapshot(weights)
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        reason = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
        raise BaggError(
            f"{model} is not a folder, and it could not be downloaded ({reason}).",
            "Check the name and your connection, run `hf auth login` if the model is private, or give a local folder.",
        ) from error
    return folder
