"""The options of every command that writes files."""

from typing import Annotated

import typer

Overwrite = Annotated[
    bool,
    typer.Option(
        "--overwrite", help="Also replace output files that you edited, or that this command did not write."
    ),
]
