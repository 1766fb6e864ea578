"""Writes docs/parameters.md from bagg/config.py and bagg/machine.py.

python tools/write_parameters.py
"""

import json
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from bagg.config import Dataset, Params, Route, Training
from bagg.machine import Machine

PAGE = Path(__file__).parents[1] / "docs/parameters.md"
INTRODUCTION = """# Parameters

<!-- Written by tools/write_parameters.py. -->

The same keys serve `params.yaml`, `--set section.key=value` and the `settings` argument in Python. An unknown key is an
error. Values after `--set` are YAML: `--set 'augment.opus.routes=[fr, de]'`.
"""
HEADER = "| Key | Default | Meaning |\n| --- | --- | --- |"


def row(key: str, field: FieldInfo, meaning: str | None) -> str:
    default = "required" if field.is_required() else "" if field.default_factory else f"`{json.dumps(field.default)}`"
    return f"| `{key}` | {default} | {meaning} |"


def sections(prefix: str, model: type[BaseModel]) -> Iterator[str]:
    rows, inner = [], []
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        if isinstance(field.default, BaseModel):
            inner.append((f"{key}.", type(field.default)))
        elif key == "datasets":
            inner.append(("datasets.NAME.", Dataset))
        else:  # a field that only changes its default keeps the meaning that it inherits
            rows.append(row(key, field, field.description or Training.model_fields[name].description))
    yield "\n".join([f"## {prefix.rstrip('.') or 'Top level'}\n\n{model.__doc__}\n\n{HEADER}", *rows])
    for each in inner:
        yield from sections(*each)


def page() -> str:
    variables = [row(f"BAGG_{name.upper()}", field, field.description) for name, field in Machine.model_fields.items()]
    environment = "\n".join(
        [f"## Environment\n\nSettings of one machine, which DVC does not track.\n\n{HEADER}", *variables]
    )
    parts = [INTRODUCTION.rstrip(), *sections("", Params), *sections("augment.opus.routes.N.", Route), environment]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
