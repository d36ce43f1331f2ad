"""The plots in a run directory."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from keras_senti.metrics.classification import F1_TITLES
from keras_senti.plotting.fonts import find_font_family
from keras_senti.training.history import History

_MAX_ANNOTATED_CLASSES = 30  # with more, the cells are too small for text


def draw_curves(history: History, file: Path, has_focal_loss: bool = False) -> None:
    """Plot the loss and validation F1. Focal loss is always below log loss, so the legend names it."""
    figure = Figure((9, 3.4), layout="constrained")
    loss_axes, f1_axes = figure.subplots(1, 2)
    epochs, step_count = np.arange(1, len(history.epochs) + 1), len(history.losses)
    smoothed_losses = pd.Series(history.losses).rolling(max(step_count // 20, 1), min_periods=1).mean()
    loss_name = "training, focal loss" if has_focal_loss else "training"
    step_positions = np.arange(1, step_count + 1) * len(epochs) / step_count
    loss_axes.plot(step_positions, smoothed_losses, label=f"{loss_name} (moving mean)")
    loss_axes.plot(epochs, [epoch["loss"] for epoch in history.epochs], "o-", label="validation, log loss")
    loss_axes.set(xlabel="epoch", title="Loss")
    f1_axes.plot(epochs, [epoch[history.f1_name] for epoch in history.epochs], "o-", color="C1")
    f1_axes.axvline(history.best_epoch, color="grey", linestyle=":", label="best epoch")
    f1_axes.set(xlabel="epoch", title=f"Validation {F1_TITLES[history.f1_name]}")
    for axes in loss_axes, f1_axes:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        axes.legend()
    figure.savefig(file, dpi=150)


def use_plain_text() -> AbstractContextManager[None]:
    """Return a context in which text is drawn with a Chinese font, and is never parsed as mathtext."""
    return matplotlib.rc_context({"font.family": find_font_family(), "text.parse_math": False})


def draw_confusion(confusion: Sequence[Sequence[int]], labels: Sequence[str], title: str, file: Path) -> None:
    """Plot a confusion matrix, colored by the proportion of each true class."""
    with use_plain_text():
        side_length = min(3 + 0.5 * len(labels), 20)
        figure = Figure((side_length, side_length), layout="constrained")
        axes = figure.subplots()
        proportions = np.array(confusion) / np.maximum(np.sum(confusion, axis=1, keepdims=True), 1)
        axes.imshow(proportions, cmap="Blues", vmin=0, vmax=1)
        for (row, column), proportion in (
            np.ndenumerate(proportions) if len(labels) <= _MAX_ANNOTATED_CLASSES else ()
        ):
            text, color = (
                f"{confusion[row][column]}\n{proportion:.0%}",
                "white" if proportion > 0.55 else "black",
            )
            axes.text(column, row, text, ha="center", va="center", c=color)
        axes.set_xticks(range(len(labels)), labels)
        axes.set_yticks(range(len(labels)), labels)
        axes.set(xlabel="predicted", ylabel="true", title=title)
        figure.savefig(file, dpi=150)
