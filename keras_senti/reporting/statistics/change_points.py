"""Change-point detection: the periods at which the label distribution changes."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaincinv, xlogy

from keras_senti.reporting.timeline import MIN_PERIOD_POSTS

_MAX_SEGMENTS = 5
_MIN_SEGMENT_PERIODS = 2


def detect_change_points(counts: pd.DataFrame) -> list[pd.Timestamp]:
    """Return the first period of every segment but the first, for `counts` of shape `[period, label]`.

    The segmentation maximizes the multinomial likelihood minus a BIC-like penalty, by dynamic programming.
    Post volume is ignored, because it often reflects the crawler's limits.
    """
    counts = counts.loc[counts.sum(axis=1) > 0, counts.sum() > 0]
    period_count, label_count = counts.shape
    if period_count < 2 * _MIN_SEGMENT_PERIODS or label_count < 2:
        return []
    matrix = counts.to_numpy(float)
    deviance = _compute_segment_deviances(matrix)
    penalty = _estimate_overdispersion(matrix) * (label_count + 2) * np.log(max(period_count, 30))
    costs, backpointers = [deviance[0]], []
    for _ in range(_MAX_SEGMENTS - 1):
        extended_costs = costs[-1][:, None] + deviance + penalty
        backpointers.append(extended_costs.argmin(axis=0))
        costs.append(extended_costs.min(axis=0))
    change_points, end = [], period_count
    for last_segment_starts in reversed(backpointers[: np.argmin([cost[period_count] for cost in costs])]):
        end = last_segment_starts[end]
        change_points.append(counts.index[end])
    return change_points[::-1]


def _compute_segment_deviances(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the deviance of the segment `[start, end)` at `[start, end]`; infinity if it is too small."""
    period_count, label_count = counts.shape
    cumulative_counts = np.vstack([np.zeros(label_count), counts.cumsum(axis=0)])
    deviances = np.full((period_count + 1, period_count + 1), np.inf)
    for start in range(period_count - _MIN_SEGMENT_PERIODS + 1):
        min_end = start + _MIN_SEGMENT_PERIODS
        segments = cumulative_counts[min_end:] - cumulative_counts[start]
        post_counts = segments.sum(axis=1)
        deviance = -2 * xlogy(segments, segments / post_counts[:, None]).sum(axis=1)
        deviances[start, min_end:] = np.where(post_counts >= 3 * MIN_PERIOD_POSTS, deviance, np.inf)
    return deviances


def _estimate_overdispersion(counts: NDArray[np.float64]) -> float:
    """Return the variance between adjacent periods over the sampling variance, at least 1.

    It uses the median, so that true change points do not inflate it.
    """
    post_counts = counts.sum(axis=1)
    differences = np.diff(counts / post_counts[:, None], axis=0)
    pooled_proportions = counts.sum(axis=0) / post_counts.sum()
    chi_squared = (differences**2 / pooled_proportions).sum(axis=1) / (
        1 / post_counts[1:] + 1 / post_counts[:-1]
    )
    expected_median = 2 * gammaincinv((counts.shape[1] - 1) / 2, 0.5)
    return max(1.0, float(np.median(chi_squared) / expected_median))
