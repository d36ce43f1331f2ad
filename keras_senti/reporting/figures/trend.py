"""Label proportions over time, above the post volume."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from keras_senti.plotting import canvas, palette
from keras_senti.preprocessing.post_types import POST_TYPES
from keras_senti.reporting.blocks import format_interval, make_panel_key
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures import time_axis
from keras_senti.reporting.statistics.trend import TrendResult
from keras_senti.reporting.timeline import reindex_by_period

_POST_TYPE_COLORS = {"personal": "#4a5b6e", "news": "#b4bfcb", "advert": "#e2c47a"}


def draw_trend(figure: Figure, context: ReportContext, trend: TrendResult) -> None:
    translate, timeline, label_count = context.translate, trend.timeline, len(context.labels)
    is_narrow, posts_title = canvas.is_narrow(figure), context.analysis_posts_title
    # Many lines, or long noisy ones, overlap: each label then gets its own panel.
    is_faceted = label_count > 3 or len(timeline.periods) > 45
    heights = [max(0.9, 3.9 / label_count)] * label_count if is_faceted else [3.1]
    *line_panels, volume_panel = time_axis.create_panels(figure, context, timeline, [*heights, 1.4])
    panels = dict(zip(context.labels, line_panels if is_faceted else line_panels * label_count, strict=True))
    lines = {label: reindex_by_period(trend.proportions, label, timeline) for label in context.labels}
    line_styles, handles = palette.get_label_line_styles(context.labels), []
    for label, axes in panels.items():
        color, title = context.label_colors[label], context.label_titles[label]
        line_style = "solid" if is_faceted else line_styles[label]
        handles.append(time_axis.draw_proportion_line(axes, timeline, lines[label], color, title, line_style))
        if is_faceted:
            axes.set_ylabel(title)
        elif not is_narrow:
            axes.set_ylabel(translate(f"Share of {posts_title}", f"占{posts_title}比例"))
    if context.excludes_non_personal:
        handles.append(_draw_all_posts_line(panels[context.focus], context, trend))
    # Explicit names, because matplotlib omits artists whose label begins with an underscore.
    names = [str(handle.get_label()) for handle in handles]
    figure.legend(handles, names, loc="outside upper left", ncols=2 if is_narrow else 7)

    _draw_volume(volume_panel, context, trend)
    time_axis.add_footnote(volume_panel, context, has_bands=True, has_separate_scales=is_faceted)
    figure.legend(
        *volume_panel.get_legend_handles_labels(), loc="outside lower left", ncols=2 if is_narrow else 6
    )
    if is_faceted or not is_narrow:
        volume_panel.set_ylabel(translate("Posts", "帖子数"))
        figure.align_ylabels()

    if canvas.is_inline(figure):
        tooltips = [_build_tooltip(context, trend, lines, period) for period in timeline.periods]
        panel_keys = [make_panel_key("period", period) for period in timeline.periods]
        spans = list(pairwise(time_axis.get_period_edges(timeline)))
        for axes in [*line_panels, volume_panel]:
            boxes = [(left, 0, right, axes.get_ylim()[1]) for left, right in spans]
            canvas.add_hover_regions(axes, boxes, tooltips, panel_keys)


def _draw_all_posts_line(axes: Axes, context: ReportContext, trend: TrendResult) -> Line2D:
    title = context.label_titles[context.focus]
    [line] = axes.plot(
        time_axis.get_period_centers(trend.timeline),
        reindex_by_period(trend.all_post_proportions, context.focus, trend.timeline)["share"],
        color=context.label_colors[context.focus],
        linewidth=1,
        linestyle=(0, (1, 1.5)),
        label=context.translate(f"{title}, all posts", f"{title}（全部帖子）"),
    )
    axes.set_ylim(0, min(1, max(axes.get_ylim()[1], 1.05 * axes.dataLim.ymax)))
    return line


def _draw_volume(axes: Axes, context: ReportContext, trend: TrendResult) -> None:
    translate, volume, edges = context.translate, trend.volume, time_axis.get_period_edges(trend.timeline)
    totals = np.zeros(len(volume))
    for post_type, color in _POST_TYPE_COLORS.items():
        if volume[post_type].any():
            top, title = totals + volume[post_type].to_numpy(), translate.translate_post_type(post_type)
            axes.stairs(top, edges, baseline=totals, fill=True, color=color, lw=0, label=title)
            totals = top
    y_limit = totals.max() * 1.2
    if (changed_mask := volume["sources_changed"].to_numpy()).any():
        x, y = (
            time_axis.get_period_centers(trend.timeline)[changed_mask],
            totals[changed_mask] + y_limit * 0.08,
        )
        axes.plot(x, y, "v", color=canvas.TEXT_COLOR, ms=3.5, label=translate("Sources changed", "来源有变"))
    if (partial_mask := volume["partial"].to_numpy()).any():
        title = translate("Partial period", "时段不完整")
        partial_bars = axes.stairs(partial_mask * y_limit, edges, fill=True, label=title)
        partial_bars.set(facecolor=(1, 1, 1, 0.45), hatch="....", edgecolor=canvas.MUTED_COLOR, linewidth=0)
    if (empty_mask := totals == 0).any():
        gaps = axes.stairs(empty_mask * y_limit, edges, fill=True, label=translate("No posts", "无数据"))
        gaps.set(facecolor="none", hatch="/////", edgecolor="#b8c0c8", linewidth=0)
    axes.set_ylim(0, y_limit)


def _build_tooltip(
    context: ReportContext, trend: TrendResult, lines: dict[str, pd.DataFrame], period: pd.Timestamp
) -> str:
    rows = {label: line.loc[period] for label, line in lines.items()}
    proportions = [
        f"{context.label_titles[label]} {row['share']:.1%} ({format_interval(row)})"
        for label, row in rows.items()
        if pd.notna(row["share"])
    ]
    counts = [
        f"{context.translate.translate_post_type(post_type)} {trend.volume.at[period, post_type]:,}"
        for post_type in POST_TYPES
    ]
    return "\n".join([trend.timeline.format_period(period), *proportions, *counts])
