import typer

from bagg import layout
from bagg.errors import count

from . import options, terminal


def prepare() -> None:
    """Filter each dataset, set duplicates aside, and draw the sample and its splits."""
    import polars as pl

    from bagg.datasets import tables
    from bagg.datasets.splits import draw_sample, draw_splits

    params = options.from_project()
    samples, splits = {}, []
    for name in params.datasets:
        examples = tables.read("examples", layout.table(layout.DOWNLOADED, name))
        samples[name], notes = draw_sample(examples, params.prepare, params.seed)
        terminal.warn(notes)
        splits.append(draw_splits(name, samples[name], params.prepare, params.seed))
    for name, sample in samples.items():
        tables.write("examples", sample, layout.table(layout.SAMPLES, name))
        classes = count(sample["target"].n_unique(), "class")
        typer.echo(
            f"{name}: {count(len(sample), 'example')} of {classes}, in {count(params.prepare.repeats, 'split')}."
        )
    tables.write("splits", pl.concat(splits), layout.SPLITS)
