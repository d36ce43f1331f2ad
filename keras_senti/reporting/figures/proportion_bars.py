"""One stacked bar of label proportions per group."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import make_panel_key
from keras_senti.reporting.context import ReportContext

_VALUE_WIDTH = 0.3  # of a percentage label, in inches
_BAR_HEIGHT, _TEXT_HEIGHT, _GAP = 0.26, 0.17, 0.1  # in inches, the unit of the y axis


def draw_proportion_bars(
    figure: Figure,
    context: ReportContext,
    proportions: pd.DataFrame,
    by: str,
    panel_column: str | None = None,
) -> None:
    """Draw the groups of the column `by`. A click on a bar opens the panel of `panel_column`, or of `by`."""
    is_narrow, axes = canvas.is_narrow(figure), figure.subplots()
    value_width = _VALUE_WIDTH / (figure.get_figwidth() * (0.95 if is_narrow else 0.7))
    top, boxes, groups = 0.0, [], []
    for group, rows in proportions.groupby(by, observed=True, sort=False):
        name, post_count = canvas.truncate_text(str(group), 20), rows["posts"].iloc[0]
        count_text, count_style = f"n = {post_count:,}", {"color": canvas.MUTED_COLOR}
        top += _GAP + is_narrow * _TEXT_HEIGHT
        if is_narrow:
            axes.text(0, top - 0.02, name, va="bottom")
            axes.text(1, top - 0.02, count_text, count_style, ha="right", va="bottom")
        else:
            axes.text(-0.012, top + _BAR_HEIGHT / 2, name, ha="right", va="center")
            axes.text(1.012, top + _BAR_HEIGHT / 2, count_text, count_style, va="center")
        boxes.append((0.0, top, 1.0, top + _BAR_HEIGHT))
        groups.append(str(group))
        if post_count < context.min_posts:
            axes.barh(top, 1, _BAR_HEIGHT, align="edge", color=canvas.NO_DATA_COLOR)
            text = context.translate("too few posts", "帖子过少")
            axes.text(0.5, top + _BAR_HEIGHT / 2, text, count_style, ha="center", va="center")
            top += _BAR_HEIGHT
        else:
            top += _draw_bar(axes, context, rows["share"].to_numpy(), top, value_width)
    figure.set_figheight(top + 0.45 + 0.2 * (is_narrow and len(context.labels) > 3))
    axes.set(xlim=(0, 1), ylim=(top, 0), xticks=[], yticks=[])
    axes.spines["bottom"].set_visible(False)
    handles = [Patch(color=color) for color in context.label_colors.values()]
    figure.legend(
        handles, context.label_titles.values(), loc="outside upper left", ncols=3 if is_narrow else 7
    )
    panel_keys = [make_panel_key(panel_column or by, group) for group in groups]
    canvas.add_hover_regions(axes, boxes, groups, panel_keys)


def _draw_bar(
    axes: Axes, context: ReportContext, widths: np.ndarray, top: float, value_width: float
) -> float:
    """Draw one bar, with the values of narrow segments below it, and return the height that it uses."""
    colors, centers = list(context.label_colors.values()), widths.cumsum() - widths / 2
    axes.barh(top, widths, _BAR_HEIGHT, centers - widths / 2, align="edge", color=colors, ec="white", lw=0.6)
    texts = np.array([f"{width:.0%}" if width >= 0.005 else "<1%" for width in widths])
    for index in np.flatnonzero(widths >= value_width):
        text_color = canvas.choose_text_color(colors[index])
        axes.text(
            centers[index], top + _BAR_HEIGHT / 2, texts[index], ha="center", va="center", color=text_color
        )
    narrow_indices = np.flatnonzero((widths > 0) & (widths < value_width))
    bottom = top + _BAR_HEIGHT
    for index, x in zip(
        narrow_indices, _separate_positions(centers[narrow_indices], value_width), strict=True
    ):
        axes.plot([centers[index], x], [bottom, bottom + 0.06], color=colors[index], linewidth=0.8)
        axes.text(x, bottom + 0.065, texts[index], ha="center", va="top", size=7.5)
    return _BAR_HEIGHT + _TEXT_HEIGHT * bool(len(narrow_indices))


def _separate_positions(positions: np.ndarray, distance: float) -> np.ndarray:
    """Shift ascending `positions` until they are `distance` apart, and half of it inside [0, 1]."""
    offsets = (np.arange(len(positions)) + 0.5) * distance
    slack = np.maximum.accumulate(np.maximum(positions - offsets, 0))
    return np.minimum(slack, 1 - len(positions) * distance) + offsets
