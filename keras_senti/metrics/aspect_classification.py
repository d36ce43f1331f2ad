"""Metrics of `[post_count, aspect_count, class_count]` probabilities. Class 0 means unmentioned."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict, cast

import numpy as np

from keras_senti.metrics import classification


class AspectMetrics(TypedDict):
    """The metrics of a model with one label per aspect. `confusion` counts (post, aspect) pairs."""

    posts: int
    accuracy: float
    detection_f1: float
    polarity_macro_f1: float
    pair_f1: float
    intervals: dict[str, list[float]]
    per_aspect: dict[str, dict[str, float]]
    confusion: list[list[int]]
    left_out: NotRequired[dict[str, int]]


def _get_table_indices(true_labels: np.ndarray, predicted_labels: np.ndarray, class_count: int) -> np.ndarray:
    """Return each pair's flat index in a table of (true label, is detected, most probable polarity)."""
    return (true_labels * 2 + (predicted_labels > 0)) * class_count + np.abs(predicted_labels)


def _count_pairs(table_indices: np.ndarray, class_count: int) -> np.ndarray:
    return np.bincount(table_indices.ravel(), minlength=2 * class_count**2)


def _compute_table_metrics(tables: np.ndarray, class_count: int) -> dict[str, np.ndarray]:
    """Return the metrics of a flat table from `_count_pairs`, or of a stack of them."""
    tables = tables.reshape(*tables.shape[:-1], class_count, 2, class_count)
    true_plus_predicted = tables[..., 1:, :, :].sum((-3, -2, -1)) + tables[..., 1, :].sum((-2, -1))
    detected = tables[..., 1:, 1, 1:]
    true_positives = np.trace(detected, axis1=-2, axis2=-1)
    with np.errstate(invalid="ignore"):
        polarity_f1 = classification.compute_metrics(tables[..., 1:, :, 1:].sum(-2))["macro_f1"]
    return {
        "accuracy": (true_positives + tables[..., 0, 0, :].sum(-1)) / tables.sum((-3, -2, -1)),
        "detection_f1": classification.compute_f1_from_counts(detected.sum((-2, -1)), true_plus_predicted),
        "polarity_macro_f1": np.nan_to_num(polarity_f1),
        "pair_f1": classification.compute_f1_from_counts(true_positives, true_plus_predicted),
    }


def compute_metrics(
    true_labels: np.ndarray, predicted_labels: np.ndarray, class_count: int
) -> dict[str, float]:
    """Return accuracy over all pairs, detection F1, polarity macro-F1 on true mentions, and pair F1."""
    table = _count_pairs(_get_table_indices(true_labels, predicted_labels, class_count), class_count)
    return {name: float(value) for name, value in _compute_table_metrics(table, class_count).items()}


def summarize_metrics(
    true_labels: np.ndarray, probabilities: np.ndarray, labels: Sequence[str], aspects: Sequence[str]
) -> AspectMetrics:
    """Return every metric that `evaluate` reports, with 95% intervals from a bootstrap over posts."""
    predicted_labels, class_count = classification.get_predicted_labels(probabilities), len(labels)
    table_indices = np.sort(_get_table_indices(true_labels, predicted_labels, class_count))
    unique_rows, post_counts = np.unique(table_indices, axis=0, return_counts=True)
    tables = np.array([_count_pairs(row, class_count) for row in unique_rows], float)
    resamples = _compute_table_metrics(classification.resample_counts(post_counts) @ tables, class_count)
    summary = {
        "posts": len(true_labels),
        **compute_metrics(true_labels, predicted_labels, class_count),
        "intervals": {name: classification.compute_interval(values) for name, values in resamples.items()},
        "per_aspect": {
            name: compute_metrics(true_ids, predicted_ids, class_count)
            | {"mentions": int((true_ids > 0).sum())}
            for name, true_ids, predicted_ids in zip(aspects, true_labels.T, predicted_labels.T, strict=True)
        },
        "confusion": classification.compute_confusion(
            true_labels.ravel(), np.maximum(predicted_labels, 0).ravel(), class_count
        ).tolist(),
    }
    return cast(AspectMetrics, summary)
