"""The training half of `Classifier`: compilation, `fit`, `evaluate` and the FGM step."""

from collections.abc import Mapping, Sequence
from typing import Any

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf

from data_builders.errors import InputError
from zoo import inputs, keras_compat
from zoo.classifiers.targets import LabelEncoding, TargetEncoder
from zoo.layers.probabilities import Probabilities
from zoo.optimization.fgm import list_embedding_tables, perturb_embeddings
from zoo.optimization.optimizer import RecipeAdam, ScheduleCallback
from zoo.optimization.sparse_gradients import Gradient, add_gradients
from zoo.serialization.metadata import ModelMetadata, compute_fingerprint
from zoo.serialization.seen_posts import SeenPostRecorder

type Inputs = inputs.Texts | tf.data.Dataset | keras.utils.PyDataset
type Targets = npt.ArrayLike | Sequence[Mapping[str, str]] | None
type Batch = tuple[tf.Tensor, ...]


class TrainableModel(keras_compat.StringInputModel):
    """A functional model from texts to probabilities that trains by the recipe in its `record`."""

    record: ModelMetadata
    _seen_post_recorder: SeenPostRecorder

    @property
    def labels(self) -> list[str]:
        """The class names, in the order of `predict`'s last axis."""
        return list(self.record.options["labels"])

    @property
    def recipe_optimizer(self) -> RecipeAdam | None:
        """The recipe's optimizer, or None if the model was compiled with another."""
        optimizer = self._get_unscaled_optimizer()
        return optimizer if isinstance(optimizer, RecipeAdam) else None

    def _get_unscaled_optimizer(self) -> keras.Optimizer | None:
        optimizer = self.optimizer if self.compiled else None
        return (
            optimizer.inner_optimizer
            if isinstance(optimizer, keras.optimizers.LossScaleOptimizer)
            else optimizer
        )

    def find_truncated_posts(self, texts: inputs.Texts) -> npt.NDArray[np.bool_]:
        raise NotImplementedError

    def create_recipe_loss(self) -> keras.Loss | str:
        """Return the loss of the recipe, which takes class ids."""
        return "sparse_categorical_crossentropy"

    def _create_recipe_optimizer(self) -> RecipeAdam:
        options = self.record.options
        learning_rate = options["learning_rate"]
        return RecipeAdam(
            learning_rate=learning_rate,
            encoder_ratio=options.get("encoder_learning_rate", learning_rate) / learning_rate,
            schedule=options["schedule"],
            weight_decay=options["weight_decay"] or None,
        )

    def compile_recipe(self) -> None:
        """Compile with the recipe's loss and a new instance of its optimizer, as `zoo.get` does."""
        self.compile(self._create_recipe_optimizer(), self.create_recipe_loss(), metrics=["accuracy"])

    def compile(
        self, optimizer: keras.Optimizer | str | None = None, loss: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        """Configure the model for training, as `keras.Model.compile` does.

        Args:
            optimizer: An optimizer or its name. The default is the current optimizer, with new state.
            loss: A loss or its name. The default is the current loss.
            *args: The other arguments of `keras.Model.compile`.
            **kwargs: The other arguments of `keras.Model.compile`, such as `metrics`.
        """
        if optimizer is None:
            current = self._get_unscaled_optimizer()
            optimizer = (
                current.from_config(current.get_config()) if current else self._create_recipe_optimizer()
            )
        super().compile(optimizer, loss or self.loss or self.create_recipe_loss(), *args, **kwargs)

    def get_compile_config(self) -> dict[str, Any] | None:
        config = super().get_compile_config()
        return config and config | {"optimizer_built": self.optimizer.built}

    def compile_from_config(self, config: dict[str, Any]) -> None:
        # Keras would always build the optimizer, whose state is twice the size of the model.
        config = dict(config)
        is_optimizer_built = config.pop("optimizer_built")
        self.compile(**keras.saving.deserialize_keras_object(config))
        if is_optimizer_built:
            self.optimizer.build(self.trainable_variables)

    def get_fgm_tables(self) -> list[keras.Variable]:
        """Return the embedding tables that a training step perturbs, which are none if `fgm_epsilon` is 0.

        Raises:
            InputError: If `fgm_epsilon` is positive and no embedding layer is trainable.
        """
        if not self.record.options["fgm_epsilon"]:
            return []
        if not (tables := list_embedding_tables(self)):
            raise InputError(
                f"FGM perturbs a trainable embedding table, and this {self.name} has none. Unfreeze the "
                'encoder, or set fgm_epsilon to 0 (after building: model.record.options["fgm_epsilon"] = 0).'
            )
        return tables

    def fit(
        self,
        x: Inputs | None = None,
        y: Targets = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: int | str = "auto",
        callbacks: Sequence[keras.callbacks.Callback] | None = None,
        *,
        label_encoding: LabelEncoding = "auto",
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Train the model, as `keras.Model.fit` does.

        Training reads the first `max_length` tokens of each post. It resets the calibration, and adds the
        training and validation posts to `seen_posts`.

        Args:
            x: Texts as a list, array or Series; or a batched dataset of `(text, label[, weight])` tuples
                or of dicts with `"text"` and `"label"`.
            y: Label names or class ids, or distributions if the loss takes them. None with a dataset.
            batch_size: The number of posts per step. The default is the model's `batch_size` option.
            epochs: The number of epochs, over which the learning-rate schedule is spread.
            verbose: As in Keras.
            callbacks: As in Keras.
            label_encoding: Whether numeric labels are class `"ids"` or `"names"`. `"auto"` accepts them
                if only one interpretation is plausible.
            **kwargs: The other arguments of `keras.Model.fit`. `class_weight` may have names as keys.

        Returns:
            The metrics of each epoch.

        Raises:
            InputError: If a label is unknown, ambiguous or multi-hot, or FGM has no table to perturb.

        Example:
            >>> import zoo
            >>> model = zoo.get("student", labels=["negative", "positive"], buckets=101)
            >>> model.fit(["太失望了", "真开心"], ["negative", "positive"], epochs=2, verbose=0).epoch
            [0, 1]
        """
        self.get_fgm_tables()
        encoder = self._create_target_encoder(label_encoding)
        x, y, kwargs["sample_weight"] = self._encode_data(encoder, x, y, kwargs.get("sample_weight"))
        validation_data = kwargs.get("validation_data")
        if isinstance(validation_data, tuple | list):
            kwargs["validation_data"] = self._encode_data(encoder, *validation_data)
        elif validation_data is not None:
            kwargs["validation_data"] = self._encode_data(encoder, validation_data)[0]
        if class_weight := kwargs.get("class_weight"):
            class_ids = encoder.encode_array(np.array(list(class_weight), object)).tolist()
            kwargs["class_weight"] = dict(zip(class_ids, class_weight.values(), strict=True))
        if isinstance(x, tf.Tensor):
            batch_size = batch_size or self.record.options["batch_size"]
            self.record.data_fingerprint = compute_fingerprint(x.numpy(), y)
            if verbose and (fraction := self.find_truncated_posts(x).mean()):
                print(f"{fraction:.1%} of the posts exceed max_length. Training reads their first window.")
        else:
            kwargs.setdefault("shuffle", False)

        for layer in self.layers:
            if isinstance(layer, Probabilities):  # its calibration was fitted to the previous weights
                layer.temperature.assign(1.0)
                layer.offsets.assign(tf.zeros_like(layer.offsets))
        optimizer, recorder = self.recipe_optimizer, self._seen_post_recorder
        all_callbacks = [
            *([ScheduleCallback(optimizer)] if optimizer else []),
            keras.callbacks.LambdaCallback(on_train_batch_begin=lambda *_, **__: recorder.flush_texts()),
            *keras.tree.flatten(callbacks or []),
        ]
        try:
            return super().fit(x, y, batch_size, epochs, verbose, all_callbacks, **kwargs)
        finally:
            if optimizer:
                optimizer.reports_scheduled_rate = False

    def evaluate(
        self,
        x: Inputs | None = None,
        y: Targets = None,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        sample_weight: npt.ArrayLike | None = None,
        *args: Any,
        label_encoding: LabelEncoding = "auto",
        **kwargs: Any,
    ) -> list[float] | dict[str, float]:
        """Compute the loss and metrics on whole posts, as `keras.Model.evaluate` does.

        Args:
            x: As in `fit`.
            y: As in `fit`.
            batch_size: As in Keras.
            verbose: As in Keras.
            sample_weight: One weight per post.
            *args: The other arguments of `keras.Model.evaluate`.
            label_encoding: As in `fit`.
            **kwargs: The other arguments of `keras.Model.evaluate`, such as `return_dict`.

        Returns:
            The loss and the compiled metrics.

        Raises:
            InputError: If a label is unknown, ambiguous or multi-hot.
        """
        self._seen_post_recorder.is_validating = is_validating = keras_compat.is_validation_call(kwargs)
        if not is_validating:
            x, y, sample_weight = self._encode_data(
                self._create_target_encoder(label_encoding), x, y, sample_weight
            )
        try:
            return super().evaluate(x, y, batch_size, verbose, sample_weight, *args, **kwargs)
        finally:
            self._seen_post_recorder.is_validating = False

    def _create_target_encoder(self, label_encoding: LabelEncoding) -> TargetEncoder:
        return TargetEncoder(self.labels, len(self.output.shape), label_encoding)

    def _encode_data(
        self, encoder: TargetEncoder, x: Any, y: Targets = None, sample_weight: npt.ArrayLike | None = None
    ) -> tuple[Any, Any, Any]:
        """Return `(x, y, sample_weight)` in the types that Keras accepts, with class ids for labels."""
        if isinstance(x, tf.data.Dataset):
            return encoder.encode_dataset(inputs.unpack_features(x, labelled=True)), y, sample_weight
        if not inputs.is_in_memory(x):
            return x, y, sample_weight
        if y is None:
            raise InputError("y is required: pass one label for each text.")
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float32)
        return inputs.convert_to_string_tensor(x), encoder.encode_array(self._tabulate_targets(y)), weights

    def _tabulate_targets(self, y: Targets) -> np.ndarray:
        """Return `y` as an array with one row per post."""
        return np.asarray(y)

    def train_step(self, data: Batch) -> dict[str, tf.Tensor]:
        return self._update_weights(*keras.utils.unpack_x_y_sample_weight(data))

    def test_step(self, data: Batch) -> dict[str, tf.Tensor]:
        self._seen_post_recorder.record_batch(inputs.select_text(data[0]), training=False)
        return super().test_step(data)

    def _update_weights(
        self, x: tf.Tensor, y: tf.Tensor, sample_weight: tf.Tensor | None, **call_arguments: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        """Apply one update, from the clean gradient plus FGM's, and return the logs."""
        x = tf.reshape(inputs.select_text(x), [-1])
        self._seen_post_recorder.record_batch(x, training=True)
        weights, tables = self.trainable_weights, self.get_fgm_tables()
        replica = tf.distribute.get_replica_context()
        post_count, replica_count = tf.cast(tf.shape(y)[0], tf.float32), replica.num_replicas_in_sync
        # Keras weights replica losses equally, so scale by `replica_weight` when local batch sizes differ.
        replica_weight = replica_count * post_count / replica.all_reduce("SUM", post_count)
        if replica_count > 1:
            # With a static batch size, batch normalization's gradient would skip one all-reduce.
            x = tf.compat.v1.placeholder_with_default(x, [None])

        def compute_gradients() -> tuple[tf.Tensor, tf.Tensor, list[list[Gradient | None]]]:
            with tf.GradientTape() as tape:
                tape.watch([table.value for table in tables])
                probabilities = self(x, training=True, **call_arguments)
                loss = self.compute_loss(x, y, probabilities, sample_weight, training=True)
                scaled_loss = self.optimizer.scale_loss(loss * replica_weight)
            return probabilities, loss, tape.gradient(scaled_loss, [weights, tables])

        probabilities, loss, (gradients, table_gradients) = compute_gradients()
        if tables:
            with perturb_embeddings(tables, table_gradients, self.record.options["fgm_epsilon"]):
                *_, (adversarial_gradients, _) = compute_gradients()
            gradients = list(map(add_gradients, gradients, adversarial_gradients, strict=True))
        self.optimizer.apply(gradients, weights)
        self.update_loss_metric(loss * replica_count, post_count)
        logs = self.compute_metrics(x, y, probabilities, sample_weight)
        # Across workers, Keras averages each log along its first axis.
        is_multi_worker = isinstance(replica.strategy, tf.distribute.MultiWorkerMirroredStrategy)
        return {name: value[None] for name, value in logs.items()} if is_multi_worker else logs
