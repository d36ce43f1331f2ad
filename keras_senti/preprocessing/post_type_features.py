"""The features of the post type model, shared by training and inference.

The bundled weights depend on every definition here. After a change, run
`scripts/pretraining/train_post_types.py` again.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_builders import markup
from data_builders.characters import load_simplification_table

_BUCKET_BITS = 19
BUCKET_COUNT = 1 << _BUCKET_BITS
_MAX_RAW_LENGTH = 400  # characters with markup
_MAX_LENGTH = 200  # characters without markup; few training posts are longer
_BATCH_SIZE = 1 << (32 - _BUCKET_BITS)  # bounds memory; a row index and a bucket share one uint32
_BLOCK_SIZE = 8 * _BATCH_SIZE  # posts per call of RE2 on `_NOISE`, whose automaton is slow to build
_OPENING_LENGTH = 4
_MULTIPLIER = np.uint32(2654435761)  # Knuth's multiplicative hash
_TERMINATOR = "\x03"

# Every post of a crawl may have the same hashtag, so weights on hashtags could exclude a whole topic.
_NOISE = "(?i)" + "|".join(
    [
        markup.URL,
        markup.REPLY,
        markup.REPOST,
        markup.MENTION,
        markup.HASHTAG,
        markup.BOILERPLATE,
        markup.WHITESPACE,
    ]
)
_NEWS_TAG = "(?:[快资简]讯|[通播快日]报|[公通预]告|通知|提[醒示]|辟谣|[新要]闻|突发|最新|速递|头条|发布|预警)"
# People also bracket emoticons and asides, as in 气死我了【怒】 and 【吐槽】, but those are short.
# A headline that consists of a hashtag is empty here.
_HEADLINE = f"^【[^】]{{5}}|^[^【]{{0,29}}【(?:】|[^】]{{8}}|[^】]{{0,4}}{_NEWS_TAG})"
_SOURCE_TAG = "^【[^】]{2}"  # as in 【环球网】
_MIN_ARTICLE_LENGTH = 100
# Calls to action only: people also complain about coupons, postage and prices.
_SALES_PITCH = (
    "(?i)(?:加|添加)我?(?:微信|薇信|v信|vx|wx)[:：]?[a-z0-9]|私信我?(?:下单|购买|订购|领取|咨询)"
    "|(?:点击|戳)(?:下方)?(?:链接)?(?:购买|下单|领取|领券|抢购)|领券(?:立减|下单|购买)|券后[价¥￥0-9]"
    "|(?:订购|抢购|招商|加盟)热线|(?:转发|关注)[^。！？!?]{0,12}抽[0-9一两三五十]+[位个名人]"
)


@dataclass(frozen=True)
class FeatureBatch:
    """The hashed binary features of a batch of posts.

    Attributes:
        ngram_buckets: The distinct buckets of each post's character unigrams and bigrams, concatenated.
        ngram_offsets: The start of each post in `ngram_buckets`. Every post has at least one bucket.
        ngram_scales: The value of each post's n-gram features, which decreases with its length.
        attribute_buckets: Shape `[post_count, attribute_count]`: the buckets of the opening characters, the
            length, the hashtag count and the patterns. These features have the value 1.
        chinese_mask: Whether each post has a Chinese character outside its markup.
        headline_mask: Whether each post has a headline in 【】 near its start.
    """

    ngram_buckets: np.ndarray
    ngram_offsets: np.ndarray
    ngram_scales: np.ndarray
    attribute_buckets: np.ndarray
    chinese_mask: np.ndarray
    headline_mask: np.ndarray


def extract_features(texts: pd.Series) -> Iterator[FeatureBatch]:
    """Yield the features of `texts` in batches.

    URLs, mentions, hashtags and whitespace are removed, and characters are folded before hashing.
    """
    for block_start in range(0, len(texts), _BLOCK_SIZE):
        block = pa.array(texts.iloc[block_start : block_start + _BLOCK_SIZE].fillna(""), pa.large_string())
        block = pc.utf8_slice_codeunits(block, 0, _MAX_RAW_LENGTH)
        hashtag_counts = np.asarray(pc.count_substring_regex(block, "#")) // 2
        block = pc.utf8_slice_codeunits(pc.replace_substring_regex(block, _NOISE, ""), 0, _MAX_LENGTH)
        for start in range(0, len(block), _BATCH_SIZE):
            rows = slice(start, start + _BATCH_SIZE)
            yield _extract_batch(block[rows], hashtag_counts[rows])


def _extract_batch(texts: pa.Array, hashtag_counts: np.ndarray) -> FeatureBatch:
    lengths = np.asarray(pc.utf8_length(texts))
    # The terminator makes the bigrams at a post's boundaries independent of the adjacent posts.
    encoded_texts = (_TERMINATOR.join(texts.to_pylist()) + _TERMINATOR).encode("utf-32-le")
    codes = _build_folding_table().take(np.frombuffer(encoded_texts, "<u4"), mode="clip")
    unigrams = codes * _MULTIPLIER
    bigrams = _combine_hashes(np.roll(unigrams, 1), codes)

    row_keys = np.arange(len(texts), dtype=np.uint32) << _BUCKET_BITS
    keys = _get_buckets(np.stack([unigrams, bigrams])) | np.repeat(row_keys, lengths + 1)
    keys = np.sort(keys, axis=None)
    keys = keys[np.append(True, keys[1:] != keys[:-1])]  # several times as fast as np.unique

    headline_mask = np.asarray(pc.match_substring_regex(texts, _HEADLINE))
    starts = np.cumsum(lengths + 1) - (lengths + 1)
    attributes = np.column_stack(
        [
            *(codes[starts + np.minimum(index, lengths)] for index in range(_OPENING_LENGTH)),
            np.frexp((lengths + 1) ** 2)[1],  # two bins per doubling
            # One hashtag counts as none, because it may be the crawl's search term.
            np.clip(hashtag_counts, 1, 3),
            headline_mask,
            np.asarray(pc.match_substring_regex(texts, _SOURCE_TAG)) & (lengths >= _MIN_ARTICLE_LENGTH),
            pc.match_substring_regex(texts, _SALES_PITCH),
        ]
    ).astype(np.uint32)
    attribute_seeds = ~np.arange(attributes.shape[1], dtype=np.uint32) * _MULTIPLIER
    return FeatureBatch(
        ngram_buckets=keys & (BUCKET_COUNT - 1),
        ngram_offsets=np.searchsorted(keys, row_keys),
        ngram_scales=(lengths + 3) ** -0.5,
        attribute_buckets=_get_buckets(_combine_hashes(attribute_seeds, attributes)),
        chinese_mask=np.asarray(pc.match_substring_regex(texts, "[\u4e00-\u9fff]")),
        headline_mask=headline_mask,
    )


def _combine_hashes(hashes: np.ndarray, values: np.ndarray) -> np.ndarray:
    return ((hashes ^ (hashes >> 15)) + values) * _MULTIPLIER


def _get_buckets(hashes: np.ndarray) -> np.ndarray:
    return hashes >> (32 - _BUCKET_BITS)


@functools.cache
def _build_folding_table() -> np.ndarray:
    """Return the folded form of each code point up to the emoji: half-width and simplified.

    Every digit is folded to `0` and every Latin letter to `a`, so that ids and names share their weights.
    """
    table = np.arange(0x20000, dtype=np.uint32)
    replacements = load_simplification_table() | dict(zip("“”‘’…—–―", "\"\"''.---", strict=True))
    for source, replacement in replacements.items():
        if ord(source) < len(table):
            table[ord(source)] = ord(replacement)
    table[ord("！") : ord("～") + 1] -= ord("！") - ord("!")
    for first, last, replacement in ("A", "Z", "a"), ("a", "z", "a"), ("0", "9", "0"):
        table[(table >= ord(first)) & (table <= ord(last))] = ord(replacement)
    return table
