"""Identity by content: ids, seeds and orders that no other row and no file path can change."""

import hashlib
import json
from pathlib import Path


def text_id(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False, separators=(",", ":"))


def digest(*values: object) -> str:
    """Sixteen hex digits that stand for these JSON values."""
    return text_id(canonical(values))[:16]


def content_digest(path: Path) -> str:
    """Stands for the bytes of a file, or of the files at the top of a folder."""
    files = [path] if path.is_file() else sorted(file for file in path.glob("[!.]*") if file.is_file())
    return digest(*map(_sha256, files))


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
