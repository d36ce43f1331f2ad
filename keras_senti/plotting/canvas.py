"""The matplotlib style shared by all figures, and rendering to a file or to inline SVG."""

import functools
import io
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import Collection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure, FigureBase
from matplotlib.typing import ColorType

from data_builders.errors import InputError
from keras_senti.plotting.fonts import find_font_family

TEXT_COLOR, MUTED_COLOR, GRID_COLOR, NO_DATA_COLOR = "#1c2530", "#5d6875", "#e3e7eb", "#e9ecef"
DESKTOP_WIDTH, PHONE_WIDTH, PAPER_WIDTH = 10.0, 3.6, 7.5  # inches
FIGURE_FORMATS = ["svg", "pdf", "png"]

type DrawFunction = Callable[[Figure], None]

_INLINE_LABEL = "inline"
_INVALID_XML_CHARACTER = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_SVG_NAMESPACE, _XLINK_NAMESPACE = "http://www.w3.org/2000/svg", "http://www.w3.org/1999/xlink"


@functools.cache
def _build_style() -> dict[Any, Any]:
    return {
        "font.family": find_font_family(),
        "font.size": 9,
        "text.color": TEXT_COLOR,
        "text.parse_math": False,  # user text may contain dollar signs
        "text.usetex": False,
        "svg.fonttype": "none",
        "pdf.fonttype": 42,  # publishers reject the default, Type 3
        "timezone": "UTC",  # timestamps are naive, and must not be converted
        "axes.edgecolor": "#b8c0c8",
        "axes.labelcolor": MUTED_COLOR,
        "axes.axisbelow": True,
        "axes.titlesize": 10,
        "axes.titlelocation": "left",
        "axes.unicode_minus": False,
        "grid.color": GRID_COLOR,
        "legend.frameon": False,
        "legend.handlelength": 1.4,
        "legend.columnspacing": 1.2,
        "xtick.color": MUTED_COLOR,
        "ytick.color": MUTED_COLOR,
        "ytick.major.size": 0,
        **{f"axes.spines.{side}": False for side in ["top", "right", "left"]},
    }


@contextmanager
def render_figure(draw: DrawFunction, width: float, *, inline: bool = False) -> Iterator[Figure]:
    """Yield a figure of `width` inches drawn by `draw`. The shared style applies inside the block."""
    # SVG ids are salted by width: a pattern defined in a hidden rendering is unusable by the visible one.
    with matplotlib.rc_context(_build_style() | {"svg.hashsalt": str(width)}):
        figure = Figure(figsize=(width, width / 2), layout="constrained")
        figure.set_label(_INLINE_LABEL if inline else "")
        draw(figure)
        yield figure


def is_narrow(figure: Figure) -> bool:
    """Return whether `figure` needs the phone layout."""
    return figure.get_figwidth() < 5


def is_inline(figure: FigureBase) -> bool:
    """Return whether `figure` is rendered for the HTML page, where it is interactive."""
    return figure.get_label() == _INLINE_LABEL


def estimate_text_width(text: str) -> float:
    """Return the approximate width of `text` in ems."""
    return sum(0.58 if character.isascii() else 1.0 for character in text)


def truncate_text(text: str, max_length: int) -> str:
    """Return at most `max_length` characters of `text`, ending in an ellipsis if it was truncated."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def choose_text_color(background_color: ColorType) -> str:
    """Return a text color that is legible on `background_color`."""
    red, green, blue = to_rgb(background_color)
    return "white" if 0.299 * red + 0.587 * green + 0.114 * blue < 0.53 else TEXT_COLOR


def add_hover_regions(
    axes: Axes,
    boxes: Sequence[tuple[float, float, float, float]],
    tooltips: Sequence[str],
    panel_keys: Sequence[str] = (),
) -> None:
    """Add invisible `boxes` (left, bottom, right, top, in data coordinates) to an inline figure.

    See `add_tooltips` for `tooltips` and `panel_keys`. A figure rendered to a file is left unchanged.
    """
    if is_inline(axes.figure):
        corners = [[(x0, y0), (x1, y0), (x1, y1), (x0, y1)] for x0, y0, x1, y1 in boxes]
        regions = PolyCollection(corners, facecolors=(0, 0, 0, 0.004), linewidths=0, zorder=10)
        add_tooltips(regions, tooltips, panel_keys)
        axes.add_collection(regions, autolim=False)


def add_tooltips(shapes: Collection, tooltips: Sequence[str], panel_keys: Sequence[str] = ()) -> None:
    """Give each shape of an inline figure a tooltip, and the key of the panel that a click opens."""
    # A URL is the only per-shape data that matplotlib writes to SVG; `render_inline_svg` decodes it.
    shapes.set_urls([quote(json.dumps(pair)) for pair in zip_longest(tooltips, panel_keys, fillvalue="")])


def render_inline_svg(draw: DrawFunction, width: float) -> str:
    """Return an `<svg>` element whose interactive shapes have `data-tooltip` and `data-panel` attributes."""
    buffer = io.StringIO()
    with render_figure(draw, width, inline=True) as figure, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser renders the text
        figure.savefig(buffer, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"]))
    ElementTree.register_namespace("", _SVG_NAMESPACE)
    ElementTree.register_namespace("xlink", _XLINK_NAMESPACE)
    svg = ElementTree.fromstring(replace_invalid_xml_characters(buffer.getvalue()))
    for link in svg.findall(f".//{{{_SVG_NAMESPACE}}}a"):
        tooltip, panel_key = json.loads(unquote(link.attrib[f"{{{_XLINK_NAMESPACE}}}href"]))
        link.tag = f"{{{_SVG_NAMESPACE}}}g"
        link.attrib = {"data-tooltip": tooltip} | ({"data-panel": panel_key} if panel_key else {})
    for group in svg.iter(f"{{{_SVG_NAMESPACE}}}g"):
        group.attrib.pop("id", None)  # group ids would collide between figures
    return ElementTree.tostring(svg, encoding="unicode")


def render_file(draw: DrawFunction, figure_format: str) -> bytes:
    """Return the figure as a file of `figure_format`, at `PAPER_WIDTH`.

    Raises:
        InputError: The format embeds glyphs, the figure has Chinese text, and no Chinese font is installed.
    """
    buffer = io.BytesIO()
    with render_figure(draw, PAPER_WIDTH) as figure, warnings.catch_warnings():
        # SVG stores text as text. The other formats would draw an empty box for a missing glyph.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        if figure_format != "svg":
            warnings.filterwarnings("error", "Glyph .*CJK UNIFIED IDEOGRAPH-[4-9].* missing")
        try:
            figure.savefig(buffer, format=figure_format, dpi=300)
        except UserWarning:
            raise InputError(
                f"A {figure_format} figure needs a Chinese font, and matplotlib found none. Use svg, or "
                f"install Noto Sans CJK and delete the font cache in {matplotlib.get_cachedir()}."
            ) from None
    content = buffer.getvalue()
    return replace_invalid_xml_characters(content.decode()).encode() if figure_format == "svg" else content


def replace_invalid_xml_characters(text: str) -> str:
    """Return `text` with a space for each control character or noncharacter that XML 1.0 forbids."""
    return _INVALID_XML_CHARACTER.sub(" ", text)
