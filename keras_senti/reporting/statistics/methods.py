"""The counts that the methods paragraph states."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.metrics.proportions import list_cluster_columns
from keras_senti.reporting.context import ReportContext


@dataclass(frozen=True)
class MethodsResult:
    read_count: int
    file_count: int
    post_type_counts: pd.Series
    untimed_count: int  # of the analysis posts
    located_count: int  # analysis posts that have a province
    truncated_count: int  # of the rows read
    cluster_columns: list[str]
    max_design_effect: float  # over the labels


def compute_methods(context: ReportContext) -> MethodsResult:
    overall = context.overall_proportions
    return MethodsResult(
        read_count=len(context.posts) + context.excluded_counts.total(),
        file_count=len(context.selection.read_report.get("files", [])),
        post_type_counts=context.posts["kind"].value_counts(sort=False),
        untimed_count=int(context.analysis_posts["time"].isna().sum()),
        located_count=int(context.analysis_posts["province"].notna().sum()),
        truncated_count=context.selection.read_report.get("truncated_texts", 0),
        cluster_columns=list_cluster_columns(context.selection.posts.loc[context.analysis_posts.index]),
        max_design_effect=(overall["posts"] / overall["effective_posts"]).max(),
    )
