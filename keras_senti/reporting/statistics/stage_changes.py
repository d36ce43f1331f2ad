"""The significant changes in label proportions between consecutive stages."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from keras_senti.metrics.proportions import SIGNIFICANCE_LEVEL
from keras_senti.reporting.context import ReportContext


@dataclass(frozen=True)
class LabelChange:
    label: str
    previous_proportion: float
    proportion: float

    @property
    def magnitude(self) -> float:
        return abs(self.proportion - self.previous_proportion)


@dataclass(frozen=True)
class StageChange:
    previous_stage: str
    stage: str
    label_changes: list[LabelChange]  # the focus label first, neutral last, the rest by magnitude


def find_stage_changes(context: ReportContext, stage_proportions: pd.DataFrame) -> list[StageChange] | None:
    """Return the changes in chronological order, or None if fewer than two stages have enough posts.

    The significance level is Bonferroni-corrected for the number of stage boundaries and of labels.
    """
    rows = stage_proportions[stage_proportions["posts"] >= context.min_posts].astype({"stage": "str"})
    if (boundary_count := rows["stage"].nunique() - 1) < 1:
        return None
    rows = rows.assign(variance=_estimate_variance(context, rows))
    rows = rows.join(rows.groupby("label")[["stage", "share", "variance"]].shift().add_prefix("previous_"))
    rows["magnitude"] = (rows["share"] - rows["previous_share"]).abs()
    p_values = 2 * ndtr(-rows["magnitude"] / np.sqrt(rows["variance"] + rows["previous_variance"]))
    test_count = boundary_count * (len(context.labels) if len(context.labels) > 2 else 1)
    significant_rows = rows[p_values * test_count < SIGNIFICANCE_LEVEL]
    changes = []
    for (previous_stage, stage), group_rows in significant_rows.groupby(
        ["previous_stage", "stage"], sort=False
    ):
        label_changes = [
            LabelChange(row.label, row.previous_share, row.share) for row in group_rows.itertuples()
        ]
        label_changes.sort(
            key=lambda change: (change.label != context.focus, change.label == "neutral", -change.magnitude)
        )
        changes.append(StageChange(previous_stage, stage, label_changes))
    return changes


def _estimate_variance(context: ReportContext, rows: pd.DataFrame) -> pd.Series:
    """Return the larger of each proportion's sampling variance and its variance between periods."""
    keys = ["stage", "label"]
    periods = context.estimator.estimate(context.analysis_posts, "stage", "period").astype({"stage": "str"})
    periods = periods.merge(rows[[*keys, "share"]], on=keys, suffixes=("", "_of_stage"))
    periods["square"] = (periods["count"] - periods["posts"] * periods["share_of_stage"]) ** 2
    squares = rows[keys].join(periods.groupby(keys)["square"].agg(["sum", "size"]), on=keys)
    count_variance = squares["sum"] * squares["size"] / (squares["size"] - 1).clip(lower=1)
    sampling_variance = rows["share"] * (1 - rows["share"]) / rows["effective_posts"]
    return np.fmax(sampling_variance, count_variance / rows["posts"] ** 2)
