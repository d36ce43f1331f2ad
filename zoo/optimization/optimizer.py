"""The optimizer that both recipes use, and its learning-rate schedule."""

from typing import Any

import keras
import tensorflow as tf

from zoo.keras_compat import ExtensibleAdam
from zoo.layers.inspection import is_encoder_variable
from zoo.optimization.sparse_gradients import sum_duplicate_rows

_WARMUP_FRACTION = 0.1
_DEFAULT_WARMUP_STEPS = 100  # used while the total step count is unknown


@keras.saving.register_keras_serializable("zoo")
class RecipeAdam(ExtensibleAdam):
    """Fused AdamW with linear warm-up and decay, and a separate learning rate for the encoder.

    Outside the encoder, embedding tables are updated lazily: only the rows in a batch are updated and
    decayed, so the cost of a step does not depend on the vocabulary size.

    Args:
        encoder_ratio: The encoder's learning rate divided by `learning_rate`.
        schedule: Whether to warm up and decay. If false, the learning rate is constant.
        **kwargs: The arguments of `keras.optimizers.Adam`. `learning_rate` is the peak rate.
    """

    def __init__(self, encoder_ratio: float = 1.0, schedule: bool = True, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.encoder_ratio, self.schedule = encoder_ratio, schedule
        self.reports_scheduled_rate = False  # true from the first update of a `fit` until it returns
        # `[first_step, step_count]`; a `step_count` of 0 means unknown.
        self._span = self.add_variable((2,), dtype="float32", aggregation="only_first_replica", name="span")

    def configure_schedule(self, first_step: int, step_count: int | None) -> None:
        """Spread the schedule over `step_count` updates after `first_step`. With None, only warm up."""
        self._span.assign([first_step, step_count or 0])

    @property
    def learning_rate(self) -> keras.Variable | tf.Tensor:
        """The rate of the latest update during `fit`, and the peak rate otherwise.

        Setting it during `fit`, as `ReduceLROnPlateau` does, rescales the remaining schedule.
        """
        peak_rate = super().learning_rate
        return peak_rate * self._compute_multiplier(0) if self.reports_scheduled_rate else peak_rate

    @learning_rate.setter
    def learning_rate(self, value: float) -> None:
        if self.reports_scheduled_rate and not callable(value):
            value = tf.math.divide_no_nan(tf.cast(value, tf.float32), self._compute_multiplier(0))
        keras.optimizers.Adam.learning_rate.fset(self, value)

    def _compute_multiplier(self, step_offset: int) -> tf.Tensor:
        """Return the fraction of the peak rate at update number `iterations + step_offset`."""
        if not self.schedule:
            return tf.constant(1.0)
        step = tf.cast(self.iterations + step_offset, tf.float32) - self._span[0]
        step_count = self._span[1]
        is_bounded = step_count > 0
        warmup = step / tf.where(
            is_bounded, tf.math.ceil(_WARMUP_FRACTION * step_count), _DEFAULT_WARMUP_STEPS
        )
        decay = tf.where(is_bounded, (step_count - step + 1) / ((1 - _WARMUP_FRACTION) * step_count), 1.0)
        return tf.clip_by_value(tf.minimum(warmup, decay), 0.0, 1.0)

    def compute_step_sizes(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the scheduled rate of the next update, without and with Adam's bias correction."""
        step = tf.cast(self.iterations + 1, tf.float32)
        rate = super().learning_rate * self._compute_multiplier(1)
        return rate, rate * tf.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)

    def update_step(
        self,
        gradient: tf.Tensor | tf.IndexedSlices,
        variable: tf.Variable,
        learning_rate: tuple[tf.Tensor, ...],
    ) -> None:
        slots = self.get_slots(variable)
        in_encoder = is_encoder_variable(slots.variable)
        rate, corrected_rate = (
            value * self.encoder_ratio if in_encoder else value for value in learning_rate
        )
        decay_factor = 1 - rate * self.weight_decay if slots.uses_weight_decay else 1.0
        if isinstance(gradient, tf.IndexedSlices) and not in_encoder:
            gradient = sum_duplicate_rows(gradient)
            rows, values = gradient.indices, gradient.values
            momentum = self.beta_1 * tf.gather(slots.momentum, rows) + (1 - self.beta_1) * values
            velocity = self.beta_2 * tf.gather(slots.velocity, rows) + (1 - self.beta_2) * tf.square(values)
            weights = tf.gather(variable, rows) * decay_factor
            weights -= corrected_rate * momentum / (tf.sqrt(velocity) + self.epsilon)
            for table, updates in (slots.momentum, momentum), (slots.velocity, velocity), (variable, weights):
                tf.raw_ops.ResourceScatterUpdate(resource=table.handle, indices=rows, updates=updates)
            return
        if slots.uses_weight_decay:
            variable.assign(variable * decay_factor)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=slots.momentum.handle,
            v=slots.velocity.handle,
            beta1_power=0.0,  # `corrected_rate` includes the bias correction
            beta2_power=0.0,
            lr=corrected_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"encoder_ratio": self.encoder_ratio, "schedule": self.schedule}


class ScheduleCallback(keras.callbacks.Callback):
    """Spreads the schedule of `optimizer` over the steps of one `fit` call."""

    def __init__(self, optimizer: RecipeAdam) -> None:
        super().__init__()
        self.optimizer = optimizer

    def on_train_begin(self, logs: dict[str, float] | None = None) -> None:
        self.steps_per_epoch: int = self.params["steps"] or 0

    def on_epoch_begin(self, epoch: int, logs: dict[str, float] | None = None) -> None:
        self.epoch_first_step = int(self.optimizer.iterations.numpy())
        self.optimizer.configure_schedule(
            self.epoch_first_step - epoch * self.steps_per_epoch, self.params["epochs"] * self.steps_per_epoch
        )

    def on_train_batch_end(self, batch: int, logs: dict[str, float] | None = None) -> None:
        self.optimizer.reports_scheduled_rate = True

    def on_epoch_end(self, epoch: int, logs: dict[str, float] | None = None) -> None:
        # The first epoch reveals the length of a dataset of unknown cardinality.
        self.steps_per_epoch = self.steps_per_epoch or int(self.optimizer.iterations) - self.epoch_first_step
