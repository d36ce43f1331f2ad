import numpy as np
import pandas as pd
import pytest

from keras_senti.preprocessing.post_types import (
    classify_post_types,
    compute_logits,
    load_weights,
    predict_post_types,
    strip_markup,
)

LONG_TEXT = "这家店的东西实在是物美价廉，服务周到，环境也很好，推荐大家有空都去逛一逛看一看"
NEWS_TEXT = "记者从市交通局获悉，3月5日起，全市12条公交线路将调整运营时间，目前相关方案已向社会公布。"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("【地铁今起调价】详情如下", "news"),
        (f"【某某网】{NEWS_TEXT * 3}", "news"),
        ("【快讯】地铁今起调价", "news"),
        ("请注意！【地铁今起调整起步票价】详情如下", "news"),
        (f"#{'很长的话题' * 5}# #{'另一个话题' * 5}# 【地铁今起调价】详情", "news"),
        ("太贵了//@某报:【地铁今起调价】详情如下", "personal"),
        (f"{LONG_TEXT}【完】", "personal"),
        ("又涨价，气死我了【怒】", "personal"),
        ("【吐槽】又涨价了", "personal"),
        ("新款到货，加微信 abc123 下单", "advert"),
        (NEWS_TEXT, "news"),
        ("春季新品上市，全场包邮，限时优惠，欢迎新老顾客咨询选购，数量有限先到先得！", "advert"),
        ("今天坐地铁才发现涨价了，一个月要多花六十块，真是受不了", "personal"),
        ("房间很干净，前台服务也不错，就是早餐一般，下次还会再来", "personal"),
        ("the fare went up again and nobody told us why " * 10, "personal"),
        ("说好的包邮和优惠券都没有，客服让我加微信", "personal"),
    ],
)
def test_post_type_is_predicted_from_the_wording(text, expected):
    assert classify_post_types(pd.DataFrame({"text": [text]}))[0] == expected


def test_long_copies_are_not_personal_and_short_ones_are():
    texts = [f"{LONG_TEXT} http://t.cn/{index}" for index in range(3)]
    texts += ["武汉加油"] * 3 + [f"【公交线路调整】{NEWS_TEXT}"] * 3
    expected = ["advert"] * 3 + ["personal"] * 3 + ["news"] * 3
    assert list(classify_post_types(pd.DataFrame({"text": texts}))) == expected


def test_certain_rules_override_the_model():
    posts = pd.DataFrame({"text": ["好", "好", *[LONG_TEXT] * 3], "author": ["某某晚报", *"甲乙丙丁"]})
    post_types = classify_post_types(posts, predict=lambda texts: pd.Series("personal", texts.index))
    assert list(post_types) == ["news", "personal", "advert", "advert", "advert"]


def compute_bundled_logits(texts):
    return compute_logits(pd.Series(texts, dtype="str"), *load_weights())


@pytest.mark.parametrize(
    "variant",
    [
        "这个ＡＰＰ又涨价了，３块钱！",
        "這個App又漲價了,3塊錢!",
        "回复@某人:这个app又涨价了, 3块钱! @另一人 http://t.cn/A6x",
        "#新品限时优惠#这个app又涨价了,3块钱!\n展开全文c",
    ],
)
def test_logits_are_invariant_to_markup_case_width_and_script(variant):
    expected, actual, other = compute_bundled_logits(["这个app又涨价了,3块钱!", variant, "这个app又降价了"])
    np.testing.assert_array_equal(actual, expected)
    assert not np.allclose(other, expected)


def test_logits_do_not_depend_on_adjacent_posts_or_batch_boundaries():
    texts = ["", "好", None, "😀\U0010ffff", "@某人", "【快讯】地铁今起调价", LONG_TEXT * 20]
    expected = np.concatenate([compute_bundled_logits([text]) for text in texts])
    np.testing.assert_allclose(compute_bundled_logits(texts * 1200), np.tile(expected, (1200, 1)), atol=1e-5)


@pytest.mark.parametrize("texts", [[], ["", None, "#话题#", "😀"]])
def test_posts_without_wording_are_personal(texts):
    series = pd.Series(texts, range(10, 10 + len(texts)), dtype="str")
    assert predict_post_types(series).to_dict() == dict.fromkeys(series.index, "personal")


def test_strip_markup_keeps_the_index_and_missing_values():
    texts = pd.Series(["第一行\n第二行 L某人的微博视频", None, "#话题#好[心] 原图"], [5, 3, 9], name="text")
    expected = pd.Series(["第一行\n第二行", None, "好"], [5, 3, 9], name="text")
    pd.testing.assert_series_equal(strip_markup(texts), expected)
