"""One panel per emotion: its proportion over time."""

import pandas as pd
from matplotlib.figure import Figure

from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures import time_axis
from keras_senti.reporting.timeline import Timeline, reindex_by_period


def draw_emotion_trend(
    figure: Figure, context: ReportContext, timeline: Timeline, proportions: pd.DataFrame
) -> None:
    panels = time_axis.create_panels(figure, context, timeline, [0.9] * len(context.labels))
    for axes, (label, title) in zip(panels, context.label_titles.items(), strict=True):
        rows = reindex_by_period(proportions, label, timeline)
        time_axis.draw_proportion_line(axes, timeline, rows, context.label_colors[label], title)
        axes.set_ylabel(title)
    time_axis.add_footnote(panels[-1], context, has_bands=True, has_separate_scales=True)
    figure.align_ylabels()
