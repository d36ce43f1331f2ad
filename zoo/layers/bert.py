"""BERT's layers on packed tokens. Weights are zero-initialized, then loaded from a checkpoint or model."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf

from zoo.keras_compat import register_call_context_args
from zoo.layers.kernels import apply_dropout, apply_gelu, apply_layer_norm
from zoo.packed import Shape, get_positions, pad_rows

# An adapter adds `ADAPTER_ALPHA / rank * down @ up`, which makes the best learning rate independent of rank.
ADAPTER_ALPHA = 16


class BertLayer(keras.Layer):
    """The base of BERT's layers. `pretrained_weights` lists the variables that a checkpoint initializes."""

    def __init__(self, width: int, dropout: float, epsilon: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.width, self.dropout, self.epsilon = width, dropout, epsilon
        self.seed_generator = keras.random.SeedGenerator()
        self.pretrained_weights: list[keras.Variable] = []

    def _add_pretrained_weight(self, name: str, shape: Shape, **kwargs: bool) -> keras.Variable:
        self.pretrained_weights.append(self.add_weight(shape, "zeros", name=name, **kwargs))
        return self.pretrained_weights[-1]

    def _add_norm_weights(self, name: str, trainable: bool = True) -> list[keras.Variable]:
        return [
            self._add_pretrained_weight(
                f"{name}_{suffix}", (self.width,), trainable=trainable, autocast=False
            )
            for suffix in ("gamma", "beta")
        ]

    def _apply_layer_norm(self, values: tf.Tensor, weights: list[keras.Variable]) -> tf.Tensor:
        gamma, beta = map(tf.convert_to_tensor, weights)
        return tf.cast(apply_layer_norm(tf.cast(values, tf.float32), gamma, beta, self.epsilon), values.dtype)

    def _apply_dropout(self, values: tf.Tensor, training: bool | None) -> tf.Tensor:
        if training and self.trainable:
            return apply_dropout(values, self.dropout, self.seed_generator)
        return values

    def compute_output_shape(self, values_shape: Shape) -> Shape:
        return values_shape

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"width": self.width, "dropout": self.dropout, "epsilon": self.epsilon}


@keras.saving.register_keras_serializable("zoo")
class BertEmbedding(BertLayer):
    """Adds position and token type embeddings to token embeddings, and applies layer normalization."""

    def __init__(self, max_positions: int, segments: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.max_positions, self.segments = max_positions, segments
        self.position_table = self._add_pretrained_weight("positions", (max_positions, self.width))
        self.token_type_table = self._add_pretrained_weight("token_types", (segments, self.width))
        self.norm_weights = self._add_norm_weights("norm")
        self.built = True

    def call(
        self,
        values: tf.Tensor,
        lengths: tf.Tensor,
        token_type_ids: tf.Tensor | None = None,
        training: bool | None = None,
    ) -> tf.Tensor:
        values += tf.gather(self.position_table + self.token_type_table[0], get_positions(lengths))
        if token_type_ids is not None:
            values += tf.gather(self.token_type_table - self.token_type_table[0], token_type_ids)
        return self._apply_dropout(self._apply_layer_norm(values, self.norm_weights), training)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"max_positions": self.max_positions, "segments": self.segments}


@keras.saving.register_keras_serializable("zoo")
class BertBlock(BertLayer):
    """Self-attention and a feed-forward network, each with a residual connection and layer normalization.

    The inputs are packed values and the outputs of `AttentionRows`. With `adapter_rank`, the pretrained
    weights are frozen, and each of the four kernels has a trainable low-rank adapter (LoRA).
    """

    def __init__(self, heads: int, inner_width: int, adapter_rank: int | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.heads, self.inner_width, self.adapter_rank = heads, inner_width, adapter_rank
        self.kernels: list[keras.Variable] = []
        self.biases: list[keras.Variable] = []
        self.adapters: list[list[keras.Variable]] = []
        self._add_dense_weights("query_key_value", self.width, 3 * self.width)
        self._add_dense_weights("attention_output", self.width, self.width)
        self.attention_norm_weights = self._add_norm_weights("attention_norm", not adapter_rank)
        self._add_dense_weights("intermediate", self.width, inner_width)
        self._add_dense_weights("output", inner_width, self.width)
        self.output_norm_weights = self._add_norm_weights("output_norm", not adapter_rank)
        register_call_context_args(self, "precomputed_weights")
        self.built = True

    def _add_dense_weights(self, name: str, input_size: int, output_size: int) -> None:
        rank, shape = self.adapter_rank, (input_size, output_size)
        self.kernels.append(self._add_pretrained_weight(f"{name}_kernel", shape, trainable=not rank))
        self.biases.append(self._add_pretrained_weight(f"{name}_bias", shape[1:], trainable=not rank))
        if rank:
            initializer = keras.initializers.VarianceScaling(1 / 3, distribution="uniform")
            down = self.add_weight((input_size, rank), initializer, name=f"{name}_adapter_down")
            self.adapters.append(
                [down, self.add_weight((rank, output_size), "zeros", name=f"{name}_adapter_up")]
            )

    def compute_merged_kernels(self) -> list[tf.Tensor]:
        """Return the four kernels with their adapters added. Requires `adapter_rank`."""
        return [
            kernel + tf.matmul(down * (ADAPTER_ALPHA / down.shape[1]), up)
            for kernel, (down, up) in zip(self.kernels, self.adapters, strict=True)
        ]

    def call(
        self,
        values: tf.Tensor,
        packed_indices: tf.Tensor,
        token_indices: tf.Tensor,
        attention_bias: tf.Tensor,
        training: bool | None = None,
        precomputed_weights: Mapping[int, Sequence[tf.Variable]] | None = None,
    ) -> tf.Tensor:
        merged_kernels = (precomputed_weights or {}).get(id(self))

        def apply_dense(index: int, inputs: tf.Tensor) -> tf.Tensor:
            kernel = tf.cast(tf.convert_to_tensor((merged_kernels or self.kernels)[index]), inputs.dtype)
            outputs = tf.nn.bias_add(tf.matmul(inputs, kernel), tf.convert_to_tensor(self.biases[index]))
            if self.adapter_rank and not merged_kernels:
                down, up = map(tf.convert_to_tensor, self.adapters[index])
                outputs += tf.matmul(tf.matmul(inputs, down * (ADAPTER_ALPHA / self.adapter_rank)), up)
            return outputs

        token_count = tf.shape(values)[0]
        values = pad_rows(values)
        context = self._apply_attention(
            apply_dense(0, values), pad_rows(packed_indices), token_indices, attention_bias, training
        )
        values += self._apply_dropout(apply_dense(1, context), training)
        values = self._apply_layer_norm(values, self.attention_norm_weights)
        intermediate = (apply_gelu if training else tf.nn.gelu)(apply_dense(2, values))
        values += self._apply_dropout(apply_dense(3, intermediate), training)
        return self._apply_layer_norm(values, self.output_norm_weights)[:token_count]

    def _apply_attention(
        self,
        query_key_value: tf.Tensor,
        packed_indices: tf.Tensor,
        token_indices: tf.Tensor,
        attention_bias: tf.Tensor,
        training: bool | None,
    ) -> tf.Tensor:
        # One gather of whole head vectors both packs the rows and transposes them, and one undoes it.
        head_count, head_size, row_length = self.heads, self.width // self.heads, tf.shape(token_indices)[1]
        head_indices = tf.range(head_count)
        head_vectors = tf.reshape(query_key_value, [-1, head_size])
        indices = tf.maximum(token_indices, 0)[:, None] * 3 * head_count + head_indices[:, None]
        query, key, value = tf.unstack(
            tf.gather(head_vectors, [indices + offset * head_count for offset in range(3)])
        )
        weights = tf.nn.softmax(tf.matmul(query, key, transpose_b=True) * head_size**-0.5 + attention_bias)
        context = tf.reshape(tf.matmul(self._apply_dropout(weights, training), value), [-1, head_size])
        indices = (packed_indices[:, :1] * head_count + head_indices) * row_length + packed_indices[:, 1:]
        return tf.reshape(tf.gather(context, indices), [-1, self.width])

    def get_config(self) -> dict[str, Any]:
        names = "heads", "inner_width", "adapter_rank"
        return super().get_config() | {name: getattr(self, name) for name in names}
