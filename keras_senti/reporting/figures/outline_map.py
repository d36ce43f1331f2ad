"""A province map drawn from the user's outlines."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path
from numpy.typing import NDArray

from keras_senti.plotting import canvas
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.maps import ProvinceStyle
from keras_senti.reporting.inputs.outlines import Outline

_MAX_POINTS = 60_000  # over all maps, to limit the page size
_EMPTY_STYLE = ProvinceStyle("white", "", "", "", "")


@dataclass(frozen=True)
class OutlineMap:
    outlines: list[Outline]
    paths: list[Path]  # one simplified path per outline
    y_scale: float  # compensates for the shorter degrees of longitude away from the equator
    aspect_ratio: float

    @classmethod
    def from_outlines(cls, outlines: list[Outline], map_count: int) -> OutlineMap:
        points = np.concatenate([ring for outline in outlines for ring in outline.rings])
        width, height = np.maximum(np.ptp(points, axis=0), 1e-6)
        is_in_degrees = np.abs(points).max() <= 360
        y_scale = 1 / max(np.cos(np.radians(points[:, 1].mean())), 0.2) if is_in_degrees else 1.0
        for resolution in [1000, 500, 250, 125, 60]:
            paths = [_simplify_outline(outline, max(width, height) / resolution) for outline in outlines]
            if sum(map(len, paths)) * map_count <= _MAX_POINTS:
                break
        return cls(outlines, paths, y_scale, float(np.clip(height * y_scale / width, 0.3, 1.2)))

    def draw(
        self, axes: Axes, context: ReportContext, styles: dict[str, ProvinceStyle], width: float
    ) -> None:
        outline_styles = [styles.get(outline.province or "", _EMPTY_STYLE) for outline in self.outlines]
        colors = [
            style.color if outline.closed else "none"
            for outline, style in zip(self.outlines, outline_styles, strict=True)
        ]
        shapes = PathCollection(self.paths, facecolors=colors, edgecolors="#7b8590", linewidths=0.35)
        if canvas.is_inline(axes.figure):
            panel_keys = [style.panel_key for style in outline_styles]
            canvas.add_tooltips(shapes, [style.tooltip for style in outline_styles], panel_keys)
        axes.add_collection(shapes)
        for province, style in styles.items():
            rings = [
                ring for outline in self.outlines if outline.province == province for ring in outline.rings
            ]
            if style.marker and rings:
                x, y = max(rings, key=len).mean(axis=0)
                text_color = canvas.choose_text_color(style.color)
                axes.text(x, y, style.marker, ha="center", va="center", size=7, color=text_color)
        axes.margins(0.01)
        axes.autoscale_view()
        axes.set_aspect(self.y_scale)


def _simplify_outline(outline: Outline, cell_size: float) -> Path:
    """Keep one point per grid cell that a ring crosses. A ring smaller than a cell becomes a dot."""

    def simplify_ring(ring: NDArray[np.float64]) -> NDArray[np.float64]:
        enters_new_cell = np.abs(np.diff(np.round(ring / cell_size), axis=0)).sum(axis=1) > 0
        return np.vstack([ring[:1], ring[1:-1][enters_new_cell[:-1]], ring[-1:]])

    rings = {np.round(ring / cell_size).tobytes(): ring for ring in map(simplify_ring, outline.rings)}
    return Path.make_compound_path(*(Path(ring, closed=outline.closed) for ring in rings.values()))
