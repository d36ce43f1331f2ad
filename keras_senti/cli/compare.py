from pathlib import Path
from typing import Annotated

import typer

from data_builders.errors import InputError
from keras_senti.cli.model_options import (
    CONTEXT_SETTINGS,
    Limit,
    parse_option_value,
    parse_options,
    split_arguments,
)
from keras_senti.cli.output_options import Overwrite
from keras_senti.cli.reading import Label, LabelMap, Text

__all__ = ["CONTEXT_SETTINGS", "run_command"]


def run_command(
    models: Annotated[list[str], typer.Argument(help="Models or paper:NAME, then the models' options.")],
    data: Annotated[
        list[str], typer.Option(help="A corpus name, a file or a directory. Repeat it for more.")
    ],
    out: Annotated[Path, typer.Option(help="The output directory. Its finished runs are reused.")],
    seeds: Annotated[int, typer.Option(help="The number of seeds for each model.")] = 1,
    sweep: Annotated[
        list[str] | None,
        typer.Option(
            metavar="OPTION=A,B,...", help="Try each value, as dropout=0.2,0.6. Repeat it for more."
        ),
    ] = None,
    limit: Limit = None,
    text: Text = None,
    label: Label = None,
    label_map: LabelMap = None,
    overwrite: Overwrite = False,
) -> None:
    """Train several models on the same posts, and tabulate them beside a TF-IDF baseline."""
    from data_builders.labels import parse_mapping
    from keras_senti.comparison.compare import compare
    from keras_senti.comparison.plan import collect_option_types, resolve_model_names
    from keras_senti.comparison.summary import get_ranking_column
    from keras_senti.comparison.typesetting import format_cells, list_failures
    from keras_senti.preprocessing.conditions import split_values

    names, raw_options = split_arguments(models)
    option_types = collect_option_types(resolve_model_names(names))
    sweeps: dict[str, list[object]] = {}
    for option, _, values in (argument.partition("=") for argument in sweep or []):
        if not split_values(values):
            raise InputError(f"--sweep {option} has no values. Write it as --sweep dropout=0.2,0.6.")
        name = option.strip(" -").replace("-", "_")
        sweeps.setdefault(name, []).extend(
            parse_option_value(name, value, option_types) for value in split_values(values)
        )
    table = compare(
        names,
        data,
        out,
        seeds=seeds,
        sweep=sweeps,
        limit=limit,
        text=text,
        label=label,
        label_map=parse_mapping(label_map),
        overwrite=overwrite,
        **parse_options(raw_options, option_types),
    )
    print(
        format_cells(table)[["model", "accuracy", get_ranking_column(table)[1], "gap to best"]].to_string(
            index=False
        )
    )
    print(f"These are test metrics. The full table and a chart are in {out}.")
    if failures := list_failures(table):
        typer.echo("\n".join([*failures, "The same command retries the failed runs."]), err=True)
        raise typer.Exit(1)
