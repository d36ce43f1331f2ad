"""Arithmetic on the sparse gradients of embedding tables."""

import tensorflow as tf

type Gradient = tf.Tensor | tf.IndexedSlices


def sum_duplicate_rows(gradient: tf.IndexedSlices) -> tf.IndexedSlices:
    """Return `gradient` with one row per index. A lookup's gradient has one row per occurrence."""
    indices, segment_ids = tf.unique(tf.cast(gradient.indices, tf.int32))
    values = tf.math.unsorted_segment_sum(gradient.values, segment_ids, tf.size(indices))
    return tf.IndexedSlices(values, indices, gradient.dense_shape)


def add_gradients(first: Gradient | None, second: Gradient | None) -> Gradient | None:
    """Return the sum of two gradients of one variable, which stays sparse if both are."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, tf.IndexedSlices) and isinstance(second, tf.IndexedSlices):
        values = tf.concat([first.values, second.values], 0)
        return tf.IndexedSlices(values, tf.concat([first.indices, second.indices], 0), first.dense_shape)
    return tf.add(first, second)
