from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keras_senti.cli.metrics_table import format_difference, print_metrics
from keras_senti.cli.model_options import (
    CONTEXT_SETTINGS,
    DataAndOptions,
    Limit,
    OverwriteRun,
    Seed,
    parse_arguments,
    parse_data_and_options,
)
from keras_senti.cli.reading import Label, LabelMap, Text

if TYPE_CHECKING:
    from keras_senti.training.run_directory import FineTuningSummary

__all__ = ["CONTEXT_SETTINGS", "run_command"]


def run_command(
    model: Annotated[
        str,
        typer.Argument(
            metavar="START", help="An architecture, or a pretrained name, run or .keras file to fine-tune."
        ),
    ],
    data: DataAndOptions,
    out: Annotated[Path, typer.Option(help="The run directory. The same command resumes an unfinished run.")],
    seed: Seed = 0,
    limit: Limit = None,
    overwrite: OverwriteRun = False,
    strategy: Annotated[
        str | None,
        typer.Option(
            metavar="mirrored|multi_worker", help="Use every local GPU, or every worker in TF_CONFIG."
        ),
    ] = None,
    text: Text = None,
    label: Label = None,
    label_map: LabelMap = None,
    method: Annotated[
        str,
        typer.Option(
            metavar="auto|head|full",
            help="Fine-tune a cross-validated linear head, or every trainable weight.",
        ),
    ] = "auto",
) -> None:
    """Train or fine-tune a model. `keras-senti models NAME` lists its options, such as --epochs."""
    from data_builders.labels import parse_mapping
    from keras_senti.training.fine_tuning import OPTION_TYPES
    from keras_senti.training.train import is_architecture, train

    paths, options = (
        parse_data_and_options(model, data) if is_architecture(model) else parse_arguments(data, OPTION_TYPES)
    )
    metrics = train(
        model,
        paths,
        out,
        seed=seed,
        limit=limit,
        overwrite=overwrite,
        strategy=strategy,
        text=text,
        label=label,
        label_map=parse_mapping(label_map),
        method=method,
        **options,
    )
    if not metrics:  # on a worker other than the chief
        return
    print_metrics(metrics["test"], metrics["left_out"])
    if fine_tuning := metrics.get("fine_tuning"):
        print(_describe_fine_tuning(fine_tuning))
    if fine_tuning and fine_tuning["cross_validated"]:
        print(
            f"These metrics are cross-validated: the model was trained on all the posts. The run is in {out}."
        )
    else:
        print(f"These are the test metrics. The run is in {out}.")


def _describe_fine_tuning(summary: FineTuningSummary) -> str:
    start, weights = summary["start"], "the head" if summary["method"] == "head" else "every trainable weight"
    if summary["new_labels"]:
        return f"The labels are new to {start}, so its head was replaced. Trained {weights}."
    if summary["kept_starting_weights"]:
        return f"Training {weights} gave no clear gain in validation F1: the weights of {start} are kept."
    gain = format_difference(summary["against_start"])
    return f"Trained {weights}. Validation F1 minus that of {start}: {gain}."
