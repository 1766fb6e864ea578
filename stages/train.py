from bagg import layout

from . import options


def train() -> None:
    """Train baseline, standard and BAGG on every split, and keep their predictions."""
    import polars as pl

    from bagg.atomic import write_json
    from bagg.datasets import tables

    params, splits = options.from_project(), tables.read("splits", layout.SPLITS)
    clusters = {name: tables.read("clusters", layout.table(layout.CLUSTERS, name)) for name in params.datasets}

    options.note_unwatched(params.train.encoders)

    from bagg.training.grid import run_grid

    grids = {name: run_grid(name, table, splits.filter(setting=name), params) for name, table in clusters.items()}
    tables.write("predictions", pl.concat(grid.predictions for grid in grids.values()), layout.PREDICTIONS)
    write_json(layout.TIMES, {name: grid.seconds for name, grid in grids.items()})
