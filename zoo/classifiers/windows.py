"""Splitting posts longer than `max_length` into windows, and aggregating the windows' outputs."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from zoo.classifiers.batching import estimate_token_counts, split_batches
from zoo.layers.inspection import find_layers
from zoo.packed import get_positions, get_segment_ids
from zoo.text.cleaning import MAX_CHARACTERS, Clean
from zoo.text.tokenizer import Tokenizer

_SPLIT_BATCH_TOKENS = 500_000
# Texts of ASCII, Han, kana, punctuation and emoji, none of which normalizes to several tokens as Hangul does.
_ONE_TOKEN_PER_CHARACTER = (
    r"[\x00-\x7f\x{2010}-\x{201F}\x{2026}\x{3000}-\x{30FF}\x{4E00}-\x{9FFF}"
    r"\x{FF01}-\x{FF5E}\x{1F300}-\x{1FAFF}]*"
)


class Windows(NamedTuple):
    """The windows of a batch of posts. Each post has at least one, and its windows' weights sum to 1."""

    texts: tf.Tensor
    post_indices: tf.Tensor
    weights: tf.Tensor

    @classmethod
    def from_posts(cls, texts: tf.Tensor) -> Self:
        """Return one window per post."""
        return cls(texts, tf.range(tf.size(texts)), tf.ones(tf.shape(texts)))

    def aggregate(self, outputs: tf.Tensor) -> tf.Tensor:
        """Return one row per post: the mean of its windows' `outputs`, weighted by window length.

        For aspect probabilities, a mean would dilute an aspect that only one window mentions. The mention
        probability is therefore the maximum over windows, and it weights each window's polarity.
        """
        segments = self.post_indices, tf.maximum(tf.reduce_max(self.post_indices) + 1, 0)
        if len(outputs.shape) == 2:
            # A float32 sum over hundreds of windows would be off by 1e-5.
            terms = tf.cast(outputs * self.weights[:, None], tf.float64)
            return tf.cast(tf.math.unsorted_segment_sum(terms, *segments), tf.float32)
        unmentioned = tf.math.unsorted_segment_min(outputs[:, :, :1], *segments)
        polarity = tf.math.unsorted_segment_sum(outputs[:, :, 1:], *segments)
        polarity = tf.math.divide_no_nan(polarity, tf.reduce_sum(polarity, 2, keepdims=True))
        return tf.concat([unmentioned, (1 - unmentioned) * polarity], 2)


@dataclass(frozen=True)
class WindowSplitter:
    """Splits raw posts into disjoint windows. A post's first window is what a training step reads of it."""

    clean_layer: Clean
    tokenizer: Tokenizer

    @classmethod
    def from_model(cls, model: keras.Model) -> Self | None:
        """Return a splitter for the smallest tokenizer window, or None if `model` truncates nothing."""
        clean_layers = find_layers(model, Clean)
        tokenizers = find_layers(model, Tokenizer)  # type: ignore[type-abstract]
        tokenizer = min(tokenizers, key=lambda layer: layer.window_size, default=None)
        if not clean_layers or tokenizer is None or tokenizer.window_size >= MAX_CHARACTERS:
            return None
        return cls(clean_layers[0], tokenizer)

    def predict_batch(self, predict_windows: Callable[[tf.Tensor], tf.Tensor], texts: tf.Tensor) -> tf.Tensor:
        """Apply `predict_windows` to the windows of `texts`, and return one row per post."""
        windows = self.split_tensor(texts)
        return windows.aggregate(predict_windows(windows.texts))

    def split_tensor(self, texts: tf.Tensor) -> Windows:
        """Return the windows of a string tensor, in post order. This runs inside a graph."""
        candidate_mask = self._find_candidates(texts)
        return tf.cond(
            tf.reduce_any(candidate_mask),
            lambda: self._split_function(texts, candidate_mask),
            lambda: Windows.from_posts(texts),
        )

    def split_array(self, texts: np.ndarray) -> Windows:
        """Return the windows of encoded texts, in bounded memory. Each post's windows are in order."""
        candidate_mask = self._find_candidates(tf.constant(texts, tf.string)).numpy()
        short_indices, candidate_indices = np.flatnonzero(~candidate_mask), np.flatnonzero(candidate_mask)
        parts = [(short_indices, Windows.from_posts(tf.constant(texts[short_indices], tf.string)))]
        for batch in split_batches(estimate_token_counts(texts[candidate_indices]), _SPLIT_BATCH_TOKENS):
            indices = candidate_indices[batch]
            parts.append((indices, self.split_tensor(tf.constant(texts[indices], tf.string))))
        return Windows(
            tf.concat([windows.texts for _, windows in parts], 0),
            tf.concat([indices[windows.post_indices.numpy()] for indices, windows in parts], 0),
            tf.concat([windows.weights for _, windows in parts], 0),
        )

    def predict_array(
        self, predict_windows: Callable[[np.ndarray], np.ndarray], texts: np.ndarray
    ) -> np.ndarray:
        """Apply `predict_windows` to the windows of encoded `texts`, and return one row per post."""
        inverse_indices, distinct_texts = pd.factorize(texts)
        windows = self.split_array(distinct_texts)
        return windows.aggregate(predict_windows(windows.texts.numpy())).numpy()[inverse_indices]

    def _find_candidates(self, texts: tf.Tensor) -> tf.Tensor:
        """Return a mask of the posts that may exceed one window, without the cost of tokenizing them."""
        max_token_counts = tf.where(
            tf.strings.regex_full_match(texts, _ONE_TOKEN_PER_CHARACTER),
            tf.strings.length(texts, unit="UTF8_CHAR"),
            tf.strings.length(texts),
        )
        return max_token_counts >= self.tokenizer.window_size  # a tokenizer may prefix one word-start token

    @functools.cached_property
    def _split_function(self) -> Callable[[tf.Tensor, tf.Tensor], Windows]:
        # Traced even for eager callers: the segmenter's loop takes one step per character of a clause.
        signature = tf.TensorSpec([None], tf.string), tf.TensorSpec([None], tf.bool)
        return tf.function(self._split_candidates, autograph=False).get_concrete_function(*signature)

    def _split_candidates(self, raw_texts: tf.Tensor, candidate_mask: tf.Tensor) -> Windows:
        texts = self.clean_layer(tf.where(candidate_mask, raw_texts, ""))
        post_count, window_size = tf.size(texts), self.tokenizer.window_size
        offsets = self.tokenizer.get_token_offsets(texts)
        # A window starts at the first character of each post, and at every `window_size`-th token.
        window_counts = tf.maximum(-(-tf.cast(offsets.row_lengths(), tf.int32) // window_size), 1)
        post_indices, window_indices = get_segment_ids(window_counts), get_positions(window_counts)
        token_indices = (
            tf.gather(tf.cast(offsets.row_splits, tf.int32), post_indices) + window_indices * window_size
        )
        starts = tf.gather(tf.pad(offsets.values, [[0, 1]]), token_indices) * tf.sign(window_indices)

        splits, codes = tf.raw_ops.UnicodeDecode(input=texts, input_encoding="UTF-8", Tsplits=tf.int32)
        boundaries = tf.concat([tf.gather(splits, post_indices) + starts, splits[-1:]], 0)
        lengths = tf.cast(tf.maximum(boundaries[1:] - boundaries[:-1], 1), tf.float32)
        weights = lengths / tf.gather(
            tf.math.unsorted_segment_sum(lengths, post_indices, post_count), post_indices
        )
        windows = tf.raw_ops.UnicodeEncode(
            input_values=codes, input_splits=boundaries, output_encoding="UTF-8"
        )
        # The model cleans its input, and cleaning is not idempotent, so an unsplit post stays raw.
        return Windows(
            tf.where(weights == 1, tf.gather(raw_texts, post_indices), windows), post_indices, weights
        )
