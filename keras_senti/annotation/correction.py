"""Label proportions corrected for the model's errors by PPI++, from a labelled random sample.

The method is that of Angelopoulos, Duchi and Zrnic, "PPI++: Efficient Prediction-Powered Inference" (2023).
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit

from keras_senti.metrics.proportions import Z, compute_wilson_interval

UNLABELLED = -1
# Added to each sum of squared residuals. A small sample may contain no error of a model that does err.
_PSEUDO_ERROR_COUNT = 1.0


def correct_proportions(
    probabilities: NDArray[np.floating],
    true_ids: NDArray[np.integer],
    seen_mask: NDArray[np.bool_],
    effective_counts: ArrayLike,
) -> pd.DataFrame:
    """Estimate the true proportion of each class among some posts, a random sample of which is labelled.

    The model errs less on its training posts, so the errors measured on the others do not apply to them.
    They keep the model's labels, and widen the interval by their fraction times the measured error rate.

    Args:
        probabilities: The model's output, of shape `[post_count, class_count]`.
        true_ids: Each post's true class, or `UNLABELLED`. It is ignored where `seen_mask` is true.
        seen_mask: The posts that the model was trained on.
        effective_counts: For each class, `post_count` divided by the design effect of clustering.

    Returns:
        One row per class: `share`, and the 95% interval from `low` to `high`.
    """
    post_count, class_count = probabilities.shape
    one_hot = np.eye(class_count)
    labelled_mask = (true_ids != UNLABELLED) & ~seen_mask
    targets, predictions = one_hot[true_ids[labelled_mask]], probabilities[labelled_mask]
    estimate, variance = _estimate_ppi(targets, predictions, probabilities[~labelled_mask & ~seen_mask])
    if seen_fraction := seen_mask.mean():
        seen_proportions = one_hot[probabilities[seen_mask].argmax(axis=1)].mean(axis=0)
        error_rates = np.abs(targets - one_hot[predictions.argmax(axis=1)]).mean(axis=0)
        estimate = (1 - seen_fraction) * estimate + seen_fraction * seen_proportions
        variance = (1 - seen_fraction) ** 2 * variance + (seen_fraction * error_rates / Z) ** 2

    # A normal interval undercovers for rare classes, so this is the Wilson interval of the sample size that
    # would give the same variance, reduced for the uncertainty of that variance.
    smoothed = (len(targets) * estimate + _PSEUDO_ERROR_COUNT) / (len(targets) + 2 * _PSEUDO_ERROR_COUNT)
    clustering = 1 / np.asarray(effective_counts, float) - 1 / post_count
    sample_size = 1 / (variance / (smoothed * (1 - smoothed)) + clustering)
    low, high = compute_wilson_interval(estimate, sample_size * (Z / stdtrit(len(targets) - 2, 0.975)) ** 2)
    return pd.DataFrame({"share": estimate, "low": low, "high": high})


def _estimate_ppi(
    targets: NDArray[np.floating], predictions: NDArray[np.floating], unlabelled: NDArray[np.floating]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the PPI++ estimate of each class's proportion, and its variance.

    One weight, the paper's lambda, minimizes the sum of the variances, so that the proportions sum to 1.

    Args:
        targets: The one-hot true labels of the labelled posts.
        predictions: The model's probabilities for the labelled posts.
        unlabelled: The model's probabilities for the other posts.
    """
    labelled_count, unlabelled_count = len(targets), len(unlabelled)
    all_predictions = np.concatenate([predictions, unlabelled], dtype=float)
    prediction_variance = all_predictions.var(axis=0)
    centered = predictions - predictions.mean(axis=0, dtype=float)
    # With every post labelled or a constant model, the estimate is the mean of `targets`.
    slope = np.sum(centered * targets) / total if (total := np.sum(centered**2)) > 1e-9 else 0
    weight = np.clip(slope * unlabelled_count / (unlabelled_count + labelled_count), 0, 1)

    residuals = targets - weight * predictions
    estimate = weight * unlabelled.sum(axis=0, dtype=float) / max(unlabelled_count, 1) + residuals.mean(
        axis=0
    )
    squared_residuals = labelled_count * residuals.var(axis=0) + _PSEUDO_ERROR_COUNT
    variance = squared_residuals / (labelled_count * (labelled_count - 1))
    variance += weight**2 * prediction_variance / max(unlabelled_count, 1)
    estimate = estimate.clip(0, 1)
    return estimate / estimate.sum(), variance
