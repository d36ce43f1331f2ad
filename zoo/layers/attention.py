"""Additive attention over packed sequences, and per-token scaling."""

from typing import cast

import keras
import tensorflow as tf

from zoo.packed import Shape, compute_segment_softmax, get_segment_ids, project_values


@keras.saving.register_keras_serializable("zoo")
class AttentionWeights(keras.Layer):
    """Computes `softmax(tanh(W h + b) . u)` over each sequence's vectors `h`: a float32 weight per token."""

    def build(self, values_shape: Shape) -> None:
        hidden_size = values_shape[-1]
        self.kernel = self.add_weight((hidden_size, hidden_size), name="kernel")
        self.bias = self.add_weight((hidden_size,), "zeros", name="bias")
        self.context = self.add_weight((hidden_size, 1), name="context")

    def call(self, values: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        hidden = tf.tanh(tf.nn.bias_add(project_values(values, self.kernel), self.bias))
        logits = tf.reshape(tf.cast(project_values(hidden, self.context), tf.float32), [-1])
        return compute_segment_softmax(logits, lengths)[0]

    def compute_output_spec(self, values: keras.KerasTensor, lengths: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None,), "float32")


@keras.saving.register_keras_serializable("zoo")
class Weighted(keras.Layer):
    """Multiplies each token's vector by its weight and, if `lengths` is given, by its sequence's length."""

    def call(self, values: tf.Tensor, weights: tf.Tensor, lengths: tf.Tensor | None = None) -> tf.Tensor:
        if lengths is not None:
            weights *= tf.cast(tf.gather(lengths, get_segment_ids(lengths)), weights.dtype)
        return values * weights[:, None]

    def compute_output_shape(self, values_shape: Shape) -> Shape:
        return values_shape


@keras.saving.register_keras_serializable("zoo")
class Directions(keras.Layer):
    """Splits a bidirectional layer's output into its forward and backward halves."""

    def call(self, values: tf.Tensor) -> tuple[tf.Tensor, ...]:
        return tuple(tf.split(values, 2, axis=-1))

    def compute_output_shape(self, values_shape: Shape) -> tuple[Shape, ...]:
        return ((None, cast(int, values_shape[-1]) // 2),) * 2
