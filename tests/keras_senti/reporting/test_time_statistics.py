import numpy as np
import pandas as pd
import pytest
from scipy import stats

from data_builders.errors import InputError
from keras_senti.reporting.inputs.stages import parse_stages
from keras_senti.reporting.statistics.change_points import detect_change_points
from keras_senti.reporting.statistics.correlation import compute_spearman_correlation
from keras_senti.reporting.timeline import Timeline


def test_spearman_interval_accounts_for_autocorrelation():
    rng, false_positive_count, naive = np.random.default_rng(0), 0, 0
    for _ in range(100):
        x, y = (pd.Series(rng.normal(size=100).cumsum()) for _ in range(2))
        result, naive_result = (
            compute_spearman_correlation(x, y, is_time_series=True),
            compute_spearman_correlation(x, y, is_time_series=False),
        )
        assert result.rho == pytest.approx(stats.spearmanr(x, y).statistic)
        false_positive_count += not result.low <= 0 <= result.high
        naive += not naive_result.low <= 0 <= naive_result.high
    assert false_positive_count <= 20
    assert naive > 60


def sample_daily_counts(negative, rng, noise=0.0):
    proportions = np.clip(np.asarray(negative) + rng.normal(0, noise, len(negative)), 0.01, 0.99)
    counts = [rng.multinomial(300, [p, (1 - p) / 2, (1 - p) / 2]) for p in proportions]
    return pd.DataFrame(counts, pd.date_range("2024-03-01", periods=len(counts)))


def test_detect_change_points_finds_planted_changes():
    counts = sample_daily_counts([0.2] * 10 + [0.5] * 15 + [0.3] * 20, np.random.default_rng(0), noise=0.02)
    assert detect_change_points(counts) == [counts.index[10], counts.index[25]]


def test_detect_change_points_ignores_overdispersion():
    rng = np.random.default_rng(0)
    assert sum(bool(detect_change_points(sample_daily_counts([0.3] * 60, rng, 0.06))) for _ in range(40)) <= 4


@pytest.mark.parametrize(
    ("raw_value", "names"),
    [
        ("2020-01-20,2020-02-18", ["", "", ""]),
        ("潜伏期＝2020/1/20，爆发期=2020年2月18日，衰退期", ["潜伏期", "爆发期", "衰退期"]),
        ("week 1=20200120, 2020.2.18, week 9", ["week 1", "", "week 9"]),
    ],
)
def test_parse_stages_treats_each_date_as_inclusive_end(raw_value, names):
    parsed = parse_stages(raw_value)
    times = pd.Series(pd.to_datetime(["2020-01-20 23:59", "2020-01-21 00:00", "2020-02-19 00:00", None]))
    assert (parsed.names, parsed.assign_indices(times).tolist()) == (names, [0, 1, 2, -1])


@pytest.mark.parametrize(
    "raw_value", ["2020-02-18,2020-01-20", "2020-01-20,02-18", "2020-02-30", "early", "01/02/2020"]
)
def test_parse_stages_raises_on_invalid_dates(raw_value):
    with pytest.raises(InputError, match="--stages"):
        parse_stages(raw_value)


@pytest.mark.parametrize(
    ("days", "posts", "unit"),
    [(2, 3000, "hour"), (5, 200, "day"), (90, 9000, "day"), (90, 400, "week"), (500, 50_000, "week")],
)
def test_timeline_chooses_unit_from_span_and_density(days, posts, unit):
    times = pd.Series(
        pd.date_range("2024-03-01", pd.Timestamp("2024-03-01") + pd.Timedelta(days=days), posts)
    )
    assert Timeline.from_times(times).unit == unit


def test_timeline_does_not_use_hours_for_dates_without_times():
    assert Timeline.from_times(pd.Series(pd.to_datetime(["2024-03-01", "2024-03-02"] * 500))).unit == "day"


def test_timeline_excludes_outlier_times():
    times = pd.Series([pd.Timestamp("2015-06-01"), *pd.date_range("2024-03-01", "2024-03-30", 900)])
    timeline = Timeline.from_times(times)
    assert (timeline.unit, len(timeline.periods), timeline.assign_periods(times).isna().sum()) == (
        "day",
        30,
        1,
    )
