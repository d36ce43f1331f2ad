"""Finding rows that record the same post again. The same text from different people is different posts."""

import pandas as pd

from data_builders import markup
from data_builders.posts.headers import classify_header
from keras_senti.preprocessing.post_types import MIN_DUPLICATE_LENGTH, strip_captions

# A crawler may save a post both truncated and complete, so texts with one id are compared by prefix.
_PREFIX_LENGTH = 40
# Hashtags are ignored, because different comments on one topic begin with the same ones.
_IGNORED_IN_PREFIX = "|".join([markup.URL, markup.HASHTAG, markup.BOILERPLATE, markup.WHITESPACE])


def find_duplicates(posts: pd.DataFrame) -> pd.Series:
    """Return the mask of the rows to drop, so that each post keeps its first complete record."""
    missing = pd.Series(None, posts.index, "str")
    posts = posts.assign(**{name: posts.get(name, missing) for name in ("post_id", "author", "parent_id")})
    is_marked = posts["repeated"].eq(True) if "repeated" in posts else False
    return _find_duplicates_by_id(posts) | _find_duplicates_by_content(posts) | is_marked


def _find_duplicates_by_id(posts: pd.DataFrame) -> pd.Series:
    has_shared_id = posts["post_id"].notna() & posts["post_id"].duplicated(keep=False)
    rows = posts.loc[has_shared_id, ["post_id", "author", "text"]]
    prefixes = (
        strip_captions(rows["text"]).str.replace(_IGNORED_IN_PREFIX, "", regex=True).str[:_PREFIX_LENGTH]
    )
    rows["prefix"] = prefixes.where(prefixes != "", rows["text"])
    # Nicknames change, so the author matters only for short texts, whose id may be the parent post's.
    authors = _fill_within_groups(rows, "author", ["post_id", "prefix"])
    rows["author"] = authors.where(prefixes.str.len() < MIN_DUPLICATE_LENGTH)
    rows = rows.sort_values("text", key=lambda texts: texts.str.contains(markup.TRUNCATION), kind="stable")
    return rows.duplicated(["post_id", "author", "prefix"]).reindex(posts.index, fill_value=False)


def _find_duplicates_by_content(posts: pd.DataFrame) -> pd.Series:
    # Hashing long texts is slow, so first narrow the rows by time and length.
    rows = posts[posts[["time"]].assign(length=posts["text"].str.len()).duplicated(keep=False)]
    # Among comments, an id column that the reader did not choose may be the parent's.
    id_columns = [] if posts["parent_id"].notna().any() else list(filter(_is_id_column, posts))
    identity_columns = [name for name in ["author", *id_columns] if name not in ("post_id", "parent_id")]
    record_columns = ["text", "time", "parent_id", *identity_columns]
    is_long = rows["text"].str.len() >= MIN_DUPLICATE_LENGTH
    is_identifiable = rows[identity_columns].notna().any(axis=1) | (
        is_long & rows["post_id"].isna() & rows["time"].notna()
    )
    # Masked nicknames coincide, so rows with different ids are different posts.
    rows = rows.assign(post_id=_fill_within_groups(rows, "post_id", record_columns))
    is_duplicate = is_identifiable & rows.duplicated([*record_columns, "post_id"])
    return is_duplicate.reindex(posts.index, fill_value=False)


def _is_id_column(name: str) -> bool:
    return (header := classify_header(str(name))) is not None and header.role in ("id", "user")


def _fill_within_groups(rows: pd.DataFrame, column: str, keys: list[str]) -> pd.Series:
    """Return `column` with missing values filled from equal rows, since one of two files may lack it."""
    return rows[column].fillna(rows.groupby(keys, dropna=False)[column].transform("first"))
