"""Classifying a column by its header: its role, and whether it describes a post or a comment."""

import re
from functools import lru_cache
from typing import NamedTuple

from data_builders.io.cells import HEADER_CACHE_SIZE, normalize_header

POST, COMMENT = "post", "comment"

# The prefixes that name each entity, and those that name its author. "" is an unspecified entity.
_ENTITY_PREFIXES = {
    "": "|评价|短评|影评|书评|初评|回答|弹幕|楼层|review|rate|answer|danmaku",
    COMMENT: "一级评论|评论|comments?",
    POST: "微博|博文|帖子|话题|原帖|原博|原微博|主帖|笔记|视频|文章|作品|动态"
    "|post|note|weibo|mblog|tweet|parent|video|aweme|article|thread|dynamic|content",
}
_AUTHOR_PREFIXES = {
    "": "用户|发布者|发布人|作者|买家|user|author|member",
    COMMENT: "评论者|评论人|评论用户|commenter|commentuser|commentauthor",
    POST: "楼主|博主|发帖人|up主|(微博|视频|笔记|文章)作者|微博用户|postuser|postauthor",
}
_TEXT_HEADERS = {
    "": "texta|textraw|fulltext|rawtext|reviews?|sentence|(content)?message"
    "|句子|评价|短评|影评|书评|初评|弹幕",
    COMMENT: "评论|一级评论|comments?",
    POST: "微博|博文|帖子|原帖|原博|原微博|post|tweet|weibo",
}
# Within a role, an earlier pattern is preferred.
_ROLE_PATTERNS = [
    ("text", "{entity}(正文|内容|中文内容|文本|文本内容|正文内容|发布内容|text|contents?|body)"),
    ("description", "{entity}(desc|description|描述|文案)|(视频|作品)简介"),
    ("title", "{entity}(title|标题)"),
    ("follow_up", "追评(内容)?|追加(评论|评价)(内容)?|(append|add|afteruser)(comment|content)(content)?"),
    (
        "reply",
        "(回复|(二级|子)评论|楼中楼(回复)?|评论回复|reply|replies|subcomments?)(内容|列表|content|text|list)?",
    ),
    (
        "label",
        "{entity}(label|labels|标注|人工标注|真实标签|情感标签|情绪标签|情感倾向|情感极性|sentimentlabel)",
    ),
    ("label", "{entity}(情感|情绪|极性|情感类别|情感分类|sentiment(value|original)?|polarity|emotion)"),
    ("label", "标签|类别|class|target"),
    ("time", "{entity}(完整日期|fullcreatedat|createdatetime)"),
    ("time", "{entity}((发布|发表|发帖|发文|创建)?(时间|日期时间)|createdat|publishedat|datetime)"),
    ("time", "{entity}((publish|pub|created?|creation|c)?time|timestamp|时间戳|created|pubts)"),
    ("date", "{entity}((发布|发表|发帖|发文|创建)?日期|(publish|pub|created?)?date)"),
    (
        "crawl_time",
        "(当前|爬取|抓取|采集)(时间|日期)|(crawl|scrape|fetch)e?d?(time|at|date)|addts|lastmodifyts",
    ),
    (
        "ip",
        "({entity}|{author})(发布)?(ip(归?属地|地址|位置|所在地|省份|location|region|label)?|属地|regionname)",
    ),
    ("region", "({entity}|{author})(省份?|省市|所在省份|province)"),
    (
        "region",
        "({entity}|{author})(地区|地域|所在地区?|注册地|城市|region|area|city)|{author}(位置|location)",
    ),
    ("check-in", "{entity}((发布|签到)?(位置|地点)|定位|location|(publish)?place)"),
    ("source", "{entity}(来源|source)"),
    ("author", "creatorhash"),  # MediaCrawler masks nicknames, so that different authors share one.
    (
        "author",
        "({entity}|{author})(昵称|用户名|nickname|screenname|username|uname)|{author}(名|名称|账号|name)",
    ),
    ("author", "{author}|displayusernick"),
    ("likes", "{entity}((点|获)?赞(数量?|量)?|赞同数|有用数)"),
    ("likes", "{entity}((liked?|likes|attitudes|digg|voteup|usefulvote)(counts?|num)?)"),
    ("user", "{author}id|uid"),
    ("id", "{entity}(id|mid|idstr)"),
    ("id", "{entity}(bid|mblogid)"),
    ("row", "序号|编号|数据编号|index"),
]
# Columns that may hold sentences, times or place names, but not those of the post itself.
_UNRELATED = re.compile("^源|retweet|商家|卖家|客服|seller|被回复|追[评加]")
_METADATA = re.compile(
    "更新|修改|编辑|注册|购买|下单|生日|上映|update|modif|edit|regist|birth|reference|expire"
    "|备注|remark|简介|签名|sign|认证|verif|说明|含义|经历|公司|发货|地址|address"
    "|链接|url|link|头像|avatar|图片|pic|image|话题|tag|艾特|关键[词字]|搜索词|keyword|query|工具|device"
    "|商品|产品|规格|型号|sku|product|(name|名称?|数|量|count)$"
)
_TEXT_SUFFIX = re.compile("(评论|评价|内容|正文|text|content|review|comment)$")
_SIMPLIFIED = str.maketrans("內時間評論發佈標題籤暱稱戶屬區點註緒", "内时间评论发布标题签昵称户属区点注绪")
_FOLLOWER_COUNT = re.compile("粉丝|fans|followers")


class Header(NamedTuple):
    """The meaning of a header. `entity` is `POST`, `COMMENT` or ""; a lower `rank` is preferred."""

    role: str
    entity: str
    rank: int


_PATTERNS = [
    (re.compile(pattern), Header("text", entity, 0)) for entity, pattern in _TEXT_HEADERS.items()
] + [
    (
        re.compile(pattern.format(entity=f"({prefix})", author=f"({_AUTHOR_PREFIXES[entity]})")),
        Header(role, entity, rank),
    )
    for rank, (role, pattern) in enumerate(_ROLE_PATTERNS)
    for entity, prefix in _ENTITY_PREFIXES.items()
]


@lru_cache(maxsize=HEADER_CACHE_SIZE)
def classify_header(name: str) -> Header | None:
    """Return the meaning of the header `name`, or None if it is not recognized."""
    if len(name) > 40 or "@" in name:  # `@用户` lists the mentioned users.
        return None
    # Ignore a trailing remark in parentheses, and the number that makes a repeated header unique.
    normalized = normalize_header(re.sub(r"(?<=.)[(（].*[)）]\s*$|[._]\d$", "", name)).translate(_SIMPLIFIED)
    if header := next((header for pattern, header in _PATTERNS if pattern.fullmatch(normalized)), None):
        return header
    # In `标题/微博内容`, the column holds whichever alternative a row has.
    alternatives = list(map(classify_header, name.split("/"))) if "/" in name else []
    return next(
        (header for header in alternatives if header and header.role == "text" and all(alternatives)), None
    )


def is_text_header(name: str) -> bool:
    return (header := classify_header(name)) is not None and header.role == "text"


def is_unrelated_header(name: str) -> bool:
    """Return whether the column `name` describes another text, such as a seller's reply."""
    return _UNRELATED.search(normalize_header(name)) is not None


@lru_cache(maxsize=HEADER_CACHE_SIZE)
def is_metadata_header(name: str) -> bool:
    """Return whether the column `name` cannot be the post's text, time or place, whatever its values."""
    normalized = normalize_header(name)
    return is_unrelated_header(name) or bool(
        _METADATA.search(normalized) and not _TEXT_SUFFIX.search(normalized)
    )


def is_follower_count_header(name: str) -> bool:
    return _FOLLOWER_COUNT.search(normalize_header(name)) is not None
