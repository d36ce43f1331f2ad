"""The output layer of every model."""

from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape


@keras.saving.register_keras_serializable("zoo")
class Probabilities(keras.Layer):
    """Computes calibrated class probabilities in float32: `softmax(logits / temperature + offsets)`.

    A single logit is the log-odds of the second of two classes, which makes this a sigmoid.
    `temperature` and `offsets` are the identity until they are fitted after training.
    """

    def __init__(self, classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})
        self.classes = classes
        self.temperature = self.add_weight((), "ones", trainable=False, name="temperature")
        self.offsets = self.add_weight((classes,), "zeros", trainable=False, name="offsets")
        self.built = True

    def call(self, logits: tf.Tensor) -> tf.Tensor:
        if logits.shape[-1] == 1:
            logits = tf.concat([tf.zeros_like(logits), logits], axis=-1)
        return keras.activations.softmax(logits / self.temperature + self.offsets)

    def compute_output_shape(self, logits_shape: Shape) -> Shape:
        return *logits_shape[:-1], self.classes

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"classes": self.classes}
