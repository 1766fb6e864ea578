import typer

from bagg import layout
from bagg.errors import count

from . import project, terminal


def prepare() -> None:
    """Filter each dataset, set duplicates aside, and draw the sample and its splits."""
    import polars as pl

    from bagg.datasets import tables
    from bagg.datasets.splits import draw_for_study, draw_splits
    from bagg.study import settings_to_prepare

    samples, splits, notes, lines = {}, [], [], []
    for name, setting in {each.sample: each for each in settings_to_prepare(project.load())}.items():
        prepare, seed = setting.params.prepare, setting.params.seed
        examples = tables.read("examples", layout.table(layout.DOWNLOADED, setting.dataset))
        samples[name], found = draw_for_study(examples, prepare, seed)
        sample, unseen = (samples[name].filter(part=part) for part in ("sample", "unseen"))
        splits.append(draw_splits(name, samples[name], prepare, seed))
        notes += [f"{setting.dataset}: {note}" for note in found]
        lines.append(
            f"{name}: {count(len(sample), 'example')} of {count(sample['target'].n_unique(), 'class')}, "
            f"in {count(prepare.repeats, 'split')}" + (f", and {len(unseen):,} unseen." if len(unseen) else ".")
        )
    terminal.warn(dict.fromkeys(notes))
    for name, sample in samples.items():
        tables.write("examples", sample, layout.of_setting(layout.SAMPLES, name))
    tables.write("splits", pl.concat(splits), layout.SPLITS)
    typer.echo("\n".join(lines))
