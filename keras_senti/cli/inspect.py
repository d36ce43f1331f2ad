import json
from typing import Annotated

import typer

from keras_senti.cli.reading import CrawledAt, Files, Label, LabelMap, Parent, Place, Text, Time


def run_command(
    files: Files,
    text: Text = None,
    label: Label = None,
    time: Time = None,
    place: Place = None,
    parent: Parent = None,
    crawled_at: CrawledAt = None,
    label_map: LabelMap = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print all details, per file, as JSON.")] = False,
) -> None:
    """Show how files are read, and the problems in their data."""
    from data_builders.labels import parse_mapping
    from keras_senti.inspection import format_inspection, inspect

    result = inspect(files, text, label, time, place, crawled_at, parse_mapping(label_map), parent=parent)
    typer.echo(json.dumps(result, ensure_ascii=False, indent=2) if as_json else format_inspection(result))
