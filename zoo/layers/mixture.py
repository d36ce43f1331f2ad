"""Interpolation of two classifiers' probabilities."""

import math
from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape


@keras.saving.register_keras_serializable("zoo")
class Mixture(keras.Layer):
    """Computes `log(share * softmax(first_logits) + (1 - share) * softmax(second_logits))` in float32."""

    def __init__(self, share: float, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.share = share

    def call(self, first_logits: tf.Tensor, second_logits: tf.Tensor) -> tf.Tensor:
        log_probabilities = [
            tf.nn.log_softmax(logits) + (math.log(weight) if weight else -math.inf)
            for logits, weight in ((first_logits, self.share), (second_logits, 1 - self.share))
        ]
        return tf.reduce_logsumexp(tf.stack(log_probabilities), axis=0)

    def compute_output_shape(self, first_logits_shape: Shape) -> Shape:
        return first_logits_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"share": self.share}
