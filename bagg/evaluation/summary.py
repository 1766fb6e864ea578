"""A study's results as JSON, CSV and Markdown."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import polars as pl

from bagg.errors import count
from bagg.evaluation.comparison import SCOPE, Comparison, headline
from bagg.evaluation.measures import TITLES
from bagg.evaluation.results import Result


@dataclass(frozen=True)
class Section:
    """One task of one setting."""

    results: list[Result]
    comparisons: list[Comparison]

    @property
    def name(self) -> str:
        return self.results[0].place

    @property
    def basis(self) -> str:
        first = self.results[0]
        rows, fits, key = len(first.values[0]), len(first.fits), first.measure.key
        scored = count(rows, "unseen row") if first.role == "unseen" else f"its {count(rows, 'test row')}"
        drawn = count(fits, "split") + " of" if "test" in first.predictions["role"] else count(fits, "seed") + " on"
        return f"Mean {TITLES.get(key, key)} over {drawn} {first.sample:,} examples, each scored on {scored}."

    @property
    def caveat(self) -> str | None:
        unequal = len({result.updates for result in self.results}) > 1
        return "The arms had unequal numbers of updates, which favours those trained for longer." if unequal else None

    @property
    def table(self) -> list[list[str]]:
        """With its header."""
        rows = [_cells(result) for result in self.results]
        header = list({name: None for row in rows for name in row})
        return [header, *([row.get(name, "") for name in header] for row in rows)]


def _cells(result: Result) -> dict[str, str]:
    prefix, score, measure = "unseen_" * (result.role == "unseen"), result.score, result.measure
    written = measure.form.format
    return {
        "arm": result.arm,
        TITLES.get(measure.key, measure.key): written(score.mean),
        "95% interval": f"{written(score.low)} to {written(score.high)}" if len(result.fits) > 1 else "n/a",
        **{TITLES[key]: written(result.scores[prefix + key]) for key in measure.others},
        **({"on test rows": written(result.scores[measure.key])} if prefix and measure.key in result.scores else {}),
        **({"the paper": f"{result.paper:.1%}"} if result.paper else {}),
        "updates": str(result.updates),
    }


def sections(results: Sequence[Result], comparisons: Sequence[Comparison]) -> list[Section]:
    found = {result.place: Section([], []) for result in results}
    for result in results:
        found[result.place].results.append(result)
    for comparison in comparisons:
        found[comparison.result.place].comparisons.append(comparison)
    return list(found.values())


def as_metrics(results: Sequence[Result]) -> dict[str, dict[str, dict[str, float]]]:
    metrics: dict[str, dict[str, dict[str, float]]] = {}
    for result in results:
        metrics.setdefault(result.place, {})[result.arm] = result.scores
    return metrics


def arms_table(results: Sequence[Result]) -> pl.DataFrame:
    rows = [
        {
            "name": f"{result.place}/{result.arm}",
            "setting": result.place,
            "arm": result.arm,
            "score": result.score.mean,
            "low": result.score.low,
            "high": result.score.high,
            "rows": result.role,
            **result.scores,
            "paper": result.paper,
            "updates": result.updates,
            "seconds": result.seconds,
        }
        for result in results
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def verdicts_table(comparisons: Sequence[Comparison]) -> pl.DataFrame:
    rows = [
        (*_place(each.result), *_place(each.other), each.difference.verdict, *astuple(each.difference), each.cost)
        for each in comparisons
    ]
    header = ("setting", "arm", "other_setting", "other_arm", "verdict", "difference", "low", "high", "time_ratio")
    return pl.DataFrame(rows, schema=header, orient="row")


def _place(result: Result) -> tuple[str, ...]:
    return result.place, result.arm


def as_markdown(parts: Sequence[Section]) -> str:
    lines = [*headline([each for part in parts for each in part.comparisons]), SCOPE]
    for part in parts:
        sentences = "\n".join(f"- {each.sentence}" for each in part.comparisons)
        lines += filter(None, [f"## {part.name}", sentences, part.caveat, part.basis, markdown_table(*part.table)])
    return "\n\n".join(lines) + "\n"


def markdown_table(header: Sequence[str], *rows: Sequence[str]) -> str:
    """Padded, so that it also reads well in a terminal. Every column but the first is aligned right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, (header, rule, *rows)))
