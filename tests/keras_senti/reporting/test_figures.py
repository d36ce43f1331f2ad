from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import keras_senti
from keras_senti.reporting.statistics.volume import compute_partial_mask
from keras_senti.reporting.timeline import Timeline

LABEL_COUNTS = {"_other": 380, "angry": 8, "fear": 4, "happy": 4, "sad": 3, "surprise": 1}


@pytest.fixture(scope="module")
def result():
    labels = np.random.default_rng(0).permutation(np.repeat(list(LABEL_COUNTS), list(LABEL_COUNTS.values())))
    times = pd.date_range("2024-12-31 18:00", "2025-01-01 05:13", len(labels))
    posts = pd.DataFrame({"text": "地铁", "time": times, "sentiment": labels, "confidence": 0.9, "team": "a"})
    return keras_senti.report(
        posts.assign(**{f"p_{label}": 0.5 for label in LABEL_COUNTS}), language="en", by="team"
    )


@pytest.mark.parametrize("name", ["trend", "groups"])
def test_legend_has_a_label_that_begins_with_an_underscore(result, name):
    assert "_other" in [text.get_text() for text in result.figure(name).legends[0].texts]


@pytest.mark.parametrize("width", [3.6, 7.5])
def test_every_segment_has_a_value_and_values_do_not_overlap(result, width):
    figure = result.figure("groups", width)
    figure.draw_without_rendering()
    values = [text for text in figure.axes[0].texts if text.get_text().endswith("%")]
    assert [text.get_text() for text in values] == ["95%", "2%", "1%", "1%", "1%", "<1%"]
    assert not any(a.get_window_extent().overlaps(b.get_window_extent()) for a, b in combinations(values, 2))


def test_trend_names_years_bands_scales_and_partial_periods(result):
    figure = result.figure("trend")
    tick_labels = " ".join(label.get_text() for label in figure.axes[-1].get_xticklabels())
    assert (tick_labels.count("2024-12-31"), tick_labels.count("2025-01-01")) == (1, 1)
    assert figure.axes[-1].get_xlabel() == "Bands are 95% confidence intervals. Each panel has its own scale."
    assert result.tables["volume"]["partial"].tolist() == [False] * 11 + [True]
    assert "Partial period" in [text.get_text() for text in figure.legends[1].texts]


@pytest.mark.parametrize(("unit", "expected"), [("day", [False] * 10), ("week", [False, True])])
def test_dates_without_times_cover_their_whole_day(unit, expected):
    times = pd.Series(pd.date_range("2024-03-04", "2024-03-13"))
    assert compute_partial_mask(times, Timeline.from_times(times, unit)).tolist() == expected
