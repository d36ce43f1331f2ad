import pandas as pd
import pyarrow as pa
import pytest

from data_builders.placeholders import compute_content_mask, strip_review_boilerplate


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \u200b\u3000",
        "转发微博",
        "轉發微博。",
        "Repost",
        "图片评论 网页链接",
        "图片评论 http://t.cn/A6",
        "@甲 @乙",
        "回复@甲:",
        "转发微博//@甲:转发微博",
        "[图片]",
        "此用户没有填写评价。",
        "此用户未及时填写评价内容，系统默认好评！",
        "评价方未及时做出评价,系统默认好评!",
        "该用户觉得商品非常好，给出了5星好评",
        "抱歉，此微博已被作者删除。查看帮助： 网页链接",
    ],
)
def test_placeholders_and_markup_have_no_content(text):
    assert compute_content_mask([text]).tolist() == [False]


@pytest.mark.parametrize(
    "text",
    [
        "好",
        "[怒][怒]",
        "😭",
        "？？？",
        "#涨价太快#",
        "@甲 太贵了",
        "转发微博都要收费吗",
        "转发微博//@甲:太贵了",
        "默认好评不代表满意",
        "此用户没有填写评价。\n6天后追评：袋子漏气",
    ],
)
def test_short_opinions_have_content(text):
    assert compute_content_mask([text]).tolist() == [True]


@pytest.mark.parametrize("convert", [list, pd.Series, pa.array, lambda texts: pa.chunked_array([texts])])
def test_content_mask_accepts_every_container(convert):
    assert compute_content_mask(convert(["好", None, "转发微博"])).tolist() == [True, False, False]


def test_review_boilerplate_is_removed_only_beside_content():
    expected_texts = {
        "此用户没有填写评价。\r\n6天后追评：袋子漏气": "袋子漏气",
        "评价方未及时做出评价,系统默认好评!\n三天就坏了": "三天就坏了",
        "不错 当天追评: 坏了\n此用户没有填写评价。": "不错\n坏了",
        "用户没有评价就不给退\n我要写追评": "用户没有评价就不给退\n我要写追评",
        "此用户没有填写评价。\n6天后追评：": "此用户没有填写评价。\n6天后追评：",
        None: None,
    }
    texts = pa.array(list(expected_texts), pa.large_string())
    assert strip_review_boilerplate(texts).to_pylist() == list(expected_texts.values())
