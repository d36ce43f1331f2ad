"""One row per topic: its proportion of each period's posts, stacked by label."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import make_panel_key
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.time_axis import add_footnote, create_panels, get_period_edges
from keras_senti.reporting.timeline import MIN_PERIOD_POSTS, Timeline

_ROW_HEIGHT = 0.6  # inches
_MAX_BAR_HEIGHT = 0.68  # of a row; the rest holds the topic's name


def draw_topic_trend(
    figure: Figure, context: ReportContext, timeline: Timeline, proportions: pd.DataFrame
) -> None:
    """Draw all rows on one axes, which renders several times faster than one axes per topic."""
    topics, edges = proportions.groupby("topic", observed=True), get_period_edges(timeline)
    (axes,) = create_panels(figure, context, timeline, [_ROW_HEIGHT * topics.ngroups + 0.9])
    period_sizes = context.post_index.posts["period"].value_counts().reindex(timeline.periods)
    period_sizes = period_sizes.where(period_sizes >= MIN_PERIOD_POSTS)
    for row, (topic, topic_rows) in enumerate(topics):
        counts = topic_rows.pivot(index="period", columns="label", values="count").reindex(timeline.periods)
        proportions = counts[context.labels].div(period_sizes, axis=0).fillna(0).to_numpy().cumsum(axis=1)
        bottom = topics.ngroups - row - 1
        heights = _MAX_BAR_HEIGHT * proportions / max(proportions.max(), 1e-9)
        heights = bottom + np.pad(heights, [(0, 1), (1, 0)])  # a row for the last edge, a column for the base
        areas = [
            axes.fill_between(edges, lower, upper, step="post", linewidth=0, color=color)
            for color, (lower, upper) in zip(context.label_colors.values(), pairwise(heights.T), strict=True)
        ]
        text_style = {"transform": axes.get_yaxis_transform(), "va": "bottom", "in_layout": False}
        axes.text(0, bottom + _MAX_BAR_HEIGHT, canvas.truncate_text(str(topic), 16), text_style)
        maximum = context.translate(f"max {proportions.max():.0%}", f"最高 {proportions.max():.0%}")
        axes.text(1, bottom + _MAX_BAR_HEIGHT, maximum, text_style, ha="right", color=canvas.MUTED_COLOR)
        box = (edges[0], bottom, edges[-1], bottom + 1)
        canvas.add_hover_regions(axes, [box], [str(topic)], [make_panel_key("topic", topic)])
    axes.set_ylim(0, topics.ngroups)
    axes.set_yticks(range(topics.ngroups), [""] * topics.ngroups)
    add_footnote(axes, context, has_bands=False, has_separate_scales=True)
    figure.legend(
        areas,
        context.label_titles.values(),
        loc="outside upper left",
        ncols=3 if canvas.is_narrow(figure) else 7,
    )
