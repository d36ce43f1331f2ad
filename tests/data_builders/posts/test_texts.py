import json

import pytest

from data_builders import read_posts
from data_builders.io.writing import write_table
from data_builders.posts import PostReader, ReadOptions


@pytest.fixture
def read_texts(read_content):
    return lambda *texts: read_content(json.dumps([{"content": text} for text in texts]), "posts.json")


@pytest.mark.parametrize(
    ("saved", "expected"),
    [
        ("说是&quot;升级&quot;，其实&hellip;&#128545;", '说是"升级"，其实…😡'),
        ('电梯又坏了<span class="url-icon"><img alt="[泪]" src="a.png" /></span>', "电梯又坏了[泪]"),
        ("<a href='/n/甲' title=\"a>b\">@甲</a> 快看<BR/>第二行", "@甲 快看\n第二行"),
        ('<p>第一段</p><img alt="图片" src="a.png"><p>第二段</p>', "第一段\n第二段"),
        ("看了<Up>两遍<br/>很感动</x>", "看了<Up>两遍\n很感动</x>"),
        ("1&lt;2&lt;br /&gt;对吧", "1<2\n对吧"),
    ],
)
def test_html_is_converted_to_text(read_texts, saved, expected):
    assert read_texts(saved)["text"] == [expected]


def test_angle_brackets_and_ampersands_in_prose_are_kept(read_texts):
    texts = ["a<b 而且 c>d", "<狂飙>真好看 >_<", "R&B; http://a.cn/?x=1&copy=2", "<i love you>"]
    assert read_texts(*texts)["text"] == texts


def test_html_is_converted_only_once(tmp_path):
    (tmp_path / "posts.csv").write_text("内容\n写作&amp;lt;\n", "utf-8")
    path = write_table(read_posts(tmp_path / "posts.csv"), tmp_path / "saved.csv")
    assert list(read_posts(path)["text"]) == ["写作&lt;"]


def test_repairs_can_be_turned_off(tmp_path):
    (tmp_path / "posts.csv").write_text("昵称,内容,追评\n甲,甲:好&amp;快,不错\n", "utf-8")
    assert list(PostReader(tmp_path, ReadOptions(repair_texts=False)).read_frame()["text"]) == ["好&amp;快"]


def test_repost_keeps_only_its_reason(read_texts):
    posts = read_texts("转发理由:说得好\n原始用户: 甲\n转发内容: 真让人生气", "转发理由:没有理由")
    assert posts["text"] == ["说得好", "转发理由:没有理由"]


def test_truncated_texts_are_counted(read_texts):
    read_report = read_texts("先说第一件事 ...全文", "事情是这样的 展开c", "全文都读完了", "好")["reading"]
    assert read_report["truncated_texts"] == 2
    assert "2 texts (50.0%) are truncated" in read_report["warnings"][0]


def test_follow_up_loses_its_caption_and_the_placeholder_above_it(read_content):
    posts = read_content("评价内容,追评内容\n此用户没有填写评价。,6天后追评：袋子漏气\n不错,当天追评：坏了\n")
    assert posts["text"] == ["袋子漏气", "不错\n坏了"]


def test_follow_up_is_appended_to_its_review(read_content):
    posts = read_content("评价内容,追评内容,商家回复\n不错,三天就坏了,感谢您的支持\n一般,无,\n,补个好评,\n")
    assert posts["text"] == ["不错\n三天就坏了", "一般", "补个好评"]
    assert "2 follow-up reviews" in posts["reading"]["warnings"][0]


@pytest.mark.parametrize(
    "cell",
    [
        '[{"username": "乙", "content": "同意"}, {"username": "丙", "content": "反对"}]',
        "[{'username': '乙', 'content': '同意'}, {'username': '丙', 'content': '反对'}]",
        "['同意', '反对']",
    ],
)
def test_nested_replies_become_rows(read_content, cell):
    quoted_cell = cell.replace('"', '""')
    posts = read_content(
        f'帖子id,用户名,内容,楼中楼\n8800000001,甲,一楼,"{quoted_cell}"\n8800000001,丁,二楼,[]\n'
    )
    assert posts["text"] == ["一楼", "二楼", "同意", "反对"]
    assert posts["parent_id"] == ["8800000001"] * 4
    assert posts["author"][2:] == (["乙", "丙"] if "username" in cell else [None, None])
    assert posts["reading"]["warnings"] == ["2 replies were nested in cells, and were added as rows."]


def test_replies_to_replies_are_expanded_only_once(tmp_path):
    thread = {
        "text": "一",
        "comments": [{"text": "二", "replies": [{"text": "三"}]}],
        "tags": [{"text": "标签"}],
    }
    (tmp_path / "posts.json").write_text(json.dumps([thread]), "utf-8")
    posts = read_posts(tmp_path / "posts.json")
    assert list(posts["text"]) == ["一", "二", "三"]
    assert list(read_posts(write_table(posts, tmp_path / "saved.csv"))["text"]) == ["一", "二", "三"]


def test_replies_in_plain_text_are_named(read_content):
    posts = read_content("内容,楼中楼\n一楼,乙：我觉得你说得对 丙：不见得\n")
    assert "column 楼中楼 were not read" in posts["reading"]["warnings"][0]
