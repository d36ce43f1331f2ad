"""Selecting the posts to count: deduplicated, tagged by post type, and filtered."""

import re
from collections import Counter
from dataclasses import dataclass

import pandas as pd

from data_builders.errors import InputError
from data_builders.io.cells import normalize_header
from data_builders.placeholders import compute_content_mask
from data_builders.posts import ReadReport
from data_builders.posts.headers import classify_header
from keras_senti.preprocessing.deduplication import find_duplicates
from keras_senti.preprocessing.filters import FilterOptions
from keras_senti.preprocessing.loading import get_column
from keras_senti.preprocessing.post_types import classify_post_types, find_bot_posts

_KEYWORD_HEADERS = {"keyword", "sourcekeyword", "searchkeyword", "query", "关键词", "关键字", "搜索词"}
# Also the authors of parent, reposted and replied-to posts.
_NICKNAME_HEADER = re.compile(".*(?:昵称|用户名|作者|博主|原始用户|nickname|screenname|username|uname)")
_EMPTY_SELECTION_MESSAGES = {
    "empty": "No row has any text. Set --text to the column of posts.",
    "repeated": "Every row duplicates an earlier one. Pass the files that contain the first copies.",
    "no_content": "Every row is a placeholder such as 转发微博, or a URL. Set --text to the column of posts.",
    "bot": "Every remaining post was written by a platform's bot. Pass a file with people's posts.",
    "dates": "No post has a time within --since and --until. Check the year, or run keras-senti inspect.",
    "keywords": "No remaining post contains any --keyword. Use fewer filters, or other keywords.",
    "where": "No post meets --where and the other filters together. Use fewer filters.",
}


@dataclass(frozen=True)
class Selection:
    """The selected posts, and the counts of the excluded rows.

    Attributes:
        posts: Has at least `text`, `time` (naive, Beijing time), `province`, `source_file` and `kind`.
        excluded_counts: Excluded rows by reason, including the rows that the reader dropped.
        nicknames: The nicknames in all rows, excluded ones too, for `Redactor`.
        read_report: The reader's report.
        has_region_filter: Whether a `--where` condition restricts the provinces.
    """

    posts: pd.DataFrame
    excluded_counts: Counter[str]
    nicknames: list[str]
    read_report: ReadReport
    has_region_filter: bool


def select_posts(frame: pd.DataFrame, filters: FilterOptions) -> Selection:
    """Select from the result of `load_posts`, and raise `InputError` if no post remains."""
    read_report = frame.attrs.get("reading", {})
    posts = _add_standard_columns(frame)
    excluded_counts = Counter(read_report.get("dropped", {}))
    nicknames = list_nicknames(posts)
    location_columns = (read_report.get("columns", {}).get("place") or "").split(", ")

    def apply_mask(reason: str, keep_mask: pd.Series) -> pd.DataFrame:
        excluded_counts[reason] += int((~keep_mask).sum())
        if not keep_mask.any():
            raise InputError(_EMPTY_SELECTION_MESSAGES[reason])
        return posts[keep_mask]

    posts = apply_mask("empty", posts["text"] != "")
    posts = apply_mask("repeated", ~find_duplicates(posts))
    posts = apply_mask("no_content", pd.Series(compute_content_mask(posts["text"]), posts.index))
    posts = apply_mask("bot", ~find_bot_posts(posts, location_columns))
    # Classify before filtering, so that a post's type does not depend on the filters.
    posts = posts.rename(columns={"kind": "kind_original"}).assign(kind=classify_post_types(posts))
    region_columns = ("province", *location_columns)
    has_region_filter = any(get_column(posts, item.column) in region_columns for item in filters.conditions)
    for reason, keep_mask in list(filters.compute_masks(posts)):
        posts = apply_mask(reason, keep_mask[posts.index])
    return Selection(
        posts.reset_index(drop=True), +excluded_counts, nicknames, read_report, has_region_filter
    )


def _add_standard_columns(frame: pd.DataFrame) -> pd.DataFrame:
    posts = frame.reset_index(drop=True)
    posts.attrs = {}  # pandas deep-copies attrs in every operation
    posts["text"] = posts["text"].astype("str").fillna("").str.strip()
    posts["time"] = pd.to_datetime(posts.get("time", pd.Series(pd.NaT, posts.index)))
    if posts["time"].dt.tz:
        posts["time"] = posts["time"].dt.tz_convert("Asia/Shanghai").dt.tz_localize(None)
    posts["province"] = posts.get("province", pd.Series(None, posts.index)).astype("str")
    posts["source_file"] = posts.get("source_file", "")
    return posts


def list_nickname_columns(posts: pd.DataFrame) -> list[str]:
    """Return the columns of `posts` whose values identify an account."""
    return [
        name
        for name in posts
        if _NICKNAME_HEADER.fullmatch(normalize_header(str(name)))
        or ((header := classify_header(str(name))) and header.role == "author")
    ]


def list_nicknames(posts: pd.DataFrame) -> list[str]:
    """Return the distinct values of each of `list_nickname_columns`."""
    columns = (posts[column].dropna().astype("str") for column in list_nickname_columns(posts))
    return [nickname for column in columns for nickname in column.unique().tolist()]


def get_sources(posts: pd.DataFrame) -> pd.Series:
    """Return each post's search keyword, or else the path of its file without digits."""
    paths = posts["source_file"].astype("str").str.replace(r"[-_. ]*\d+[年月日]?", "", regex=True)
    keyword_columns = [name for name in posts if normalize_header(str(name)) in _KEYWORD_HEADERS]
    return posts[keyword_columns[0]].astype("str").fillna(paths) if keyword_columns else paths


def select_analysis_posts(posts: pd.DataFrame, include_news: bool) -> pd.DataFrame:
    """Return the personal posts, or all posts if `include_news` is set or none is personal."""
    personal_posts = posts[posts["kind"] == "personal"]
    return posts if include_news or personal_posts.empty else personal_posts
