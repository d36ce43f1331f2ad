"""Each post's like count, from the crawler's columns."""

import re

import numpy as np
import pandas as pd

from data_builders.io.numbers import parse_count
from data_builders.posts.headers import COMMENT, classify_header


def read_likes(posts: pd.DataFrame) -> pd.Series:
    """Return each post's like count, or NaN. The files of a crawl may use different columns."""
    headers = {
        name: header for name in posts if (header := classify_header(str(name))) and header.role == "likes"
    }
    likes = pd.Series(np.nan, posts.index)
    for column in sorted(headers, key=lambda name: headers[name].entity != COMMENT):
        codes, values = pd.factorize(posts[column].astype("str"), use_na_sentinel=False)
        counts = pd.Series(
            np.array([_parse_like_count(value) for value in values], float)[codes], posts.index
        )
        if "parent_id" in posts and _is_parent_attribute(counts, posts["parent_id"]):
            counts = counts.where(posts["parent_id"].isna())
        likes = likes.fillna(counts)
    return likes


def _parse_like_count(value: object) -> int | None:
    """Parse a count as platforms display it, such as `1.2万`, `3.4w` or `10+`."""
    return parse_count(re.sub("[wW]$", "万", value.rstrip("+ "))) if isinstance(value, str) else None


def _is_parent_attribute(counts: pd.Series, parent_ids: pd.Series) -> bool:
    """Return whether `counts` repeats a parent post's value on each of its comments."""
    siblings = counts.groupby(parent_ids).agg(["count", "min", "max"]).query("count > 1")
    return bool(siblings["max"].any() and siblings["min"].equals(siblings["max"]))
