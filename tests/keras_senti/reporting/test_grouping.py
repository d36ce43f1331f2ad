import numpy as np
import pandas as pd
import pytest

import keras_senti
from keras_senti.reporting.grouping import assign_groups
from keras_senti.reporting.inputs.likes import read_likes
from keras_senti.translation import Translator


def count_groups(values, column="value"):
    groups = assign_groups(pd.DataFrame({column: values}), column, Translator("en"), str)
    return list(groups.value_counts(sort=False).items())


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (range(100), [("< 20", 20), ("20 – 39", 20), ("40 – 59", 20), ("60 – 79", 20), ("≥ 80", 20)]),
        (
            ["0"] * 80 + [str(number) for number in range(1, 20)] + ["1.2万", "", "未知"],
            [
                ("0", 80),
                ("1 – 5", 5),
                ("6 – 10", 5),
                ("11 – 15", 5),
                ("≥ 16", 5),
                ("(others)", 1),
                ("(blank)", 1),
            ],
        ),
        ([*range(13), *[100] * 87], [("< 100", 13), ("≥ 100", 87)]),
        ([10, 10, 10, 2, 2, 1], [("1", 1), ("2", 2), ("10", 3)]),
    ],
)
def test_numeric_column_is_binned_or_sorted(values, expected):
    assert count_groups(list(values)) == expected


def test_bins_of_decimals_contain_their_values():
    values = np.random.default_rng(0).normal(0, 0.03, 500)
    for name, count in count_groups(values)[1:-1]:
        lower, upper = map(float, name.split(" – <"))
        assert ((values >= lower) & (values < upper)).sum() == count > 80


def test_bin_names_do_not_reveal_values():
    numbers = np.random.default_rng(0).integers(13_000_000_000, 19_000_000_000, 200)
    assert all(name.endswith((",000,000", ",999,999")) for name, _ in count_groups(numbers))


@pytest.mark.parametrize(("column", "prefix"), [("line", "L"), ("user_id", "")])
def test_other_values_beyond_the_limit_are_pooled(column, prefix):
    counts = dict(count_groups([f"{prefix}{index % 15}" for index in range(150)], column))
    assert (len(counts), counts["(others)"]) == (13, 30)


def test_nicknames_are_masked_even_if_they_are_ordinary_words():
    assert count_groups(["加油", "加油", "晴天"], "author") == [("*** (1)", 2), ("*** (2)", 1)]


def test_each_by_column_has_its_tables_and_test(scored):
    posts = scored(600, negative=lambda posts: 0.1 + 0.5 * (posts.index % 2)).assign(
        team=lambda posts: posts.index % 2, followers=lambda posts: posts.index // 2
    )
    tables = keras_senti.report(posts, by=["team", "followers"]).tables
    assert (tables["groups"]["group"].nunique(), tables["groups_2"]["group"].nunique()) == (2, 5)
    assert tables["groups_test"].at[0, "p_value"] < 1e-6 < 0.05 < tables["groups_2_test"].at[0, "p_value"]


def test_read_likes_parses_displayed_counts_from_any_column():
    posts = pd.DataFrame(
        {"liked_count": ["1.2万", "3w", "10+", None, "赞"], "comment_like_count": [None, None, None, 7, None]}
    )
    assert read_likes(posts).fillna(-1).tolist() == [12_000, 30_000, 10, 7, -1]


def test_read_likes_ignores_the_parents_count():
    posts = pd.DataFrame({"parent_id": ["a", "a", "b", "b"], "点赞量": [500, 500, 9, 9]})
    assert read_likes(posts).isna().all()
    assert read_likes(posts.assign(点赞量=[500, 1, 9, 9])).tolist() == [500, 1, 9, 9]


def test_proportions_are_weighted_by_likes(scored):
    posts = scored(300).assign(点赞数=lambda posts: posts.index**2)
    result = keras_senti.report(posts, language="en")
    row = result.tables["weighted"].set_index("label").loc["negative"]
    likes, is_negative = posts["点赞数"], posts["sentiment"] == "negative"
    assert row["share"] == pytest.approx(np.average(is_negative, weights=likes))
    assert row["unweighted_share"] == pytest.approx(is_negative.mean())
    assert row["top_ten_share"] == pytest.approx(likes[-10:].sum() / likes.sum())
    assert f"Weighted by likes, the negative share is {row['share']:.0%}" in result.findings[0]
    assert "weighted" not in keras_senti.report(posts.assign(点赞数=0)).tables
