import typer

from bagg import layout
from bagg.errors import count

from . import project


def merge() -> None:
    """Group each example with its variants into a cluster."""
    from bagg.datasets import clusters, tables
    from bagg.study import settings_to_prepare

    params = project.load()
    accepted = {name: tables.read("accepted", layout.table(layout.ACCEPTED, name)) for name in params.augment.methods}
    for setting in settings_to_prepare(params):
        sample = tables.read("examples", layout.of_setting(layout.SAMPLES, setting.sample))
        own = {name: accepted[name].filter(setting=setting.clusters) for name in setting.params.augment.methods}
        merged = clusters.merge(sample, own)
        tables.write("clusters", merged, layout.of_setting(layout.CLUSTERS, setting.clusters))
        views = int(merged["views"].list.len().sum())
        typer.echo(f"{setting.clusters}: {count(len(merged), 'cluster')}, holding {count(views, 'view')}.")
