"""Convolution over packed sequences."""

from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape, get_positions, get_segment_ids, project_values


@keras.saving.register_keras_serializable("zoo")
class Convolution(keras.Layer):
    """Applies `Conv1D(filters, width, padding="same", activation="relu")` to each sequence separately."""

    def __init__(self, filters: int, width: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters, self.width = filters, width

    def build(self, values_shape: Shape) -> None:
        self.kernel = self.add_weight((self.width, values_shape[-1], self.filters), name="kernel")
        self.bias = self.add_weight((self.filters,), "zeros", name="bias")

    def call(self, values: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        # One matmul gives each token's term in every window that covers it; a segment sum adds the terms.
        kernel = tf.reshape(tf.transpose(self.kernel, [1, 0, 2]), [-1, self.width * self.filters])
        terms = tf.reshape(project_values(values, kernel), [-1, self.filters])
        token_count, offsets = tf.shape(values)[0], (self.width - 1) // 2 - tf.range(self.width)
        positions = get_positions(lengths)[:, None] + offsets
        in_bounds = (positions >= 0) & (positions < tf.gather(lengths, get_segment_ids(lengths))[:, None])
        # Terms outside their sequence are summed into an extra last row, which is discarded.
        window_ids = tf.where(in_bounds, tf.range(token_count)[:, None] + offsets, token_count)
        sums = tf.math.unsorted_segment_sum(terms, tf.reshape(window_ids, [-1]), token_count + 1)[:-1]
        return tf.nn.relu(tf.nn.bias_add(sums, self.bias))

    def compute_output_shape(self, values_shape: Shape) -> Shape:
        return None, self.filters

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "width": self.width}
