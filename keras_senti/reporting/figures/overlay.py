"""An external series in a panel below sentiment, since two scales in one panel show spurious crossings."""

from matplotlib.figure import Figure
from matplotlib.ticker import StrMethodFormatter

from keras_senti.plotting import canvas
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures import time_axis
from keras_senti.reporting.statistics.overlay import OverlayResult
from keras_senti.reporting.timeline import reindex_by_period


def draw_overlay(figure: Figure, context: ReportContext, overlay: OverlayResult) -> None:
    timeline = overlay.timeline
    top, bottom = time_axis.create_panels(figure, context, timeline, [2.0, 1.6])
    name = context.translate(f"Share {context.focus_title}", f"{context.focus_title}占比")
    rows = reindex_by_period(overlay.proportions, context.focus, timeline)
    time_axis.draw_proportion_line(top, timeline, rows, context.label_colors[context.focus], name)
    time_axis.add_footnote(bottom, context, has_bands=True, has_separate_scales=False)
    x = time_axis.get_period_centers(timeline)
    bottom.plot(x, overlay.by_period["value"], "o-", color=canvas.TEXT_COLOR, lw=1.2, ms=2)
    bottom.yaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    figure.legend([top.lines[-1], bottom.lines[-1]], [name, overlay.name], loc="outside upper left", ncols=2)
