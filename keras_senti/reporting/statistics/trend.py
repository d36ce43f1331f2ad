"""Label proportions over time: by period and by stage, their peak and their changes."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.statistics.comparisons import compare_with_rest, compute_rest_proportion
from keras_senti.reporting.statistics.independence import IndependenceTest, run_independence_test
from keras_senti.reporting.statistics.stage_changes import StageChange, find_stage_changes
from keras_senti.reporting.statistics.volume import compute_volume
from keras_senti.reporting.timeline import MIN_PERIOD_POSTS, Timeline


@dataclass(frozen=True)
class Peak:
    period: pd.Timestamp
    post_count: int
    proportion: float
    rest_proportion: float  # of all other periods together


@dataclass(frozen=True)
class TrendResult:
    timeline: Timeline
    proportions: pd.DataFrame  # of the analysis posts, by period
    all_post_proportions: pd.DataFrame
    volume: pd.DataFrame
    stage_proportions: pd.DataFrame
    off_axis_count: int  # posts without a time, or with one outside the timeline
    plotted_peak: Peak | None  # the highest point of the focus label's line
    significant_peak: Peak | None  # the highest period that is significantly above the rest
    stage_changes: list[StageChange] | None
    stage_test: IndependenceTest | None


def compute_trend(context: ReportContext) -> TrendResult | None:
    if not context.timeline:
        return None
    proportions = context.estimator.estimate(context.analysis_posts, "period")
    stage_proportions = context.estimator.estimate(context.analysis_posts, "stage")
    rows = compare_with_rest(context, proportions)
    plotted_mask = rows["posts"] >= MIN_PERIOD_POSTS
    plotted_mask &= plotted_mask.sum() > 1
    return TrendResult(
        timeline=context.timeline,
        proportions=proportions,
        all_post_proportions=context.estimator.estimate(context.posts, "period"),
        volume=compute_volume(context.posts, context.timeline),
        stage_proportions=stage_proportions,
        off_axis_count=int(context.posts["period"].isna().sum()),
        plotted_peak=_find_peak(rows, plotted_mask),
        significant_peak=_find_peak(rows, plotted_mask & (rows["significance_sign"] > 0)),
        stage_changes=find_stage_changes(context, stage_proportions),
        stage_test=run_independence_test(stage_proportions, "stage", context.min_posts),
    )


def _find_peak(rows: pd.DataFrame, candidate_mask: pd.Series) -> Peak | None:
    if not candidate_mask.any():
        return None
    row = rows.loc[rows.loc[candidate_mask, "share"].idxmax()]
    return Peak(row["period"], row["posts"], row["share"], compute_rest_proportion(rows, row))
