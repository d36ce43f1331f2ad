"""`keras-senti label-sheet`."""

from pathlib import Path
from typing import Annotated

import typer

from keras_senti.cli.output_options import Overwrite

_MAX_SHOWN_LENGTH = 20


def run_command(
    sheet: Annotated[Path, typer.Argument(help="A sheet that sample wrote.", show_default=False)],
    codebook: Annotated[Path, typer.Option(metavar="FILE", help="YAML that defines the labels.")],
    base_url: Annotated[str, typer.Option(metavar="URL", help="An OpenAI-compatible endpoint.")],
    llm: Annotated[str, typer.Option(metavar="NAME", help="The provider's name for the model.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The sheet to write: .xlsx or .csv.")],
    api_key_env: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The environment variable with the key, if not OPENAI_API_KEY."),
    ] = None,
    batch_size: Annotated[int, typer.Option(help="The maximum number of posts in a request.")] = 10,
    context_length: Annotated[int, typer.Option(help="The model's context, in tokens.")] = 4096,
    proxy: Annotated[
        str | None, typer.Option(metavar="URL", help="An HTTP proxy to connect through.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would be sent.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Have a language model fill in a sheet from your codebook."""
    from data_builders.coders import MODEL_COLUMN
    from keras_senti.annotation.labelling import label_sheet

    table = label_sheet(
        sheet,
        out,
        codebook=codebook,
        base_url=base_url,
        llm=llm,
        api_key_env=api_key_env,
        batch_size=batch_size,
        context_length=context_length,
        proxy=proxy,
        dry_run=dry_run,
        overwrite=overwrite,
    )
    if dry_run:
        return
    typer.echo(f"Wrote {out}: {table[MODEL_COLUMN].count():,} of its {len(table):,} rows are model-labelled.")
    if blank_rows := table.attrs["blank_rows"]:
        typer.echo(
            f"{len(blank_rows):,} rows are blank. Label them yourself: a sheet with gaps corrects no shares."
        )
    for row in blank_rows:
        typer.echo(f"  row {row['row']} ({row['text'][:_MAX_SHOWN_LENGTH]!r}): {row['reason']}")
