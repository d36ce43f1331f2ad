"""Agreement between coders who labelled the same posts."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Agreement:
    """Agreement on the posts that at least two coders labelled. A statistic is NaN if all use one label.

    Attributes:
        post_count: The number of those posts.
        alpha: Krippendorff's alpha for nominal labels, over all coders.
        pairs: One row per pair of coders with a post in common: `first_coder`, `second_coder`, `posts`,
            `agreement` (the fraction with equal labels) and Cohen's `kappa`.
        disagreements: The rows of the coders' labels that are not unanimous.
    """

    post_count: int
    alpha: float
    pairs: pd.DataFrame
    disagreements: pd.DataFrame


def compute_agreement(coder_labels: pd.DataFrame) -> Agreement | None:
    """Measure the agreement between coders.

    Args:
        coder_labels: One row per post and one column per coder, missing where a coder gave no label.

    Returns:
        The agreement, or None if no post has two labels.

    Example:
        >>> agreement = compute_agreement(pd.DataFrame({"A": list("yynn"), "B": list("ynnn")}))
        >>> round(agreement.alpha, 2), agreement.pairs["kappa"].tolist(), len(agreement.disagreements)
        (0.53, [0.5], 1)
    """
    shared = coder_labels[coder_labels.count(axis=1) > 1].dropna(axis=1, how="all")
    if shared.empty:
        return None
    pairs = [
        _compare_coders(common)
        for coders in combinations(shared, 2)
        if len(common := shared[list(coders)].dropna())
    ]
    disagreements = shared[shared.nunique(axis=1) > 1]
    return Agreement(len(shared), _compute_alpha(shared), pd.DataFrame(pairs), disagreements)


def _compare_coders(pair: pd.DataFrame) -> dict[str, str | float]:
    first, second = (column for _, column in pair.items())
    observed = (first == second).mean()
    expected = (first.value_counts(normalize=True) * second.value_counts(normalize=True)).sum()
    return {
        "first_coder": first.name,
        "second_coder": second.name,
        "posts": len(pair),
        "agreement": observed,
        "kappa": (observed - expected) / (1 - expected) if expected < 1 else np.nan,
    }


def _compute_alpha(shared: pd.DataFrame) -> float:
    labels = shared.reset_index(drop=True).stack().dropna()
    counts = pd.crosstab(labels.index.get_level_values(0), labels.to_numpy()).to_numpy()
    post_totals, total = counts.sum(axis=1), counts.sum()
    observed = np.sum((post_totals**2 - np.sum(counts**2, axis=1)) / (post_totals - 1))
    expected = (total**2 - np.sum(counts.sum(axis=0) ** 2)) / (total - 1)
    return float(1 - observed / expected) if expected else np.nan
