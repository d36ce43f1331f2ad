"""The size and sentiment of each topic, overall and over time, and terms that burst in one period."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc, rel_entr

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.post_index import PostIndex
from keras_senti.reporting.timeline import Timeline
from keras_senti.topic_modeling.term_matrix import NO_TOPIC

_SIGNIFICANCE_LEVEL = 0.01  # for all periods and terms together
_MIN_BURST_PROPORTION, _MIN_BURST_RATIO = 0.05, 4
_MAX_BURSTS, _TERMS_PER_BURST = 10, 3
_BURST_COLUMNS = ["period", "terms", "posts", "share", "baseline_share"]


@dataclass(frozen=True)
class TopicResult:
    """Proportions are results of `ProportionEstimator.estimate`, and are empty if there are no topics.

    Attributes:
        proportions: By `topic`, with its `topic_share` of all indexed posts and its `keywords`.
        period_proportions: By `topic` and `period`.
        bursts: One row per period: its `terms`, and the `posts`, `share` and `baseline_share` of the first.
    """

    proportions: pd.DataFrame
    period_proportions: pd.DataFrame
    unassigned_count: int
    bursts: pd.DataFrame


def compute_topics(context: ReportContext) -> TopicResult | None:
    index = context.post_index
    bursts = (
        find_bursts(index, context.timeline) if context.timeline else pd.DataFrame(columns=_BURST_COLUMNS)
    )
    if not index.topics:
        return TopicResult(pd.DataFrame(), pd.DataFrame(), 0, bursts) if len(bursts) else None
    posts = index.posts.assign(topic=pd.Categorical.from_codes(index.topic_ids, list(index.topics)))
    proportions = context.estimator.estimate(posts, "topic")
    proportions["topic_share"] = proportions["posts"] / len(posts)
    proportions["keywords"] = [" ".join(index.topics[name]) for name in proportions["topic"]]
    has_periods = posts[["topic", "period"]].notna().all(axis=1).any()
    period_proportions = (
        context.estimator.estimate(posts, "topic", "period") if has_periods else pd.DataFrame()
    )
    return TopicResult(proportions, period_proportions, int((index.topic_ids == NO_TOPIC).sum()), bursts)


def find_bursts(index: PostIndex, timeline: Timeline) -> pd.DataFrame:
    """Return the periods in which a term is far more frequent than its baseline, strongest burst first.

    A term's baseline is the larger of its proportions in the previous period and in all other periods,
    so a subject that lasts several periods bursts only in the first.
    """
    period_ids = timeline.periods.get_indexer(index.posts["period"])
    rows = np.flatnonzero(period_ids >= 0)
    shape = (len(timeline.periods), len(index.posts))
    membership = sparse.csr_matrix((np.ones(len(rows), int), (period_ids[rows], rows)), shape)
    counts, period_sizes = membership @ index.matrix, membership.getnnz(axis=1)
    periods, columns, post_counts = sparse.find(counts)
    sizes = period_sizes[periods]
    candidates = pd.DataFrame({"period": periods, "column": columns, "posts": post_counts, "size": sizes})
    candidates = candidates[(post_counts >= _MIN_BURST_PROPORTION * sizes) & (sizes <= len(rows) / 2)]
    if candidates.empty:
        return pd.DataFrame(columns=_BURST_COLUMNS)
    periods, columns, post_counts, sizes = candidates.to_numpy().T
    other_counts = np.asarray(counts.sum(axis=0)).ravel()[columns] - post_counts
    previous_periods = np.abs(periods - 1)  # the first period is compared with the second
    previous_counts = np.asarray(counts[previous_periods, columns]).ravel()
    proportion = post_counts / sizes
    baseline = np.maximum(
        other_counts / (len(rows) - sizes), previous_counts / period_sizes[previous_periods].clip(min=1)
    )
    p_values = bdtrc(post_counts - 1, post_counts + other_counts, sizes / len(rows))
    is_burst = (proportion >= _MIN_BURST_RATIO * baseline) & (
        p_values * shape[0] * len(index.terms) < _SIGNIFICANCE_LEVEL
    )
    # The G statistic, with the baseline floored so that a term absent elsewhere ranks by its proportion.
    floored_baseline = baseline.clip(0.005, 0.995)
    strength = sizes * (
        rel_entr(proportion, floored_baseline) + rel_entr(1 - proportion, 1 - floored_baseline)
    )
    bursts = candidates.assign(
        period=timeline.periods[periods],
        terms=index.terms[columns],
        share=proportion,
        baseline_share=baseline,
        strength=strength,
    )
    by_period = (
        bursts[is_burst].sort_values("strength", ascending=False, kind="stable").groupby("period", sort=False)
    )
    table = by_period.first().assign(
        terms=[rows["terms"].tolist()[:_TERMS_PER_BURST] for _, rows in by_period]
    )
    return table.reset_index()[_BURST_COLUMNS].head(_MAX_BURSTS)
