"""Classifying posts as personal, news or advert.

`apply_certain_rules` uses evidence that is not in a post's wording: its author and its copies.
`predict_post_types` applies a linear model to the wording alone, and `classify_post_types` combines the two.
"""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_builders import markup
from data_builders.posts.headers import classify_header
from keras_senti.preprocessing.post_type_features import extract_features

POST_TYPES = ["personal", "news", "advert"]
MIN_DUPLICATE_LENGTH = 30  # characters without markup; different people seldom type so many identically
MIN_DUPLICATE_COUNT = 3
WEIGHTS_PATH = Path(__file__).with_name("post_type_weights.npz")

# Removing only the `@domain` of an e-mail address would hide the rest of it from redaction.
_MENTION_OR_EMAIL = f"[-+._0-9A-Za-z]+@[-0-9A-Za-z]+\\.[-.0-9A-Za-z]+|{markup.MENTION}"
_MARKUP = "|".join([markup.URL, markup.HASHTAG, _MENTION_OR_EMAIL, markup.EMOTICON, markup.BOILERPLATE])
_NEWSROOM = "(?:日报|晚报|晨报|都市报|时报|新闻|新闻网|电视台|广播|融媒体?|发布|公安|警方|消防|共青团)$"
_BOT_NICKNAMES = ["评论罗伯特", "微博智搜", "微博抽奖平台", "AI视频小助理"]
_BOT_LOCATION = "AI ?生成"  # shown instead of an IP region


def _replace_pattern(texts: pd.Series, pattern: str, replacement: str) -> pd.Series:
    # `Series.str.replace` runs a pattern that contains `$` with `re` if any text has a newline, which is
    # over ten times slower than RE2, and quadratic for `markup.CAPTION`.
    replaced = pc.replace_substring_regex(pa.array(texts.astype("str")), pattern, replacement)
    return pd.Series(replaced, texts.index, "str", texts.name)


def strip_captions(texts: pd.Series) -> pd.Series:
    """Return `texts` without video, map and truncation captions."""
    return _replace_pattern(texts, markup.CAPTION, markup.CAPTION_REPLACEMENT)


def strip_markup(texts: pd.Series) -> pd.Series:
    """Return `texts` without URLs, hashtags, mentions, emoticons and captions."""
    return _replace_pattern(strip_captions(texts), _MARKUP, " ").str.strip()


def strip_reposted_text(texts: pd.Series) -> pd.Series:
    """Return each text up to its first `//@name:`, so that a remark on a headline is not taken for news."""
    return texts.str.replace(f"(?s)(.){markup.REPOST}.*", r"\1", regex=True)


def find_bot_posts(posts: pd.DataFrame, location_columns: Iterable[str] = ()) -> pd.Series:
    """Return the mask of the posts that a platform's bot wrote, by their nickname or raw location."""
    bot_mask = pd.Series(False, posts.index)
    for name, column in posts.items():
        role = header.role if (header := classify_header(str(name))) else None
        if role == "author":
            bot_mask |= column.isin(_BOT_NICKNAMES)
        elif role in ("ip", "region", "source") or name in location_columns:
            bot_mask |= column.astype("str").str.contains(_BOT_LOCATION, na=False)
    return bot_mask


def apply_certain_rules(posts: pd.DataFrame, author_texts: pd.Series) -> pd.Series:
    """Return "news" for a newsroom's post, "advert" for a long text with many copies, and else missing."""
    plain_texts = _replace_pattern(author_texts, f"{_MARKUP}|{markup.MAP_CAPTION}|{markup.WHITESPACE}", "")
    copy_counts = plain_texts.groupby(plain_texts).transform("size")
    is_copied = (plain_texts.str.len() >= MIN_DUPLICATE_LENGTH) & (copy_counts >= MIN_DUPLICATE_COUNT)
    post_types = pd.Series("advert", posts.index).where(is_copied)
    if "author" not in posts:
        return post_types
    return post_types.mask(posts["author"].astype("str").str.contains(_NEWSROOM, na=False), "news")


@functools.cache
def load_weights() -> tuple[np.ndarray, np.ndarray]:
    """Return the bundled `kernel`, of shape `[BUCKET_COUNT, 2]`, and `bias`, for news and adverts."""
    with np.load(WEIGHTS_PATH, allow_pickle=False) as arrays:
        return arrays["kernel"].astype(np.float32), arrays["bias"]


def compute_logits(author_texts: pd.Series, kernel: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Return logits of shape `[post_count, 3]`, in the order of `POST_TYPES`.

    A text with no Chinese wording, on which the model has no evidence, can only be personal. A text with a
    headline can only be news or an advert. The logit of an excluded type is `-inf`.
    """
    logits = [np.empty((0, len(POST_TYPES)))]
    for batch in extract_features(author_texts):
        ngram_sums = np.add.reduceat(kernel.take(batch.ngram_buckets, axis=0), batch.ngram_offsets)
        attribute_sums = kernel[batch.attribute_buckets].sum(axis=1)
        other_logits = ngram_sums * batch.ngram_scales[:, None] + attribute_sums + bias
        other_logits[~batch.chinese_mask] = -np.inf
        personal_logits = np.where(batch.headline_mask & batch.chinese_mask, -np.inf, 0)
        logits.append(np.column_stack([personal_logits, other_logits]))
    return np.concatenate(logits)


def predict_post_types(author_texts: pd.Series) -> pd.Series:
    """Return the bundled model's post type for each text."""
    class_ids = compute_logits(author_texts, *load_weights()).argmax(axis=1)
    return pd.Series(np.take(POST_TYPES, class_ids), author_texts.index)


def classify_post_types(
    posts: pd.DataFrame, predict: Callable[[pd.Series], pd.Series] = predict_post_types
) -> pd.Categorical:
    """Return one of `POST_TYPES` per post. `predict` decides where no certain rule applies."""
    author_texts = strip_reposted_text(posts["text"])
    certain_types, predicted_types = apply_certain_rules(posts, author_texts), predict(author_texts)
    # Copies show only that a post is not personal: a syndicated headline is still news.
    post_types = certain_types.fillna(predicted_types).mask(predicted_types == "news", "news")
    return pd.Categorical(post_types, categories=POST_TYPES)
