"""The `predict-shards` command."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from keras_senti.cli.output_options import Overwrite
from keras_senti.cli.predict import ScoringModel
from keras_senti.cli.reading import CrawledAt, Files, Parent, Place, Text, Time


def run_command(
    shards: Files,
    out: Annotated[Path, typer.Option(help="The output directory, which gets one file per input file.")],
    model: ScoringModel = None,
    format: Annotated[
        str, typer.Option(metavar="parquet|csv|jsonl|xlsx", help="The output format.")
    ] = "parquet",
    beam_options: Annotated[
        list[str] | None,
        typer.Option(
            "--beam", metavar="NAME=VALUE", help="A Beam option, such as runner=FlinkRunner. Repeatable."
        ),
    ] = None,
    overwrite: Overwrite = False,
    text: Text = None,
    time: Time = None,
    place: Place = None,
    crawled_at: CrawledAt = None,
    parent: Parent = None,
) -> None:
    """Score many files with Apache Beam, on this machine or a cluster. Repeating the command resumes it."""
    from keras_senti.scoring.shards import predict_shards

    # Beam warns that it has no BigQuery client, which this pipeline does not use.
    logging.getLogger().addFilter(lambda record: "bigquery client" not in record.getMessage())
    output_files = predict_shards(
        shards,
        out,
        model,
        format=format,
        beam_options=[f"--{option.lstrip('-')}" for option in beam_options or []],
        overwrite=overwrite,
        text=text,
        time=time,
        place=place,
        crawled_at=crawled_at,
        parent=parent,
    )
    typer.echo(f"{len(output_files):,} scored files are in {out}.")
