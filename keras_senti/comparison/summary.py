"""A comparison's metrics, by run and by configuration."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from keras_senti.comparison.runs import Run
from keras_senti.metrics import aspect_classification, classification
from keras_senti.training.splits import DataSplits

# The metric columns and their headers, keyed by the metric that ranks the rows.
METRIC_HEADERS = {
    "macro_f1": {
        "accuracy": "accuracy",
        "macro_precision": "macro P",
        "macro_recall": "macro R",
        "macro_f1": "macro F1",
        "weighted_precision": "weighted P",
        "weighted_recall": "weighted R",
        "weighted_f1": "weighted F1",
        "validation_macro_f1": "validation macro F1",
    },
    "pair_f1": {
        "accuracy": "accuracy",
        "detection_f1": "detection F1",
        "polarity_macro_f1": "polarity macro F1",
        "pair_f1": "pair F1",
        "validation_pair_f1": "validation pair F1",
    },
}
_COST_AGGREGATIONS = {"parameters": "first", "training_seconds": "mean", "posts_per_second": "mean"}
_GAP_COLUMNS = ["gap_to_best", "gap_low", "gap_high"]


def get_ranking_column(table: pd.DataFrame) -> tuple[str, str]:
    """Return the name and header of the column that ranks the rows of `table`."""
    return next((name, headers[name]) for name, headers in METRIC_HEADERS.items() if name in table)


def tabulate_runs(runs: list[Run], splits: DataSplits) -> pd.DataFrame:
    """Return one row per run. A failed run has its `error` and no metrics."""
    true_labels, class_count = splits.get_label_ids(splits.test), len(splits.labels)
    columns = [*METRIC_HEADERS[classification.get_f1_name(true_labels)], *_COST_AGGREGATIONS]
    rows = []
    for run in runs:
        configuration = run.configuration
        row = {
            "model": configuration.model,
            "setting": configuration.setting,
            "seed": run.seed,
            "error": run.error,
        }
        if run.is_finished:
            result = run.read_result()
            arguments = true_labels, np.array(result["predicted"]), class_count
            metrics: Mapping[str, Any] = (
                aspect_classification.compute_metrics(*arguments)
                if splits.aspects
                else classification.compute_metrics(classification.compute_confusion(*arguments))
            )
            values: dict[str, Any] = {**result, **metrics}
            row |= {name: float(values[name]) for name in columns}
        rows.append(row)
    table = pd.DataFrame(rows, columns=["model", "setting", "seed", *columns, "error"])
    return table.astype(dict.fromkeys(columns, float) | {"parameters": "Int64", "error": "str"})


def summarize_runs(runs: list[Run], run_table: pd.DataFrame, splits: DataSplits) -> pd.DataFrame:
    """Return one row per configuration: means and standard deviations over seeds, and the gap to the best."""
    true_labels = splits.get_label_ids(splits.test)
    groups, f1_name = (
        run_table.groupby(["model", "setting"], sort=False),
        classification.get_f1_name(true_labels),
    )
    table = groups[f1_name].count().to_frame("seeds")
    for name in METRIC_HEADERS[f1_name]:
        table[name], table[f"{name}_sd"] = groups[name].mean(), groups[name].std()

    predictions: dict[tuple[str, str], list[object]] = {}
    for run in runs:
        if run.is_finished:
            key = run.configuration.model, run.configuration.setting
            predictions.setdefault(key, []).append(run.read_result()["predicted"])
    table[_GAP_COLUMNS] = np.nan
    for key, labels_by_seed in predictions.items():
        if key != (best_key := table[f1_name].idxmax()):
            gap = classification.compute_paired_difference(
                true_labels, np.array(labels_by_seed), np.array(predictions[best_key])
            )
            table.loc[key, _GAP_COLUMNS] = gap["difference"], *gap["interval"]
    return table.join(groups.agg(_COST_AGGREGATIONS)).assign(error=groups["error"].first()).reset_index()
