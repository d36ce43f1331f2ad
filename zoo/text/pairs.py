"""BERT's input for sentence pairs: each post with each of a fixed list of second sentences."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.keras_compat import register_call_context_args
from zoo.packed import get_positions, get_segment_ids
from zoo.text.wordpiece import WordPiece


@keras.saving.register_keras_serializable("zoo")
class SentencePairs(WordPiece):
    """Maps cleaned posts to packed `[CLS] post [SEP] second [SEP]` ids, lengths and token type ids.

    `seconds` are the second sentences. The fourth output, of shape `[batch, len(seconds)]`, marks the pairs
    that were built: those of the call-context argument `pair_mask`, or all. A pair longer than `max_length`
    loses tokens from its longer sentence.
    """

    def __init__(self, vocabulary: str, max_length: int, seconds: Sequence[str], **kwargs: Any) -> None:
        super().__init__(vocabulary, max_length, **kwargs)
        self.seconds = list(seconds)
        with tf.init_scope():
            self.second_ids, self.second_lengths = map(
                np.array, self._encode_text(tf.constant(self.seconds))[:2]
            )
        self.token_budget = max_length - 3
        max_second_length = int(self.second_lengths.max() - 2)
        self.window_size = max(self.token_budget - max_second_length, self.token_budget // 2)
        self.seed_generator = keras.random.SeedGenerator()
        register_call_context_args(self, "pair_mask")

    def call(self, text: tf.Tensor, pair_mask: tf.Tensor | None = None) -> tuple[tf.Tensor, ...]:
        ids, lengths, _ = super().call(text)
        if pair_mask is None:
            pair_mask = tf.ones([tf.size(text), len(self.seconds)], tf.bool)
        post_indices, second_indices = tf.unstack(tf.cast(tf.where(pair_mask), tf.int32), 2, axis=1)
        first_sizes = tf.gather(lengths, post_indices) - 2
        second_sizes = tf.gather(self.second_lengths, second_indices) - 2
        # If the budget is odd, the longer sentence keeps the extra token.
        half_budget = (self.token_budget + tf.cast(first_sizes > second_sizes, tf.int32)) // 2
        first_sizes = tf.minimum(first_sizes, tf.maximum(self.token_budget - second_sizes, half_budget))
        pair_lengths = first_sizes + tf.minimum(second_sizes, self.token_budget - first_sizes) + 3

        pair_indices, positions = get_segment_ids(pair_lengths), get_positions(pair_lengths)
        sep_positions = tf.gather(first_sizes, pair_indices) + 1  # of the first [SEP]
        in_first = positions < sep_positions
        sentence_starts = tf.cumsum(tf.concat([lengths, self.second_lengths], 0), exclusive=True)
        sentence_indices = tf.where(
            in_first,
            tf.gather(post_indices, pair_indices),
            tf.gather(second_indices, pair_indices) + tf.size(text),
        )
        sentence_positions = tf.where(in_first, positions, positions - sep_positions)
        source_indices = tf.gather(sentence_starts, sentence_indices) + sentence_positions
        ids = tf.gather(tf.concat([ids, self.second_ids], 0), source_indices)
        is_sep = (positions == sep_positions) | (positions == tf.gather(pair_lengths, pair_indices) - 1)
        token_type_ids = tf.cast(positions > sep_positions, tf.int32)
        return tf.where(is_sep, self.sep_id, ids), pair_lengths, token_type_ids, pair_mask

    def sample_pairs(self, required_mask: tf.Tensor, fraction: float) -> tuple[tf.Tensor, tf.Tensor]:
        """Select the pairs of `required_mask`, and each other pair with probability `fraction`.

        Returns:
            The `pair_mask` call argument, and the importance weights that keep the loss unbiased.
        """
        batch_size = tf.shape(required_mask)[0]
        # The model replaces an empty batch with one empty post, so the mask has at least one row.
        required_mask = tf.pad(required_mask, [[0, 1 - tf.minimum(batch_size, 1)], [0, 0]])
        samples = keras.random.uniform(tf.shape(required_mask), seed=self.seed_generator, dtype="float32")
        sampled_mask = required_mask | (samples < fraction)
        # The encoder needs at least one pair; a pair added for that reason has weight 0.
        pair_mask = sampled_mask | (~tf.reduce_any(sampled_mask) & (samples == tf.reduce_min(samples)))
        weights = tf.where(required_mask, 1.0, tf.cast(sampled_mask, tf.float32) / fraction)
        return pair_mask, weights[:batch_size]

    def compute_output_spec(self, text: keras.KerasTensor) -> tuple[keras.KerasTensor, ...]:
        return *super().compute_output_spec(text), keras.KerasTensor((None, len(self.seconds)), "bool")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"seconds": self.seconds}
