"""Attention and sentiment by aspect: by stage, over time and in one region."""

from functools import partial

import pandas as pd

from keras_senti.reporting.blocks import Cell, Chart, Note, Section, Table, make_count_cell
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.aspect_trend import draw_aspect_trend
from keras_senti.reporting.figures.attention import draw_attention
from keras_senti.reporting.figures.proportion_bars import draw_proportion_bars
from keras_senti.reporting.scoring import AspectMentions
from keras_senti.reporting.sections.comparisons import describe_insignificant_maximum, format_groups
from keras_senti.reporting.sections.proportion_tables import (
    build_label_table,
    build_stage_cells,
    build_stage_header,
    describe_markers,
    make_tested_cell,
)
from keras_senti.reporting.statistics.aspects import AspectResult, FocusLeader, RegionComparison
from keras_senti.reporting.statistics.comparisons import GroupComparison
from keras_senti.translation import Translator

_MAX_PLOTTED_ASPECTS = 15


def render_section(context: ReportContext, result: AspectResult) -> Section:
    translate, posts_title = context.translate, context.analysis_posts_title
    coverage = translate(
        f"{result.coverage:.0%} of {posts_title} mention at least one aspect.",
        f"{result.coverage:.0%} 的{posts_title}至少提到一个方面。",
    )
    text = translate.join_sentences([describe_aspect_method(translate, result.mentions), coverage])
    note = Note(text, warning=result.mentions.matches_keywords)
    section = Section("aspects", translate("By aspect", "方面分析"), [note])
    if statistics := result.statistics:
        _add_attention(section, statistics.context, statistics.attention)
        _add_sentiment(section, statistics.context, statistics.comparison)
        if statistics.focus_leaders:
            section.findings.append(_describe_focus_leaders(statistics.context, statistics.focus_leaders))
        section.findings += _list_sentiment_findings(statistics.context, statistics.comparison)
        if statistics.trend is not None:
            _add_trend(section, statistics.context, statistics.trend)
        if statistics.region:
            _add_region(section, statistics.context, statistics.region)
    return section


def describe_aspect_method(translate: Translator, mentions: AspectMentions) -> str:
    count, name = len(mentions.table.columns), mentions.model_name
    if mentions.matches_keywords:
        return translate(
            f"No aspect model was used: {count} aspects were found by matching their keywords, and the model "
            f"{name} scored each keyword's clause together with the clauses around it, up to the next "
            "aspect. Mentions in other words are missed.",
            f"未使用方面级模型：{count} 个方面由关键词匹配得出，再由模型 {name} "
            "结合关键词所在分句及其前后文（到下一个方面为止）判断情感；不含关键词的提及会被遗漏。",
        )
    if name:
        return translate(
            f"The model {name} gave each of {count} aspects of a post a label, or none.",
            f"由模型 {name} 判断每条帖子是否提到 {count} 个方面中的每一个，及其情感。",
        )
    return translate(
        f"Each post already had labels for {count} aspects.", f"每条帖子已有 {count} 个方面的标签。"
    )


def _select_plotted_rows(context: ReportContext, table: pd.DataFrame) -> pd.DataFrame:
    most_frequent_aspects = context.analysis_posts["aspect"].cat.categories[:_MAX_PLOTTED_ASPECTS]
    return table[table["aspect"].isin(most_frequent_aspects)]


def _add_attention(section: Section, context: ReportContext, attention: pd.DataFrame) -> None:
    translate, top_row = context.translate, attention.iloc[0]
    section.tables["aspect_attention"] = attention
    caption = translate(
        "Each aspect's share of all mentions. A post may mention several.",
        "各方面占全部提及次数的比例；一条帖子可提到多个方面。",
    )
    draw = partial(draw_attention, attention=_select_plotted_rows(context, attention))
    title = translate("Share of attention", "各方面的关注度")
    section.blocks.append(Chart("aspect_attention", title, draw, caption))
    section.findings.append(
        translate(
            f"{top_row['aspect']} draws the most attention: {top_row['share']:.0%} of all mentions "
            "of aspects.",
            f"最受关注的方面是“{top_row['aspect']}”，占全部提及的 {top_row['share']:.0%}。",
        )
    )


def _add_sentiment(section: Section, context: ReportContext, comparison: GroupComparison) -> None:
    translate, proportions = context.translate, comparison.proportions
    section.tables["aspects"] = proportions
    plotted_rows = _select_plotted_rows(context, proportions)
    draw = partial(draw_proportion_bars, context=context, proportions=plotted_rows, by="aspect")
    table = build_label_table(
        context,
        proportions,
        "aspect",
        title=translate("Every aspect, with 95% intervals", "各方面明细与 95% 置信区间"),
        heading=translate("Aspect", "方面"),
        collapsed=True,
    )
    section.blocks += [Chart("aspects", translate("Sentiment by aspect", "各方面的情感构成"), draw), table]
    if comparison.stage_proportions is not None:
        section.tables["aspects_by_stage"] = comparison.stage_proportions
        focus, aspects = context.focus_title, comparison.overall_tests["aspect"]
        stage_table = Table(
            translate(f"Share {focus} by aspect and stage", f"各方面在各阶段的{focus}占比"),
            [translate("Aspect", "方面"), *build_stage_header(context, comparison)],
            [[Cell(aspect), *build_stage_cells(comparison, aspect)] for aspect in aspects],
            describe_markers(context),
        )
        section.blocks.append(stage_table)


def _describe_focus_leaders(context: ReportContext, leaders: list[FocusLeader]) -> str:
    translate, focus, sentences = context.translate, context.focus_title, []
    for leader in leaders:
        prefix = ""
        if leader.stage:
            stage = context.format_stage(leader.stage)
            prefix = translate(f"In {stage}, the most {focus} stage, ", f"在{focus}占比最高的{stage}，")
        sentences.append(
            translate(
                f"{prefix}{leader.aspect} draws the most {focus} mentions: {leader.fraction:.0%} of them.",
                f"{prefix}{focus}提及最多的方面是“{leader.aspect}”，占 {leader.fraction:.0%}。",
            )
        )
    return translate.join_sentences(sentences)


def _list_sentiment_findings(context: ReportContext, comparison: GroupComparison) -> list[str]:
    translate, focus, findings = context.translate, context.focus_title, []
    if len(comparison.ranked_rows) < 2:
        return []
    if len(comparison.high_rows):
        aspects = format_groups(context, comparison.high_rows, "aspect")
        findings.append(
            translate(
                f"The {focus} share is clearly higher for {aspects} than for the other aspects.",
                f"{focus}占比显著高于其他方面的有：{aspects}。",
            )
        )
    for stage, rows in comparison.high_rows_by_stage.items():
        aspects = format_groups(context, rows, "aspect")
        findings.append(
            translate(
                f"In {context.format_stage(stage)}, the {focus} share stands out for {aspects}.",
                f"在{context.format_stage(stage)}，{focus}占比显著偏高的方面有：{aspects}。",
            )
        )
    summary = translate(
        f"No aspect is clearly more {focus} than the rest: ", f"各方面的{focus}占比没有显著差异："
    )
    return findings or [summary + describe_insignificant_maximum(context, comparison)]


def _add_trend(section: Section, context: ReportContext, proportions: pd.DataFrame) -> None:
    assert context.timeline
    translate, unit = context.translate, context.translate.translate_unit(context.timeline.unit)
    section.tables["aspect_trend"] = proportions
    title = translate(f"Mentions of each aspect by {unit}", f"各方面的提及量与情感（按{unit}）")
    plotted_rows = _select_plotted_rows(context, proportions)
    draw = partial(draw_aspect_trend, context=context, timeline=context.timeline, proportions=plotted_rows)
    section.blocks.append(Chart("aspect_trend", title, draw))


def _add_region(section: Section, context: ReportContext, region: RegionComparison) -> None:
    translate, focus = context.translate, context.focus_title
    section.tables["aspect_region"] = region.proportions
    header = [translate("Aspect", "方面")]
    for name in region.names:
        header += [translate(f"{name}: posts", f"{name}帖子数"), name]
    rows = []
    for aspect, aspect_tests in region.tests.groupby("aspect", observed=True):
        cells = [Cell(str(aspect))]
        for name in region.names:
            tests = aspect_tests[aspect_tests["region"] == name]
            cells += [make_count_cell(tests["posts"].sum()), make_tested_cell(tests)]
        rows.append(cells)
    title = translate(
        f"{region.names[0]} against the rest: share {focus}", f"{region.names[0]}与其他地区的{focus}占比"
    )
    section.blocks.append(Table(title, header, rows, describe_markers(context)))
