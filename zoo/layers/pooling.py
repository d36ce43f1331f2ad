"""Pooling of each packed sequence to one vector."""

from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape, get_segment_ids


@keras.saving.register_keras_serializable("zoo")
class Pooling(keras.Layer):
    """Reduces each sequence by `kind`: "max", "mean" or "sum"."""

    def __init__(self, kind: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kind = kind

    def call(self, values: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        reduce_segments = tf.math.unsorted_segment_max if self.kind == "max" else tf.math.unsorted_segment_sum
        # In float32, because a long sum saturates in half precision.
        pooled = reduce_segments(tf.cast(values, tf.float32), get_segment_ids(lengths), tf.size(lengths))
        if self.kind == "mean":
            pooled /= tf.cast(lengths, tf.float32)[:, None]
        return tf.cast(pooled, self.compute_dtype)

    def compute_output_shape(self, values_shape: Shape) -> Shape:
        return values_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"kind": self.kind}
