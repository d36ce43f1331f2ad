"""Label proportions, with 95% confidence intervals that account for clustered posts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr

Z = 1.959964  # the 97.5th percentile of the standard normal distribution
SIGNIFICANCE_LEVEL = 0.05
_CLUSTER_COLUMNS = ["author", "parent_id"]  # in ascending order of precedence


def compute_wilson_interval(
    proportion: ArrayLike, sample_size: ArrayLike
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the lower and upper bounds of the 95% Wilson score interval."""
    p, n = np.asarray(proportion, float), np.asarray(sample_size, float)
    center = (p + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half_width = Z * np.sqrt(p * (1 - p) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return np.clip(center - half_width, 0, p), np.clip(center + half_width, p, 1)


def get_cluster_ids(posts: pd.DataFrame) -> NDArray[np.intp]:
    """Return one cluster id per post: its `parent_id`, else its `author`, else an id of its own."""
    cluster_ids = np.arange(len(posts))
    for rank, column in enumerate(_CLUSTER_COLUMNS, start=1):
        if column in posts and posts[column].nunique() > 1:
            codes = pd.factorize(posts[column])[0]
            cluster_ids = np.where(codes >= 0, codes + rank * len(posts), cluster_ids)
    return cluster_ids


def list_cluster_columns(posts: pd.DataFrame) -> list[str]:
    """Return those of `parent_id` and `author` by which `get_cluster_ids` puts two posts in one cluster."""
    cluster_ids = pd.Series(get_cluster_ids(posts))
    ranks = set(cluster_ids[cluster_ids.duplicated()] // len(posts))
    return [column for rank, column in enumerate(_CLUSTER_COLUMNS, start=1) if rank in ranks]


def _estimate_intraclass_correlation(indicator: pd.Series, cluster_ids: pd.Series) -> float:
    """Return the one-way ANOVA estimate of the intraclass correlation, clipped to [0, 1].

    Args:
        indicator: One boolean per post, true if the post has the label.
        cluster_ids: Each post's cluster (parent post or author), on the index of `indicator`.
    """
    clusters = indicator.groupby(cluster_ids).agg(["size", "mean"])
    sizes, means, post_count = clusters["size"], clusters["mean"], len(indicator)
    if not 1 < len(clusters) < post_count or indicator.nunique() < 2:
        return 0.0
    between = (sizes * (means - indicator.mean()) ** 2).sum() / (len(clusters) - 1)
    within = (sizes * means * (1 - means)).sum() / (post_count - len(clusters))
    adjusted_size = (post_count - (sizes**2).sum() / post_count) / (len(clusters) - 1)
    return float(np.clip((between - within) / (between + (adjusted_size - 1) * within), 0, 1))


@dataclass(frozen=True)
class ProportionEstimator:
    """Estimates label proportions in groups of posts that have `sentiment` and `cluster` columns.

    Attributes:
        intraclass_correlation: Each label's correlation within a cluster. It is estimated once from all
            posts, because a single day or province may have too few clusters.
    """

    intraclass_correlation: dict[str, float]

    @classmethod
    def fit(cls, posts: pd.DataFrame, labels: Sequence[str]) -> ProportionEstimator:
        return cls(
            {
                label: _estimate_intraclass_correlation(posts["sentiment"] == label, posts["cluster"])
                for label in labels
            }
        )

    def estimate(self, posts: pd.DataFrame, *by: str) -> pd.DataFrame:
        """Return one row per label in each group of the columns `by`.

        The columns are `by`, `label`, `posts`, `count`, `share`, `low`, `high` and `effective_posts`.
        """
        keys = list(by) or ["single_group"]
        posts = posts[[*by, "cluster", "sentiment"]].assign(single_group=0)
        sizes = posts.groupby([*keys, "cluster"], observed=True).size()
        groups = pd.DataFrame({"posts": sizes, "squares": sizes**2}).groupby(keys, observed=True).sum()
        labels = pd.DataFrame({"label": list(self.intraclass_correlation)})
        rows = groups.reset_index().merge(labels, how="cross")
        counts = posts.rename(columns={"sentiment": "label"}).groupby([*keys, "label"], observed=True).size()
        rows["count"] = counts.reindex(pd.MultiIndex.from_frame(rows[[*keys, "label"]]), fill_value=0).array
        rows["share"] = rows["count"] / rows["posts"]
        correlation = rows["label"].map(self.intraclass_correlation).astype(float)
        design_effect = 1 + (rows["squares"] / rows["posts"] - 1) * correlation
        rows["effective_posts"] = rows["posts"] / design_effect
        rows["low"], rows["high"] = compute_wilson_interval(rows["share"], rows["effective_posts"])
        return rows[[*by, "label", "posts", "count", "share", "low", "high", "effective_posts"]]


def compute_significance_sign(
    group_rows: pd.DataFrame, tested_mask: pd.Series, within: str | None = None
) -> pd.Series:
    """Return +1 or -1 where a group's proportion is significantly above or below the other groups', else 0.

    Args:
        group_rows: The rows of `ProportionEstimator.estimate` for one label.
        tested_mask: The rows to test. The significance level is Bonferroni-corrected for their number.
        within: A column of `group_rows`. Each row is compared only with rows that have the same value in it.
    """
    strata = group_rows[within] if within else np.zeros(len(group_rows))
    group = group_rows[["count", "posts", "effective_posts"]]
    total = group.groupby(strata, observed=True).transform("sum")
    rest, pooled = total - group, total["count"] / total["posts"]
    variance = pooled * (1 - pooled) * (1 / group["effective_posts"] + 1 / rest["effective_posts"])
    z = ((group_rows["share"] - rest["count"] / rest["posts"]) / variance**0.5).fillna(0)
    significant_mask = tested_mask & (2 * ndtr(-z.abs()) * tested_mask.sum() < SIGNIFICANCE_LEVEL)
    return pd.Series(np.sign(z).where(significant_mask, 0), dtype=int)
