import pytest

from data_builders.redaction import Redactor, redact_contacts


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("回复@某个人:同意 //＠an-other：好", "回复@***:同意 //@***：好"),
        ("电话13800000000或138 0000 0000或010-00000000", "电话***或***或***"),
        ("电话138—0000—0000或138.0000.0000或1380 000 0000或138——00 00——0000", "电话***或***或***或***"),
        ("电话１３８００００００００或一三八零零零零零零零零", "电话***或***"),
        ("卡号6200 0000 0000 0000", "卡号***"),
        ("写信到a.b@example.com或a.b＠example．com或ab#example.com吧", "写信到***或***或***吧"),
        (
            "微信:someid 微信号是some_id WeChat: someone 微信ID：some-id",
            "微信:*** 微信号是*** WeChat: *** 微信ID：***",
        ),
        ("加v abcde，抖音号 dy0001，QQ群：123456，vxabc123", "加v ***，抖音号 ***，QQ群：***，***"),
        ("联系 13800000000 someone1990，或者some_one88", "联系 *** ***，或者***"),
        ("主页weibo.com/u/someone88 或 b23.tv/abc 或 https://weibo.com/n/某个人 见", "主页 或 或 见"),
        ("看 http://t.cn/abc 某某号的微博视频\xa0原图\xa0", "看 ***的微博视频"),
    ],
)
def test_redact_contacts_masks_every_form(text, expected):
    assert redact_contacts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "2020-01-20 新增1234例，下降3.5%",
        "2019—2020年，13 14 15 16 17 18号",
        "COVID-19和iPhone15在抖音TikTok上都很火",
        "微信支付和taobao.com都用不了",
        "票价380/680/980/1280",
        "导航终于能显示地图",
    ],
)
def test_redact_contacts_keeps_ordinary_text(text):
    assert redact_contacts(text) == text


def test_redact_contacts_uses_the_mask_literally():
    assert redact_contacts("电话13800000000号", mask=r"\1") == r"电话\1号"
    assert redact_contacts("电话13800000000号", mask=" ") == "电话 号"


@pytest.mark.parametrize(
    ("nickname", "text", "expected"),
    [
        ("路过的猫", "我同意路过的猫说的", "我同意***说的"),
        ("张三丰", "去找张三丰", "去找***"),
        ("喵酱", "喵酱说得对", "***说得对"),
        ("Ｍｉａｏ９", "Ｍｉａｏ９说得对", "***说得对"),
        ("Anna", "Anna和Annabel", "***和Annabel"),
        ("加油", "武汉加油", "武汉加油"),
        ("汉加", "武汉加油", "武汉加油"),
        ("2020", "2020年", "2020年"),
    ],
)
def test_redactor_masks_nicknames_but_not_ordinary_words(nickname, text, expected):
    assert Redactor([nickname, None])(text) == expected
