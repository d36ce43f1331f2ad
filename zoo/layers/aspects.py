"""Layers that produce logits with an aspect axis."""

from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape, compute_segment_softmax, get_segment_ids, project_values


@keras.saving.register_keras_serializable("zoo")
class ByAspect(keras.Layer):
    """Scatters the logits of the pairs in `pair_mask` to `[batch, aspect_count, class_count]`, else 0."""

    def call(self, logits: tf.Tensor, pair_mask: tf.Tensor) -> tf.Tensor:
        shape = [tf.shape(pair_mask)[0], pair_mask.shape[1], logits.shape[1]]
        return tf.scatter_nd(tf.cast(tf.where(pair_mask), tf.int32), tf.cast(logits, tf.float32), shape)

    def compute_output_spec(
        self, logits: keras.KerasTensor, pair_mask: keras.KerasTensor
    ) -> keras.KerasTensor:
        return keras.KerasTensor((*pair_mask.shape, logits.shape[1]), "float32")


@keras.saving.register_keras_serializable("zoo")
class AspectReader(keras.Layer):
    """Maps packed token vectors to `[batch, aspects, classes]` logits. Class 0 means not mentioned.

    Each token has a mention logit per aspect, and their log-sum-exp is the log-odds of a mention, so one
    token suffices. Polarity logits are pooled twice and summed: by the softmax of the aspect's mention
    logits, and by an attention distribution that all aspects share.
    """

    def __init__(self, aspects: int, classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.aspects, self.classes = aspects, classes

    def build(self, values_shape: Shape) -> None:
        kernel_shape = values_shape[-1], self.aspects + 2 * self.classes - 1
        self.kernel = self.add_weight(
            kernel_shape, keras.initializers.TruncatedNormal(stddev=0.02), name="kernel"
        )
        # With this bias, 50 tokens with zero logits give a mention probability of about 1/8.
        self.mention_bias = self.add_weight(
            (self.aspects,), keras.initializers.Constant(-6), name="mention_bias"
        )
        self.polarity_bias = self.add_weight((self.aspects, self.classes - 1), "zeros", name="polarity_bias")

    def call(self, values: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        polarity_count = self.classes - 1
        attention_logits, token_logits = tf.split(
            project_values(values, self.kernel), [self.aspects + 1, 2 * polarity_count], axis=1
        )
        attention, log_sums = compute_segment_softmax(attention_logits, lengths)
        mention_logits = log_sums[:, 1:] + self.mention_bias
        pooled = tf.math.unsorted_segment_sum(
            attention[:, :, None] * token_logits[:, None], get_segment_ids(lengths), tf.size(lengths)
        )
        polarity_logits = pooled[:, :1, :polarity_count] + pooled[:, 1:, polarity_count:] + self.polarity_bias
        logits = mention_logits[:, :, None] + tf.nn.log_softmax(polarity_logits)
        return tf.pad(logits, [[0, 0], [0, 0], [1, 0]])

    def compute_output_spec(self, values: keras.KerasTensor, lengths: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None, self.aspects, self.classes), "float32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"aspects": self.aspects, "classes": self.classes}
