import json
from typing import Annotated

import typer

from keras_senti.cli.metrics_table import print_metrics
from keras_senti.cli.reading import AspectsOption, Label, LabelMap, Text


def run_command(
    run: Annotated[str, typer.Argument(help="A pretrained name, a run, a .keras file or a SavedModel.")],
    data: Annotated[list[str], typer.Argument(help="A corpus name (its test set) or labelled files.")],
    aspects: AspectsOption = None,
    text: Text = None,
    label: Label = None,
    label_map: LabelMap = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every metric as JSON.")] = False,
) -> None:
    """Measure a trained model: accuracy, precision, recall and F1, with bootstrap intervals."""
    from data_builders.labels import parse_mapping
    from keras_senti.training.evaluate import evaluate

    metrics = evaluate(run, data, text=text, label=label, label_map=parse_mapping(label_map), aspects=aspects)
    if as_json:
        print(json.dumps(metrics, indent=2))
    else:
        print_metrics(metrics, metrics["left_out"])
