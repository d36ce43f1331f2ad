"""Bin packing of sequences into the rectangular rows that self-attention needs."""

import keras
import tensorflow as tf

from zoo.packed import get_positions, get_segment_ids

_MASKED_LOGIT = -1e4  # zero after a softmax, and finite in float16


@keras.saving.register_keras_serializable("zoo")
class AttentionRows(keras.Layer):
    """Packs sequences into rows as long as the longest one, by first-fit decreasing.

    Attention costs `row_count * row_length ** 2`, so short sequences share a row. The outputs are:

    - `packed_indices`, `[token_count, 2]`: each token's row and column;
    - `token_indices`, `[row_count, row_length]`: the token in each cell, or -1;
    - `attention_bias`, `[row_count, 1, row_length, row_length]`: masks attention across sequences.
    """

    @staticmethod
    def _pack_sequences(lengths: tf.Tensor, row_length: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the token count of each row, and each sequence's start in the flattened rows."""
        order = tf.argsort(lengths, direction="DESCENDING")
        indices = tf.range(tf.size(lengths))

        def pack_sequence(step: tf.Tensor, row_sizes: tf.Tensor, starts: tf.Tensor) -> tuple[tf.Tensor, ...]:
            length = lengths[order[step]]
            row = tf.reduce_min(tf.where(row_sizes + length <= row_length, indices, step))
            starts = tf.where(indices == order[step], row * row_length + row_sizes[row], starts)
            return step + 1, tf.where(indices == row, row_sizes + length, row_sizes), starts

        zeros = tf.zeros_like(lengths)
        _, row_sizes, starts = tf.while_loop(
            lambda step, *_: step < tf.size(lengths), pack_sequence, (0, zeros, zeros)
        )
        return row_sizes, starts

    def call(self, lengths: tf.Tensor) -> tuple[tf.Tensor, ...]:
        with tf.device("CPU"):  # on a GPU, each iteration would copy between host and device
            row_length = (tf.reduce_max(lengths) + 7) // 8 * 8  # bucketed, for the reason in `pad_rows`
            row_sizes, starts = self._pack_sequences(lengths, row_length)
        segment_ids = get_segment_ids(lengths)
        flat_indices = tf.gather(starts, segment_ids) + get_positions(lengths)
        packed_indices = tf.stack([flat_indices // row_length, flat_indices % row_length], axis=1)
        shape = [tf.math.count_nonzero(row_sizes, dtype=tf.int32), row_length]
        token_indices = tf.scatter_nd(packed_indices, tf.range(tf.size(segment_ids)) + 1, shape) - 1
        cell_segment_ids = tf.scatter_nd(packed_indices, segment_ids + 1, shape)
        cross_sequence_mask = cell_segment_ids[:, None, :, None] != cell_segment_ids[:, None, None, :]
        return packed_indices, token_indices, tf.cast(cross_sequence_mask, self.compute_dtype) * _MASKED_LOGIT

    def compute_output_spec(self, lengths: keras.KerasTensor) -> tuple[keras.KerasTensor, ...]:
        return (
            keras.KerasTensor((None, 2), "int32"),
            keras.KerasTensor((None, None), "int32"),
            keras.KerasTensor((None, 1, None, None), self.compute_dtype),
        )
