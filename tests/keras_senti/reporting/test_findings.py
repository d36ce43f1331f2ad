import numpy as np
import pandas as pd
import pytest

import keras_senti


def make_posts(rows):
    """Return scored posts from `(time, province, negative_count, neutral_count, positive_count)` rows."""
    records = [
        {"time": pd.Timestamp(time), "province": province, "sentiment": label}
        for time, province, *counts in rows
        for label, count in zip(["negative", "neutral", "positive"], counts, strict=True)
        for _ in range(count)
    ]
    return pd.DataFrame(records).assign(text="地铁", confidence=0.9)


def find_finding(result, phrase):
    [finding] = [finding for finding in result.findings if phrase in finding]
    return finding


@pytest.mark.parametrize(
    ("counts", "reason"),
    [((8, 9, 0), "17 posts are too few to test"), ((12, 20, 0), "32 posts that is within chance")],
)
def test_peak_finding_explains_a_higher_point_in_the_chart(counts, reason):
    rows = [(f"2024-03-{day:02}", None, 40, 160, 0) for day in range(1, 9)]
    rows[2], rows[5] = ("2024-03-03", None, 140, 260, 0), ("2024-03-06", None, *counts)
    finding = find_finding(keras_senti.report(make_posts(rows), language="en"), "peaked")
    assert "on 2024-03-03, at 35% of 400 posts" in finding
    assert f"the chart shows {counts[0] / sum(counts):.0%} on 2024-03-06" in finding
    assert reason in finding


def test_insignificant_maxima_are_reported_as_within_chance():
    rows = [("2024-03-01 19:30", "北京", 49, 51, 0), ("2024-03-01 20:30", "湖北", 57, 43, 0)]
    result = keras_senti.report(make_posts(rows), language="en", by="province")
    assert "highest at 2024-03-01 20:00 (57%, against 49%" in result.findings[0]
    assert ["Hubei (57%, against 49% for the rest)" in finding for finding in result.findings] == [
        False,
        True,
        True,
    ]
    assert all("within chance" in finding for finding in result.findings)


def test_stage_finding_has_dates_and_changes_of_other_labels():
    rows = [("2024-03-01", None, 100, 325, 75), ("2024-03-09", None, 100, 215, 185)]
    result = keras_senti.report(make_posts(rows), language="en", stages="early=2024-03-04,late")
    finding = find_finding(result, "From early (2024-03-01 – 03-04) to late (2024-03-05 – 03-09)")
    assert "the positive share rose from 15% to 37%" in finding
    assert "negative" not in finding


def test_province_finding_counts_omitted_provinces_and_has_an_overall_map():
    high_provinces = ["湖北", "湖南", "河南", "河北", "山东", "山西"]
    rows = [("2024-03-01", name, 70 - index, 30 + index, 0) for index, name in enumerate(high_provinces)]
    rows += [("2024-03-01", "北京", 100, 900, 0), ("2024-03-09", "上海", 100, 900, 0)]
    result = keras_senti.report(make_posts(rows), language="en", stages="2024-03-04")
    assert "Hubei (70%), Hunan (69%), Henan (68%), Hebei (67%) and 2 more." in find_finding(
        result, "elsewhere"
    )
    assert result.figure("provinces").axes[0].get_title("left") == "Whole period"


def test_peak_and_province_findings_name_their_causes(scored):
    posts = scored(3000, days=10)
    rng = np.random.default_rng(0)
    for mask, subject in [(posts["time"].dt.day == 6, "停运"), (posts["province"] == "湖北", "漏水")]:
        rows = mask & (rng.random(len(posts)) < 0.4)
        posts.loc[rows, "text"] += f"，{subject}"
        posts.loc[rows, "sentiment"] = "negative"
    result = keras_senti.report(posts, language="en", unit="day")
    assert "停运" in find_finding(result, "peaked on 2024-03-06")
    assert "漏水" in find_finding(result, "elsewhere in Hubei")


def test_given_stage_dates_are_kept_and_a_late_wave_is_on_the_axis():
    rows = [(f"2025-04-{day:02}", None, 100, 200, 0) for day in range(1, 21)] + [
        ("2025-09-10", None, 50, 5, 0)
    ]
    result = keras_senti.report(make_posts(rows), stages="前期=2025-08-31,复发")
    stages = result.tables["stages"].drop_duplicates("stage")[["first", "last", "posts"]]
    assert stages.to_numpy().tolist() == [
        ["2025-04-01", "2025-08-31", 6000],
        ["2025-09-01", "2025-09-10", 55],
    ]
    assert result.tables["trend"]["count"].sum() == 6055


@pytest.fixture(scope="module")
def posts_and_sheet(scored):
    """Posts whose model calls every second true negative post neutral, and a correctly labelled sheet."""
    posts = scored(900, negative=lambda _: 0.44).drop(columns="province")
    sheet = keras_senti.sample(posts, size=300)
    sheet["label"] = sheet["text"].map(posts.set_index("text")["sentiment"])
    missed_mask = (posts["sentiment"] == "negative") & (posts.index % 2 == 0)
    return posts.assign(sentiment=posts["sentiment"].mask(missed_mask, "neutral")), sheet


@pytest.mark.slow
def test_corrected_proportions_lead_the_page(posts_and_sheet):
    posts, sheet = posts_and_sheet
    result = keras_senti.report(posts, language="en", labelled=[sheet[:150], sheet[150:]])
    corrected = result.tables["corrected"].set_index("label").loc["negative"]
    assert (corrected["labelled"], corrected["share"]) == (300, pytest.approx(0.44, abs=0.05))
    assert f"the negative share is {corrected['share']:.0%}" in result.findings[0]
    assert f"Negative (corrected)</h3><strong>{corrected['share']:.1%}" in result.html


def test_sheet_with_skipped_rows_gives_no_correction(posts_and_sheet):
    posts, sheet = posts_and_sheet
    sheet = sheet.assign(label=sheet["label"].mask(sheet["label"] == "neutral"))
    result = keras_senti.report(posts, language="en", labelled=sheet)
    assert "corrected" not in result.tables
    assert "rows were skipped" in result.methods
