"""Character ids and hashed character n-grams, which need no dictionary and no corpus."""

import functools
import string
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.text.tokenizer import Tokenizer

_CODE_POINT_COUNT = 0x20000  # emoji lie below this code point
_HASH_MULTIPLIERS = (1_000_000_007, 998_244_353, 715_827_883)


@functools.cache
def get_common_characters() -> str:
    """Return ASCII without uppercase letters, Chinese punctuation, and GB 2312's 6,763 Han characters."""
    codes = (bytes([row, cell]) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    han = "".join(code.decode("gb2312", errors="ignore") for code in codes)
    return " " + string.digits + string.ascii_lowercase + string.punctuation + "。、·《》【】「」" + han


@keras.saving.register_keras_serializable("zoo")
class CharacterIds(Tokenizer):
    """Maps cleaned posts to packed character ids, the post index of each id, and the posts' lengths.

    Id 0 is a blank. Each post ends in a blank and follows a margin of blanks whose post index is -1, so
    a layer that looks back no further than the margin never reads another post, and needs no mask.

    Args:
        alphabet: The characters that have an id of their own, starting at 1.
        spare: The number of ids into which all other characters are hashed.
        margin: The number of blanks before each post.
        limit: The maximum number of characters read from a post.
    """

    def __init__(self, alphabet: str, spare: int, margin: int, limit: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.alphabet, self.spare, self.margin, self.limit = alphabet, spare, margin, limit
        self.window_size = self.max_length = limit
        self.size = 1 + len(alphabet) + spare
        self.ids = 1 + len(alphabet) + np.arange(_CODE_POINT_COUNT, dtype=np.int32) % spare
        self.ids[[0, *map(ord, alphabet)]] = range(1 + len(alphabet))
        self.built = True

    def call(self, text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        # Cleaning removes NUL, so it can encode the blank.
        text = tf.strings.substr(text, 0, self.limit, unit="UTF8_CHAR")
        padded = tf.strings.join(["\0" * self.margin, text, "\0"])
        splits, codes = tf.raw_ops.UnicodeDecode(input=padded, input_encoding="UTF-8", Tsplits=tf.int32)
        ids = tf.gather(self.ids, tf.minimum(codes, _CODE_POINT_COUNT - 1))
        # The cumulative sum rises to the post's number at its first character, and returns to 0 at its end.
        numbers = tf.range(tf.size(text)) + 1
        bounds = tf.concat([splits[:-1] + self.margin, splits[1:]], 0)
        steps = tf.math.unsorted_segment_sum(tf.concat([numbers, -numbers], 0), bounds, tf.size(ids) + 1)
        return ids, tf.cumsum(steps)[:-1] - 1, splits[1:] - splits[:-1] - self.margin

    def get_token_offsets(self, text: tf.Tensor) -> tf.RaggedTensor:
        return tf.ragged.range(tf.strings.length(text, unit="UTF8_CHAR"))

    def compute_output_spec(self, text: keras.KerasTensor) -> tuple[keras.KerasTensor, ...]:
        return tuple(keras.KerasTensor((None,), "int32") for _ in range(3))

    def get_config(self) -> dict[str, Any]:
        names = "alphabet", "spare", "margin", "limit"
        return super().get_config() | {name: getattr(self, name) for name in names}


def _hash_ngrams(ids: tf.Tensor) -> list[tf.Tensor]:
    """Return the hashes of the unigram, bigram and trigram that end at each id."""
    padded = tf.cast(tf.pad(ids, [[2, 0]]), tf.int64) + 1
    unigrams = padded[2:] * _HASH_MULTIPLIERS[0]
    bigrams = unigrams + padded[1:-1] * _HASH_MULTIPLIERS[1]
    return [unigrams, bigrams, bigrams + padded[:-2] * padded[1:-1] * _HASH_MULTIPLIERS[2]]


@keras.saving.register_keras_serializable("zoo")
class HashedNgrams(keras.Layer):
    """Maps ids to `[3, token_count]`: the buckets of the unigram, bigram and trigram that end at each."""

    def __init__(self, buckets: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.buckets = buckets
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.stack(_hash_ngrams(ids)) % self.buckets

    def compute_output_spec(self, ids: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((3, None), "int64")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"buckets": self.buckets}


@keras.saving.register_keras_serializable("zoo")
class HashedBigrams(HashedNgrams):
    """Maps ids to `[token_count]`: the bucket of the bigram that ends at each."""

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return _hash_ngrams(ids)[1] % self.buckets

    def compute_output_spec(self, ids: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None,), "int64")
