"""The token embedding table."""

from typing import Any

import keras
import tensorflow as tf


@keras.saving.register_keras_serializable("zoo")
class TokenEmbedding(keras.Layer):
    """Maps ids to vectors. FGM perturbs the table of every trainable `TokenEmbedding`.

    Args:
        size: The vocabulary size.
        width: The embedding size.
        spread: The table is initialized uniformly in `[-spread, spread]`.
        frozen_table: Exclude the table from the trainable weights while the layer stays trainable, so that
            FGM still perturbs it. Training with adapters uses this.
    """

    def __init__(
        self, size: int, width: int, spread: float = 0.05, frozen_table: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(autocast=False, **kwargs)
        self.size, self.width, self.spread, self.frozen_table = size, width, spread, frozen_table
        initializer = keras.initializers.RandomUniform(-spread, spread) if spread else "zeros"
        self.table = self.add_weight(
            (size, width), initializer, trainable=not frozen_table, name="table", autocast=False
        )
        self.built = True

    def call(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(self.table.value, ids), self.compute_dtype)

    def compute_output_spec(self, ids: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((*ids.shape, self.width), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        names = "size", "width", "spread", "frozen_table"
        return super().get_config() | {name: getattr(self, name) for name in names}
