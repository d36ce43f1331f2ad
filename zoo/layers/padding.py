"""Conversion of packed sequences to the padded layout of stock Keras layers."""

import keras
import tensorflow as tf

from zoo.packed import get_positions, get_segment_ids


@keras.saving.register_keras_serializable("zoo")
class PadSequences(keras.Layer):
    """Maps `[values, lengths]` to `[batch, length, hidden_size]` values and their boolean padding mask.

    `length` is that of the batch's longest sequence, and padding is zeros on the right. The values carry
    the mask, so layers that support masking ignore the padding.
    """

    def call(self, inputs: list[tf.Tensor]) -> list[tf.Tensor]:
        values, lengths = inputs
        indices = tf.stack([get_segment_ids(lengths), get_positions(lengths)], axis=1)
        shape = [tf.size(lengths), tf.reduce_max(lengths), values.shape[-1]]
        return [tf.scatter_nd(indices, values, shape), tf.sequence_mask(lengths)]

    def compute_mask(self, inputs: list[tf.Tensor], mask: object = None) -> list[tf.Tensor | None]:
        _, lengths = inputs
        if isinstance(lengths, keras.KerasTensor):
            return [keras.KerasTensor((None, None), "bool"), None]
        return [tf.sequence_mask(lengths), None]

    def compute_output_spec(self, inputs: list[keras.KerasTensor]) -> list[keras.KerasTensor]:
        values, _ = inputs
        padded = keras.KerasTensor((None, None, values.shape[-1]), self.compute_dtype)
        return [padded, keras.KerasTensor((None, None), "bool")]
