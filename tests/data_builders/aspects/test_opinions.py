import json

import pandas as pd
import pytest

from data_builders import corpora, read_posts
from data_builders.aspects.opinions import group_labels_by_aspect
from data_builders.errors import InputError

TEXTS = ["太贵了，不过加速真快", "今天天气不错", "价格还行吧"]
LABELS = [("negative", "positive"), ("none", "none"), ("neutral", "none")]
OPINIONS = [
    [{"aspect": "价格", "sentiment": "negative"}, {"aspect": "动力", "sentiment": "positive"}],
    [],
    [{"aspect": "价格", "sentiment": "neutral"}],
]
LAYOUTS = {
    "json": {"Id": [1, 2, 3], "Text": TEXTS, "Opinions": [json.dumps(opinions) for opinions in OPINIONS]},
    "lists": {"text": TEXTS, "opinions": OPINIONS},
    "rows": {
        "content": [TEXTS[0], *TEXTS],
        "subject": ["价格", "动力", None, " 价格"],
        "sentiment_value": [-1, 1, None, 0],
    },
    "columns": {
        "正文": TEXTS,
        "转发": [0, 1, 0],
        "价格": ["负面", None, "中性"],
        "动力": ["正面", "无", None],
    },
    "unknown_text_header": {"reviewbody": TEXTS, "价格": [-1, -2, 0], "动力": [1, -2, -2]},
    "accounting": {"text": TEXTS, "价格": ["(1)", "(2)", 0], "动力": ["positive", " ", None]},
    "codes": {"text": TEXTS, "价格": [-1, -2, 0], "动力": ["positive", " ", None]},
}


def read_labels(tmp_path, columns, aspects=None, suffix="csv", mapping=None):
    frame, file = pd.DataFrame(columns), tmp_path / f"labels.{suffix}"
    if suffix == "jsonl":
        frame.to_json(file, orient="records", lines=True)
    else:
        frame.to_csv(file, index=False, encoding="gbk")
    return group_labels_by_aspect(read_posts(file), aspects, mapping)


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
@pytest.mark.parametrize("lexicon", [None, ["价格", "动力"]])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_labels(tmp_path, layout, lexicon, suffix):
    posts, aspects, unlabelled_row_count = read_labels(tmp_path, LAYOUTS[layout], lexicon, suffix)
    assert (aspects, unlabelled_row_count) == (["价格", "动力"], 0)
    assert list(posts.itertuples(index=False, name=None)) == list(zip(TEXTS, LABELS, strict=True))


def test_rows_below_the_last_label_are_excluded(tmp_path):
    columns = {"text": [*TEXTS, "还没看这一条"], "价格": [None, None, "负面", None], "动力": [None] * 4}
    posts, _, unlabelled_row_count = read_labels(tmp_path, columns, ["动力", "价格"])
    assert posts["label"].tolist() == [("none", "none"), ("none", "none"), ("none", "negative")]
    assert unlabelled_row_count == 1


def test_aspect_columns_are_decided_over_all_files(tmp_path):
    files = {
        "a.csv": {"review": TEXTS[:2], "star": [2, 5], "价格": [-1, 1], "动力": [1, -2]},
        "b.csv": {"review": [TEXTS[2], "加速还可以"], "star": [3, 4], "价格": [0, 1], "动力": [-2, 0]},
    }
    for name, columns in files.items():
        pd.DataFrame(columns).to_csv(tmp_path / name, index=False)
    posts, aspects, _ = group_labels_by_aspect(read_posts(tmp_path))
    assert aspects == ["价格", "动力"]
    assert posts["label"].tolist() == [
        ("negative", "positive"),
        ("positive", "none"),
        ("neutral", "none"),
        ("positive", "neutral"),
    ]


@pytest.mark.parametrize("name", ["位置", "时间", "地点", "情感", "作者", "用户"])
def test_polarity_column_is_an_aspect_whatever_its_header(tmp_path, name):
    columns = {"text": TEXTS, name: ["正面", None, "负面"], "客服": [None, "负面", "正面"]}
    posts, aspects, _ = read_labels(tmp_path, columns)
    assert aspects == [name, "客服"]
    assert posts["label"].tolist() == [("positive", "none"), ("none", "negative"), ("negative", "positive")]


@pytest.mark.parametrize("lexicon", [None, ["价格", "动力"]])
def test_overall_sentiment_is_not_an_aspect(tmp_path, lexicon):
    columns = LAYOUTS["columns"] | {"情感": ["负面", "正面", "中性"]}
    assert read_labels(tmp_path, columns, lexicon)[1] == ["价格", "动力"]


def test_label_map_identifies_aspect_columns(tmp_path):
    columns = {"text": TEXTS, "价格": ["差", None, "好"], "动力": ["正面", None, None]}
    posts, *_ = read_labels(tmp_path, columns, mapping={"好": "positive", "差": "negative"})
    assert posts["label"].tolist() == [("negative", "positive"), ("none", "none"), ("positive", "none")]


def test_binary_codes_require_a_label_map(tmp_path):
    columns = {"text": TEXTS, "价格": [0, None, 1]}
    with pytest.raises(InputError, match="价格 has only 0 and 1"):
        read_labels(tmp_path, columns | {"动力": [-1, 0, 1]})
    with pytest.raises(InputError, match=r"row 2 .* --label-map"):
        read_labels(tmp_path, columns, ["价格"])
    posts, *_ = read_labels(tmp_path, columns, ["价格"], mapping={"0": "negative", "1": "positive"})
    assert posts["label"].tolist() == [("negative",), ("none",), ("positive",)]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (
            {"aspect": ["价格", "价格", "油耗"], "label": [-1, -1, 1]},
            r"row 4 \('价格还行吧'\): Unknown aspect '油耗'",
        ),
        ({"价格": ["负面"] * 3, "油耗": [None, "正面", None]}, "row 3 .* Unknown aspect '油耗'"),
        ({"aspect": ["价格"] * 3, "label": ["负面", "还行", "正面"]}, "row 3 .* '还行', is not one of"),
        ({"aspect": ["价格"] * 3, "label": ["负面", None, "正面"]}, "row 3 .* has no sentiment"),
        ({"aspect": ["价格", None, "价格"], "label": ["负面"] * 3}, "row 3 .* has no aspect"),
        ({"Opinions": ["[]", '[{"aspect": "价格"', "[]"]}, "row 3 .* is not a list"),
        ({"label": ["负面"] * 3}, "no labels by aspect"),
        (
            {"text": [TEXTS[0], None, TEXTS[2]], "aspect": ["价格", "动力", "价格"], "label": [-1, 1, 0]},
            "row 3 .* a label and no text",
        ),
        (
            {"text": [TEXTS[0]] * 3, "aspect": ["价格", "动力", "价格"], "label": [-1, 1, 1]},
            "row 4 .* 价格 is positive here, and negative in .* row 2",
        ),
    ],
    ids=range(9),
)
def test_invalid_label_error_names_the_row(tmp_path, columns, message):
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path, {"text": TEXTS} | columns, ["价格", "动力"])


def test_car_corpus_file_matches_its_builder(real_data):
    corpus = corpora.load("bdci2018_car")
    posts, *_ = group_labels_by_aspect(read_posts(real_data / "bdci2018_car" / "train_2.csv"), corpus.aspects)
    test = corpus.splits["test"]
    assert posts.set_index("text").loc[test["text"], "label"].tolist() == test["label"].tolist()
