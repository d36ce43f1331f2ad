import pytest

from data_builders.errors import InputError
from data_builders.io import decoding

ID, TEXT, TIME = "4512345678901230", "终于解封了", "2022-11-20 08:05"
LAYOUTS = {
    "weibo-search": f"id,bid,用户昵称,微博正文,发布位置,发布时间,ip\n{ID}\t,Mg1,甲,{TEXT},上海,{TIME},湖北",
    "weibo-crawler": "id,正文,位置,日期,@用户,完整日期,源微博正文,源微博位置\n"
    f"{ID},{TEXT},武汉·光谷,2022-11-20,乙,{TIME},别人的话,上海",
    "weiboSpider": f"微博id,微博正文,头条文章url,发布位置,发布时间,评论数\n{ID},{TEXT},,武汉,{TIME},3",
    "WeiboSpider": f'{{"_id": "{ID}", "created_at": "{TIME}", "ip_location": "发布于 湖北", '
    f'"source": "iPhone", "content": "{TEXT}", "user": {{"_id": "1234567", "location": "上海"}}}}',
    "MediaCrawler": "note_id,content,create_time,create_date_time,ip_location,nickname\n"
    f"{ID},{TEXT},1668902700,{TIME}:00+08:00,湖北,甲",
    "typed": f" ID ,Content ,评论,Date,Time,IP 属地（省）\n{ID}.0,{TEXT},12,2022/11/20,8:05,湖北省",
}


@pytest.mark.parametrize("crawler", LAYOUTS)
def test_crawler_layouts_need_no_options(read_content, crawler):
    posts = read_content(LAYOUTS[crawler])
    values = [posts[name] for name in ("post_id", "text", "time", "province")]
    assert values == [[ID], [TEXT], ["11-20 08:05"], ["湖北"]]
    assert posts.get("author", ["甲"]) == ["甲"]


def test_only_the_row_authors_prefix_is_removed(read_content):
    posts = read_content("昵称,内容\n甲,甲:好:真的\n甲,甲： 差\n甲,乙:转发\n甲,甲\n,:无名\n")
    assert posts["text"] == ["好:真的", "差", "乙:转发", "甲", ":无名"]
    assert posts["内容"][0] == "甲:好:真的"


@pytest.mark.parametrize(("ip", "province", "region"), [("广东", "广东", "IP"), ("", "北京", "profile")])
def test_ip_region_is_preferred_unless_empty(read_content, ip, province, region):
    posts = read_content(f"内容,用户地区,IP属地\n好,北京,{ip}\n")
    assert (posts["province"], posts["reading"]["region"]) == ([province], region)


def test_time_and_place_in_one_cell(read_content):
    posts = read_content('标题,时间\n票太贵,"7-6 23:48\n  来自陕西"\n', text="标题", crawled_at="2023-07-08")
    assert (posts["time"], posts["province"]) == (["07-06 23:48"], ["陕西"])


THREAD = """微博内容,发布时间,IP属地,评论内容,评论时间,评论者地区
通报,2022-01-01,北京,好,2022-01-02,广东
通报,2022-01-01,北京,差,2022-01-03,
喜讯,2022-02-01,上海,赞,2022-02-02,湖南
"""


def test_comments_get_their_own_time_and_place(read_content):
    posts = read_content(THREAD, text="评论内容")
    assert posts["time"] == ["01-02 00:00", "01-03 00:00", "02-02 00:00"]
    assert posts["province"] == ["广东", None, "湖南"]
    assert posts["parent_id"][0] == posts["parent_id"][1] != posts["parent_id"][2]


def test_a_comment_never_gets_its_parents_province(read_content):
    assert "province" not in read_content(THREAD.replace("评论者地区", "备注"), text="评论内容")
    assert "province" not in read_content(
        "微博内容,评论内容,IP属地\n" + "通报,好,北京\n" * 4, text="评论内容"
    )


def test_place_that_varies_within_a_parent_belongs_to_the_comment(read_content):
    posts = read_content("微博内容,IP属地,评论内容\n通报,北京,好\n通报,广东,差\n", text="评论内容")
    assert posts["province"] == ["北京", "广东"]


def test_comment_likes_are_not_the_parents(read_content):
    posts = read_content("微博内容,点赞数,评论内容,评论点赞数\n通报,90,好,1\n", text="评论内容")
    assert (posts["reading"]["columns"]["likes"], posts["评论点赞数"]) == ("评论点赞数", [1])


def test_repeated_parents_are_marked(read_content):
    posts = read_content(THREAD, text="微博内容")
    assert posts["repeated"] == [False, True, False]
    assert posts["province"] == ["北京", "北京", "上海"]


def test_parent_on_its_own_row_is_filled_forward_across_batches(read_content, monkeypatch):
    monkeypatch.setattr(decoding, "BATCH_CHARACTERS", 50)
    posts = read_content("话题内容,评论内容\n通报,\n" + " ,好\n" * 300 + "喜讯,赞\n", text="评论内容")
    assert posts["text"][:2] == ["", "好"]
    assert len(set(posts["parent_id"][:-1])) == 1 and len(set(posts["parent_id"])) == 2


def test_comment_files_with_only_the_parents_id(read_content):
    posts = read_content(f"comment_id,note_id,content\n{ID},4400000000000001,好\n")
    assert (posts["post_id"], posts["parent_id"]) == ([ID], ["4400000000000001"])


def test_row_numbers_and_rounded_ids_are_not_post_ids(read_content):
    assert "post_id" not in read_content("id,text\n1,好\n")
    posts = read_content("id,text\n4.51235E+15,好\n4.51235E+15,差\n")
    assert posts["post_id"] == [None, None]
    assert "rounded" in posts["reading"]["warnings"][0]


@pytest.mark.parametrize(
    "saved_id", ["7300000001.0", '"7,300,000,001"', "7.300000001E+09", "７３０００００００１"]
)
def test_number_formatting_is_removed_from_ids(read_content, saved_id):
    posts = read_content(f"vid,text\n{saved_id},好\n7300000001,差\n7300000002,一般\n7300000002,不错\n")
    assert posts["parent_id"] == ["7300000001"] * 2 + ["7300000002"] * 2


def test_conflicting_source_columns_are_renamed(read_content):
    posts = read_content("text,正文,time,province,备注,备注\n摘要,全文,昨天,湖北省,a,b\n", text="正文")
    values = [
        posts[name][0] for name in ("text_original", "time_original", "province_original", "备注", "备注_2")
    ]
    assert values == ["摘要", "昨天", "湖北省", "a", "b"]
    assert posts["reading"]["missing_times"] == {"needs_crawled_at": 1}
    assert "text_original" not in read_content("text\n好\n")


def test_counts_are_numbers_and_codes_are_not(read_content):
    posts = read_content("uid,text,赞,邮编,手机\n12,520,3,010,13800000000\n13,1,,020,13800000001\n")
    assert [posts[name][0] for name in ("uid", "text", "赞", "邮编", "手机")] == [
        "12",
        "520",
        3,
        "010",
        "13800000000",
    ]


def test_predictions_are_not_read_as_labels(read_content):
    assert "label" not in read_content("text,sentiment,confidence\n好,positive,0.9\n")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (THREAD, {}, "more than one column could be the text: 微博内容, 评论内容. Set --text"),
        (
            "编号,留言,日期\n1,好,2022-01-01\n",
            {},
            "no text column detected among 编号, 留言, 日期. Set --text, as in --text 留言.",
        ),
        (
            "编号,内容\n1,好\n",
            {"place": "省"},
            "no column '省' among 编号, 内容. Set --place to one of them.",
        ),
    ],
)
def test_errors_name_the_fix(read_content, content, options, message):
    with pytest.raises(InputError) as error:
        read_content(content, **options)
    assert message in str(error.value)
