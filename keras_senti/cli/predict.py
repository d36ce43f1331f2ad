"""The `predict` command."""

from pathlib import Path
from typing import Annotated

import typer

from keras_senti.cli.output_options import Overwrite
from keras_senti.cli.reading import AspectsOption, CrawledAt, Files, Parent, Place, Text, Time, print_warnings

ScoringModel = Annotated[
    str | None,
    typer.Option(
        "--model",
        metavar="MODEL",
        help="A pretrained name, run directory, .keras file or SavedModel.",
        show_default="weibo_polarity",
    ),
]


def run_command(
    files: Files,
    out: Annotated[Path, typer.Option(help="The output file: .csv, .xlsx, .jsonl or .parquet.")],
    model: ScoringModel = None,
    aspects: AspectsOption = None,
    overwrite: Overwrite = False,
    text: Text = None,
    time: Time = None,
    place: Place = None,
    crawled_at: CrawledAt = None,
    parent: Parent = None,
) -> None:
    """Add a sentiment, its confidence and each class's probability to every row."""
    from keras_senti.scoring.predict import predict

    result = predict(
        files, out, model, text, time, place, crawled_at, aspects, parent=parent, overwrite=overwrite
    )
    print_warnings(result["reading"])
    counts = [f"{count:,} {label}" for label, count in result["sentiment"].items()]
    aspect_count = len(result["aspects"])
    if unlabelled_count := result["rows"] - sum(result["sentiment"].values()) // max(aspect_count, 1):
        counts.append(f"{unlabelled_count:,} with no content")
    aspect_clause = f", with {aspect_count} aspects each" if aspect_count else ""
    typer.echo(f"Wrote {result['rows']:,} rows to {result['out']}{aspect_clause}: {', '.join(counts)}.")
    if aspects:
        typer.echo("The aspects were matched by their keywords, with no trained aspect model.")
