import json
from statistics import median

import typer

from bagg.errors import InputError

from . import options, terminal

CLASSES_SHOWN = 40


@options.reads_a_file()
def check(
    how: options.HowToRead,
    data: options.Data,
    as_json: options.Json = False,
    settings: options.Settings = None,
) -> None:
    """Show how a labelled file is read, and what is wrong with it."""
    from bagg.datasets.examples import label_counts
    from bagg.datasets.sampling import draw_sample

    params = options.from_flags(settings)
    reading = options.read(options.source(data, how))
    sizes = dict(sorted(label_counts(reading.examples).items(), key=lambda item: (-item[1], item[0])))
    try:
        notes, fault = draw_sample(reading.examples, params.prepare, params.seed)[1], None
    except InputError as error:  # the reading is shown all the same, since it is often the cause
        notes, fault = [], error
    terminal.warn(notes)
    if as_json:
        chosen = {
            "text": reading.chosen.text,
            "text_b": reading.chosen.text_b,
            "label": reading.chosen.label,
        }
        found = {"rows": len(reading.examples), **chosen, "kind": reading.examples["kind"][0], "classes": sizes}
        typer.echo(json.dumps({**found, "notes": reading.notes + notes, "error": fault and str(fault)}, indent=2))
    elif "score" in reading.examples["kind"]:
        scores = sorted(map(float, reading.examples["target"]))
        typer.echo(f"Scores from {scores[0]:g} to {scores[-1]:g}, with a median of {median(scores):g}.")
    else:
        for name, size in list(sizes.items())[:CLASSES_SHOWN]:
            typer.echo(f"{size:>7,}  {name if name.isprintable() else repr(name)}")
        if len(sizes) > CLASSES_SHOWN:
            typer.echo(f"and {len(sizes) - CLASSES_SHOWN:,} more classes")
    if fault:
        raise fault
