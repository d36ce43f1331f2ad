"""Comparing groups of posts on the proportion of one label."""

from dataclasses import dataclass

import pandas as pd

from keras_senti.metrics.proportions import compute_significance_sign
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.statistics.independence import IndependenceTest, run_independence_test


@dataclass(frozen=True)
class GroupComparison:
    """The groups of `column`, overall and in each stage. `*_tests` are results of `compare_with_rest`."""

    column: str
    groups: pd.Series  # the group of each analysis post
    proportions: pd.DataFrame
    overall_tests: pd.DataFrame
    stage_proportions: pd.DataFrame | None  # None if there is only one stage
    stage_tests: dict[str, pd.DataFrame]
    independence_test: IndependenceTest | None

    @property
    def ranked_rows(self) -> pd.DataFrame:
        """The rows of `overall_tests` that have enough posts, the highest proportion first."""
        return self.overall_tests.query("meets_min_count").sort_values(
            "share", ascending=False, kind="stable"
        )

    @property
    def high_rows(self) -> pd.DataFrame:
        """The rows of `ranked_rows` that are significantly above the rest."""
        return self.ranked_rows.query("significance_sign > 0")

    @property
    def high_rows_by_stage(self) -> dict[str, pd.DataFrame]:
        """The groups that are significantly above the rest within a stage, but not in `high_rows`."""
        rows_by_stage = {
            stage: rows[
                (rows["significance_sign"] > 0) & ~rows[self.column].isin(self.high_rows[self.column])
            ]
            for stage, rows in self.stage_tests.items()
        }
        return {
            stage: rows.sort_values("share", ascending=False)
            for stage, rows in rows_by_stage.items()
            if len(rows)
        }


def compare_with_rest(
    context: ReportContext, proportions: pd.DataFrame, within: str | None = None
) -> pd.DataFrame:
    """Return the focus label's rows of `proportions`, with `meets_min_count` and `significance_sign`."""
    rows = proportions[proportions["label"] == context.focus].reset_index(drop=True)
    rows["meets_min_count"] = rows["posts"] >= context.min_posts
    return rows.assign(significance_sign=compute_significance_sign(rows, rows["meets_min_count"], within))


def compute_rest_proportion(rows: pd.DataFrame, row: pd.Series) -> float:
    """Return the pooled proportion of `rows` without `row`, which is one of them."""
    return float((rows["count"].sum() - row["count"]) / (rows["posts"].sum() - row["posts"]))


def compare_groups(context: ReportContext, groups: pd.Series, column: str) -> GroupComparison:
    """Compare the analysis posts by `groups`, which the resulting tables call `column`."""
    posts = context.analysis_posts.assign(**{column: groups})
    proportions = context.estimator.estimate(posts, column)
    stage_proportions, stage_tests = None, {}
    if context.stages.cuts:
        stage_proportions = context.estimator.estimate(posts, "stage", column)
        tests = compare_with_rest(context, stage_proportions, within="stage")
        stage_tests = {str(stage): rows for stage, rows in tests.groupby("stage", observed=True)}
    return GroupComparison(
        column=column,
        groups=posts[column],
        proportions=proportions,
        overall_tests=compare_with_rest(context, proportions),
        stage_proportions=stage_proportions,
        stage_tests=stage_tests,
        independence_test=run_independence_test(proportions, column, context.min_posts),
    )
