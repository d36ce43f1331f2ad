"""The shared parts of time-series figures: the axis, stage boundaries, and lines with confidence bands."""

import math
from typing import cast

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from keras_senti.plotting import canvas
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.timeline import Timeline


def get_period_edges(timeline: Timeline) -> np.ndarray:
    """Return the period boundaries in matplotlib's date units."""
    return dates.date2num([*timeline.periods, timeline.end])


def get_period_centers(timeline: Timeline) -> np.ndarray:
    return dates.date2num(timeline.periods + timeline.step / 2)


def create_panels(
    figure: Figure, context: ReportContext, timeline: Timeline, heights: list[float]
) -> list[Axes]:
    """Return vertically stacked axes, `heights` inches tall, that share a time axis with marked stages."""
    figure.set_figheight(sum(heights) + 0.3)
    panels = list(figure.subplots(len(heights), sharex=True, height_ratios=heights, squeeze=False).flat)
    _configure_time_axis(panels[-1], timeline, max_tick_count=5 if canvas.is_narrow(figure) else 11)
    for axes, height in zip(panels, heights, strict=True):
        axes.grid(axis="y")
        axes.yaxis.set_major_locator(MaxNLocator(5 if height > 1.5 else 4, steps=[1, 2, 5, 10]))
    for axes in panels[:-1]:
        axes.tick_params(axis="x", length=0)
    if context.stages.cuts:
        _draw_stages(figure, panels, context)
    return panels


def draw_proportion_line(
    axes: Axes, timeline: Timeline, rows: pd.DataFrame, color: str, name: str, line_style: str = "solid"
) -> Line2D:
    """Draw `rows`, a result of `reindex_by_period`, as a line with its confidence band."""
    x, has_value = get_period_centers(timeline), rows["share"].notna()
    has_neighbor = has_value.shift(1, fill_value=False) | has_value.shift(-1, fill_value=False)
    isolated_mask = (has_value & ~has_neighbor).to_numpy()
    isolated_rows = rows[isolated_mask]
    axes.fill_between(x, rows["low"], rows["high"], color=color, alpha=0.15, linewidth=0)
    axes.vlines(x[isolated_mask], isolated_rows["low"], isolated_rows["high"], color=color, alpha=0.25, lw=3)
    marker_mask = has_value.to_numpy() if len(x) <= 40 else isolated_mask
    [line] = axes.plot(
        x,
        rows["share"],
        marker="o",
        ls=line_style,
        color=color,
        lw=1.5,
        ms=3,
        markevery=list(marker_mask),
        label=name,
    )
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylim(0, np.clip(1.05 * axes.dataLim.ymax, 0.05, 1))  # whole-percent ticks need a range of 5%
    return line


def add_footnote(axes: Axes, context: ReportContext, *, has_bands: bool, has_separate_scales: bool) -> None:
    """Explain the bands and scales below `axes`, so that a saved figure is complete without its caption."""
    translate, sentences = context.translate, []
    if has_bands:
        sentences.append(translate("Bands are 95% confidence intervals.", "色带为 95% 置信区间。"))
    if has_separate_scales:
        sentences.append(translate("Each panel has its own scale.", "各图纵轴刻度不同。"))
    is_narrow = canvas.is_narrow(cast("Figure", axes.figure))
    axes.set_xlabel(
        "\n".join(sentences) if is_narrow else translate.join_sentences(sentences), loc="left", size=8
    )


def _configure_time_axis(axes: Axes, timeline: Timeline, max_tick_count: int) -> None:
    start, end = get_period_edges(timeline)[[0, -1]]
    if timeline.unit != "hour" and len(timeline.periods) <= 60:  # few enough to label individual periods
        stride = math.ceil(len(timeline.periods) / max_tick_count)
        ticks, times = get_period_centers(timeline)[::stride], list(timeline.periods[::stride])
    else:
        locator = dates.AutoDateLocator(minticks=2, maxticks=max_tick_count)
        ticks = np.array(locator.tick_values(*dates.num2date([start, end])))
        ticks = ticks[(ticks >= start) & (ticks <= end)]
        times = dates.num2date(ticks)
    # The second line gives the day or the year, at the first tick and wherever it changes.
    major_format, minor_format = ("%Y-%m-%d", "%H:%M") if timeline.unit == "hour" else ("%Y", "%m-%d")
    tick_labels, previous_major = [], None
    for time in times:
        major = time.strftime(major_format)
        tick_labels.append(time.strftime(minor_format) + (f"\n{major}" if major != previous_major else ""))
        previous_major = major
    axes.set_xticks(ticks, tick_labels)
    axes.set_xlim(start, end)


def _draw_stages(figure: Figure, panels: list[Axes], context: ReportContext) -> None:
    axis_start, axis_end = panels[-1].get_xlim()
    cuts = np.clip(dates.date2num(context.stages.cuts), axis_start, axis_end)
    for axes in panels:
        for cut in cuts:
            axes.axvline(cut, color=canvas.MUTED_COLOR, linewidth=0.7, linestyle=(0, (2, 2)))
    stages = zip(context.stage_names, [axis_start, *cuts], [*cuts, axis_end], strict=True)
    for number, (name, start, end) in enumerate(stages, start=1):
        width_points = (end - start) / (axis_end - axis_start) * (figure.get_figwidth() - 0.6) * 72
        text = name if canvas.estimate_text_width(name) * 9 < width_points else str(number)
        if end > start:
            transform = panels[0].get_xaxis_transform()
            panels[0].text((start + end) / 2, 1.02, text, transform=transform, ha="center", va="bottom")
