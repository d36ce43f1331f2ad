"""Post volume over time, and the periods in which the crawl itself changed."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from keras_senti.preprocessing.post_types import POST_TYPES
from keras_senti.reporting.timeline import MIN_PERIOD_POSTS, UNITS, Timeline

_MIN_COVERAGE = 0.8  # of a period that counts as complete
_MIN_SOURCE_CHANGE = 0.25  # total variation distance between the source distributions of two periods


def compute_volume(posts: pd.DataFrame, timeline: Timeline) -> pd.DataFrame:
    """Return a row for every period: the post count of each post type, `sources_changed` and `partial`."""
    counts = pd.crosstab(posts["period"], posts["kind"])
    volume = counts.reindex(index=timeline.periods, columns=POST_TYPES, fill_value=0)
    volume = volume.rename_axis(columns=None)
    return volume.assign(
        sources_changed=volume.index.isin(_find_source_changes(posts)),
        partial=compute_partial_mask(posts.loc[posts["period"].notna(), "time"], timeline),
    )


def compute_partial_mask(times: pd.Series, timeline: Timeline) -> NDArray[np.bool_]:
    """Return whether each period of `timeline` is covered only in part by the range of `times`."""
    is_date_only = (times == times.dt.normalize()).all()
    start, end = times.min(), times.max() + (UNITS["day"] if is_date_only else pd.Timedelta(minutes=1))
    starts = timeline.periods.to_series()
    coverage = ((starts + timeline.step).clip(upper=end) - starts.clip(lower=start)) / timeline.step
    return (coverage < _MIN_COVERAGE).to_numpy()


def _find_source_changes(posts: pd.DataFrame) -> pd.DatetimeIndex:
    """Return the periods whose source distribution differs from the previous period's.

    A `source` is a search keyword, or a file name without its digits, so daily files are one source. A second
    file of a source in one period counts as another source, because it also adds to the volume.
    """
    counts = posts.groupby(["period", "source", "source_file"], observed=True).size().rename("posts")
    files = counts.reset_index().sort_values("posts", ascending=False)
    files["rank"] = files.groupby(["period", "source"]).cumcount()
    source_counts = files.pivot_table(
        index="period", columns=["source", "rank"], values="posts", fill_value=0
    )
    source_counts = source_counts[source_counts.sum(axis=1) >= MIN_PERIOD_POSTS]
    post_counts = source_counts.sum(axis=1)
    distance = source_counts.div(post_counts, axis=0).diff().abs().sum(axis=1) / 2
    noise_level = np.sqrt(1 / post_counts + 1 / post_counts.shift())  # two standard errors at p = 0.5
    return pd.DatetimeIndex(source_counts.index[(distance >= _MIN_SOURCE_CHANGE) & (distance > noise_level)])
