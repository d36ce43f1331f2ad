"""The `export` command."""

from pathlib import Path
from typing import Annotated

import typer


def run_command(
    run: Annotated[str, typer.Argument(help="A pretrained name, run directory, .keras file or SavedModel.")],
    out: Annotated[Path, typer.Option(help="The model repository's directory, new or existing.")],
    name: Annotated[str, typer.Option(help="The model's name in the server's URLs.")] = "sentiment",
) -> None:
    """Add a model to a TF Serving repository, as a new version."""
    from keras_senti.serving.export import export

    typer.echo(f"Wrote {export(run, out, name)}. To serve it, run in {out}: docker compose up cpu")
