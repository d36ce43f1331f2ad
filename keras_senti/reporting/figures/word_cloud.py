"""A word cloud, laid out by `wordcloud` and drawn as text, so that its SVG needs no Chinese font."""

import math

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.figure import Figure
from wordcloud import WordCloud

from keras_senti.plotting import canvas
from keras_senti.reporting.blocks import make_panel_key

_WIDTH, _HEIGHT = 400, 220  # pixels
_MAX_PLOT_WIDTH = 7.0  # inches
_BLOCK_WIDTH, _BLOCK_HEIGHT = 0.6, 1.2  # of █ in DejaVu Sans Mono, in ems


def compute_cloud_layout(words: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `words` that fit, with `size`, `left`, `top`, `right` and `bottom` in pixels.

    Each word is laid out as a run of block characters in a font that matplotlib ships, so the layout is the
    same on every machine.
    """
    block_counts = [
        math.ceil(canvas.estimate_text_width(word) / _BLOCK_WIDTH - 0.4) for word in words["word"]
    ]
    cloud = WordCloud(
        font_manager.findfont("DejaVu Sans Mono"),
        _WIDTH,
        _HEIGHT,
        prefer_horizontal=1,
        min_font_size=9,
        max_font_size=52,
        relative_scaling=0.6,
        random_state=0,
    )
    # A Series, because words of equal width have the same key. `words` is sorted as `layout_` will be.
    cloud.generate_from_frequencies(
        pd.Series(words["posts"].to_numpy(), ["█" * count for count in block_counts])
    )
    boxes = [
        (size, left, top, left + len(blocks) * _BLOCK_WIDTH * size, top + _BLOCK_HEIGHT * size)
        for (blocks, _), size, (top, left), *_ in cloud.layout_
    ]
    return words.join(pd.DataFrame(boxes, columns=["size", "left", "top", "right", "bottom"]), how="inner")


def draw_word_cloud(figure: Figure, layout: pd.DataFrame) -> None:
    """Draw `layout`, a result of `compute_cloud_layout`."""
    plot_width = min(figure.get_figwidth(), _MAX_PLOT_WIDTH)
    figure.set_figheight(plot_width * _HEIGHT / _WIDTH)
    figure.set_layout_engine("none")
    width_fraction = plot_width / figure.get_figwidth()
    axes = figure.add_axes(((1 - width_fraction) / 2, 0, width_fraction, 1))
    axes.set(xlim=(0, _WIDTH), ylim=(_HEIGHT, 0))
    axes.set_axis_off()
    colors = matplotlib.colormaps["viridis"](np.linspace(0, 0.6, len(layout)))
    for word, color in zip(layout.itertuples(), colors, strict=True):
        x, y = (word.left + word.right) / 2, (word.top + word.bottom) / 2
        size = word.size * plot_width * 72 / _WIDTH
        axes.text(x, y, word.word, size=size, color=color, ha="center", va="center_baseline")
    canvas.add_hover_regions(
        axes,
        layout[["left", "top", "right", "bottom"]].to_numpy().tolist(),
        [f"{word.word} · n = {word.posts:,}" for word in layout.itertuples()],
        [make_panel_key("term", word) for word in layout["word"]],
    )
