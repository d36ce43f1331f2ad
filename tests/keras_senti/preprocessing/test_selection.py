import pandas as pd
import pytest

from data_builders.errors import InputError
from keras_senti.preprocessing.filters import FilterOptions
from keras_senti.preprocessing.selection import select_posts

LONG_TEXT = "这家店的东西实在是物美价廉，服务周到，环境也很好，推荐大家有空都去逛一逛看一看，周末人会比较多"
TIME = pd.Timestamp("2024-03-01 10:00")


def select_from_columns(**columns):
    return select_posts(pd.DataFrame(columns), FilterOptions())


def test_duplicates_are_removed_and_equal_texts_of_other_authors_are_kept():
    selection = select_from_columns(text=["加油"] * 4 + [" "], post_id=list("11234"), author=list("aabcd"))
    assert selection.posts["author"].tolist() == ["a", "b", "c"]
    assert selection.excluded_counts == {"empty": 1, "repeated": 1}


@pytest.mark.parametrize(
    ("columns", "expected_count"),
    [
        ({"text": ["加油", "加油", LONG_TEXT, LONG_TEXT], "time": TIME}, 3),
        ({"text": ["好", "好", "好", "差"], "id": list("1121")}, 3),
        ({"text": ["原帖"] * 3, "repeated": [False, True, True]}, 1),
        ({"text": ["解封了"] * 2, "post_id": "1", "author": [None, "某人"]}, 1),
        ({"text": [LONG_TEXT] * 2, "post_id": "1", "author": ["旧名", "新名"]}, 1),
        ({"text": ["支持"] * 2, "post_id": "1", "author": ["甲", "乙"]}, 2),
        ({"text": [f"#{'话题' * 18}##单车#{word}" for word in ("太贵", "还行")], "post_id": "1"}, 2),
        (
            {
                "text": ["支持"] * 2,
                "post_id": list("12"),
                "parent_id": "9",
                "author": "用***户",
                "time": TIME,
            },
            2,
        ),
        ({"text": ["支持"] * 2, "post_id": [None, "2"], "parent_id": "9", "author": "甲", "time": TIME}, 1),
    ],
    ids=[
        "anonymous",
        "row_numbers",
        "repeated_parent",
        "author_in_one_file",
        "changed_nickname",
        "parent_id_as_id",
        "shared_hashtags",
        "masked_nicknames",
        "id_in_one_file",
    ],
)
def test_each_post_counts_once(columns, expected_count):
    assert len(select_from_columns(**columns).posts) == expected_count


def test_complete_record_is_kept_instead_of_the_truncated_one():
    texts = [f"{LONG_TEXT} ...全文", f"{LONG_TEXT}，但是停车很难"]
    assert select_from_columns(text=texts, post_id="1").posts["text"].tolist() == texts[1:]


def test_rows_without_content_are_excluded_and_counted():
    selection = select_from_columns(text=["转发微博", "@甲 @乙", "晚报的微博视频", "[怒]", "好"])
    assert selection.posts["text"].tolist() == ["[怒]", "好"]
    assert selection.excluded_counts == {"no_content": 3}
    with pytest.raises(InputError, match="Every row is a placeholder"):
        select_from_columns(text=["转发微博"])


def test_bot_posts_are_excluded_and_counted():
    selection = select_from_columns(
        text=["太贵了", "愿你开心", "加油呀"],
        ip_location=["湖北", "AI生成内容", None],
        nickname=["爱做机器人", "某某助手", "评论罗伯特"],
    )
    assert selection.posts["text"].tolist() == ["太贵了"]
    assert selection.excluded_counts == {"bot": 2}


def test_nicknames_come_from_every_author_column_and_from_excluded_rows():
    columns = {
        "text": ["好", ""],
        "author": ["甲甲", "乙乙"],
        "源用户昵称": ["丙丙", None],
        "用户类型": "个人",
    }
    assert select_from_columns(**columns).nicknames == ["甲甲", "乙乙", "丙丙"]
