"""One panel per aspect: its mentions over time, stacked by label."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from keras_senti.plotting import canvas
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures import time_axis
from keras_senti.reporting.timeline import Timeline


def draw_aspect_trend(
    figure: Figure, context: ReportContext, timeline: Timeline, proportions: pd.DataFrame
) -> None:
    aspects = proportions.groupby("aspect", observed=True)
    panels = time_axis.create_panels(figure, context, timeline, [0.85] * aspects.ngroups)
    figure.set_figheight(figure.get_figheight() + 0.7)
    edges = time_axis.get_period_edges(timeline)
    for axes, (aspect, rows) in zip(panels, aspects, strict=True):
        counts = rows.pivot_table("count", "period", "label").reindex(timeline.periods, fill_value=0)
        baseline = np.zeros(len(counts))
        for label, title in context.label_titles.items():
            top = baseline + counts[label].to_numpy()
            axes.stairs(
                top, edges, baseline=baseline, fill=True, color=context.label_colors[label], label=title
            )
            baseline = top
        axes.set_ylim(0, 1.35 * baseline.max())
        axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
        axes.text(0.005, 0.98, canvas.truncate_text(str(aspect), 20), transform=axes.transAxes, va="top")
    time_axis.add_footnote(panels[-1], context, has_bands=False, has_separate_scales=True)
    figure.legend(panels[0].patches, context.label_titles.values(), loc="outside upper left", ncols=4)
