import json

import typer

from bagg import layout

from . import project


def evaluate() -> None:
    """Score every arm, say which differences are more than chance, and write the report."""
    from bagg.atomic import write_bytes, write_json
    from bagg.datasets import tables
    from bagg.evaluation import summary
    from bagg.evaluation.comparison import compare
    from bagg.evaluation.report import study_report
    from bagg.evaluation.results import results
    from bagg.study import settings

    params = project.load()
    study = settings(params)
    predictions, fits = tables.read("predictions", layout.PREDICTIONS), tables.read("fits", layout.FITS)
    clusters = project.clusters(study)
    accounts = {method: json.loads(layout.account(method).read_bytes()) for method in params.augment.methods}

    found = results(study, predictions, fits, clusters)
    comparisons = compare(found)
    sections = summary.sections(found, comparisons)
    documents = {
        layout.PLOT: summary.arms_table(found).write_csv(float_precision=4),
        layout.VERDICTS: summary.verdicts_table(comparisons).write_csv(float_precision=4),
        layout.TABLE: summary.as_markdown(sections),
        layout.REPORT: study_report(sections, clusters, accounts, params),
    }
    write_json(layout.METRICS, summary.as_metrics(found))
    for path, text in documents.items():
        write_bytes(path, text.encode())
    typer.echo(f"\n{documents[layout.TABLE]}\nThe report is {layout.REPORT}.")
