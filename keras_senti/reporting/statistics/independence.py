"""Pearson's chi-squared test of independence between groups and labels, corrected for clustering."""

from dataclasses import dataclass

import pandas as pd
from scipy import stats

_MIN_EXPECTED_COUNT = 5
_MAX_SPARSE_CELL_FRACTION = 0.2  # Cochran's rule


@dataclass(frozen=True)
class IndependenceTest:
    groups: int
    posts: int
    chi_squared: float  # after the correction
    degrees_of_freedom: int
    p_value: float
    cramers_v: float  # from the uncorrected counts
    design_effect: float  # posts per effective post
    is_sparse: bool  # whether too many expected counts are small for `p_value` to be reliable


def run_independence_test(proportions: pd.DataFrame, column: str, min_posts: int) -> IndependenceTest | None:
    """Test the groups of `column` that have `min_posts`, in a result of `ProportionEstimator.estimate`.

    Each group's counts are divided by its mean design effect: the first-order Rao-Scott correction for a
    test of homogeneity. It is conservative when a cluster spans several groups.

    Returns:
        The test, or None if fewer than two groups or two labels remain.
    """
    rows = proportions[proportions["posts"] >= min_posts]
    rows = rows[rows.groupby("label")["count"].transform("sum") > 0]
    if rows[column].nunique() < 2 or rows["label"].nunique() < 2:
        return None
    rows = rows.assign(design_effect=rows["posts"] / rows["effective_posts"])
    counts, design_effects = (
        rows.pivot_table(values, column, "label", observed=True) for values in ("count", "design_effect")
    )
    label_weights = 1 - counts.sum() / counts.to_numpy().sum()
    effective_counts = counts.div(design_effects @ label_weights / label_weights.sum(), axis=0)
    result = stats.chi2_contingency(effective_counts, correction=False)
    return IndependenceTest(
        groups=len(counts),
        posts=int(counts.to_numpy().sum()),
        chi_squared=float(result.statistic),
        degrees_of_freedom=int(result.dof),
        p_value=float(result.pvalue),
        cramers_v=stats.contingency.association(counts.to_numpy(int), method="cramer"),
        design_effect=float(counts.to_numpy().sum() / effective_counts.to_numpy().sum()),
        is_sparse=bool((result.expected_freq < _MIN_EXPECTED_COUNT).mean() > _MAX_SPARSE_CELL_FRACTION),
    )
