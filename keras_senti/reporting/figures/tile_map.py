"""A province map of equal tiles. It has no boundaries, whose publication is regulated in China."""

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from keras_senti.plotting import canvas
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.figures.maps import ProvinceStyle

_GRID = """
    .    .    .    .      .    .    黑龙江
    .    .    .    内蒙古 北京 辽宁 吉林
    新疆 甘肃 宁夏 山西   河北 天津 .
    .    青海 陕西 河南   山东 江苏 上海
    西藏 四川 重庆 湖北   安徽 浙江 .
    .    云南 贵州 湖南   江西 福建 台湾
    .    .    广西 广东   香港 .    .
    海外 .    海南 澳门   .    .    .
"""
TILES = {
    name: (x, y)
    for y, line in enumerate(_GRID.strip().splitlines())
    for x, name in enumerate(line.split())
    if name != "."
}
_HALF_SIDE = 0.47


class TileMap:
    aspect_ratio = 0.8

    def draw(
        self, axes: Axes, context: ReportContext, styles: dict[str, ProvinceStyle], width: float
    ) -> None:
        tile_points = width / 7 * 72
        font_size = min(8.5, tile_points / 4.6)
        polygons, colors, boxes, tooltips, panel_keys = [], [], [], [], []
        for province, (x, y) in TILES.items():
            style = styles.get(province)
            left, top, right, bottom = x - _HALF_SIDE, y - _HALF_SIDE, x + _HALF_SIDE, y + _HALF_SIDE
            polygons.append([(left, top), (right, top), (right, bottom), (left, bottom)])
            colors.append(style.color if style else "white")
            text = style.marker + style.value_text if style else ""
            text_color = canvas.choose_text_color(colors[-1]) if text else "#7b8590"
            font = {"ha": "center", "va": "center_baseline", "color": text_color, "in_layout": False}
            name = context.translate.translate_province(province).replace("Inner", "I.")
            name_size = min(font_size, 0.8 * tile_points / canvas.estimate_text_width(name))
            axes.text(x, y - 0.2 * bool(text), name, font, size=name_size)
            if text:
                axes.text(x, y + 0.2, text, font, size=font_size, weight="bold")
            if style:
                boxes.append((left, top, right, bottom))
                tooltips.append(style.tooltip)
                panel_keys.append(style.panel_key)
        edge_colors = [canvas.GRID_COLOR if color == "white" else "none" for color in colors]
        axes.add_collection(
            PolyCollection(polygons, facecolors=colors, edgecolors=edge_colors, linewidths=0.7)
        )
        axes.set(xlim=(-0.5, 6.5), ylim=(7.5, -0.5))
        axes.set_aspect(self.aspect_ratio * 7 / 8)
        canvas.add_hover_regions(axes, boxes, tooltips, panel_keys)
