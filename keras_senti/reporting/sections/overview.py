"""The overview: the label proportions of personal posts, beside those of all posts."""

import pandas as pd

from keras_senti.reporting.blocks import (
    Cards,
    Cell,
    Note,
    Section,
    SummaryCard,
    Table,
    format_interval,
    make_count_cell,
    make_percent_cell,
)
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.sections.proportion_tables import build_label_table
from keras_senti.reporting.sections.sheet_notes import list_sheet_warnings
from keras_senti.reporting.sections.validation import describe_label_limits
from keras_senti.reporting.statistics.overview import OverviewResult


def render_section(context: ReportContext, result: OverviewResult) -> Section:
    translate = context.translate
    section = Section(
        "overview", translate("Overview", "概览"), tables={"overview": result.proportions_by_type}
    )
    section.blocks.append(Cards([_build_card(context, result, label) for label in context.labels]))
    section.blocks += [Note(text, warning=True) for text in _list_warnings(context)]
    if context.posts["kind"].nunique() > 1:
        table = build_label_table(
            context,
            result.proportions_by_type,
            "kind",
            title=translate("Each kind of post, with 95% intervals", "各类帖子的情感构成（附 95% 置信区间）"),
            heading=translate("Kind", "类别"),
            make_name_cell=lambda post_type: Cell(translate.translate_post_type(post_type)),
        )
        section.blocks.append(table)
    if context.sheet_evaluation and context.sheet_evaluation.corrected is not None:
        section.findings.append(_describe_correction(context, context.sheet_evaluation.corrected))
    if context.excludes_non_personal:
        fraction, personal_count = result.non_personal_fraction, len(context.analysis_posts)
        section.findings.append(
            translate(
                f"News, adverts and copies make up {fraction:.0%} of the posts. They are set aside: figures "
                f"are for the {personal_count:,} personal posts unless they say otherwise.",
                f"新闻、广告与复制帖占全部帖子的 {fraction:.0%}，已单独列出；"
                f"如无说明，本报告的数字均针对 {personal_count:,} 条个人帖。",
            )
        )
    if result.weighted_proportions is not None:
        _add_weighted_proportions(section, context, result.weighted_proportions)
    return section


def _build_card(context: ReportContext, result: OverviewResult, label: str) -> SummaryCard:
    translate, evaluation, title = context.translate, context.sheet_evaluation, context.label_titles[label]
    row, lines = context.overall_proportions.set_index("label").loc[label], []
    qualifier = ""
    if evaluation and evaluation.corrected is not None:
        lines.append(translate("Uncorrected ", "未校正 ") + f"{row['share']:.1%}")
        row = evaluation.corrected.set_index("label").loc[label]
        title += translate.parenthesize(translate("corrected", "已校正"))
        qualifier = translate(", uncorrected", "（未校正）")
    if context.excludes_non_personal:
        proportion = result.proportions_by_type.set_index(["kind", "label"]).at[("all", label), "share"]
        lines.append(f"{translate.translate_post_type('all')}{qualifier} {proportion:.1%}")
    if (weighted := result.weighted_proportions) is not None:
        proportion = weighted.set_index(["stage", "label"]).at[(context.overall_title, label), "share"]
        lines.append(f"{translate('By likes', '按点赞加权')}{qualifier} {proportion:.1%}")
    interval = translate("95% interval ", "95% 区间 ") + format_interval(row)
    return SummaryCard(title, f"{row['share']:.1%}", context.label_colors[label], [interval, *lines])


def _describe_correction(context: ReportContext, corrected: pd.DataFrame) -> str:
    row, focus = corrected.set_index("label").loc[context.focus], context.focus_title
    uncorrected = context.overall_proportions.set_index("label").at[context.focus, "share"]
    correction = context.translate("Corrected for the model's errors", "校正模型误判后")
    if context.sheet_evaluation and context.sheet_evaluation.model_label_counts:
        correction = context.translate(
            "Corrected toward a language model's labels, which is not validation",
            "按大语言模型的标注校正（不构成验证）后",
        )
    return context.translate(
        f"{correction}, the {focus} share is {row['share']:.0%} "
        f"({format_interval(row)}); the model's own labels give {uncorrected:.0%}. The findings below use "
        "the model's own labels.",
        f"{correction}，{focus}占比为 {row['share']:.0%}（{format_interval(row)}），"
        f"模型的原始结果为 {uncorrected:.0%}。以下各条结论均基于模型的原始标签。",
    )


def _add_weighted_proportions(section: Section, context: ReportContext, weighted: pd.DataFrame) -> None:
    translate, focus = context.translate, context.focus_title
    section.tables["weighted"] = weighted
    rows = []
    for stage, stage_rows in weighted.groupby("stage", sort=False):
        totals = stage_rows.iloc[0]
        cells = [
            Cell(
                f"{row.share:.1%}",
                row.share,
                translate("by post ", "按条数 ") + f"{row.unweighted_share:.1%}",
            )
            for row in stage_rows.itertuples()
        ]
        counts = map(make_count_cell, totals[["posts", "likes"]])
        rows.append([Cell(stage), *counts, *cells, make_percent_cell(totals["top_ten_share"])])
    header = [translate("Period", "时段"), translate("Posts", "帖子数"), translate("Likes", "点赞数")]
    header += [*context.label_titles.values(), translate("Top ten posts", "前十条占比")]
    caption = translate(
        f"Each post counts as often as it was liked; only {context.analysis_posts_title} with a like count "
        "are used. Where the ten most liked posts hold most of the likes, one wrong label moves these shares "
        "a lot.",
        f"每条帖子按其点赞数计权，只计有点赞数的{context.analysis_posts_title}。"
        "若点赞集中于前十条，其中一条的误判就会明显改变结果。",
    )
    section.blocks.append(
        Table(translate("Shares weighted by likes", "按点赞加权的情感构成"), header, rows, caption)
    )
    row = weighted[weighted["label"] == context.focus].iloc[0]
    section.findings.append(
        translate(
            f"Weighted by likes, the {focus} share is {row['share']:.0%}, against "
            f"{row['unweighted_share']:.0%} by post. The ten most liked posts hold "
            f"{row['top_ten_share']:.0%} of the likes.",
            f"按点赞加权，{focus}占比为 {row['share']:.0%}（按条数为 {row['unweighted_share']:.0%}）；"
            f"点赞最多的十条占全部点赞的 {row['top_ten_share']:.0%}。",
        )
    )


def _list_warnings(context: ReportContext) -> list[str]:
    translate, warnings = context.translate, []
    if not context.sheet_evaluation:
        unmeasured = translate(
            "The labels are a model's, and its accuracy on this event is unmeasured.",
            "标签由模型给出，其在本事件上的准确率尚未测量。",
        )
        warnings.append(translate.join_sentences([unmeasured, describe_label_limits(context)]))
    else:
        warnings += list_sheet_warnings(translate, context.sheet_evaluation)
    if not context.options.filters.include_news and not (context.posts["kind"] == "personal").any():
        warnings.append(
            translate(
                "Every post looks like news or an advert, so the figures are for all posts.",
                "所有帖子均被识别为新闻或广告，因此以下数字针对全部帖子。",
            )
        )
    if not context.timeline:
        warnings.append(
            translate(
                "The posts have no usable times, so there is no trend and there are no stages. Name the "
                "column with --time; times such as 3小时前 also need --crawled-at.",
                "数据中没有可用的发布时间，因此没有趋势与阶段分析。"
                "可用 --time 指定时间列；“3小时前”一类的时间还需要 --crawled-at。",
            )
        )
    if context.analysis_posts["province"].isna().all():
        warnings.append(
            translate(
                "The posts have no provinces, so there are no maps. Name the column with --place.",
                "数据中没有省份信息，因此没有地区分析。可用 --place 指定地区列。",
            )
        )
    return warnings
