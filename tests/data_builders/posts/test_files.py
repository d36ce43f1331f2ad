import csv
import io
import json
import tempfile
from datetime import datetime
from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from data_builders import read_posts
from data_builders.errors import InputError
from data_builders.io import decoding

TEXTS = ["终于解封了，开心", "菜价, 又涨了", '他说"没事"', "第一行\n第二行", "NA"]


def format_csv(texts=TEXTS, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(
        [["序号", "内容", "点赞"], *([i, t, 3] for i, t in enumerate(texts))]
    )
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le"])
def test_encodings(read_content, encoding):
    assert read_content(format_csv(), encoding=encoding)["text"] == TEXTS


def test_big5_is_detected(read_content):
    posts = read_content("內容,時間\n這間書店很安靜,2024-03-01\n", encoding="big5")
    assert (posts["text"], posts["time"], posts["reading"]["warnings"]) == (
        ["這間書店很安靜"],
        ["03-01 00:00"],
        [],
    )


@pytest.mark.parametrize(("encoding", "repeat_count"), [("utf-8", 20), ("gb18030", 800)])
def test_undecodable_bytes_are_counted(read_content, encoding, repeat_count):
    posts = read_content(format_csv(TEXTS * repeat_count).encode(encoding) + b"9,a\xff\xffb,0\n")
    assert posts["text"] == TEXTS * repeat_count + ["a\ufffd\ufffdb"]
    assert posts["reading"]["undecodable_bytes"] == 2


def test_mixed_encodings_are_rejected(read_content):
    with pytest.raises(InputError, match="mixes encodings"):
        read_content(format_csv().encode() + format_csv().encode("gbk"))


def test_spaces_after_commas(read_content):
    assert read_content('id, text, likes\n1, "好, 真的", 2\n')["text"] == ["好, 真的"]


def test_chinese_after_a_long_english_start(read_content):
    assert (
        read_content("text\n" + "fine\n" * 10_000 + "今天心情不错\n", encoding="gbk")["text"][-1]
        == "今天心情不错"
    )


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_separators_and_line_ends_under_a_title(read_content, delimiter, end):
    posts = read_content(
        f"导出结果, 十一月{end}{end}" + format_csv(delimiter=delimiter, lineterminator=end, quoting=1)
    )
    assert posts["text"] == TEXTS
    assert posts["reading"]["dropped"] == {"title": 1, "blank": 1}


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('好a,;"\n\t ', max_size=8), min_size=1, max_size=12), st.integers(1, 40))
def test_batches_never_change_the_rows(texts, size):
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as patch:
        patch.setattr(decoding, "BATCH_CHARACTERS", size)
        path = Path(directory, "posts.csv")
        path.write_bytes(format_csv(texts).encode("utf-8-sig"))
        assert list(read_posts(path)["text"]) == [text.strip() for text in texts]


def test_appended_crawls_follow_their_own_headers(read_content):
    posts = read_content(
        "昵称,内容,发布时间\n甲,一,2020-01-02\n\ufeff昵称,内容,发布时间\n,,\n内容,昵称\n二,乙\n"
    )
    assert (posts["text"], posts["author"], posts["time"]) == (
        ["一", "二"],
        ["甲", "乙"],
        ["01-02 00:00", None],
    )
    assert posts["reading"]["dropped"] == {"blank": 1, "repeated_header": 2}


@pytest.mark.parametrize("texts", [['"没关上', "中间", '结尾"'], ['"封控"第十天', "好"], ["好", '"没关上']])
def test_stray_quotes_do_not_join_tsv_rows(read_content, texts):
    assert read_content("".join(f"{text}\t1\n" for text in texts), "posts.tsv")["text"] == texts


def test_unquoted_commas_stay_in_the_text(read_content):
    posts = read_content('内容,IP属地,点赞\n好,广东,1\n一,二,三,北京,2\n"没关上,上海,3\n')
    assert (posts["text"], posts["province"]) == (["好", "一,二,三", '"没关上'], ["广东", "北京", "上海"])


def test_row_names_with_no_header(read_content):
    assert read_content('"text","label"\n"1","好",1\n"2","差",0\n')["text"] == ["好", "差"]


def test_an_empty_post_in_a_single_column_keeps_its_row(read_content):
    assert read_content('text\n好\n""\n\n差\n')["text"] == ["好", "", "差"]


def test_extra_cells_are_kept_with_a_warning(read_content):
    posts = read_content("内容,点赞\n好,1\n差,2,备注\n")
    assert (posts["text"], posts["column_3"]) == (["好", "差"], [None, "备注"])
    assert "more cells" in posts["reading"]["warnings"][0]


@pytest.mark.parametrize("lines", [["开心,真的", '"封控",第十天'], ["[泪]想家", "{好}"], ["好"]])
def test_one_post_a_line(read_content, lines):
    assert read_content("\n\n".join(lines), "posts.txt")["text"] == lines


@pytest.mark.parametrize("name", ["posts.txt", "posts.csv"])
def test_no_header(read_content, name):
    posts = read_content("4512345678901230,1,今天不错\n4512345678901231,0,排队,太久\n", name)
    assert (posts["text"], posts["label"]) == (["今天不错", "排队,太久"], ["1", "0"])


def test_post_equal_to_a_header_name_is_not_a_header(read_content):
    assert read_content("今天不错\t正面\n评论\t中性\n太差\t负面\n", "posts.txt")["text"] == [
        "今天不错",
        "评论",
        "太差",
    ]


RECORDS = [{"id": 4512345678901234567, "text": "好"}, {"id": None, "text": "差"}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=2),
        "\n\n".join(map(json.dumps, RECORDS)),
        json.dumps({"user": {"id": 1}, "weibo": RECORDS}),
        json.dumps({"id": [RECORDS[0]["id"], None], "text": ["好", "差"]}),
        pd.DataFrame(RECORDS, dtype=object).to_json(),
    ],
)
def test_json_shapes(read_content, content, monkeypatch):
    monkeypatch.setattr(decoding, "BATCH_CHARACTERS", 10)
    posts = read_content(content, "posts.json")
    assert (posts["text"], posts["id"]) == (["好", "差"], ["4512345678901234567", None])


def test_objects_keyed_by_id_stay_in_one_cell(read_content):
    posts = read_content(
        '{"text": "好", "user": {"name": "甲"}, "pics": {"006a3b": {"w": 1}}}', "posts.jsonl"
    )
    assert (posts["user.name"], posts["pics"]) == (["甲"], ['{"006a3b": {"w": 1}}'])


def test_lone_surrogate_in_json_is_replaced(read_content):
    assert read_content('{"text": "好\\ud83d"}', "posts.jsonl")["text"] == ["好\ufffd"]


def test_workbooks(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "posts.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("说明").write(0, 0, "两天的数据")
        book.add_worksheet("空")
        for day in (1, 2):
            sheet = book.add_worksheet()
            sheet.write(0, 1, "导出")
            sheet.write_row(2, 1, ["id", "内容", "时间"])
            sheet.write_row(3, 1, [451234567890123, 520, datetime(2022, 11, day, 8, 5)])
    posts = read_posts(tmp_path / "posts.xlsx")
    assert (list(posts["id"]), list(posts["text"])) == (["451234567890123"] * 2, ["520"] * 2)
    assert list(posts["time"]) == [pd.Timestamp(f"2022-11-0{day} 08:05+08:00") for day in (1, 2)]
    assert "说明" in posts.attrs["reading"]["warnings"][0]


def test_directory_skips_and_names_files_without_posts(tmp_path):
    files = {
        "a.csv": "text,label,赞\n好,1,5\n差,0,6\n",
        "day/b.JSONL": '{"content": "烦", "label": -1}\n{"content": "哦", "label": 0}',
        "users.csv": "用户id,昵称\n1,甲\n",
        "printout.txt": "用户信息\n用户昵称：甲\n",
        "README.txt": "About these files",
        "~$lock.xlsx": "",
        "day/topics.svg": "",
        "day/topics.csv": "topic,posts\n1,1\n",
        "day/topic_posts.csv": "text,topic\n好,1\n",
        "day/.report-contents": "quotes.csv",
        "day/quotes.csv": "text\n好\n",
    }
    (tmp_path / "day").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
    posts = read_posts([tmp_path, tmp_path / "*a.csv"])
    assert list(posts["text"]) == ["好", "差", "烦", "哦"]
    assert list(posts["label"]) == ["1", "0", "negative", "neutral"]
    assert [Path(name).name for name in posts["source_file"].unique()] == ["a.csv", "b.JSONL"]
    assert posts["赞"].sum() == 11
    assert {Path(name).name for name in posts.attrs["reading"]["skipped"]} == {
        "users.csv",
        "printout.txt",
        "README.txt",
        "topics.csv",
        "topic_posts.csv",
        "quotes.csv",
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xlsx", b"PK\x03\x04 cut short", "corrupt.*save it again"),
        ("a.xls", b"<html></html>", "not a workbook"),
        ("a.parquet", b"PAR1", "Parquet"),
        ("a.jsonl", b'{"text": "a"}\n{"text": \n', "line [23] is not valid JSON"),
        ("a.json", b"[" * 100_000, "not a list of records"),
        ("a.json", b'[["good", 1]]', "no text column"),
        ("a.csv", b"", "no posts"),
        ("a.csv", b"text,label\n", "no posts"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not a text file"),
    ],
)
def test_invalid_files_raise_a_one_line_error(read_content, name, content, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}") as error:
        read_content(content, name)
    assert "\n" not in str(error.value)


def test_missing_file_and_empty_directory_raise(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_posts(tmp_path / "gone.csv")
    with pytest.raises(InputError, match="no input files"):
        read_posts(tmp_path)


@pytest.mark.slow
def test_a_real_crawl(real_data):
    posts = read_posts(real_data / "covid2020_posts")
    assert len(posts) + sum(posts.attrs["reading"]["dropped"].values()) == 63_692
    assert posts["time"].notna().all()
    assert not any(text.startswith(f"{name}:") for text, name in posts[["text", "author"]].to_numpy())


def test_a_real_file_with_undecodable_bytes(real_data):
    posts = read_posts(real_data / "ncov2020/nCov_10k_unlabelled.csv", crawled_at="2020-03-01")
    assert (len(posts), posts.attrs["reading"]["undecodable_bytes"]) == (10_000, 2)
    assert set(posts["time"].dt.year) == {2020}


@pytest.mark.parametrize("comma", [",", "，"])
def test_single_text_header_overrides_regular_commas(comma, tmp_path):
    posts = [f"今天很好{comma}第{day}天{comma}{day}" for day in range(40)]
    (tmp_path / "posts.csv").write_text("\n".join(["text", *posts]), "utf-8")
    assert read_posts(tmp_path / "posts.csv")["text"].tolist() == posts


@pytest.mark.parametrize("line", ["__label__{1} {0}", "__label__{1}\t{0}", "{0}\t__label__{1}"])
def test_fasttext_format(read_content, line):
    rows = [("很好, 真的", "positive"), ("太 慢 了", "negative")]
    posts = read_content("\n".join(line.format(*row) for row in rows), "train.txt")
    assert list(zip(posts["text"], posts["label"], strict=True)) == rows


def test_header_that_lacks_a_column_is_realigned(read_content):
    posts = read_content("正文,视频url,位置,日期,点赞数\n好,,,武汉,2025-03-01,1\n差,,,,2025-03-02,2\n")
    assert (posts["text"], posts["province"]) == (["好", "差"], ["湖北", None])
    assert (posts["time"], posts["点赞数"]) == (["03-01 00:00", "03-02 00:00"], [1, 2])
    assert "missing from a header" in posts["reading"]["warnings"][0]


def test_unknown_header_with_punctuation_is_found_above_numbers(read_content):
    posts = read_content("words,Food#Taste,Price#Level\n这家店的面很筋道,1,-2\n排队太久而且很贵,-2,-1\n")
    assert (posts["text"], posts["Food#Taste"]) == (["这家店的面很筋道", "排队太久而且很贵"], [1, -2])


def test_quotes_that_join_complete_rows_give_a_warning(read_content):
    posts = read_content('text,label\n"太吵了,negative\n还行,neutral\n真棒",positive\n不错,positive\n')
    assert (
        "quotes join 3 lines that look like separate rows, first on line 2" in posts["reading"]["warnings"][0]
    )
    assert not read_content('text,label\n"太吵了,整晚都是\n睡不着觉",negative\n')["reading"]["warnings"]


def test_every_list_of_posts_in_a_json_object_is_read(read_content):
    content = {"note_id": "7300000001", "hot": [{"text": "一"}], "latest": [{"text": "二"}, {"text": "三"}]}
    posts = read_content(json.dumps(content), "posts.json")
    assert (posts["text"], posts["parent_id"]) == (["一", "二", "三"], ["7300000001"] * 3)
