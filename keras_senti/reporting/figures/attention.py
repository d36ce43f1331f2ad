"""Each aspect's proportion of all mentions, in one column per stage."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from keras_senti.plotting import canvas


def draw_attention(figure: Figure, attention: pd.DataFrame) -> None:
    stages, aspects = attention["stage"].unique(), attention["aspect"].unique()
    proportions = attention["share"].to_numpy().reshape(len(stages), len(aspects))
    figure.set_figheight(0.3 * len(aspects) + 0.5)
    axes = figure.subplots()
    scale = 0.6 / proportions.max()  # leaves space for the value beside the longest bar
    for (column, row), proportion in np.ndenumerate(proportions):
        color = canvas.MUTED_COLOR if column else canvas.TEXT_COLOR
        axes.barh(row, proportion * scale, 0.7, column, color=color)
        axes.text(column + proportion * scale + 0.02, row, f"{proportion:.0%}", va="center")
    column_width_ems = (figure.get_figwidth() - 1.2) / len(stages) * 72 / 9
    headings = [
        stage if canvas.estimate_text_width(stage) < column_width_ems else str(number or "Σ")
        for number, stage in enumerate(stages)
    ]
    max_length = 8 if canvas.is_narrow(figure) else 20
    axes.set_xticks(range(len(stages)), headings)
    axes.set_yticks(range(len(aspects)), [canvas.truncate_text(aspect, max_length) for aspect in aspects])
    axes.tick_params(length=0, labeltop=True, labelbottom=False, labelcolor=canvas.TEXT_COLOR)
    for tick_label in axes.get_xticklabels():
        tick_label.set_horizontalalignment("left")
    axes.set(xlim=(0, len(stages)), ylim=(len(aspects) - 0.5, -0.5))
    axes.spines["bottom"].set_visible(False)
