"""An external series aligned with the report's periods, and its correlations with sentiment."""

from dataclasses import dataclass

import pandas as pd

from data_builders.errors import InputError
from keras_senti.reporting.context import ReportContext
from keras_senti.reporting.inputs.overlay import Overlay
from keras_senti.reporting.statistics.comparisons import compare_with_rest
from keras_senti.reporting.statistics.correlation import Correlation, compute_spearman_correlation
from keras_senti.reporting.statistics.volume import compute_partial_mask
from keras_senti.reporting.timeline import Timeline, floor_to_period, reindex_by_period


@dataclass(frozen=True)
class OverlayResult:
    name: str
    is_rate: bool
    timeline: Timeline
    proportions: pd.DataFrame
    by_period: pd.DataFrame  # `value`, `share` and `posts`, indexed by period
    by_province: pd.DataFrame | None  # `value` and `share`, indexed by province
    correlations: dict[str, Correlation]  # with "share", "change", "volume" and possibly "provinces"


def compute_overlay(context: ReportContext) -> OverlayResult | None:
    overlay = context.options.overlay
    if not overlay or not context.timeline:
        return None
    unit = "week" if context.timeline.unit == "week" else "day"  # the series has daily resolution
    times = context.posts["time"].where(context.posts["period"].notna())
    timeline, periods = (
        Timeline.from_times(times.dropna(), unit, context.time_range),
        floor_to_period(times, unit),
    )
    values = _align_values(context, overlay, timeline)
    proportions = context.estimator.estimate(context.analysis_posts.assign(period=periods), "period")
    proportion = reindex_by_period(proportions, context.focus, timeline)["share"]
    volume = periods.value_counts().reindex(timeline.periods)
    complete_volume = volume.mask(compute_partial_mask(times.dropna(), timeline))
    correlations = {
        "share": compute_spearman_correlation(proportion, values, is_time_series=True),
        "change": compute_spearman_correlation(proportion.diff(), values.diff(), is_time_series=True),
        "volume": compute_spearman_correlation(complete_volume, values, is_time_series=True),
    }
    by_province = _align_provinces(context, overlay, timeline)
    if by_province is not None:
        correlations["provinces"] = compute_spearman_correlation(
            by_province["share"], by_province["value"], is_time_series=False
        )
    by_period = pd.DataFrame({"value": values, "share": proportion, "posts": volume})
    return OverlayResult(
        overlay.name, overlay.is_rate, timeline, proportions, by_period, by_province, correlations
    )


def _align_values(context: ReportContext, overlay: Overlay, timeline: Timeline) -> pd.Series:
    """Return the mean daily value in each period."""
    daily = overlay.aggregate_by_day(
        context.posts["province"] if context.selection.has_region_filter else None
    )
    daily = daily[(daily.index >= timeline.start) & (daily.index < timeline.end)]
    if daily.empty:
        raise InputError(
            f"--overlay has no value from {timeline.start:%Y-%m-%d} to {timeline.periods[-1]:%Y-%m-%d}, the "
            "range of the posts. Check the years in both files, and the provinces if you filter by them."
        )
    periods = floor_to_period(daily.index.to_series(), timeline.unit)
    return daily.groupby(periods).mean().reindex(timeline.periods)


def _align_provinces(context: ReportContext, overlay: Overlay, timeline: Timeline) -> pd.DataFrame | None:
    if (values := overlay.aggregate_by_province(timeline.start, timeline.end)) is None:
        return None
    rows = compare_with_rest(context, context.estimator.estimate(context.analysis_posts, "province"))
    proportions = rows.query("meets_min_count").set_index("province")["share"]
    return pd.DataFrame({"value": values, "share": proportions}).dropna().rename_axis("province")
