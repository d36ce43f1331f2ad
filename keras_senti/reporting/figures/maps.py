"""One map per stage, on a shared color scale. `tile_map` and `outline_map` draw the individual maps."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import format_interval, make_panel_key
from keras_senti.reporting.context import ReportContext

SIGNIFICANCE_MARKERS = {1: "▲", 0: "", -1: "▽"}
_MIN_SCALE_RANGE = 0.2  # a narrower color scale would exaggerate small differences


@dataclass(frozen=True)
class ProvinceStyle:
    color: str
    marker: str
    value_text: str  # empty if the province has too few posts
    tooltip: str
    panel_key: str


class ProvinceMap(Protocol):
    @property
    def aspect_ratio(self) -> float:
        """Height over width."""

    def draw(
        self, axes: Axes, context: ReportContext, styles: dict[str, ProvinceStyle], width: float
    ) -> None:
        """Draw one map, `width` inches wide. `styles` has an entry for each province that has posts."""


def draw_maps(
    figure: Figure, context: ReportContext, province_map: ProvinceMap, panels: dict[str, pd.DataFrame]
) -> None:
    """Draw one map for each title in `panels`, whose values are results of `compare_with_rest`."""
    is_narrow = canvas.is_narrow(figure)
    column_count = 1 if is_narrow else min(2, len(panels))
    row_count = math.ceil(len(panels) / column_count)
    map_width = figure.get_figwidth() * (1 if is_narrow else 0.5 if column_count > 1 else 0.6)
    figure.set_figheight(row_count * (map_width * province_map.aspect_ratio + 0.3) + 0.8)
    grid = figure.subplots(row_count, column_count, squeeze=False, gridspec_kw={"wspace": 0.06})
    scale = _build_color_scale(context, pd.concat(panels.values()).query("meets_min_count")["share"])
    for axes in grid.flat:
        axes.set_axis_off()
    for axes, (title, rows) in zip(grid.flat, panels.items(), strict=False):
        styles = {row["province"]: _build_style(context, row, scale) for _, row in rows.iterrows()}
        province_map.draw(axes, context, styles, map_width)
        axes.set_title(title, pad=2, size=min(10, map_width * 68 / canvas.estimate_text_width(title)))
    colorbar = figure.colorbar(
        scale, ax=grid, location="bottom", shrink=0.8 if is_narrow else 0.35, aspect=32, pad=0.02
    )
    colorbar.ax.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    colorbar.ax.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    colorbar.set_label(context.translate(f"Share {context.focus_title}", f"{context.focus_title}占比"))
    footnote = context.translate(
        f"▲ ▽ Significantly above or below the rest (Bonferroni, 5%).\nGrey: fewer than {context.min_posts} "
        "posts.",
        f"▲ ▽ 显著高于或低于其余各省（Bonferroni 校正，5%）。\n灰色表示不足 {context.min_posts} 条。",
    )
    if not is_narrow:
        footnote = context.translate.join_sentences(footnote.splitlines())
    figure.supxlabel(footnote, size=8, color=canvas.MUTED_COLOR)
    colorbar.ax.spines["outline"].set_visible(False)
    if colorbar.solids:
        colorbar.solids.set(rasterized=False, edgecolor="face")


def _build_color_scale(context: ReportContext, proportions: pd.Series) -> ScalarMappable:
    minimum, maximum = (float(proportions.min()), float(proportions.max())) if len(proportions) else (0, 1)
    minimum = min(math.floor(minimum * 20) / 20, 1 - _MIN_SCALE_RANGE)
    maximum = max(math.ceil(maximum * 20) / 20, minimum + _MIN_SCALE_RANGE)
    color = np.array(to_rgb(context.label_colors[context.focus]))
    shades = np.array([0.9 + 0.1 * color, 0.45 + 0.55 * color, color, 0.58 * color])
    return ScalarMappable(Normalize(minimum, maximum), LinearSegmentedColormap.from_list("", shades))


def _build_style(context: ReportContext, row: pd.Series, scale: ScalarMappable) -> ProvinceStyle:
    tooltip = (
        f"{context.translate.translate_province(row['province'])} · n = {row['posts']:,}\n"
        f"{context.label_titles[context.focus]} {row['share']:.1%} ({format_interval(row)})"
    )
    panel_key = make_panel_key("province", row["province"])
    if not row["meets_min_count"]:
        return ProvinceStyle(canvas.NO_DATA_COLOR, "", "", tooltip, panel_key)
    color = to_hex(scale.to_rgba(np.array([row["share"]]))[0])
    return ProvinceStyle(
        color, SIGNIFICANCE_MARKERS[row["significance_sign"]], f"{row['share']:.0%}", tooltip, panel_key
    )
