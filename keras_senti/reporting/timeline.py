"""The time axis of a report, in hours, days or weeks."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from data_builders.errors import InputError

UNITS = {"hour": pd.Timedelta(hours=1), "day": pd.Timedelta(days=1), "week": pd.Timedelta(weeks=1)}
MIN_PERIOD_POSTS = 10  # the proportions of a period with fewer posts are not plotted
_MAX_AUTOMATIC_PERIODS = 200
_MAX_PERIODS = 2000


def floor_to_period(times: pd.Series, unit: str) -> pd.Series:
    """Return the start of each time's period. Weeks start on Monday."""
    if unit == "hour":
        return times.dt.floor("h")
    days = times.dt.normalize()
    return days - pd.to_timedelta(days.dt.day_of_week, unit="D") if unit == "week" else days


@dataclass(frozen=True)
class Timeline:
    unit: str
    periods: pd.DatetimeIndex  # the start of every period, including those without posts

    @classmethod
    def from_times(
        cls, times: pd.Series, unit: str | None = None, anchors: Sequence[pd.Timestamp] = ()
    ) -> Timeline:
        """Return the axis that covers `times`, excluding outliers such as pinned or misdated posts.

        Posts near `anchors`, the user's stage boundaries, are never outliers.
        """
        lower = min([times.quantile(0.01, "higher"), *anchors])
        upper = max([times.quantile(0.99, "lower"), *anchors])
        margin = max(upper - lower, UNITS["week"])
        times = times[times.between(lower - margin, upper + margin)]
        unit = unit or _choose_unit(times)
        starts = floor_to_period(times, unit)
        if (starts.max() - starts.min()) / UNITS[unit] > _MAX_PERIODS:
            raise InputError(
                f"The posts span {starts.min():%Y-%m-%d} to {starts.max():%Y-%m-%d}, over {_MAX_PERIODS} "
                f"{unit}s. Set a longer --unit, or narrow the range with --since and --until."
            )
        return cls(unit, pd.date_range(starts.min(), starts.max(), freq=UNITS[unit], name="period"))

    @property
    def step(self) -> pd.Timedelta:
        return UNITS[self.unit]

    @property
    def start(self) -> pd.Timestamp:
        return self.periods[0]

    @property
    def end(self) -> pd.Timestamp:
        """The exclusive end of the last period."""
        return self.periods[-1] + self.step

    def assign_periods(self, times: pd.Series) -> pd.Series:
        """Return each time's period, or NaT if it is outside the axis."""
        starts = floor_to_period(times, self.unit)
        return starts.where(starts.between(self.periods[0], self.periods[-1]))

    def format_period(self, time: pd.Timestamp) -> str:
        return f"{time:%Y-%m-%d %H:%M}" if self.unit == "hour" else f"{time:%Y-%m-%d}"


def reindex_by_period(proportions: pd.DataFrame, label: str, timeline: Timeline) -> pd.DataFrame:
    """Return the row of `label` for every period; NaN below `MIN_PERIOD_POSTS`, so that lines break there."""
    rows = proportions[(proportions["label"] == label) & (proportions["posts"] >= MIN_PERIOD_POSTS)]
    return rows.set_index("period").reindex(timeline.periods)


def _choose_unit(times: pd.Series) -> str:
    """Return the shortest unit that gives a legible number of periods, most of them with enough posts."""
    span = times.max() - times.min()
    has_hours = (times != times.dt.normalize()).mean() > 0.5
    for unit, next_unit in [("hour", "day"), ("day", "week")][0 if has_hours else 1 :]:
        post_counts = floor_to_period(times, unit).value_counts()
        is_dense = (post_counts >= 2 * MIN_PERIOD_POSTS).sum() > span / UNITS[unit] / 2
        if span < 3 * UNITS[next_unit] or (is_dense and span <= _MAX_AUTOMATIC_PERIODS * UNITS[unit]):
            return unit
    return "week"
