from pathlib import Path
from typing import Annotated

import typer

from bagg.errors import count

from . import options


@options.reads_a_file("label", "kind", "group", "split")
def predict(
    how: options.HowToRead,
    model: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `bagg fit` wrote.")],
    data: options.Data,
    out: Annotated[Path, typer.Option(help="The file to write. Its extension chooses the format.")],
    min_confidence: Annotated[
        float, typer.Option(min=0, max=1, help="Leave the prediction blank when the model is less sure than this.")
    ] = 0,
    task: Annotated[str | None, typer.Option(metavar="NAME", help="Which task, if the model has several.")] = None,
) -> None:
    """Copy a file, adding a prediction, a confidence and each label's probability to every row."""
    from bagg.predicting import predict_file

    tally = predict_file(model, options.source(data, how), out, min_confidence, task)
    left = {"blank": "had no text", "unsure": f"fell below a confidence of {min_confidence}"}
    typer.echo(f"Wrote {count(tally.total(), 'row')} to {out}.")
    for kind, reason in left.items():
        if tally[kind]:
            typer.echo(f"{count(tally[kind], 'row')} {reason}, and got no prediction.")
