import typer

from bagg import layout
from bagg.errors import count

from . import options


def merge() -> None:
    """Group each example with its variants into a cluster."""
    from bagg.datasets import clusters, tables

    params = options.from_project()
    accepted = {name: tables.read("accepted", layout.table(layout.ACCEPTED, name)) for name in params.augment.methods}
    for name in params.datasets:
        merged = clusters.merge(tables.read("examples", layout.table(layout.SAMPLES, name)), accepted)
        tables.write("clusters", merged, layout.table(layout.CLUSTERS, name))
        views = int(merged["views"].list.len().sum())
        typer.echo(f"{name}: {count(len(merged), 'cluster')}, holding {count(views, 'view')}.")
