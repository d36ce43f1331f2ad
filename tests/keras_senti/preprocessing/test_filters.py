import pandas as pd
import pytest

from data_builders.errors import InputError
from keras_senti.preprocessing.filters import FilterOptions
from keras_senti.preprocessing.selection import select_posts
from keras_senti.translation import Translator

POSTS = pd.DataFrame(
    {
        "text": ["a 口罩", "b COVID", "c 口罩 (1+1)", "d"],
        "time": pd.to_datetime(["2024-03-01 23:59", "2024-03-02 00:00", "2024-03-03 23:59", None]),
        "province": ["湖北", "湖南", "湖北", None],
        "Likes": [1, 2, 2, 10],
        "reposts": [5, None, 0, 5],
        "views": ["9", "1.2万", "1,000", ""],
        "gender": ["m", "f", "M", None],
    }
)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"since": "2024-03-02"}, "bc"),
        ({"until": "2024/3/1"}, "a"),
        ({"keyword": "covid，(1+1)"}, "bc"),
        ({"where": "province=湖北省"}, "ac"),
        ({"where": ["province=湖北", "province＝湖南"]}, "abc"),
        ({"where": ["likes=2,10", "province=湖北"]}, "c"),
        ({"where": {"Likes": 10}}, "d"),
        ({"where": "reposts==5"}, "ad"),
        ({"where": "gender!=m"}, "bd"),
        ({"where": "gender ！= m,f"}, "d"),
        ({"where": "likes>=2"}, "bcd"),
        ({"where": "likes≤2"}, "abc"),
        ({"where": ["likes>1", "likes<10"]}, "bc"),
        ({"where": "reposts<5"}, "c"),
        ({"where": "views>=1,000"}, "bc"),
        ({"where": "time>2024-03-01"}, "bc"),
    ],
)
def test_filters_keep_the_matching_posts(options, expected):
    selection = select_posts(POSTS, FilterOptions.parse(**options))
    assert "".join(selection.posts["text"].str[0]) == expected
    assert selection.excluded_counts.total() == 4 - len(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "2025-01-01"}, "No post has a time within"),
        ({"since": "2024-03-02", "until": "2024-03-01"}, "is after --until"),
        ({"where": "provnce=湖北"}, "Did you mean province"),
        ({"where": "Likes=2,7"}, "Unknown value of Likes '7'"),
        ({"where": "gender!=male"}, "Unknown value of gender"),
        ({"where": "湖北"}, "as in --where"),
        ({"where": "likes=>2"}, "as in --where"),
        ({"where": "likes>many"}, "'many' is not a number"),
        ({"where": "gender>1"}, "non-numeric values, such as 'm'"),
    ],
)
def test_invalid_filters_are_rejected(options, message):
    with pytest.raises(InputError, match=message):
        select_posts(POSTS, FilterOptions.parse(**options))


def test_describe_names_each_operator():
    filters = FilterOptions.parse(where=["gender≠m", "likes>=10"])
    assert filters.describe(Translator("en"), str) == ["gender != m", "likes >= 10"]
