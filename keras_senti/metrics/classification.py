"""Classification metrics, with bootstrap confidence intervals."""

from collections.abc import Sequence
from typing import NotRequired, TypedDict, cast

import numpy as np

F1_TITLES = {"macro_f1": "macro-F1", "pair_f1": "pair F1"}
RESAMPLE_COUNT = 2_000
_CALIBRATION_BIN_COUNT = 15


class ClassMetrics(TypedDict):
    """The metrics of one class. `posts` counts the posts whose true label it is."""

    precision: float
    recall: float
    f1: float
    f1_interval: list[float]
    posts: int


class ClassificationMetrics(TypedDict):
    """The metrics of a model with one label per post. `confusion` has one row per true class."""

    posts: int
    accuracy: float
    macro_precision: float
    macro_recall: float
    macro_f1: float
    weighted_precision: float
    weighted_recall: float
    weighted_f1: float
    calibration_error: float
    intervals: dict[str, list[float]]
    per_class: dict[str, ClassMetrics]
    confusion: list[list[int]]
    left_out: NotRequired[dict[str, int]]


class PairedDifference(TypedDict):
    """The difference between two F1 values on the same posts, and its 95% interval."""

    difference: float
    interval: list[float]


def compute_f1_from_counts(true_positives: np.ndarray, true_plus_predicted: np.ndarray) -> np.ndarray:
    """Return F1 element-wise, or 0 for a class that is neither true nor predicted."""
    return 2 * true_positives / np.maximum(true_plus_predicted, 1)


def compute_confusion(true_labels: np.ndarray, predicted_labels: np.ndarray, class_count: int) -> np.ndarray:
    """Return post counts by true class id (rows) and predicted class id (columns)."""
    counts = np.bincount(true_labels * class_count + predicted_labels, minlength=class_count**2)
    return counts.reshape(class_count, class_count)


def compute_metrics(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Return accuracy and per-class, macro and weighted P/R/F1 of a confusion matrix, or of a stack of them.

    As in scikit-learn, macro averages cover the classes that are true or predicted at least once.

    >>> compute_metrics(np.array([[1, 1], [0, 2]]))["f1"].round(2).tolist()
    [0.67, 0.8]
    """
    true_positives = np.diagonal(confusion, axis1=-2, axis2=-1)
    true_counts, predicted_counts = confusion.sum(-1), confusion.sum(-2)
    per_class = {
        "precision": true_positives / np.maximum(predicted_counts, 1),
        "recall": true_positives / np.maximum(true_counts, 1),
        "f1": compute_f1_from_counts(true_positives, true_counts + predicted_counts),
    }
    metrics = {"accuracy": true_positives.sum(-1) / true_counts.sum(-1)}
    for average, weights in ("macro", true_counts + predicted_counts > 0), ("weighted", true_counts):
        for name, values in per_class.items():
            metrics[f"{average}_{name}"] = (values * weights).sum(-1) / weights.sum(-1)
    return metrics | per_class


def get_predicted_labels(probabilities: np.ndarray) -> np.ndarray:
    """Return the most probable class ids.

    An aspect that is predicted as unmentioned gets the negated id of its most probable polarity.
    """
    label_ids = probabilities.argmax(-1)
    if label_ids.ndim == 1:
        return label_ids
    return np.where(label_ids > 0, label_ids, -1 - probabilities[..., 1:].argmax(-1))


def get_f1_name(true_labels: np.ndarray) -> str:
    """Return the model selection metric: macro-F1, or F1 over (aspect, polarity) pairs for aspect labels."""
    return "macro_f1" if true_labels.ndim == 1 else "pair_f1"


def compute_f1(true_labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the metric that `get_f1_name` names."""
    counts = _count_f1_terms(true_labels, get_predicted_labels(probabilities), probabilities.shape[-1])
    return float(_compute_mean_f1(counts.sum(0)))


def _count_f1_terms(true_labels: np.ndarray, predicted_labels: np.ndarray, class_count: int) -> np.ndarray:
    """Return each post's terms of `compute_f1_from_counts`, with shape `[post_count, class_count, 2]`.

    All (aspect, polarity) pairs form one class.
    """
    if true_labels.ndim == 1:
        class_ids = np.arange(class_count)[:, None]
        true_mask, predicted_mask = (
            ids[:, None, None] == class_ids for ids in (true_labels, predicted_labels)
        )
    else:
        true_mask, predicted_mask = true_labels[:, None] > 0, predicted_labels[:, None] > 0
    correct_mask = true_mask & (true_labels == predicted_labels).reshape(len(true_labels), 1, -1)
    return np.stack([correct_mask.sum(-1), true_mask.sum(-1) + predicted_mask.sum(-1)], -1)


def _compute_mean_f1(f1_terms: np.ndarray) -> np.ndarray:
    true_positives, true_plus_predicted = np.moveaxis(f1_terms, -1, 0)
    present_class_count = np.maximum((true_plus_predicted > 0).sum(-1), 1)
    return compute_f1_from_counts(true_positives, true_plus_predicted).sum(-1) / present_class_count


def compute_log_loss(true_labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the mean negative log probability of the true labels."""
    true_probabilities = np.take_along_axis(probabilities, true_labels[..., None], -1)
    return float(-np.log(np.maximum(true_probabilities, 1e-12)).mean())


def compute_calibration_error(true_labels: np.ndarray, probabilities: np.ndarray) -> float:
    """Return the expected calibration error over confidence bins of equal width."""
    confidence = probabilities.max(-1)
    residuals = (probabilities.argmax(-1) == true_labels) - confidence
    bin_indices = np.minimum(confidence * _CALIBRATION_BIN_COUNT, _CALIBRATION_BIN_COUNT - 1).astype(int)
    return float(np.abs(np.bincount(bin_indices, residuals)).sum() / len(true_labels))


def resample_counts(counts: np.ndarray) -> np.ndarray:
    """Return `RESAMPLE_COUNT` bootstrap resamples of a table of post counts."""
    # A multinomial draw equals resampling posts with replacement, at a cost independent of the post count.
    generator = np.random.default_rng(0)
    resamples = generator.multinomial(counts.sum(), counts.ravel() / counts.sum(), RESAMPLE_COUNT)
    return resamples.reshape(RESAMPLE_COUNT, *counts.shape)


def compute_interval(resampled_values: np.ndarray) -> list[float]:
    """Return the 95% percentile interval."""
    return np.quantile(resampled_values, [0.025, 0.975]).tolist()


def summarize_metrics(
    true_labels: np.ndarray, probabilities: np.ndarray, labels: Sequence[str]
) -> ClassificationMetrics:
    """Return every metric that `evaluate` reports, with 95% bootstrap intervals."""
    confusion = compute_confusion(true_labels, probabilities.argmax(-1), len(labels))
    estimates, resamples = compute_metrics(confusion), compute_metrics(resample_counts(confusion))
    overall_names = [name for name, value in estimates.items() if value.ndim == 0]
    per_class = {
        label: {name: float(estimates[name][index]) for name in ("precision", "recall", "f1")}
        | {"f1_interval": compute_interval(resamples["f1"][:, index]), "posts": int(confusion[index].sum())}
        for index, label in enumerate(labels)
    }
    summary = {
        "posts": len(true_labels),
        **{name: float(estimates[name]) for name in overall_names},
        "calibration_error": compute_calibration_error(true_labels, probabilities),
        "intervals": {name: compute_interval(resamples[name]) for name in overall_names},
        "per_class": per_class,
        "confusion": confusion.tolist(),
    }
    return cast(ClassificationMetrics, summary)


def compute_paired_difference(
    true_labels: np.ndarray, first_labels: np.ndarray, second_labels: np.ndarray
) -> PairedDifference:
    """Return the F1 of `first_labels` minus that of `second_labels`, by a paired bootstrap over posts.

    Both come from `get_predicted_labels`. Either may have a leading axis with one row per seed: its F1 is
    then the mean over seeds, and the seeds are resampled too.
    """
    first_labels = first_labels.reshape(-1, *true_labels.shape)
    second_labels = second_labels.reshape(-1, *true_labels.shape)
    class_count = 1 + max(ids.max() for ids in (true_labels, first_labels, second_labels))
    f1_terms = [_count_f1_terms(true_labels, ids, class_count) for ids in (*first_labels, *second_labels)]
    unique_terms, post_counts = np.unique(np.stack(f1_terms, 1), axis=0, return_counts=True)
    post_weights = np.vstack([post_counts, resample_counts(post_counts)]).astype(float)
    f1_by_seed = _compute_mean_f1(np.tensordot(post_weights, unique_terms, 1)).T
    generator = np.random.default_rng(1)

    def average_resampled_seeds(values: np.ndarray) -> np.ndarray:
        seed_indices = generator.integers(len(values), size=values.shape)
        seed_indices[:, 0] = range(len(values))  # column 0 is the point estimate
        return np.take_along_axis(values, seed_indices, axis=0).mean(0)

    first_f1, second_f1 = map(average_resampled_seeds, np.split(f1_by_seed, [len(first_labels)]))
    differences = first_f1 - second_f1
    return {"difference": float(differences[0]), "interval": compute_interval(differences[1:])}
