"""A cluster is an example with its views: the original first, then its variants."""

from collections.abc import Mapping

import polars as pl

from bagg.errors import InputError


def merge(examples: pl.DataFrame, accepted: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Joins each augmenter's accepted variants to the examples, which keep their order."""

    def view(method: str, text: pl.Expr) -> pl.Expr:
        return pl.struct(method=pl.lit(method), text=text, text_b=pl.lit(None, pl.String))

    views = [examples.select("example_id", views=view("original", pl.col("text")))]
    for method, table in accepted.items():
        joined = examples.join(table, left_on="text", right_on="original", maintain_order="left")
        if len(joined.filter(part="sample")) < len(examples.filter(part="sample")):
            raise InputError(f"The {method} variants are those of other examples.", "Run `dvc repro` to renew them.")
        variants = joined.select("example_id", "variants").explode("variants").drop_nulls()
        views.append(variants.select("example_id", views=view(method, pl.col("variants"))))
    grouped = pl.concat(views).group_by("example_id", maintain_order=True).agg("views")
    return examples.join(grouped, on="example_id", maintain_order="left")


def flatten(clusters: pl.DataFrame) -> pl.DataFrame:
    """One row for each view."""
    views = clusters.select("example_id", "views", label="target").explode("views").unnest("views")
    return views.select("example_id", "method", "text", "label")
