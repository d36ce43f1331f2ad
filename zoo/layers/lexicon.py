"""Sentiment lexicon weights for an encoder's tokens."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.lookup import create_lookup_table
from zoo.packed import get_segment_ids


@keras.saving.register_keras_serializable("zoo")
class LexiconWeights(keras.Layer):
    """Returns the lexicon weight of the word that contains each token; 1 for other words and special tokens.

    The inputs are the outputs of `Segmenter`, then the lengths and offsets of a `SubwordTokenizer`.

    Args:
        entries: One `word<TAB>weight` per line.
        terms: The lexicon's terms of use.
    """

    def __init__(self, entries: str, terms: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.entries, self.terms = entries, terms
        weights = self.word_weights
        self.table = create_lookup_table(list(weights), np.array(list(weights.values()), np.float32), 1.0)
        self.built = True

    @property
    def word_weights(self) -> dict[str, float]:
        """The weight of each word in the lexicon."""
        rows = (line.split("\t") for line in self.entries.split("\n"))
        return {word: float(weight) for word, weight in rows}

    def call(
        self,
        words: tf.Tensor,
        word_lengths: tf.Tensor,
        word_offsets: tf.Tensor,
        token_lengths: tf.Tensor,
        token_offsets: tf.Tensor,
    ) -> tf.Tensor:
        word_indices = align_tokens_to_words(word_lengths, word_offsets, token_lengths, token_offsets)
        return tf.gather(tf.concat([[1.0], self.table.lookup(words)], 0), word_indices + 1)

    def compute_output_spec(self, *_: keras.KerasTensor, **__: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None,), "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"entries": self.entries, "terms": self.terms}


def align_tokens_to_words(
    word_lengths: tf.Tensor, word_offsets: tf.Tensor, token_lengths: tf.Tensor, token_offsets: tf.Tensor
) -> tf.Tensor:
    """Return the index of the packed word in which each token starts, or -1 for `[CLS]` and `[SEP]`."""

    def compute_sort_keys(lengths: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
        return tf.cast(get_segment_ids(lengths), tf.int64) * 2**32 + tf.cast(offsets, tf.int64)

    word_keys = compute_sort_keys(word_lengths, word_offsets)
    token_keys = compute_sort_keys(token_lengths, token_offsets)
    return tf.where(token_offsets < 0, -1, tf.searchsorted(word_keys, token_keys, side="right") - 1)
