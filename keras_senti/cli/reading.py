"""The arguments and options of every command that reads users' files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from data_builders.posts import ReadReport


def _create_option(name: str, metavar: str, description: str) -> typer.models.OptionInfo:
    return typer.Option(
        name, metavar=metavar, help=description, rich_help_panel="Reading", show_default=False
    )


Files = Annotated[
    list[Path],
    typer.Argument(help="Files or directories of posts: csv, tsv, txt, xlsx, xls, json, jsonl or parquet."),
]
Text = Annotated[
    str | None, _create_option("--text", "COLUMN", "The column of texts, if it is not detected.")
]
Label = Annotated[str | None, _create_option("--label", "COLUMN", "The column of labels.")]
Time = Annotated[str | None, _create_option("--time", "COLUMN", "The column of publication times.")]
Place = Annotated[
    str | None, _create_option("--place", "COLUMN", "The column of IP tags, regions or cities.")
]
Parent = Annotated[
    str | None, _create_option("--parent", "COLUMN", "The column that identifies each comment's parent post.")
]
CrawledAt = Annotated[
    str | None,
    _create_option("--crawled-at", "TIME", 'When the crawl ran, as "2022-11-20 12:00", for relative times.'),
]
LabelMap = Annotated[
    str | None,
    _create_option("--label-map", "OLD=NEW,...", "New names for labels, as 0=negative,1=positive."),
]
AspectsOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="An aspect lexicon: match its keywords, and score their clauses."),
]


def print_warnings(read_report: ReadReport) -> None:
    """Print the warnings of `read_report` to stderr."""
    for warning in read_report["warnings"]:
        typer.echo(f"Warning: {warning}", err=True)
