"""The `bagg` command. Each command parses, calls the library and prints, and imports the library only when it runs."""

from typing import Annotated

import typer

from . import augment, cache, check, download, evaluate, fit, init, merge, predict, prepare, terminal, train

app = typer.Typer(cls=terminal.Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
stage = typer.Typer(no_args_is_help=True, help="Run one stage of the pipeline from params.yaml, as `dvc repro` does.")

app.command("check")(check.check)
app.command("fit")(fit.fit_file)
app.command("predict")(predict.predict)
app.command("augment")(augment.augment_file)
app.command("init")(init.init)
app.add_typer(stage, name="stage")
app.add_typer(cache.app, name="cache")

for command in (
    download.download,
    prepare.prepare,
    augment.augment,
    merge.merge,
    train.train,
    evaluate.evaluate,
    fit.fit,
):
    stage.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from bagg import __version__

        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Text classifiers from a hundred labelled examples, and a true account of how good they are."""
