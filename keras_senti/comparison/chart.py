"""The chart of a comparison."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from keras_senti.comparison.baseline import TFIDF_BASELINE
from keras_senti.comparison.summary import get_ranking_column
from keras_senti.training.plots import use_plain_text

_MARKERS = "osD^v"
_BASELINE_STYLE = {"color": "grey", "linestyle": ":", "label": "TF-IDF baseline"}


def draw_chart(table: pd.DataFrame, file: Path) -> None:
    """Plot each row's F1 plus and minus one standard deviation, and below it one curve per sweep."""
    f1_column, f1_title = get_ranking_column(table)
    sd_column = f"{f1_column}_sd"
    baseline_f1 = table.loc[table["model"] == TFIDF_BASELINE, f1_column].item()
    rows = table[(table["model"] != TFIDF_BASELINE) & (table["seeds"] > 0)].fillna({sd_column: 0})
    settings = [setting.partition("=") for setting in rows["setting"]]
    rows = rows.assign(option=[parts[0] for parts in settings], value=[parts[2] for parts in settings])
    sweeps = rows[rows["option"] != ""].groupby("option", sort=False)
    heights = [0.8 + 0.28 * max(len(rows), 2), *[2.8] * sweeps.ngroups]

    with use_plain_text():
        figure = Figure((8, sum(heights) + 0.4), layout="constrained")
        # With subfigures, the ranking's long tick labels and the sweeps' legends get separate margins.
        subfigures = figure.subfigures(len(heights), squeeze=False, height_ratios=heights).flat
        ranking_axes, *sweep_axes = (subfigure.subplots() for subfigure in subfigures)
        ranking_axes.errorbar(rows[f1_column], range(len(rows)), xerr=rows[sd_column], fmt="o", capsize=3)
        ranking_axes.set_yticks(range(len(rows)), (rows["model"] + " " + rows["setting"]).str.strip())
        ranking_axes.set(xlabel=f"test {f1_title}", ylim=(max(len(rows), 1) - 0.5, -0.5))
        ranking_axes.grid(axis="y", alpha=0.3)
        ranking_axes.axvline(baseline_f1, **_BASELINE_STYLE)
        ranking_axes.legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False)
        for axes, (option, swept_rows) in zip(sweep_axes, sweeps, strict=True):
            for index, (model, points) in enumerate(swept_rows.groupby("model", sort=False)):
                style = _MARKERS[index % len(_MARKERS)] + "-"
                axes.errorbar(*points[["value", f1_column, sd_column]].T.values, fmt=style, label=model)
            axes.axhline(baseline_f1, **_BASELINE_STYLE)
            axes.set(xlabel=option, ylabel=f"test {f1_title}")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        figure.savefig(file, dpi=150)
