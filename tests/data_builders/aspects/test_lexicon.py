from pathlib import Path

import pytest

from data_builders.aspects.lexicon import format_lexicon, read_aspects
from data_builders.errors import InputError

EXAMPLES = Path(__file__).parents[3] / "examples" / "aspects"
ASPECTS = {"价格": ["优惠", "太贵", "010"], "动力": ["加速", "turbo lag"], "no": []}


def write_lexicon(tmp_path, text, encoding="utf-8"):
    (tmp_path / "aspects.yaml").write_bytes(text.encode(encoding))
    return tmp_path / "aspects.yaml"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        format_lexicon(ASPECTS),
        f"```yaml\n{format_lexicon(ASPECTS)}```",
        "# 汽车\r\n价格:\r\n  - 优惠\r\n  - 太贵\r\n  - 010\r\n"
        "驾驶:\r\n  动力: [加速, turbo lag]\r\n  no:\r\n",
        "价格：【优惠，太贵，010】\n驾驶：\n\t动力：加速、turbo lag\n\tno：\n",
        "价格:优惠 太贵 010\n驾驶:\n　动力:[“加速”,“turbo lag”,加速]\nno: []",
    ],
)
def test_read_aspects_accepts_every_typing_style(tmp_path, text, encoding):
    assert list(read_aspects(write_lexicon(tmp_path, text, encoding)).items()) == list(ASPECTS.items())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("价格: [优惠]\n动力: [加速\n油耗: [省油]", "line 2: did not find expected ',' or ']'"),
        ("价格: [优惠]\n动力 [加速]\n油耗: [省油]", "line 2: could not find expected ':'"),
        ("价格: [优惠]\n车:\n  价格: [贵]", r"line 3: the aspect 价格 is a duplicate \(line 1\)"),
        ("车:\n  驾驶:\n    动力: [加速]", "line 3: .* two levels deep"),
        ("价格: &a [*a]", "line 1: expected a name or keywords"),
        ("- 价格\n- 动力", "line 1: expected an aspect's name"),
        ("# nothing", "0 aspects"),
        ("价格: " + "[" * 5000, "Write each aspect"),
    ],
    ids=range(8),
)
def test_malformed_lexicon_error_names_the_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_aspects(write_lexicon(tmp_path, text))


def test_read_aspects_accepts_names_and_mappings():
    assert read_aspects(["价格", "动力"]) == {"价格": [], "动力": []}
    assert read_aspects({"价格": "优惠，太贵"}) == {"价格": ["优惠", "太贵"]}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("价格: #单车涨价#、涨价、月卡", ["#单车涨价#", "涨价", "月卡"]),
        ("价格: 客服 #投诉# 退款", ["客服", "#投诉#", "退款"]),
        ("价格：＃涨价＃＃月卡＃，#太贵", ["#涨价#", "#月卡#", "#太贵"]),
        ("价格:\n  - #涨价#\n  - 月卡  # 注释", ["#涨价#", "月卡"]),
        ("#旧版#\n#价格: #涨价#\n价格: [贵, # 注释\n  月卡] #注释", ["贵", "月卡"]),
        ("价格: 刹车/座椅／链条|km/h", ["刹车", "座椅", "链条", "km/h"]),
        ('价格: ["元/小时", 月卡/季卡]', ["元/小时", "月卡", "季卡"]),
    ],
)
def test_hashtags_are_keywords_and_slashes_are_separators(tmp_path, caplog, line, expected):
    assert read_aspects(write_lexicon(tmp_path, line)) == {"价格": expected}
    assert not caplog.text


def test_comment_that_may_be_a_keyword_logs_a_warning(tmp_path, caplog):
    assert read_aspects(write_lexicon(tmp_path, "价格: 太贵 #涨价 月卡")) == {"价格": ["太贵"]}
    assert "line 1: #涨价 starts a comment" in caplog.text


@pytest.mark.parametrize(
    "name", ["价格：贵", "a:b", "#话题#", "【价格】", "“贵”，慢", "it's", '说"好"', "刹车/座椅"]
)
def test_format_lexicon_round_trips(tmp_path, name):
    aspects = {name: ["#涨价#", "元/小时", "8：30", "it's", "【贵】"], "其他": []}
    assert read_aspects(write_lexicon(tmp_path, format_lexicon(aspects))) == aspects


def test_unquoted_name_may_contain_a_full_width_colon(tmp_path):
    assert read_aspects(write_lexicon(tmp_path, "价格：贵: [涨价]")) == {"价格：贵": ["涨价"]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: &a " + "贵 " * 50_000 + "\nb: [" + "*a," * 50_000 + "]", "aliases expand"),
        ("a: &a [" + "贵," * 100 + "]\n" + "".join(f"b{n}: *a\n" for n in range(5000)), "over 200 aspects"),
        ("a: " + "贵" * 400_000, "at most 1,000,000 bytes"),
    ],
    ids=["aliases", "aspects", "bytes"],
)
def test_oversized_lexicon_is_rejected(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_aspects(write_lexicon(tmp_path, text))


@pytest.mark.parametrize(("name", "count"), [("zero_covid", 12), ("reopening", 13), ("bicycles", 5)])
def test_example_lexicons_have_keywords(name, count):
    aspects = read_aspects(EXAMPLES / f"{name}.yaml")
    assert len(aspects) == count
    assert all(aspects.values())
