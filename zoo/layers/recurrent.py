"""GRUs and LSTMs over packed sequences."""

from typing import Any

import keras
import tensorflow as tf

from zoo.packed import Shape, count_ids, get_positions, get_segment_ids, project_values


@keras.saving.register_keras_serializable("zoo")
class Recurrent(keras.Layer):
    """Keras's GRU or LSTM on packed sequences, called as `layer(values, lengths)`.

    Training on a GPU pads the batch and calls the Keras layers, which use cuDNN. Everywhere else, exports
    included, one loop advances both directions with the same weights and drops each sequence as it ends.

    Args:
        cell: "gru" or "lstm".
        units: The state size of each direction.
        bidirectional: Whether to concatenate a backward pass to the forward one.
        return_sequences: Whether to return every token's output (packed), or each direction's final state.

    Example:
        >>> values, lengths = tf.ones((5, 8)), tf.constant([2, 3])
        >>> Recurrent("gru", 4)(values, lengths).shape
        TensorShape([2, 8])
    """

    def __init__(
        self, cell: str, units: int, bidirectional: bool = True, return_sequences: bool = False, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.cell, self.units = cell, units
        self.bidirectional, self.return_sequences = bidirectional, return_sequences
        layer_class = {"gru": keras.layers.GRU, "lstm": keras.layers.LSTM}[cell]
        self.directions = [
            layer_class(units, return_sequences=True, name=name, dtype=self.dtype_policy)
            for name in ("forward", "backward")[: 1 + bidirectional]
        ]

    def build(self, values_shape: Shape) -> None:
        for direction in self.directions:
            direction.build((None, None, values_shape[-1]))

    def call(self, values: tf.Tensor, lengths: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        segment_ids, positions = get_segment_ids(lengths), get_positions(lengths)
        # For each direction, the time step at which it reads each token.
        time_steps = [positions, tf.gather(lengths, segment_ids) - 1 - positions][: len(self.directions)]
        use_cudnn = training and tf.config.list_logical_devices("GPU")
        outputs = (self._run_padded if use_cudnn else self._run_packed)(
            values, lengths, segment_ids, time_steps
        )
        if not self.return_sequences:
            final_indices = tf.cumsum(lengths) - 1, tf.cumsum(lengths, exclusive=True)
            outputs = list(map(tf.gather, outputs, final_indices, strict=False))
        return tf.concat(outputs, axis=-1)

    def _run_padded(
        self, values: tf.Tensor, lengths: tf.Tensor, segment_ids: tf.Tensor, time_steps: list[tf.Tensor]
    ) -> list[tf.Tensor]:
        # Padding follows the sequence in both directions, so it needs no mask.
        shape = [tf.size(lengths), tf.reduce_max(lengths), values.shape[-1]]
        padded_indices = [tf.stack([segment_ids, steps], axis=1) for steps in time_steps]
        return [
            tf.gather_nd(direction(tf.scatter_nd(indices, values, shape), training=True), indices)
            for direction, indices in zip(self.directions, padded_indices, strict=True)
        ]

    def _run_packed(
        self, values: tf.Tensor, lengths: tf.Tensor, segment_ids: tf.Tensor, time_steps: list[tf.Tensor]
    ) -> list[tf.Tensor]:
        # Tokens are sorted by time step, then direction, then descending sequence length. Each step's tokens
        # are then one slice, and its active sequences are a prefix of the previous step's.
        direction_count = len(self.directions)
        ranks = tf.gather(
            tf.math.invert_permutation(tf.argsort(lengths, direction="DESCENDING")), segment_ids
        )
        active_counts = count_ids(time_steps[0])
        step_count = tf.size(active_counts)
        step_starts = direction_count * tf.cumsum(active_counts, exclusive=True)
        sorted_indices = [
            tf.gather(step_starts + index * active_counts, steps) + ranks
            for index, steps in enumerate(time_steps)
        ]

        cells = [direction.cell for direction in self.directions]
        biases = [tf.reshape(cell.bias, [-1, cell.kernel.shape[1]]) for cell in cells]
        projections = [
            tf.nn.bias_add(project_values(values, cell.kernel), bias[0])
            for cell, bias in zip(cells, biases, strict=True)
        ]
        # The loop runs in float32: half precision is no faster on small operands, and its errors accumulate.
        sorted_projections, recurrent_kernel, recurrent_bias = (
            tf.cast(tensor, tf.float32)
            for tensor in (
                tf.dynamic_stitch(sorted_indices, projections),
                tf.stack([tf.convert_to_tensor(cell.recurrent_kernel) for cell in cells]),
                tf.stack([bias[-1:] for bias in biases]),
            )
        )
        gate_size = recurrent_kernel.shape[-1]

        def create_array(size: int) -> tf.TensorArray:
            return tf.TensorArray(tf.float32, step_count, infer_shape=False, element_shape=[None, size])

        inputs = create_array(gate_size).split(
            sorted_projections, tf.cast(direction_count * active_counts, tf.int64)
        )

        def run_step(
            step: tf.Tensor, states: list[tf.Tensor], outputs: tf.TensorArray
        ) -> tuple[tf.Tensor, list[tf.Tensor], tf.TensorArray]:
            gates = tf.reshape(inputs.read(step), [direction_count, -1, gate_size])
            states = [state[:, : tf.shape(gates)[1]] for state in states]
            # oneDNN replaces the other matmul ops, and its setup costs more than a product this small.
            recurrent = tf.raw_ops.BatchMatMulV3(x=states[0], y=recurrent_kernel, Tout=tf.float32)
            if self.cell == "gru":
                states = _update_gru_state(gates, recurrent + recurrent_bias, *states)
            else:
                states = _update_lstm_state(gates + recurrent, states[1])
            return step + 1, states, outputs.write(step, tf.reshape(states[0], [-1, self.units]))

        states = [tf.zeros([direction_count, tf.size(lengths), self.units])] * (
            1 if self.cell == "gru" else 2
        )
        state_shapes = [tf.TensorShape([direction_count, None, self.units])] * len(states)
        *_, outputs = tf.while_loop(
            lambda step, *_: step < step_count,
            run_step,
            (0, states, create_array(self.units)),
            (tf.TensorShape([]), state_shapes, None),
        )
        outputs = tf.cast(outputs.concat(), values.dtype)
        return [tf.gather(outputs, indices) for indices in sorted_indices]

    def compute_output_shape(self, values_shape: Shape) -> Shape:
        return None, self.units * len(self.directions)

    def get_config(self) -> dict[str, Any]:
        names = "cell", "units", "bidirectional", "return_sequences"
        return super().get_config() | {name: getattr(self, name) for name in names}


def _update_gru_state(inputs: tf.Tensor, recurrent: tf.Tensor, state: tf.Tensor) -> list[tf.Tensor]:
    update, reset, candidate = tf.split(inputs, 3, axis=-1)
    recurrent_update, recurrent_reset, recurrent_candidate = tf.split(recurrent, 3, axis=-1)
    candidate = tf.tanh(candidate + tf.sigmoid(reset + recurrent_reset) * recurrent_candidate)
    return [candidate + tf.sigmoid(update + recurrent_update) * (state - candidate)]


def _update_lstm_state(gates: tf.Tensor, cell_state: tf.Tensor) -> list[tf.Tensor]:
    input_gate, forget_gate, candidate, output_gate = tf.split(gates, 4, axis=-1)
    cell_state = tf.sigmoid(forget_gate) * cell_state + tf.sigmoid(input_gate) * tf.tanh(candidate)
    return [tf.sigmoid(output_gate) * tf.tanh(cell_state), cell_state]
