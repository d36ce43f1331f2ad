"""TextLevelGCN's message passing, in which each post is a separate graph."""

from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape, get_segment_ids


@keras.saving.register_keras_serializable("zoo")
class MessagePassing(keras.Layer):
    """Mixes each word's vector, by a gate, with the element-wise maximum of its weighted neighbors.

    The neighbors are the word itself and `window` words on each side. `edge_keys` holds
    `source_id * size + target_id` in ascending order, for each directed pair that has its own weight. Its
    last entry exceeds every key and indexes the public edge, whose weight all other pairs share.
    """

    def __init__(self, size: int, edges: int, window: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size, self.edges, self.window = size, edges, window
        self.edge_keys = self.add_weight((edges,), "zeros", "int64", trainable=False, name="edge_keys")
        self.edge_weights = self.add_weight((edges,), "ones", name="edge_weights", autocast=False)
        self.gates = self.add_weight((size,), keras.initializers.Constant(0.5), name="gates", autocast=False)
        self.built = True

    def call(self, values: tf.Tensor, ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
        targets, segment_ids = tf.range(tf.size(ids)), get_segment_ids(lengths)
        sources = tf.clip_by_value(targets + tf.range(-self.window, self.window + 1)[:, None], 0, targets[-1])
        # A neighbor outside the sequence is replaced by the self-loop, which does not change the maximum.
        sources = tf.where(tf.gather(segment_ids, sources) == segment_ids, sources, targets)
        int64_ids = tf.cast(ids, tf.int64)
        keys = tf.reshape(tf.gather(int64_ids, sources) * self.size + int64_ids, [-1])
        matches = tf.searchsorted(self.edge_keys.value, keys)
        edge_indices = tf.where(tf.gather(self.edge_keys.value, matches) == keys, matches, self.edges - 1)
        weights = tf.reshape(tf.gather(self.edge_weights.value, edge_indices), tf.shape(sources))
        messages = tf.reduce_max(
            tf.gather(values, sources) * tf.cast(weights, values.dtype)[..., None], axis=0
        )
        gates = tf.cast(tf.gather(self.gates.value, ids), values.dtype)[:, None]
        return messages + gates * (values - messages)

    def compute_output_shape(self, values_shape: Shape) -> Shape:
        return values_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size, "edges": self.edges, "window": self.window}
