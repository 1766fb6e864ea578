"""The report: one HTML file that needs no other, and runs no script."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bagg.evaluation.estimate import verdict


def _percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.0%}"


def fit_report(figures: Mapping[str, Any]) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = _percent
    return templates.get_template("fit.html").render(figures, verdict=verdict(figures))
