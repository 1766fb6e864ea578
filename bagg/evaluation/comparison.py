"""The arms of a grid, side by side."""

from collections.abc import Mapping, Sequence

import polars as pl

from bagg.errors import count
from bagg.evaluation.metrics import accuracy, macro_f1
from bagg.evaluation.paired import difference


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
        updates=pl.col("updates").mean().round().cast(pl.Int64),
        repeats=pl.len(),
    )


def as_metrics(summary: pl.DataFrame) -> dict[str, dict[str, dict[str, float]]]:
    metrics: dict[str, dict[str, dict[str, float]]] = {}
    for setting, arm, right, f1 in summary.select("setting", "arm", "accuracy", "macro_f1").iter_rows():
        metrics.setdefault(setting, {})[arm] = {"accuracy": right, "macro_f1": f1}
    return metrics


def as_plot(summary: pl.DataFrame) -> str:
    return summary.select(pl.format("{}/{}", "setting", "arm").alias("arm"), "accuracy", "macro_f1").write_csv()


def pairs_to_compare(arms: Sequence[str]) -> list[tuple[str, str]]:
    """Does augmenting help, and does pooling? Each arm against the baseline, and BAGG against its standard twin."""
    twins = [(arm, arm.replace("bagg-", "standard-", 1)) for arm in arms if arm.startswith("bagg-")]
    return [(arm, "baseline") for arm in arms if arm != "baseline"] + [pair for pair in twins if pair[1] in arms]


def verdicts(predictions: pl.DataFrame, sample: int, seconds: Mapping[str, float]) -> list[str]:
    """One sentence for each comparison within a setting. `seconds` is the time of one fit of each arm."""
    right = predictions.with_columns(right=(pl.col("target") == pl.col("prediction")).cast(pl.Int8))
    by_arm = right.pivot("arm", index=["repeat", "example_id"], values="right")
    pairs = pairs_to_compare(predictions["arm"].unique(maintain_order=True).to_list())
    sentences = []
    for arm, other in pairs:
        gains = by_arm.group_by("repeat", maintain_order=True).agg(gain=pl.col(arm) - pl.col(other))["gain"].to_list()
        found = difference(gains, sample, len(pairs))
        cost = seconds[arm] / seconds[other]
        sentences.append(
            f"{arm} against {other}: {found.verdict}, at {100 * found.mean:+z.1f} points "
            f"({100 * found.low:+.0f} to {100 * found.high:+.0f}) and {cost:.1f} times the time."
        )
    return sentences


def as_markdown(summary: pl.DataFrame, sentences: Sequence[str]) -> str:
    """The arms of one setting, and the verdicts on them."""
    rows = [
        (arm, f"{right:.1%}", f"{f1:.1%}", str(updates))
        for arm, right, f1, updates in summary.select("arm", "accuracy", "macro_f1", "updates").iter_rows()
    ]
    parts = [
        f"{summary['setting'][0]}: differences in accuracy, with 95% intervals that hold for all of them at once.",
        "\n".join(f"- {sentence}" for sentence in sentences),
    ] * bool(sentences)
    if summary["updates"].n_unique() > 1:
        parts.append("The arms had unequal numbers of updates, which favours those trained for longer.")
    parts.append(f"{summary['setting'][0]}: the mean over {count(summary['repeats'][0], 'split')}.")
    return "\n\n".join([*parts, markdown_table(("arm", "accuracy", "macro-F1", "updates"), rows)]) + "\n"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Padded, so that it also reads well in a terminal. Every column but the first is aligned right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]

    def line(cells: Sequence[str]) -> str:
        padded = [cells[0].ljust(widths[0]), *map(str.rjust, cells[1:], widths[1:])]
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, (header, rule, *rows)))
