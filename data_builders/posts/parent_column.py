"""Recognizing the column that identifies each comment's parent: different texts share its values."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from data_builders.io.cells import is_id_header, normalize_header
from data_builders.posts.headers import COMMENT, POST, is_metadata_header, is_unrelated_header
from data_builders.posts.ids import normalize_id
from data_builders.posts.profile import TableProfile
from data_builders.posts.values import is_identifier, is_time

_SAMPLE_ROWS = 2000
_MIN_SHARED_FRACTION = 0.3
_MAX_TRUNCATION_MARK_LENGTH = 10
# Ids of people, of the comment that is replied to, and of categories.
_OTHER_ID = re.compile(
    "user|uid|author|creator|member|sender|用户|作者|会员|者|人|主|comment|评论|root|reply|回复"
    "|type|categ|level|city|area|tieba|吧|task|batch|source|code|账号"
)
_POST_URL = re.compile(
    "(微博|博文|帖子|话题|笔记|视频|文章|作品|商品|详情|note|post|video|article|thread|aweme)?(链接|url|link)"
)


def find_parent_column(profile: TableProfile, text: str) -> str | None:
    """Return the id, URL or title column whose values are shared by different values of `text`, if any."""
    ids = [name for name in profile.list_columns("id") if profile.headers[name].entity != COMMENT]
    post_ids = [name for name in ids if profile.headers[name].entity == POST]
    unclassified = [name for name in profile.list_unclassified_columns() if name != text]
    # An unrecognized column with a single value says nothing about the rows.
    for names, min_distinct_count in (
        (sorted(post_ids, key=lambda name: normalize_header(name) == "parentid"), 1),
        ([name for name in ids if profile.compute_fraction(name, lambda value: len(value) > 6) > 0.5], 1),
        ([name for name in unclassified if _is_parent_candidate(profile, name)], 2),
        ([name for name in unclassified if _POST_URL.fullmatch(normalize_header(name))], 2),
        ([name for name in profile.list_columns("title") if name != text], 2),
    ):
        for name in names:
            if _is_shared(profile, name, text) and profile.count_distinct(name) >= min_distinct_count:
                return name
    return None


def _is_parent_candidate(profile: TableProfile, name: str) -> bool:
    if not profile.has_header or is_unrelated_header(name) or _OTHER_ID.search(normalize_header(name)):
        return False
    if is_id_header(name):
        return profile.compute_fraction(name, lambda value: is_identifier(normalize_id(value) or "")) > 0.8
    return not is_metadata_header(name) and profile.compute_fraction(name, _is_long_identifier) > 0.8


def _is_long_identifier(value: str) -> bool:
    return len(value) > 8 and is_identifier(value) and not is_time(value)


def _is_shared(profile: TableProfile, name: str, text: str) -> bool:
    """Return whether many rows share their value of `name` with a row that has another text."""
    column = profile.table[name]
    if profile.count_distinct(name) > (1 - _MIN_SHARED_FRACTION / 2) * (len(column) - column.null_count):
        return False
    rows = pa.table({"key": column, "text": profile.table[text]}).drop_null().slice(0, _SAMPLE_ROWS)
    groups = rows.group_by("key", use_threads=False).aggregate([("text", "distinct"), ("text", "count")])
    shared_count = sum(
        group["text_count"]
        for group in groups.filter(pc.greater(pc.list_value_length(groups["text_distinct"]), 1)).to_pylist()
        if normalize_id(group["key"]) and not _are_versions_of_one_text(group["text_distinct"])
    )
    return shared_count > 0 and shared_count >= _MIN_SHARED_FRACTION * min(len(column), _SAMPLE_ROWS)


def _are_versions_of_one_text(texts: list[str]) -> bool:
    """Return whether `texts` are equal up to whitespace and truncation, as when a post is crawled twice."""
    compact_texts = {"".join(text.split()) for text in texts}
    shortest = min(compact_texts, key=len)
    prefix = shortest[:-_MAX_TRUNCATION_MARK_LENGTH]
    return len(compact_texts) == 1 or (
        len(prefix) >= 30 and all(text.startswith(prefix) for text in compact_texts)
    )
