"""A plot of coherence and diversity against the number of topics."""

import pandas as pd
from matplotlib.figure import Figure

from keras_senti.plotting import canvas
from keras_senti.translation import Translator


def render_coherence_plot(metrics: pd.DataFrame, translate: Translator) -> bytes:
    """Return the `metrics` of `choose_topic_count` as SVG, with the selected count marked."""
    panels = {
        translate("Coherence (c_v)", "一致性（c_v）"): metrics["coherence"],
        translate("Diversity", "多样性"): metrics["diversity"],
        translate("Coherence × diversity", "一致性 × 多样性"): metrics["coherence"] * metrics["diversity"],
    }
    selected_count = metrics.loc[metrics["selected"], "topics"].item()

    def draw_panels(figure: Figure) -> None:
        figure.set_figheight(2.6)
        for axes, (title, values) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
            axes.plot(metrics["topics"], values, "o-", color=canvas.TEXT_COLOR, markersize=4)
            marker = axes.axvline(selected_count, color=canvas.MUTED_COLOR, linestyle="dashed", linewidth=0.8)
            axes.set(title=title, xticks=metrics["topics"], xlabel=translate("Number of topics", "主题数"))
            axes.grid(axis="y")
        figure.legend([marker], [translate("Selected", "选定的主题数")], loc="outside lower right")

    return canvas.render_file(draw_panels, "svg")
