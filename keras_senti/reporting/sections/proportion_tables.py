"""The tables of proportions that several sections share."""

from collections.abc import Callable

import pandas as pd

from keras_senti.reporting.blocks import Cell, Table, make_count_cell, make_panel_key, make_proportion_cell
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.maps import SIGNIFICANCE_MARKERS
from keras_senti.reporting.statistics.comparisons import GroupComparison


def build_label_table(
    context: ReportContext,
    proportions: pd.DataFrame,
    by: str,
    *,
    title: str,
    heading: str,
    make_name_cell: Callable[[str], Cell] = Cell,
    collapsed: bool = False,
) -> Table:
    """Return a table with one row per group of the column `by`, and one column per label."""
    rows = []
    for group, group_rows in proportions.groupby(by, observed=True, sort=False):
        post_count = group_rows["posts"].iloc[0]
        dimmed = post_count < context.min_posts
        cells = [make_proportion_cell(row, dimmed=dimmed) for _, row in group_rows.iterrows()]
        rows.append([make_name_cell(str(group)), make_count_cell(post_count), *cells])
    header = [heading, context.translate("Posts", "帖子数"), *context.label_titles.values()]
    return Table(title, header, rows, collapsed=collapsed)


def build_stage_table(context: ReportContext, proportions: pd.DataFrame, title: str) -> Table:
    def make_stage_cell(stage: str) -> Cell:
        return Cell(stage, detail=context.format_stage_dates(stage), panel_key=make_panel_key("stage", stage))

    heading = context.translate("Stage", "阶段")
    return build_label_table(
        context, proportions, "stage", title=title, heading=heading, make_name_cell=make_stage_cell
    )


def build_stage_header(context: ReportContext, comparison: GroupComparison) -> list[str]:
    """Return the headings of the cells that `build_stage_cells` returns."""
    return [context.translate("Posts", "帖子数"), context.overall_title, *comparison.stage_tests]


def build_stage_cells(comparison: GroupComparison, group: str) -> list[Cell]:
    """Return the post count of `group`, and its focus proportion overall and in each stage."""
    all_tests = [comparison.overall_tests, *comparison.stage_tests.values()]
    group_tests = [tests[tests[comparison.column] == group] for tests in all_tests]
    return [make_count_cell(group_tests[0]["posts"].sum()), *map(make_tested_cell, group_tests)]


def make_tested_cell(tests: pd.DataFrame) -> Cell:
    """Return the cell for the single row of `tests`, or a dash if `tests` is empty."""
    if tests.empty:
        return Cell("–", -1, dimmed=True)
    row = tests.iloc[0]
    marker = SIGNIFICANCE_MARKERS[row["significance_sign"]]
    return make_proportion_cell(row, dimmed=not row["meets_min_count"], marker=marker)


def describe_markers(context: ReportContext) -> str:
    return context.translate(
        "▲ and ▽ mark shares clearly above or below the rest, allowing for the number of comparisons. "
        f"Grey: fewer than {context.min_posts} posts.",
        f"▲、▽ 表示显著高于或低于其余各组（已校正多重比较）。灰色表示不足 {context.min_posts} 条。",
    )
