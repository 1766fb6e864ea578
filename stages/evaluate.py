import json

import typer

from bagg import layout


def evaluate() -> None:
    """Score every arm, and say which differences are more than chance."""
    from bagg.atomic import write_bytes, write_json
    from bagg.datasets import tables
    from bagg.evaluation import comparison

    predictions, splits = tables.read("predictions", layout.PREDICTIONS), tables.read("splits", layout.SPLITS)
    summary = comparison.summarise(comparison.score_runs(predictions))
    sections = []
    for setting, seconds in json.loads(layout.TIMES.read_bytes()).items():
        sample = len(splits.filter(setting=setting, repeat=0))
        sentences = comparison.verdicts(predictions.filter(setting=setting), sample, seconds)
        sections.append(comparison.as_markdown(summary.filter(setting=setting), sentences))
    write_json(layout.METRICS, comparison.as_metrics(summary))
    write_bytes(layout.PLOT, comparison.as_plot(summary).encode())
    write_bytes(layout.TABLE, "\n".join(sections).encode())
    typer.echo("\n".join(["", *sections]))
