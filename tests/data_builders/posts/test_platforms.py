"""The layouts of each platform's crawlers, and layouts whose headers are not recognized."""

import gzip
import json

import pandas as pd
import pytest
import xlsxwriter

from data_builders import read_posts
from data_builders.errors import InputError
from data_builders.io.outputs import OutputFile

TEXTS = ["新修的步道走起来很舒服", "快递放了三天也没人送", "下周一开始检修电梯", "夜市的小吃越来越贵了"]
PROVINCES = ["湖北", "广东", "北京", "四川"]
PARENTS = ["7300000001", "7300000001", "7300000002", "7300000002"]
VALUES = {
    "text": TEXTS,
    "time": [f"2025-03-01 0{hour}:00" for hour in range(4)],
    "epoch": [1740758400 + 3600 * hour for hour in range(4)],
    "ip": PROVINCES,
    "id": [f"910000000{index}" for index in range(4)],
    "parent": PARENTS,
    "url": [f"https://example.com/{parent}" for parent in PARENTS],
    "heading": ["你家附近有什么变化", "你家附近有什么变化", "说说最近的烦心事", "说说最近的烦心事"],
    "name": ["爱散步的小熊猫", "今天也要早睡啊", "甲", "乙"],
    "bio": ["记录生活里每一个值得留下的瞬间，欢迎关注" + "！" * index for index in range(4)],
    "rating": ["力荐", "较差", "还行", "较差"],
    "count": [3, 0, 0, 12],
    "zero": [0] * 4,
}
# Each column is `header:key of VALUES`.
LAYOUTS = {
    "douyin posts": "aweme_id:id title:text desc:text create_time:epoch user_signature:bio ip_location:ip",
    "douyin comments": "comment_id:id create_time:epoch aweme_id:parent content:text parent_comment_id:zero",
    "xiaohongshu notes": "note_id:id title:name desc:text time:epoch last_update_time:zero ip_location:ip",
    "bilibili": "上级评论ID:zero 评论ID:id BV号:parent 评论内容:text 评论时间:time 签名:bio IP属地:ip",
    "bilibili danmaku": "视频标题:heading 弹幕内容:text 发送时间:time",
    "bilibili dynamics": "dynamic_id:id user_name:name text:text pub_ts:epoch total_comments:count",
    "zhihu answers": "content_id:id content_text:text question_id:parent desc:name created_time:epoch",
    "zhihu comments": "comment_id:id content:text publish_time:epoch ip_location:ip content_id:parent",
    "tieba threads": "note_id:id title:text publish_time:time user_nickname:name 评论:count",
    "tieba replies": "comment_id:id content:text tieba_id:zero publish_time:time note_id:parent note_url:url",
    "douban": "用户:name 评价:rating 短评:text 评论时间:time 来自:ip 有用数:count",
    "tmall": "displayUserNick:name rateDate:time auctionSku:rating rateContent:text 商品链接:url",
    "jd": "id:id referenceTime:zero creationTime:time location:ip content:text productId:parent",
    "unknown headers": "who:rating said:text when:time whence:ip thing_id:parent 备注:bio",
    "own id beside weibo_id": "id:id weibo_id:parent created_at:time text:text",
}


def build_frame(layout):
    return pd.DataFrame({name: VALUES[key] for name, key in (column.split(":") for column in layout.split())})


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_layout_needs_no_options(tmp_path, layout, as_file):
    build_frame(layout).to_csv(tmp_path / "posts.csv", index=False)
    posts = read_posts(tmp_path if as_file else build_frame(layout))
    assert list(posts["text"]) == TEXTS
    assert list(posts["time"].dt.strftime("%Y-%m-%d %H:%M")) == VALUES["time"]
    assert list(posts.get("province", [])) == (PROVINCES if ":ip" in layout else [])
    assert list(posts.get("post_id", [])) == (VALUES["id"] if ":id" in layout else [])
    has_parent = any(key in layout for key in (":parent", ":url", ":heading"))
    assert list(posts.get("parent_id", pd.Series()).factorize()[0]) == ([0, 0, 1, 1] if has_parent else [])


def test_inferred_columns_are_named_in_warnings():
    warnings = read_posts(build_frame("said:text when:time thing_id:parent")).attrs["reading"]["warnings"]
    assert [warning.split(": ")[1] for warning in warnings] == [
        "said. Set --text to use another.",
        "when. Set --time to use another.",
        "thing_id. Set --parent to use another.",
    ]


def test_two_unknown_columns_of_sentences_are_ambiguous():
    with pytest.raises(InputError, match="more than one column could be the text: 甲栏, 乙栏"):
        read_posts(build_frame("甲栏:text 乙栏:text"))


def test_title_replaces_an_empty_description(read_content):
    assert read_content("title,desc\n标题一,正文一\n标题二,-\n标题三,\n")["text"] == [
        "正文一",
        "标题二",
        "标题三",
    ]


def test_text_header_with_alternatives(read_content):
    assert read_content("ID,标题/微博内容,真实标签\n0,好,积极\n")["text"] == ["好"]


def test_id_shared_by_different_texts_is_the_parents():
    posts = read_posts(pd.DataFrame({"微博id": "4500000000000001", "内容": TEXTS}))
    assert "post_id" not in posts and posts["parent_id"].nunique() == 1


def test_post_crawled_twice_keeps_its_own_id():
    text = "".join(TEXTS)
    posts = read_posts(
        pd.DataFrame({"微博id": "4500000000000001", "内容": [text, text, text[:-3] + "...全文"]})
    )
    assert "post_id" in posts and "parent_id" not in posts


def test_author_id_is_not_a_parent():
    assert "parent_id" not in read_posts(
        build_frame("text:text sec_uid:parent 发帖人ID:parent 粉丝数:parent")
    )


def test_parent_option_overrides_detection():
    posts = read_posts(build_frame("text:text video_id:parent 组:rating"), parent="组")
    assert list(posts["parent_id"].factorize()[0]) == [0, 1, 2, 1]


def test_creator_hash_is_the_author():
    assert (
        list(read_posts(build_frame("content:text nickname:rating creator_hash:id"))["author"])
        == VALUES["id"]
    )


def test_columns_of_polarities_are_not_time_place_or_author(read_content):
    posts = read_content("text,位置,时间,作者\n好,正面,-1,负面\n差,,1,正面\n")
    assert posts["reading"]["columns"] == {"text": "text"}


def test_relative_times_use_the_crawl_time_of_their_row(read_content):
    content = "内容,发布时间,采集时间\n一,20分钟前,2025-03-01 12:00\n二,20分钟前,2025-03-04 10:00\n三,昨天,\n"
    assert read_content(content)["time"] == ["03-01 11:40", "03-04 09:40", None]
    assert read_content(content, crawled_at="2025-04-02 08:00")["time"][0] == "04-02 07:40"


def test_region_after_a_relative_time(read_content):
    posts = read_content("内容,时间\n好,3天前·广东\n", crawled_at="2025-03-04")
    assert (posts["time"], posts["province"]) == (["03-01 00:00"], ["广东"])


def test_api_responses(read_content):
    note = {"note_id": "aa00000001", "desc": TEXTS[0], "comments": [{"content": TEXTS[1]}]}
    assert read_content(json.dumps(note), "note.json")["text"] == TEXTS[:2]
    response = {"code": 0, "data": {"cursor": 1, "replies": [{"content": {"message": TEXTS[0]}}]}}
    assert read_content(json.dumps(response), "replies.json")["text"] == TEXTS[:1]
    status = {"text": "<b>好</b>", "text_raw": "好"}
    assert read_content(json.dumps(status), "status.json")["text"] == ["好"]


CREATORS = "user_id:id nickname:name desc:bio ip_location:ip fans:count"


def test_crawler_directory_reads_posts_and_names_all_other_files(tmp_path):
    posts_csv = build_frame(LAYOUTS["xiaohongshu notes"]).to_csv(index=False)
    post_files = {
        "csv/contents.csv.gz": gzip.compress(posts_csv.encode()),
        "comments.ndjson": build_frame(LAYOUTS["douyin comments"]).to_json(orient="records", lines=True),
        "说明会.csv": "正文\n" + "\n".join(TEXTS),
        "more.txt": "\n".join(TEXTS),
    }
    other_files = {
        "csv/creators.csv": build_frame(CREATORS).to_csv(index=False),
        "word_freq.json": json.dumps({"评论": 3, "内容": 1}),
        "img/not_downloaded.txt": "M01:D:/weibo/爱散步的小熊猫/img/1.jpg:http://example.com/1.jpg",
        "img/1.jpg": b"\xff\xd8",
        "stop_words.txt": "我们\n这个\n",
        "events.csv": build_frame("日期:time 事件:text").to_csv(index=False),
        "数据说明.txt": TEXTS[0],
        "moved_sheet.csv": "text,label,key,drawn_from\n好,,a1,4\n",
        "moved_predictions.csv": "text,source_file,sentiment,confidence\n好,a.csv,positive,0.9\n",
    }
    for name, content in (post_files | other_files).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with OutputFile(tmp_path / "recorded.csv", "predict").write() as path:
        path.write_text("text\n好\n", "utf-8")
    posts = read_posts(tmp_path)
    assert list(posts["text"]) == TEXTS * len(post_files)
    skipped_paths = [tmp_path / name for name in [*other_files, "recorded.csv"]]
    assert set(posts.attrs["reading"]["skipped"]) == set(map(str, skipped_paths))
    assert all(path.name in "".join(posts.attrs["reading"]["warnings"]) for path in skipped_paths)


def test_weak_evidence_suffices_when_a_directory_has_nothing_else(tmp_path):
    build_frame("日期:time 事件:text").to_csv(tmp_path / "events.csv", index=False)
    build_frame(CREATORS).to_csv(tmp_path / "creators.csv", index=False)
    posts = read_posts(tmp_path)
    assert list(posts["text"]) == TEXTS
    assert list(posts.attrs["reading"]["skipped"]) == [str(tmp_path / "creators.csv")]


def test_workbook_reads_post_sheets_and_names_the_others(tmp_path):
    layouts = {"Contents": LAYOUTS["xiaohongshu notes"], "Comments": LAYOUTS["douyin comments"]}
    with xlsxwriter.Workbook(tmp_path / "crawl.xlsx") as workbook:
        for name, layout in (layouts | {"Creators": CREATORS, "Old": "text:text"}).items():
            sheet = workbook.add_worksheet(name)
            for index, (header, values) in enumerate(build_frame(layout).items()):
                sheet.write_column(0, index, [header, *values])
        sheet.hide()
    posts = read_posts(tmp_path / "crawl.xlsx")
    assert list(posts["text"]) == TEXTS * 2
    assert "Creators, Old (hidden)" in posts.attrs["reading"]["warnings"][0]
