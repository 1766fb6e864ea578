from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bagg import layout
from bagg.errors import InputError, count

from . import options, project

if TYPE_CHECKING:
    from bagg.fitting import Fitted


def fit() -> None:
    """Fit a model on the whole sample, and estimate its accuracy."""
    from bagg.datasets import tables
    from bagg.datasets.examples import Origin
    from bagg.datasets.splits import draw_sample
    from bagg.fitting import fit_clusters

    params = project.load()
    name, *others = params.fit.datasets or params.datasets
    if others:
        raise InputError("There are several datasets to fit on.", "Name one in fit.datasets.")
    _, notes = draw_sample(tables.read("examples", layout.table(layout.DOWNLOADED, name)), params.prepare, params.seed)
    origin = Origin.model_validate_json(layout.reading(name).read_bytes()).noting(notes)
    project.note_unwatched(params.fit.encoders)
    clusters = tables.read("clusters", layout.of_setting(layout.CLUSTERS, name)).filter(part="sample")
    _keep(fit_clusters(clusters, params, origin), layout.MODEL)


@options.reads_a_file()
def fit_file(
    how: options.HowToRead,
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the model, its report and its metrics.")],
    encoder: options.Encoder = None,
    augment: options.Augmenters = None,
    protect: options.Protect = None,
    folds: Annotated[int | None, typer.Option(help="Folds of the accuracy estimate. 0 skips it.")] = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
) -> None:
    """Train a classifier on a labelled file, and say how good it is."""
    flags = {"fit.encoder": encoder, "augment.protect": protect, "fit.folds": folds, "seed": seed}
    params = options.from_flags(settings, augment, flags)
    reading = options.read(options.source(data, how))

    from bagg.fitting import fit_examples
    from bagg.model.folder import check_replaceable

    check_replaceable(out, inputs=[data, *params.fit.encoders])
    _keep(fit_examples(reading.examples, params, reading.origin), out)


def _keep(fitted: "Fitted", out: Path) -> None:
    from bagg.evaluation.estimate import verdict

    fitted.save(out)
    typer.echo(verdict(fitted.figures))
    if suspects := fitted.figures.get("suspects"):
        typer.echo(f"The report lists {count(len(suspects), 'row')} that may be mislabelled.")
    typer.echo(f"Saved the model in {out}, and its report as {out / 'report.html'}.")
