"""Every use of a private Keras name, so that a Keras upgrade has one file to check."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import keras
import tensorflow as tf
from keras.src.saving import saving_lib


def flatten_layers(model: keras.Layer) -> list[keras.Layer]:
    """Return `model` and all of its layers, including those of nested models."""
    return model._flatten_layers()


def register_call_context_args(layer: keras.Layer, *names: str) -> None:
    """Make Keras forward the call arguments `names` to nested layers, as it forwards `training`."""
    layer._register_call_context_args(*names)


def slice_probabilities(probabilities: tf.Tensor, row_count: tf.Tensor) -> tf.Tensor:
    """Return the first `row_count` rows, with the logits that Keras attaches to a softmax output.

    Keras computes losses from those logits. Clipped probabilities would give a confident error no gradient.
    """
    rows = probabilities[:row_count]
    if (logits := getattr(probabilities, "_keras_logits", None)) is not None:
        rows._keras_logits = logits[:row_count]
    return rows


def copy_assets(source: keras.Model, target: keras.Model) -> None:
    """Copy the state that is in neither config nor weights, such as an adapted vocabulary."""
    saving_lib._load_assets_from_dict(target, saving_lib._save_assets_to_dict(source))


def is_validation_call(evaluate_arguments: Mapping[str, object]) -> bool:
    """Return whether `fit` made the `evaluate` call that received these keyword arguments."""
    return bool(evaluate_arguments.get("_use_cached_eval_dataset"))


def get_clone_source(outputs: keras.KerasTensor) -> keras.Model | None:
    """Return the `StringInputModel` from which `keras.models.clone_model` produced `outputs`, if any."""
    return getattr(outputs, "clone_source", None)


class StringInputModel(keras.Model):
    """A base class that adapts Keras's training loop to string inputs, whose graphs are slow to trace."""

    def update_loss_metric(self, loss: tf.Tensor, sample_count: tf.Tensor) -> None:
        """Add one batch to the `loss` entry of the logs."""
        self._loss_tracker.update_state(loss, sample_weight=sample_count)

    def _maybe_symbolic_build(self, iterator: Any = None, data_batch: Any = None) -> None:
        # Under a strategy, Keras builds on the mean of the replicas' first batches. Strings have no mean.
        if iterator is not None and self._distribute_strategy:
            *_, batches = next(iter(iterator))
            data_batch = self.distribute_strategy.experimental_local_results(next(batches))[0]
        if self._distribute_strategy:
            with self.distribute_strategy.scope():
                self._build_loss_and_metrics(data_batch)
        super()._maybe_symbolic_build(data_batch=data_batch)

    def _build_loss_and_metrics(self, batch: Any) -> None:
        """Create their variables from the output's shape, for which Keras would trace the whole model."""
        _, targets, _ = keras.utils.unpack_x_y_sample_weight(batch)
        for component in self._compile_metrics, self._compile_loss:
            if targets is not None and component is not None and not component.built:
                component.build(targets, self.output)

    def _make_function(self, step_function: Callable[[Any], Any]) -> Callable[[Iterator[Any]], Any]:
        if self._distribute_strategy or self.run_eagerly or self.steps_per_execution > 1:
            return super()._make_function(step_function)
        # Keras traces a step up to three times: to create variables, to run, and for a shorter last batch.
        # With the variables built in advance and an unknown batch dimension, one trace suffices.
        function, traces = tf.function(step_function, autograph=False), {}

        def run_step(iterator: Iterator[Any]) -> Any:
            batch = tf.nest.map_structure(_convert_optional, next(iterator))
            signature = tf.nest.map_structure(_make_batch_spec, batch)
            key = repr(signature)
            if key not in traces:
                self._build_loss_and_metrics(batch)
                if step_function == self.train_step and not self.optimizer.built:
                    self.optimizer.build(self.trainable_variables)
                traces[key] = function.get_concrete_function(signature)
            return traces[key](batch)

        return run_step

    def _run_through_graph(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        # `clone_model` passes the new model's constructor nothing but these outputs, its inputs and a name.
        outputs = super()._run_through_graph(inputs, *args, **kwargs)
        if isinstance(outputs, keras.KerasTensor):
            outputs.clone_source = self
        return outputs


def _convert_optional(value: Any) -> tf.Tensor | None:
    """Return a tensor, or None for the empty `Optional` with which Keras's data adapters encode None."""
    return (
        None if value is None or isinstance(value, tf.experimental.Optional) else tf.convert_to_tensor(value)
    )


def _make_batch_spec(tensor: tf.Tensor | None) -> tf.TensorSpec | None:
    return None if tensor is None else tf.TensorSpec([None, *tensor.shape[1:]], tensor.dtype)


class AdamSlots(NamedTuple):
    """The optimizer state of one variable."""

    variable: keras.Variable
    momentum: tf.Variable
    velocity: tf.Variable
    uses_weight_decay: bool


class ExtensibleAdam(keras.optimizers.Adam):
    """Adam whose subclass applies weight decay itself, and computes its step sizes once per update."""

    def compute_step_sizes(self) -> tuple[tf.Tensor, ...]:
        """Return the value that `update_step` receives as `learning_rate`."""
        raise NotImplementedError

    def get_slots(self, variable: tf.Variable) -> AdamSlots:
        """Return the state of the `variable` that `update_step` received."""
        index = self._get_variable_index(variable)
        return AdamSlots(
            self._trainable_variables[index],
            self._momentums[index].value,
            self._velocities[index].value,
            bool(self.weight_decay) and self._use_weight_decay(variable),
        )

    def _apply_weight_decay(self, variables: list[keras.Variable]) -> None:
        pass

    def _backend_update_step(self, grads: Any, trainable_variables: Any, learning_rate: Any) -> None:
        super()._backend_update_step(grads, trainable_variables, self.compute_step_sizes())
