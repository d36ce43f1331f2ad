"""The findings and the chi-squared test of a comparison between groups."""

from collections.abc import Callable
from dataclasses import asdict

import pandas as pd

from keras_senti.reporting.blocks import Note, Section
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections.explanations import add_explained_finding
from keras_senti.reporting.statistics.comparisons import GroupComparison, compute_rest_proportion
from keras_senti.reporting.statistics.independence import IndependenceTest

_MAX_NAMED_GROUPS = 4


def format_groups(
    context: ReportContext, rows: pd.DataFrame, column: str, format_name: Callable[[str], str] = str
) -> str:
    """List the first groups of `rows` with their proportions, and say how many more there are."""
    translate = context.translate
    text = translate.join_items(
        format_name(row[column]) + translate.parenthesize(f"{row['share']:.0%}")
        for _, row in rows.head(_MAX_NAMED_GROUPS).iterrows()
    )
    if (omitted_count := len(rows) - _MAX_NAMED_GROUPS) > 0:
        text += translate(f" and {omitted_count} more", f"及另外 {omitted_count} 个")
    return text


def describe_insignificant_maximum(
    context: ReportContext, comparison: GroupComparison, format_name: Callable[[str], str] = str
) -> str:
    """Return a clause on the highest of two or more groups, none of which is significantly above the rest."""
    row = comparison.ranked_rows.iloc[0]
    name, rest = format_name(row[comparison.column]), compute_rest_proportion(comparison.overall_tests, row)
    return context.translate(
        f"the highest is {name} ({row['share']:.0%}, against {rest:.0%} for the rest), but within chance.",
        f"最高的是“{name}”（{row['share']:.0%}，其余为 {rest:.0%}），但差异在随机波动范围内。",
    )


def add_group_findings(
    section: Section,
    context: ReportContext,
    comparison: GroupComparison,
    finding: str,
    rows: pd.DataFrame,
    format_title: Callable[[str], str],
    stage: str | None = None,
) -> None:
    """Append `finding` with the cause of the first group in `rows`, then the causes of the next groups."""
    groups, stages = comparison.groups, context.analysis_posts["stage"]
    compared_mask = groups.notna() & (stages == stage if stage else True)
    for group in rows[comparison.column].head(_MAX_NAMED_GROUPS):
        add_explained_finding(
            section,
            context,
            finding,
            title=format_title(group) + (context.translate.parenthesize(stage) if stage else ""),
            target_mask=compared_mask & (groups == group),
            baseline_mask=compared_mask & (groups != group),
            label=context.focus,
        )
        finding = ""


def add_independence_test(
    section: Section, context: ReportContext, test: IndependenceTest | None, name: str, caveat: str = ""
) -> None:
    """Append `test` as a note, and as the table `<name>_test`."""
    if not test:
        return
    translate = context.translate
    p_value = "p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}"
    statistics = translate(", ", "，").join(
        [
            f"χ²({test.degrees_of_freedom}, N = {test.posts:,}) = {test.chi_squared:,.1f}",
            p_value,
            f"Cramér's V = {test.cramers_v:.2f}",
        ]
    )
    sentences = [
        translate(
            f"Chi-squared test of whether the labels are distributed alike across these {test.groups} "
            f"groups: {statistics}. V measures the size of the difference, from 0 (none) to 1.",
            f"以上 {test.groups} 组标签分布的卡方检验：{statistics}。V 表示差异大小，0 为无差异，最大为 1。",
        )
    ]
    if test.design_effect > 1.005:
        sentences.append(
            translate(
                f"χ² is corrected for clustering (Rao–Scott, design effect {test.design_effect:.2f}).",
                f"χ² 已作整群校正（Rao–Scott，设计效应 {test.design_effect:.2f}）。",
            )
        )
    if test.is_sparse:
        sentences.append(
            translate(
                "Many expected counts are below 5, so p is unreliable.", "多个期望频数小于 5，p 值不可靠。"
            )
        )
    section.blocks.append(Note(translate.join_sentences([*sentences, caveat])))
    section.tables[f"{name}_test"] = pd.DataFrame([asdict(test)])
