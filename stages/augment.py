import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from bagg import layout
from bagg.errors import InputError, count

from . import options, project, terminal


def augment(method: Annotated[str, typer.Argument(help="An augmenter, such as eda, opus or t5+swap.")]) -> None:
    """Make variants of the sampled texts, computing only those that no store holds."""
    from bagg.atomic import write_json
    from bagg.augment.methods import links
    from bagg.augment.sharing import augment_for_study
    from bagg.datasets import tables
    from bagg.params import build
    from bagg.study import tasks_to_prepare

    params = project.load()
    if method not in params.augment.methods:  # to fill the store ahead of enabling it
        enabled = {"augment.methods": [*params.augment.methods, method]}
        params = build(params.model_dump(by_alias=True, exclude_unset=True), enabled)
    given = params.augment.imported.path
    if "import" in links(method) and given and not Path(given).absolute().is_relative_to(layout.RAW.absolute()):
        raise InputError(f"DVC would not notice changes to {given}.", f"Move it into {layout.RAW}.")
    routes = [route for route in (*params.augment.opus.routes, *params.augment.t5.routes) if not isinstance(route, str)]
    project.note_unwatched(
        [params.augment.word2vec.path, *(name for route in routes for name in (route.out, route.back))]
    )
    samples = [
        (task, tables.read("examples", layout.of_setting(layout.SAMPLES, task.sample)))
        for task in tasks_to_prepare(params)
    ]
    accepted, account = augment_for_study(samples, method, layout.SHARDS / method)
    tables.write("accepted", accepted, layout.table(layout.ACCEPTED, method))
    write_json(layout.account(method), account)


@options.reads_a_file()
def augment_file(
    how: options.HowToRead,
    data: options.Data,
    out: Annotated[Path, typer.Option(help="The table to write. Its extension chooses the format.")],
    augment: options.Augmenters = None,
    protect: options.Protect = None,
    pattern: Annotated[
        list[str] | None, typer.Option("--protect-pattern", metavar="REGEX", help="The same, as a regular expression.")
    ] = None,
    seed: options.Seed = None,
    settings: options.Settings = None,
    as_json: options.Json = False,
) -> None:
    """Write each text of a labelled file with its variants, as one flat table."""
    import pyarrow as pa

    from bagg.augment.run import augment_all
    from bagg.datasets import clusters, writing
    from bagg.datasets.examples import distinct, texts_of

    params = options.from_flags(
        settings, augment, {"augment.protect": protect, "augment.patterns": pattern, "seed": seed}
    )
    writing.check_output(out, [data, params.augment.imported.path])
    reading = options.read(options.source(data, how))
    examples, notes = distinct(reading.examples)
    terminal.warn(notes)

    results = augment_all(texts_of(examples), params)
    flat = clusters.flatten(clusters.merge(examples, {result.method: result.table() for result in results}))
    writing.write_rows(out, pa.schema((name, pa.string()) for name in flat.columns), flat.iter_rows())

    rejected = sum((result.rejected for result in results), Counter[str]())
    account = {
        "examples": len(examples),
        "variants": len(flat) - len(examples),
        "computed": sum(result.computed for result in results),
        "reused": sum(result.reused for result in results),
        "rejected": rejected.total(),
        "rejected_by_reason": dict(rejected.most_common()),
    }
    typer.echo(json.dumps(account, indent=2) if as_json else f"Wrote {count(len(flat), 'row')} to {out}.")
