"""The student's layers. They take the packed characters of `CharacterIds`, margins included."""

import functools
import operator
from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape, get_positions, get_segment_ids, pad_rows

# In characters: about the most that Weibo displays of a post, and so the longest that corpora label.
# Sums are normalized by the square root of the length, as in TF-IDF, up to this length.
WINDOW = 160
_MAX_ATTENTION_LOGIT = 20.0  # keeps the exponentials within the range of float32


def _compute_scaled_sums(values: tf.Tensor, segment_ids: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    sums = tf.math.unsorted_segment_sum(values, segment_ids, tf.size(lengths))
    lengths = tf.cast(lengths, tf.float32)[:, None]
    return sums / tf.maximum(tf.sqrt(lengths), lengths / WINDOW**0.5)


def _pool_by_attention(
    values: tf.Tensor, logits: tf.Tensor, segment_ids: tf.Tensor, lengths: tf.Tensor
) -> tf.Tensor:
    """Return each segment's mean of `values` under the softmax of `logits`, and its log length."""
    weights = tf.exp(tf.clip_by_value(logits, -_MAX_ATTENTION_LOGIT, _MAX_ATTENTION_LOGIT))
    sums = (
        tf.math.unsorted_segment_sum(x, segment_ids, tf.size(lengths)) for x in (values * weights, weights)
    )
    return tf.concat([tf.divide(*sums), tf.math.log(tf.cast(lengths, tf.float32) / WINDOW)[:, None] / 2], 1)


def _apply_convolution(values: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, dilation: int) -> tf.Tensor:
    # Without oneDNN, as on macOS, the CPU kernel has no gradient for `dilations`. Convolving along the
    # columns of a grid whose rows have length `dilation` is equivalent.
    token_count, channel_count = tf.shape(values)[0], values.shape[-1]
    if dilation == 1:
        grid = tf.reshape(values, [1, 1, -1, channel_count])
    else:
        padded = tf.pad(values, [[0, -token_count % dilation], [0, 0]])
        grid = tf.reshape(padded, [1, -1, dilation, channel_count])
        kernel = tf.reshape(kernel, [3, 1, channel_count, -1])
    grid = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(grid, kernel, 1, "VALID"), bias))
    return tf.reshape(grid, [-1, bias.shape[0]])[: token_count - 2 * dilation]


@keras.saving.register_keras_serializable("zoo")
class EvenWindows(keras.Layer):
    """Splits each post evenly into windows of at most `size` ids, which later layers treat as segments.

    Returns the window index of each id, the windows' lengths, and the post index of each window.
    Max-pooling a whole long post would give larger activations than any seen in training.
    """

    def __init__(self, size: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.size = size
        self.built = True

    def call(self, segment_ids: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        window_counts = -(-lengths // self.size)
        post_indices, positions = get_segment_ids(window_counts), get_positions(window_counts)
        totals, counts = tf.gather(lengths, post_indices), tf.gather(window_counts, post_indices)
        sizes = totals * (positions + 1) // counts - totals * positions // counts
        token_mask = segment_ids >= 0
        starts = tf.scatter_nd(
            tf.cumsum(sizes, exclusive=True)[:, None] + 1, tf.ones_like(sizes), [tf.size(segment_ids) + 1]
        )
        window_indices = tf.gather(tf.cumsum(starts) - 1, tf.cumsum(tf.cast(token_mask, tf.int32)))
        return tf.where(token_mask, window_indices, -1), sizes, post_indices

    def compute_output_spec(
        self, segment_ids: keras.KerasTensor, lengths: keras.KerasTensor
    ) -> tuple[keras.KerasTensor, ...]:
        return tuple(keras.KerasTensor((None,), "int32") for _ in range(3))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"size": self.size}


@keras.saving.register_keras_serializable("zoo")
class MeanOfWindows(keras.Layer):
    """Averages the logits of each post's windows."""

    def call(self, logits: tf.Tensor, post_indices: tf.Tensor) -> tf.Tensor:
        return tf.math.unsorted_segment_mean(logits, post_indices, post_indices[-1] + 1)

    def compute_output_shape(self, logits_shape: Shape) -> Shape:
        return logits_shape


@keras.saving.register_keras_serializable("zoo")
class PhraseFeatures(keras.Layer):
    """Stacked causal convolutions of kernel size 3, pooled over each segment.

    Returns the pooled features, and a gate in [0, 1] for each character, for `NgramVotes`.

    Args:
        filters: The number of filters of each convolution.
        dilations: One per convolution. The margin before a post must be at least `2 * sum(dilations)`.
        attends: Use residual connections, and pool by maximum and attention. Otherwise pool by maximum
            and scaled sum.
    """

    def __init__(self, filters: int, dilations: Sequence[int], attends: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters, self.dilations, self.attends = filters, list(dilations), attends

    def build(self, values_shape: Shape) -> None:
        self.kernels, self.biases = [], []
        for index in range(len(self.dilations)):
            kernel_shape = (1, 3, self.filters if index else values_shape[-1], self.filters)
            self.kernels.append(self.add_weight(kernel_shape, "glorot_uniform", name=f"kernel_{index}"))
            self.biases.append(self.add_weight((self.filters,), "zeros", name=f"bias_{index}"))
        gate_shape = self.filters, 1 + self.attends  # the second column gives the attention logits
        self.gate = self.add_weight(gate_shape, "glorot_uniform", name="gate", autocast=False)

    def call(
        self, values: tf.Tensor, segment_ids: tf.Tensor, lengths: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        token_count, margin = tf.size(segment_ids), 2 * sum(self.dilations)
        values = pad_rows(values)
        for index, dilation in enumerate(self.dilations):
            kernel, bias = map(tf.convert_to_tensor, (self.kernels[index], self.biases[index]))
            outputs = _apply_convolution(values, kernel, bias, dilation)
            values = outputs + values[2 * dilation :] if self.attends and index else outputs
        values = tf.cast(values, tf.float32)
        logits = tf.matmul(values, self.gate.value)
        gates = tf.pad(tf.sigmoid(logits[:, :1]), [[margin, 0], [0, 0]])[:token_count]
        # Padding rows get segment id -1, which avoids copying the values without them.
        padding_count = tf.shape(values)[0] + margin - token_count
        segment_ids = tf.pad(segment_ids[margin:], [[0, padding_count]], constant_values=-1)
        maxima = tf.math.unsorted_segment_max(values, segment_ids, tf.size(lengths))
        if self.attends:
            pooled = _pool_by_attention(values, logits[:, 1:], segment_ids, lengths)
        else:
            pooled = _compute_scaled_sums(values, segment_ids, lengths) / 3
        return tf.cast(tf.concat([maxima, pooled], 1), self.compute_dtype), tf.cast(gates, self.compute_dtype)

    def compute_output_shape(self, values_shape: Shape) -> tuple[Shape, Shape]:
        return (None, 2 * self.filters + self.attends), (None, 1)

    def get_config(self) -> dict[str, Any]:
        names = "filters", "dilations", "attends"
        return super().get_config() | {name: getattr(self, name) for name in names}


@keras.saving.register_keras_serializable("zoo")
class NgramVotes(keras.Layer):
    """Sums `[order_count, token_count, class_count]` n-gram logits over each segment, times `gain`.

    Within `scope` characters after one of the ids `negators`, an open gate negates the logits, so
    negation learned from a few words generalizes to all. A gate that may open anywhere learns to stay closed.
    """

    def __init__(self, gain: float, negators: Sequence[int], scope: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.gain, self.negators, self.scope = gain, list(negators), scope
        self.built = True

    def call(
        self, logits: tf.Tensor, gates: tf.Tensor, ids: tf.Tensor, segment_ids: tf.Tensor, lengths: tf.Tensor
    ) -> tf.Tensor:
        padded_ids = tf.pad(ids, [[self.scope, 0]])
        negator_mask = functools.reduce(operator.or_, (padded_ids == id_ for id_ in self.negators))
        shifted_masks = (negator_mask[offset : offset - self.scope] for offset in range(self.scope))
        scope_mask = functools.reduce(operator.or_, shifted_masks)
        signs = tf.where(scope_mask, 1 - 2 * tf.cast(tf.reshape(gates, [-1]), tf.float32), 1.0)
        logits = tf.add_n(tf.unstack(tf.cast(logits, tf.float32))) * signs[:, None]
        return tf.cast(self.gain * _compute_scaled_sums(logits, segment_ids, lengths), self.compute_dtype)

    def compute_output_shape(self, logits_shape: Shape) -> Shape:
        return None, logits_shape[-1]

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"gain": self.gain, "negators": self.negators, "scope": self.scope}
