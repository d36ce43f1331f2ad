"""The `benchmark` command."""

from typing import Annotated

import typer

from keras_senti.cli.model_options import (
    CONTEXT_SETTINGS,
    DataAndOptions,
    parse_data_and_options,
    split_arguments,
)
from keras_senti.cli.reading import Label, LabelMap, Text

__all__ = ["CONTEXT_SETTINGS", "run_command"]


def run_command(
    model: Annotated[
        str,
        typer.Argument(help="An architecture, pretrained name, run directory, .keras file or SavedModel."),
    ],
    data: DataAndOptions,
    posts: Annotated[int, typer.Option(help="The number of posts to time.")] = 256,
    precision: Annotated[
        list[str] | None, typer.Option(help="Repeatable. Default: all three on a GPU, else float32.")
    ] = None,
    text: Text = None,
    label: Label = None,
    label_map: LabelMap = None,
) -> None:
    """Time a model's training, scoring and SavedModel on this machine's GPU or CPU."""
    from data_builders.labels import parse_mapping
    from keras_senti.serving.benchmarking import benchmark, is_trained_model

    paths, options = split_arguments(data) if is_trained_model(model) else parse_data_and_options(model, data)
    table = benchmark(
        model,
        paths,
        posts=posts,
        precisions=precision,
        text=text,
        label=label,
        label_map=parse_mapping(label_map),
        **options,
    )
    typer.echo(table.round(1).to_string(index=False))
