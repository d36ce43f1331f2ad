"""Spearman's rank correlation, with a confidence interval that accounts for autocorrelation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from keras_senti.metrics.proportions import Z

MIN_PAIR_COUNT = 8


@dataclass(frozen=True)
class Correlation:
    """`rho` and its 95% interval are NaN with fewer than `MIN_PAIR_COUNT` pairs or a constant series."""

    pairs: int
    rho: float = np.nan
    low: float = np.nan
    high: float = np.nan


def compute_spearman_correlation(x: pd.Series, y: pd.Series, *, is_time_series: bool) -> Correlation:
    """Correlate `x` and `y` where both have a value.

    With `is_time_series`, both must be evenly spaced, and Bartlett's formula reduces the sample size.
    """
    pair_mask = x.notna() & y.notna()
    x, y, pair_count = x.where(pair_mask).rank(), y.where(pair_mask).rank(), int(pair_mask.sum())
    if pair_count < MIN_PAIR_COUNT or x.nunique() < 2 or y.nunique() < 2:
        return Correlation(pair_count)
    rho, effective_count = x.corr(y), float(pair_count)
    if is_time_series:
        lags = range(1, pair_count // 4 + 1)
        products = float(_compute_autocorrelation(x, lags) @ _compute_autocorrelation(y, lags))
        effective_count /= max(1.0, 1 + 2 * products)
    center = np.arctanh(np.clip(rho, -0.9999, 0.9999))
    half_width = Z * np.sqrt(1.06 / max(effective_count - 3, 0.1))
    low, high = np.tanh([center - half_width, center + half_width])
    return Correlation(pair_count, rho, min(low, rho), max(high, rho))


def _compute_autocorrelation(series: pd.Series, lags: range) -> np.ndarray:
    centered = (series - series.mean()).fillna(0).to_numpy()
    return np.array([centered[lag:] @ centered[:-lag] for lag in lags]) / (centered @ centered)
