"""The `models` command."""

from typing import Annotated

import typer
from rich.console import Console
from rich.table import Table


def run_command(
    name: Annotated[str | None, typer.Argument(help="Show this model's options.")] = None,
) -> None:
    """List the models, or one model's options in both recipes."""
    from keras_senti.catalogue import models
    from keras_senti.scoring.loading import list_pretrained_names

    frame = models(name)
    table = Table(*frame.columns, box=None)
    for row in frame.itertuples(index=False):
        table.add_row(*map(str, row))
    Console(markup=False).print(table)
    if name is None:
        typer.echo(f"\nPretrained, for --model: {', '.join(list_pretrained_names())}")
