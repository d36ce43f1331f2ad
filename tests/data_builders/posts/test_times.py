from datetime import date

import pandas as pd
import pyarrow as pa
import pytest

from data_builders.errors import InputError
from data_builders.posts.times import TimeParser


def parse_times(values, crawled_at=None):
    parser = TimeParser(crawled_at)
    times = parser.parse(pa.array(values, pa.large_string())).to_pylist()
    return [time and f"{time:%Y-%m-%d %H:%M}" for time in times], parser.failure_counts


@pytest.mark.parametrize(
    "value",
    [
        "2022-11-20 20:05",
        "2022/11/20 20:05:09",
        "2022.11.20 20:05",
        "2022年11月20日 20时05分",
        "2022年11月20日 星期日 下午8:05",
        "２０２２-１１-２０ ２０：０５",
        "2022-11-20T12:05:00.123Z",
        "2022-11-20 07:05:00-05:00",
        "2022-11-20 20:05:00.000000+0800",
        "22-11-20 20:05 来自 HUAWEI nova",
        "11/20/2022 8:05 PM",
        "20.11.2022 20:05",
        "Sun Nov 20 20:05:00 +0800 2022",
        "Sun Nov 20 2022 20:05:00 GMT+0800",
        "20 Nov 2022 20:05",
        "202211202005",
        "1668945900",
        "1668945900000",
        "44885.836806",
    ],
)
def test_absolute_formats(value):
    assert parse_times([value]) == (["2022-11-20 20:05"], {})


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("2023年12月31日 晚上12:30", "2024-01-01 00:30"),
        ("2023年12月31日 夜里1点半", "2024-01-01 01:30"),
        ("2023-12-31 24:00", "2024-01-01 00:00"),
        ("2023年12月31日 凌晨12:30", "2023-12-31 00:30"),
        ("2023年12月31日 晚上11:30", "2023-12-31 23:30"),
        ("2023年12月31日 中午12:30", "2023-12-31 12:30"),
    ],
)
def test_times_around_midnight(value, expected):
    assert parse_times([value]) == ([expected], {})


def test_invalid_iso_date_does_not_affect_the_valid_ones():
    assert parse_times(["2023-02-30", "2023-02-28"]) == ([None, "2023-02-28 00:00"], {"unreadable": 1})


RELATIVE = {
    "刚刚": "2023-01-01 00:10",
    "30分钟前": "2022-12-31 23:40",
    "2小时前": "2022-12-31 22:10",
    "3天前": "2022-12-29 00:10",
    "今天00:05 来自 HUAWEI nova": "2023-01-01 00:05",
    "昨天 23:10": "2022-12-31 23:10",
    "12月31日 23:59": "2022-12-31 23:59",
    "1-1 00:15\n 来自陕西": "2023-01-01 00:15",
    "02-29": "2020-02-29 00:00",
}


def test_relative_times_count_back_from_the_crawl():
    assert parse_times(list(RELATIVE), "2023-01-01 00:10") == (list(RELATIVE.values()), {})


def test_relative_times_are_never_guessed():
    assert parse_times([*RELATIVE, None]) == ([None] * 10, {"needs_crawled_at": 9})


def test_minutes_ago_need_the_hour_of_the_crawl():
    expected = ([None, "2022-12-31 08:00"], {"needs_crawled_at": 1})
    assert parse_times(["5分钟前", "昨天 08:00"], date(2023, 1, 1)) == expected


def test_field_order_is_inferred_from_the_column_or_is_ambiguous():
    assert parse_times(["01/02/2024", "13/02/2024"])[0] == ["2024-02-01 00:00", "2024-02-13 00:00"]
    assert parse_times(["01/02/2024", "01/13/2024"])[0] == ["2024-01-02 00:00", "2024-01-13 00:00"]
    assert parse_times(["01/02/2024"]) == ([None], {"ambiguous": 1})


@pytest.mark.parametrize("value", ["无", "0", "08:05", "2022-13-40", "Nov 20", "1970-01-01 08:00", "9" * 30])
def test_unreadable_values_are_counted(value):
    assert parse_times([value], "2023-01-01") == ([None], {"unreadable": 1})


def test_the_crawl_time_may_be_in_another_zone():
    assert parse_times(["今天 01:00"], pd.Timestamp("2022-11-19 20:00Z"))[0] == ["2022-11-20 01:00"]


def test_the_crawl_time_needs_a_year():
    with pytest.raises(InputError, match="--crawled-at"):
        TimeParser("11-20")
