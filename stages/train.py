import typer

from bagg import layout
from bagg.errors import count

from . import options


def train() -> None:
    """Train baseline, standard and BAGG on every split, and keep their predictions."""
    import polars as pl

    from bagg.datasets import tables

    params, splits = options.from_project(), tables.read("splits", layout.SPLITS)
    clusters = {name: tables.read("clusters", layout.table(layout.CLUSTERS, name)) for name in params.datasets}

    options.note_unwatched(params.train.encoders)

    from bagg.training.grid import run_grid

    predictions = pl.concat(
        run_grid(name, table, splits.filter(setting=name), params) for name, table in clusters.items()
    )
    tables.write("predictions", predictions, layout.PREDICTIONS)
    typer.echo(f"Trained {count(predictions.n_unique(['setting', 'arm', 'repeat']), 'model')}.")
