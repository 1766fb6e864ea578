import re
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
    from bagg.datasets.sampling import draw_sample
    from bagg.fitting import Given, fit_clusters
    from bagg.study import task

    params, tasks = project.load(), {}
    if not params.fit.task_names:
        raise InputError("fit.datasets names no dataset.", "List those to fit on there.")
    for name in params.fit.task_names:
        examples = tables.read("examples", layout.table(layout.DOWNLOADED, name))
        _, notes = draw_sample(examples, task(name, params).params.prepare, params.seed)
        origin = Origin.model_validate_json(layout.reading(name).read_bytes()).noting(notes)
        clusters = tables.read("clusters", layout.of_setting(layout.CLUSTERS, name))
        tasks[name] = Given(clusters.filter(part="sample"), origin)
    project.note_unwatched(params.fit.encoders)
    _keep(fit_clusters(tasks, params), layout.MODEL)


@options.reads_a_file()
def fit_file(
    how: options.HowToRead,
    data: Annotated[
        list[Path], typer.Argument(help="A labelled file. Several are tasks of one model, named as they are.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the model, its report and its metrics.")],
    encoder: options.Encoder = None,
    augment: options.Augmenters = None,
    protect: options.Protect = None,
    folds: Annotated[int | None, typer.Option(help="Folds of the accuracy estimate. 0 skips it.")] = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
) -> None:
    """Train a model on a labelled file, or on several, and say how good it is."""
    names = [re.sub(r"[^\w-]+", "_", path.stem) for path in data] if len(data) > 1 else [layout.ONLY_TASK]
    if len(set(names)) < len(names):
        raise InputError("Two of the files have the same name, and so would their tasks.", "Rename one.")
    flags = {
        "datasets": {name: options.source(path, how).model_dump() for name, path in zip(names, data, strict=True)},
        "fit.encoder": encoder,
        "augment.protect": protect,
        "fit.folds": folds,
        "seed": seed,
    }
    params = options.from_flags(settings, augment, flags)
    readings = {name: options.read(source) for name, source in params.datasets.items()}

    from bagg.fitting import Given, fit_examples
    from bagg.model.folder import check_replaceable

    check_replaceable(out, inputs=[*data, *params.fit.encoders])
    _keep(fit_examples({name: Given(each.examples, each.origin) for name, each in readings.items()}, params), out)


def _keep(fitted: "Fitted", out: Path) -> None:
    from bagg.evaluation.estimate import verdict

    fitted.save(out)
    for name, figures in fitted.figures.items():
        typer.echo(f"{name}: " * (len(fitted.figures) > 1) + verdict(figures))
        if suspects := figures.get("suspects"):
            typer.echo(f"The report lists {count(len(suspects), 'row')} that may be mislabelled.")
    typer.echo(f"Saved the model in {out}, and its report as {out / 'report.html'}.")
