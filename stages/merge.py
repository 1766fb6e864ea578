import typer

from bagg import layout
from bagg.errors import count

from . import project


def merge() -> None:
    """Group each example with its variants into a cluster."""
    from bagg.datasets import clusters, tables
    from bagg.study import tasks_to_prepare

    params = project.load()
    accepted = {name: tables.read("accepted", layout.table(layout.ACCEPTED, name)) for name in params.augment.methods}
    for task in tasks_to_prepare(params):
        sample = tables.read("examples", layout.of_setting(layout.SAMPLES, task.sample))
        own = {name: accepted[name].filter(setting=task.clusters) for name in task.params.augment.methods}
        merged = clusters.merge(sample, own)
        tables.write("clusters", merged, layout.of_setting(layout.CLUSTERS, task.clusters))
        views = int(merged["views"].list.len().sum())
        typer.echo(f"{task.clusters}: {count(len(merged), 'cluster')}, holding {count(views, 'view')}.")
