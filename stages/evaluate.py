import typer

from bagg import layout


def evaluate() -> None:
    """Score every arm, and show the comparison."""
    import polars as pl

    from bagg.atomic import write_bytes, write_json
    from bagg.datasets import tables
    from bagg.evaluation import comparison

    summary = comparison.summarise(comparison.score_runs(tables.read("predictions", layout.PREDICTIONS)))
    table = comparison.as_markdown(summary)
    write_json(layout.METRICS, comparison.as_metrics(summary))
    write_bytes(
        layout.PLOT,
        summary.select(pl.format("{}/{}", "setting", "arm").alias("arm"), "accuracy", "macro_f1").write_csv().encode(),
    )
    write_bytes(layout.TABLE, table.encode())
    typer.echo(f"\n{table}")
