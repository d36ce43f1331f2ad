"""Label proportions by post type, and weighted by likes."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.reporting.context import ReportContext

TOP_POST_COUNT = 10


@dataclass(frozen=True)
class OverviewResult:
    proportions_by_type: pd.DataFrame  # by `kind`, with "all" for all posts
    non_personal_fraction: float  # of all posts, those excluded from the analysis
    weighted_proportions: pd.DataFrame | None  # by `stage`, the whole period first; None without likes


def compute_overview(context: ReportContext) -> OverviewResult:
    by_type = context.estimator.estimate(context.posts, "kind")
    all_posts = context.estimator.estimate(context.posts).assign(kind="all")
    return OverviewResult(
        proportions_by_type=pd.concat([by_type, all_posts], ignore_index=True),
        non_personal_fraction=1 - len(context.analysis_posts) / len(context.posts),
        weighted_proportions=_compute_weighted_proportions(context),
    )


def _compute_weighted_proportions(context: ReportContext) -> pd.DataFrame | None:
    """Return each label's `share` of the likes, beside its `unweighted_share` of the posts with a count."""
    posts = context.analysis_posts.dropna(subset="likes")
    stages = [(context.overall_title, posts)]
    if context.stages.cuts:
        stages += posts.groupby("stage", observed=True)
    tables = []
    for stage, stage_posts in stages:
        if like_count := stage_posts["likes"].sum():
            by_label = stage_posts.groupby("sentiment", observed=False)["likes"]
            table = {
                "stage": stage,
                "label": context.labels,
                "posts": len(stage_posts),
                "likes": int(like_count),
                "share": by_label.sum().to_numpy() / like_count,
                "unweighted_share": by_label.size().to_numpy() / len(stage_posts),
                "top_ten_share": stage_posts["likes"].nlargest(TOP_POST_COUNT).sum() / like_count,
            }
            tables.append(pd.DataFrame(table))
    return pd.concat(tables, ignore_index=True) if tables else None
