"""The arms of a grid, side by side."""

from collections.abc import Sequence

import polars as pl

from bagg.evaluation.metrics import accuracy, macro_f1


def score_runs(predictions: pl.DataFrame) -> pl.DataFrame:
    """One row for each fit."""
    keys = ("setting", "arm", "repeat", "updates")
    runs = predictions.group_by(keys, maintain_order=True).agg("target", "prediction")
    rows = [(*run, accuracy(truth, found), macro_f1(truth, found)) for *run, truth, found in runs.iter_rows()]
    return pl.DataFrame(rows, schema=[*keys, "accuracy", "macro_f1"], orient="row")


def summarise(runs: pl.DataFrame) -> pl.DataFrame:
    """One row for each arm of each setting."""
    return runs.group_by("setting", "arm", maintain_order=True).agg(
        pl.col("accuracy", "macro_f1").mean().round(4),
        accuracy_sd=pl.col("accuracy").std().fill_null(0).round(4),
        updates=pl.col("updates").mean().round().cast(pl.Int64),
        repeats=pl.len(),
    )


def as_metrics(summary: pl.DataFrame) -> dict[str, dict[str, dict[str, float]]]:
    return {
        setting: {arm: {"accuracy": right, "macro_f1": f1} for arm, right, f1 in arms.iter_rows()}
        for (setting,), arms in summary.select("setting", "arm", "accuracy", "macro_f1")
        .partition_by("setting", as_dict=True, include_key=False)
        .items()
    }


def as_markdown(summary: pl.DataFrame) -> str:
    sections = []
    for (setting,), arms in summary.group_by("setting", maintain_order=True):
        rows = [
            (
                arm["arm"],
                f"{arm['accuracy']:.1%}",
                f"{arm['accuracy_sd']:.1%}",
                f"{arm['macro_f1']:.1%}",
                str(arm["updates"]),
            )
            for arm in arms.iter_rows(named=True)
        ]
        title = f"{setting}: the mean over {arms['repeats'][0]} splits. A gap well within the spread may be chance."
        if arms["updates"].n_unique() > 1:
            title += "\nThe arms had unequal numbers of updates, which favours those trained for longer."
        sections.append(
            f"{title}\n\n{markdown_table(('arm', 'accuracy', 'spread (sd)', 'macro-F1', 'updates'), rows)}\n"
        )
    return "\n".join(sections)


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Padded, so that it also reads well in a terminal. Every column but the first is aligned right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, (header, rule, *rows)))
