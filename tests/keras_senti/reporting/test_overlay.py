import numpy as np
import pandas as pd
import pytest

import keras_senti
from data_builders.errors import InputError
from keras_senti.reporting.inputs.overlay import read_overlay


def write_and_read_overlay(tmp_path, content, column=None, encoding="utf-8"):
    (tmp_path / "series.csv").write_text(content, encoding)
    return read_overlay(tmp_path / "series.csv", column)


@pytest.mark.parametrize(
    "content",
    [
        "date,cases\n2020-01-20,1200\n2020-01-21,7\n",
        '每日病例\n\n序号;日期;病例\n1;2020/1/20;"1,200"\n2;2020年1月21日; 7 \n3;2020/1/22;-\n;合计;1207\n',
        "dateId,provinceName,short,n\n20200120,湖北省,湖北,1000\n20200120,北京市,北京,200\n20200121,湖北省,湖北,7\n",
        "day,area,n\n2020-01-20,全国,1200\n2020-01-20,湖北,1000\n2020-01-21,全国,7\n",
        "日期,湖北,北京\n2020-01-20,1000,200\n2020-01-21,7,\n",
    ],
)
def test_read_overlay_accepts_common_layouts(tmp_path, content):
    daily = write_and_read_overlay(tmp_path, content, encoding="gb18030").aggregate_by_day()
    assert daily.to_dict() == {pd.Timestamp("2020-01-20"): 1200, pd.Timestamp("2020-01-21"): 7}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,cases,deaths\n2020-01-20,5,1\n", "--overlay-column"),
        ("name,cases\nabc,45000\n", "no column of dates"),
        ("date,cases\n01/02/2020,5\n", "day or the month first"),
        ("date,cases\n2020-01-20,5\n2020-01-21,6\n2020-01-22,约12\n", "'约12'"),
        ("date,cases\n2020-01-20,5\n2020-01-21,6\n2020-01-22,1,200\n", "more cells"),
        ("date;cases\n2020-01-20;5\n2020-01-21;1.200\n", "thousands or decimals"),
        ("date,cases\n2020-01-20,5\n2020-01-20,6\n", "more than one value"),
        ("date,city,cases\n2020-01-20,武汉,5\n2020-01-21,黄冈,5\n", "both in 湖北"),
    ],
)
def test_read_overlay_raises_on_ambiguous_input(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        write_and_read_overlay(tmp_path, content)


@pytest.mark.parametrize(
    ("header", "suffix"), [("满意", "%"), ("满意率", ""), ("Approval rate (all adults)", "")]
)
def test_rates_are_averaged(tmp_path, header, suffix):
    rows = [("01", "湖北", 60), ("01", "湖南", 62), ("02", "湖南", 65)]
    content = "".join(f"2025-04-{day},{province},{value}{suffix}\n" for day, province, value in rows)
    overlay = write_and_read_overlay(tmp_path, f"日期,省份,{header}\n{content}")
    assert overlay.aggregate_by_day().tolist() == [61, 65]
    assert overlay.aggregate_by_province(pd.Timestamp.min, pd.Timestamp.max).to_dict() == {
        "湖北": 60,
        "湖南": 63.5,
    }


@pytest.mark.parametrize(
    ("hubei", "expected"),
    [([None, 9, None, 9, 9], [1, 10, np.nan, 10, 10]), ([9, None, None, None, 9], [10, 1, 1, 1, 10])],
)
def test_missing_count_is_a_gap_unless_the_table_is_sparse(hubei, expected):
    overlay = read_overlay(
        pd.DataFrame({"date": pd.date_range("2025-04-01", periods=5), "湖北": hubei, "北京": 1})
    )
    np.testing.assert_array_equal(overlay.aggregate_by_day(), expected)


def test_blank_count_in_a_provinces_first_row_is_a_gap():
    days = pd.date_range("2025-04-01", periods=3).repeat(2)
    table = pd.DataFrame({"date": days, "province": ["湖北", "北京"] * 3, "cases": ["n/a", 1, 9, 1, 9, 1]})
    overlay = read_overlay(table)
    np.testing.assert_array_equal(overlay.aggregate_by_day(), [np.nan, 10, 10])
    assert overlay.aggregate_by_province(days[0], days[-1]).to_dict() == {"北京": 2, "湖北": 9}


@pytest.mark.slow
def test_overlay_correlates_with_the_sentiment_that_it_determines(scored):
    days = pd.date_range("2024-03-01", periods=30)
    cases = pd.Series(np.random.default_rng(0).integers(0, 100, 30), days)
    posts = scored(6000, 30, negative=lambda posts: posts["time"].dt.normalize().map(cases) / 150)
    overlay = pd.DataFrame({"date": days, "湖北": cases.array, "北京": 5})
    result = keras_senti.report(posts, overlay=overlay)
    proportions = (posts["sentiment"] == "negative").groupby(posts["time"].dt.normalize()).mean()
    correlations = result.tables["correlations"].set_index("with")
    assert correlations.at["share", "rho"] == pytest.approx(proportions.corr(cases, "spearman"))
    assert correlations.at["change", "low"] > 0.7
    assert result.tables["overlay"]["value"].tolist() == (cases + 5).tolist()

    filtered = keras_senti.report(posts, overlay=overlay, where="province=湖北", unit="day")
    assert filtered.tables["overlay"]["value"].tolist() == cases.tolist()
    with pytest.raises(InputError, match="Check the years"):
        keras_senti.report(posts, overlay=overlay.assign(date=days - pd.Timedelta(days=366)))
