"""Packed sequences: a batch concatenated along the token axis, so that no compute is spent on padding."""

from typing import NamedTuple

import keras
import tensorflow as tf

type Shape = tuple[int | None, ...]


class Packed(NamedTuple):
    """A batch of concatenated sequences. No sequence is empty."""

    values: keras.KerasTensor  # [token_count, ...]
    lengths: keras.KerasTensor  # [batch]


def get_segment_ids(lengths: tf.Tensor) -> tf.Tensor:
    """Return the index of each token's sequence."""
    return tf.searchsorted(tf.cumsum(lengths), tf.range(tf.reduce_sum(lengths)), side="right")


def get_positions(lengths: tf.Tensor) -> tf.Tensor:
    """Return each token's position within its sequence."""
    starts = tf.cumsum(lengths, exclusive=True)
    return tf.range(tf.reduce_sum(lengths)) - tf.gather(starts, get_segment_ids(lengths))


def count_ids(ids: tf.Tensor, min_size: int | None = None) -> tf.Tensor:
    """Return the number of occurrences of each id, from 0 to the largest one or to `min_size - 1`."""
    with tf.device("CPU"):  # the GPU kernel raises an error when op determinism is enabled
        return tf.math.bincount(ids, minlength=min_size)


def pad_rows(values: tf.Tensor) -> tf.Tensor:
    """Append zero rows to `[token_count, size]` values, up to a bucket size (at most 3% more, past 256).

    oneDNN compiles and caches a kernel of several megabytes for each matmul shape, so memory would
    otherwise grow with each new token count.
    """
    token_count = tf.shape(values)[0]
    multiples = tf.constant([2**power for power in range(3, 24)])
    multiple = tf.reduce_max(tf.where(32 * multiples <= token_count, multiples, multiples[0]))
    return tf.pad(values, [[0, -token_count % multiple], [0, 0]])


def project_values(values: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """Return `values @ kernel` for packed values, computed on a bucketed shape."""
    return tf.matmul(pad_rows(values), kernel)[: tf.shape(values)[0]]


def compute_segment_softmax(logits: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Return the softmax of packed `logits` within each sequence, and each sequence's log-sum-exp."""
    segment_ids, batch_size = get_segment_ids(lengths), tf.size(lengths)
    maxima = tf.stop_gradient(tf.math.unsorted_segment_max(logits, segment_ids, batch_size))
    exponentials = tf.exp(logits - tf.gather(maxima, segment_ids))
    sums = tf.math.unsorted_segment_sum(exponentials, segment_ids, batch_size)
    return exponentials / tf.gather(sums, segment_ids), maxima + tf.math.log(sums)


@keras.saving.register_keras_serializable("zoo")
class FirstToken(keras.Layer):
    """Selects the first vector of each sequence."""

    def call(self, values: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        return tf.gather(values, tf.cumsum(lengths, exclusive=True))

    def compute_output_shape(self, values_shape: Shape) -> Shape:
        return values_shape
