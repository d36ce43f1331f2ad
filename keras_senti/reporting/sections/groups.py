"""Sentiment by the groups of each `--by` column."""

from functools import partial

from keras_senti.reporting.blocks import Cell, Chart, Section, Table, make_panel_key
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.proportion_bars import draw_proportion_bars
from keras_senti.reporting.sections.comparisons import (
    add_group_findings,
    add_independence_test,
    describe_insignificant_maximum,
)
from keras_senti.reporting.sections.proportion_tables import (
    build_stage_cells,
    build_stage_header,
    describe_markers,
)
from keras_senti.reporting.statistics.comparisons import GroupComparison


def render_section(context: ReportContext, comparisons: dict[str, GroupComparison]) -> Section:
    columns = context.translate.join_items(comparisons)
    section = Section("groups", context.translate(f"By {columns}", f"按“{columns}”比较"))
    for number, (column, comparison) in enumerate(comparisons.items(), start=1):
        name = "groups" if number == 1 else f"groups_{number}"
        _add_comparison(section, context, comparison, column, name)
        add_independence_test(section, context, comparison.independence_test, name)
        _add_finding(section, context, comparison, column)
    return section


def _add_comparison(
    section: Section, context: ReportContext, comparison: GroupComparison, column: str, name: str
) -> None:
    translate, focus, posts_title = context.translate, context.focus_title, context.analysis_posts_title
    section.tables[name] = comparison.proportions
    if comparison.stage_proportions is not None:
        section.tables[f"{name}_by_stage"] = comparison.stage_proportions
    draw = partial(
        draw_proportion_bars,
        context=context,
        proportions=comparison.proportions,
        by="group",
        panel_column=column,
    )
    title = translate(f"Sentiment of {posts_title} by {column}", f"{posts_title}的情感构成（按“{column}”）")
    table = Table(
        translate(
            f"Share {focus} by {column}, with 95% intervals", f"按“{column}”的{focus}占比（附 95% 置信区间）"
        ),
        [column, *build_stage_header(context, comparison)],
        [
            [Cell(group, panel_key=make_panel_key(column, group)), *build_stage_cells(comparison, group)]
            for group in comparison.overall_tests["group"]
        ],
        describe_markers(context),
    )
    section.blocks += [Chart(name, title, draw), table]


def _add_finding(section: Section, context: ReportContext, comparison: GroupComparison, column: str) -> None:
    translate, focus, rows = context.translate, context.focus_title, comparison.ranked_rows
    if len(rows) < 2:
        return
    if not rows["significance_sign"].any():
        summary = translate(
            f"By {column}, no group is clearly more {focus}: ",
            f"按“{column}”比较，各组{focus}占比没有显著差异：",
        )
        section.findings.append(summary + describe_insignificant_maximum(context, comparison))
        return
    max_row, min_row = rows.iloc[0], rows.iloc[-1]
    finding = translate(
        f"By {column}, the {focus} share runs from {min_row['share']:.0%} ({min_row['group']}) "
        f"to {max_row['share']:.0%} ({max_row['group']}).",
        f"按“{column}”比较，{focus}占比最高的是“{max_row['group']}”（{max_row['share']:.0%}），"
        f"最低的是“{min_row['group']}”（{min_row['share']:.0%}）。",
    )
    unusual_rows = comparison.high_rows if len(comparison.high_rows) else rows.query("significance_sign < 0")
    add_group_findings(section, context, comparison, finding, unusual_rows, lambda group: f"{column} {group}")
