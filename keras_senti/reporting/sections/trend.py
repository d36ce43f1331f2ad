"""Volume and sentiment over time, and the stages of the event."""

from functools import partial

from keras_senti.reporting.blocks import Chart, Section
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.trend import draw_trend
from keras_senti.reporting.sections.comparisons import add_independence_test
from keras_senti.reporting.sections.explanations import add_explained_finding
from keras_senti.reporting.sections.proportion_tables import build_stage_table
from keras_senti.reporting.sections.stage_changes import describe_stage_change, select_largest_changes
from keras_senti.reporting.statistics.trend import Peak, TrendResult
from keras_senti.reporting.timeline import MIN_PERIOD_POSTS, Timeline

_MAX_STAGE_CHANGES = 4


def render_section(context: ReportContext, result: TrendResult) -> Section:
    translate, unit = context.translate, context.translate.translate_unit(result.timeline.unit)
    tables = {
        "trend": result.proportions,
        "trend_all_posts": result.all_post_proportions,
        "volume": result.volume.reset_index(),
        "stages": context.stage_ranges.merge(result.stage_proportions, on="stage"),
    }
    title = translate(f"Sentiment and volume by {unit}", f"情感占比与发帖量（按{unit}）")
    draw = partial(draw_trend, context=context, trend=result)
    chart = Chart("trend", title, draw, _build_caption(context, result))
    section = Section("trend", translate("Over time", "时间趋势"), [chart], tables)
    if context.stages.cuts:
        _add_stages(section, context, result)
    _add_peak(section, context, result)
    return section


def _build_caption(context: ReportContext, result: TrendResult) -> str:
    translate = context.translate
    sentences = [
        translate(
            f"Lines break where there are fewer than {MIN_PERIOD_POSTS} posts.",
            f"不足 {MIN_PERIOD_POSTS} 条的时段不连线。",
        ),
        translate(
            "Volume often measures the crawl and not the event, since crawlers cap each search.",
            "爬虫对每次搜索有页数上限，发帖量往往反映采集方式，而非事件热度。",
        ),
    ]
    if result.volume["sources_changed"].any():
        sentences.append(
            translate(
                "▼ marks a change in the mix of source files or keywords, which can move sentiment as well.",
                "▼ 表示来源文件或关键词的构成发生变化，情感占比也可能随之波动。",
            )
        )
    if result.volume["partial"].any():
        first, last = (f"{time:%Y-%m-%d %H:%M}".removesuffix(" 00:00") for time in context.time_range)
        sentences.append(
            translate(
                f"The posts run from {first} to {last}, so the bars marked as partial are low.",
                f"帖子始于 {first}，止于 {last}，标为“时段不完整”的柱形因此偏低。",
            )
        )
    if result.off_axis_count:
        sentences.append(
            translate(
                f"Posts not drawn, having no time or one far from the rest: {result.off_axis_count:,}.",
                f"另有 {result.off_axis_count:,} 条帖子没有时间或时间远离其余帖子，未画入图中。",
            )
        )
    return translate.join_sentences(sentences)


def _add_stages(section: Section, context: ReportContext, result: TrendResult) -> None:
    translate, stages = context.translate, context.analysis_posts["stage"]
    title, caveat = translate("Stages", "各阶段"), ""
    if not context.stages.user_supplied:
        title = translate("Stages, cut where sentiment changes", "各阶段（按情感变点自动划分）")
        caveat = translate(
            "These stages were cut where the data change, so p is too small. A valid test needs stages that "
            "were fixed beforehand.",
            "阶段本身按差异划分，p 值因此偏小；正式检验应使用事先确定的阶段。",
        )
    section.blocks.append(build_stage_table(context, result.stage_proportions, title))
    add_independence_test(section, context, result.stage_test, "stages", caveat)
    if result.stage_changes == []:
        section.findings.append(
            translate(
                "No share changes clearly from one stage to the next.",
                "相邻阶段之间，各类占比均没有显著变化。",
            )
        )
    for change in select_largest_changes(result.stage_changes or [], _MAX_STAGE_CHANGES):
        add_explained_finding(
            section,
            context,
            describe_stage_change(context, change),
            title=change.stage,
            target_mask=stages == change.stage,
            baseline_mask=stages == change.previous_stage,
            label=change.label_changes[0].label,
        )


def _add_peak(section: Section, context: ReportContext, result: TrendResult) -> None:
    translate, focus, timeline = context.translate, context.focus_title, result.timeline
    plotted, peak = result.plotted_peak, result.significant_peak
    if not plotted or plotted.proportion <= plotted.rest_proportion:
        return
    plotted_period = _format_peak_period(context, timeline, plotted)
    if not peak:
        section.findings.append(
            translate(
                f"The {focus} share is highest {plotted_period} ({plotted.proportion:.0%}, against "
                f"{plotted.rest_proportion:.0%} at other times), but {_describe_doubt(context, plotted)}.",
                f"{focus}占比在 {plotted_period}最高（{plotted.proportion:.0%}，"
                f"其余时段为 {plotted.rest_proportion:.0%}），但{_describe_doubt(context, plotted)}。",
            )
        )
        return
    period = _format_peak_period(context, timeline, peak)
    finding = translate(
        f"The {focus} share peaked {period}, at {peak.proportion:.0%} of {peak.post_count:,} posts",
        f"{focus}占比在 {period}达到峰值 {peak.proportion:.0%}（共 {peak.post_count:,} 条",
    )
    if plotted.proportion > peak.proportion:
        finding += translate(
            f" (the chart shows {plotted.proportion:.0%} {plotted_period}, but "
            f"{_describe_doubt(context, plotted)})",
            f"；图中 {plotted_period}为 {plotted.proportion:.0%}，但{_describe_doubt(context, plotted)}",
        )
    periods = context.analysis_posts["period"]
    add_explained_finding(
        section,
        context,
        finding + translate(".", "）。"),
        title=timeline.format_period(peak.period),
        target_mask=periods == peak.period,
        baseline_mask=periods.notna() & (periods != peak.period),
        label=context.focus,
    )


def _describe_doubt(context: ReportContext, peak: Peak) -> str:
    """Return why a high point of the chart is not reported as a peak."""
    count = f"{peak.post_count:,}"
    if peak.post_count < context.min_posts:
        return context.translate(f"{count} posts are too few to test", f"只有 {count} 条，不足以检验")
    return context.translate(
        f"with {count} posts that is within chance", f"以 {count} 条的样本量，仍在随机波动范围内"
    )


def _format_peak_period(context: ReportContext, timeline: Timeline, peak: Peak) -> str:
    period = timeline.format_period(peak.period)
    english = {"hour": f"at {period}", "day": f"on {period}", "week": f"in the week from {period}"}
    return context.translate(
        english[timeline.unit], f"{period} 起的一周" if timeline.unit == "week" else f"{period} "
    )
