"""A training loop that resumes from checkpoints and keeps the best validation weights."""

import dataclasses
import json
import math
import sys
from collections.abc import Sequence
from pathlib import Path

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

import zoo
from data_builders.errors import InputError
from keras_senti.metrics import classification
from keras_senti.metrics.calibration import calibrate_model
from keras_senti.progress import create_progress_bar
from keras_senti.timing import Timer
from keras_senti.training import checkpoints
from keras_senti.training.history import History
from keras_senti.training.splits import DataSplits
from keras_senti.training.workers import broadcast_from_chief
from zoo.inputs import encode_texts

type Examples = tuple[Sequence[str] | pd.Series, np.ndarray]  # texts and targets

CHECKPOINT_INTERVAL_SECONDS = 120
_BEST_WEIGHTS_FILE = "best.safetensors"


@dataclasses.dataclass
class FitResult:
    """A trained and calibrated float32 model.

    Attributes:
        model: The model.
        history: Its losses and validation metrics.
        validation_probabilities: Its calibrated probabilities for the validation posts.
        test_probabilities: Out-of-fold probabilities, if the test posts are not new to the model.
        truncated_proportion: The proportion of training posts that were cut to `max_length`.
    """

    model: zoo.Classifier
    history: History
    validation_probabilities: np.ndarray
    test_probabilities: np.ndarray | None = None
    truncated_proportion: float = 0.0


def fit_and_calibrate_model(
    model: zoo.Classifier, examples: Examples, splits: DataSplits, checkpoint_directory: Path
) -> FitResult:
    """Train `model` on `examples`, and select its epoch and calibrate it on `splits.validation`."""
    if truncated_proportion := float(model.find_truncated_posts(examples[0]).mean()):
        print(
            f"{truncated_proportion:.1%} of the training posts exceed --max-length "
            f"{model.record.options['max_length']}, and are truncated for training.",
            file=sys.stderr,
        )
    validation = splits.get_examples(splits.validation)
    history, probabilities = fit_resumably(model, examples, validation, checkpoint_directory)
    model = model.convert_precision("float32")
    model.record.data_fingerprint = splits.fingerprint
    probabilities = calibrate_model(model, validation[1], probabilities)
    return FitResult(model, history, probabilities, truncated_proportion=truncated_proportion)


def fit_resumably(
    model: zoo.Classifier, train: Examples, validation: Examples, checkpoint_directory: Path
) -> tuple[History, np.ndarray]:
    """Train for the model's `epochs`, and restore the weights of the best validation epoch.

    A resumed run makes the same updates as an uninterrupted one.

    Returns:
        The history, and the validation probabilities of the restored weights.
    """
    callback = CheckpointCallback(model, validation, checkpoint_directory, len(_plan_batches(model, train)))
    with callback.progress_bar:
        fit_from_step(model, train, len(callback.history.losses), [callback])
    best_weights_file = checkpoint_directory / _BEST_WEIGHTS_FILE
    return callback.history, checkpoints.restore_variables(best_weights_file, model.weights, "validation")


def fit_from_step(
    model: zoo.Classifier, train: Examples, first_step: int, callbacks: list[keras.callbacks.Callback]
) -> None:
    """Run the training steps from `first_step` on. Workers receive that step and the state from the chief."""
    strategy, batches = model.distribute_strategy, _plan_batches(model, train)
    # Creating a variable is a collective op, and the chief has already created these.
    state = _get_training_state(model)
    if first_step := int(broadcast_from_chief(strategy, np.array(first_step))):
        for variable in state:
            variable.assign(broadcast_from_chief(strategy, np.asarray(variable.numpy())))

    def configure_schedule(*_: object) -> None:
        # This `fit` sees only the remaining steps, but the schedule spans all of them.
        if optimizer := model.recipe_optimizer:
            optimizer.configure_schedule(0, len(batches))

    if first_step < len(batches):
        texts, targets = tf.constant(encode_texts(train[0])), tf.constant(train[1])
        dataset = tf.data.Dataset.from_tensor_slices(batches[first_step:])
        dataset = dataset.map(lambda indices: (tf.gather(texts, indices), tf.gather(targets, indices)))
        # Resetting the metrics gives per-step losses. It is a collective op, so every worker runs it.
        worker_callback = keras.callbacks.LambdaCallback(
            on_epoch_begin=configure_schedule, on_train_batch_begin=lambda *_, **__: model.reset_metrics()
        )
        model.fit(dataset, verbose=0, callbacks=[worker_callback, *callbacks], label_encoding="ids")


def _plan_batches(model: zoo.Classifier, train: Examples) -> np.ndarray:
    """Return each step's row indices. An epoch's last batch wraps around, so that all have one shape."""
    options, post_count = model.record.options, len(train[1])
    batch_size = min(options["batch_size"], post_count)
    generator, shape = (
        np.random.default_rng(options["seed"]),
        (math.ceil(post_count / batch_size), batch_size),
    )
    return np.concatenate(
        [np.resize(generator.permutation(post_count), shape) for _ in range(options["epochs"])]
    )


def _get_training_state(model: zoo.Classifier) -> list[keras.Variable]:
    """Return every variable that the next update depends on, including dropout's random state."""
    if not model.optimizer.built:
        with model.distribute_strategy.scope():
            model.optimizer.build(model.trainable_weights)
    return [*model.variables, *model.optimizer.variables]


class CheckpointCallback(keras.callbacks.Callback):
    """Restores the last checkpoint, validates after each epoch, and writes new checkpoints."""

    def __init__(self, model: zoo.Classifier, validation: Examples, directory: Path, step_count: int) -> None:
        super().__init__()
        self.validation, self.directory, self.state = validation, directory, _get_training_state(model)
        self.epoch_count = model.record.options["epochs"]
        self.steps_per_epoch = step_count // self.epoch_count
        self.history = History()
        self.checkpoint_file = directory / "checkpoint.safetensors"
        if self.checkpoint_file.exists():
            encoded_history = checkpoints.restore_variables(self.checkpoint_file, self.state, "history")
            self.history = History(**json.loads(encoded_history.tobytes()))
        self.progress_bar = create_progress_bar()
        completed_steps = len(self.history.losses)
        self.task = self.progress_bar.add_task("Training", total=step_count, completed=completed_steps)
        if completed_steps:
            self.progress_bar.console.print(f"Resuming after step {completed_steps} of {step_count}.")
        self.checkpoint_timer = Timer()

    def on_train_batch_begin(self, batch: int, logs: dict[str, float] | None = None) -> None:
        self.step_timer = Timer()

    def on_train_batch_end(self, batch: int, logs: dict[str, float]) -> None:
        losses = self.history.losses
        losses.append(float(logs["loss"]))
        self.history.seconds += self.step_timer.seconds
        if not math.isfinite(losses[-1]):
            raise InputError("Training diverged: the loss is not finite. Lower --learning-rate.")
        epoch_title = f"Epoch {len(self.history.epochs) + 1}/{self.epoch_count}"
        description = f"{epoch_title}, loss {np.mean(losses[-50:]):.3f}"
        self.progress_bar.update(self.task, advance=1, description=description)
        is_epoch_end = len(losses) % self.steps_per_epoch == 0
        if is_epoch_end:
            self.progress_bar.update(self.task, description=f"{epoch_title}, validating")
            self._validate_epoch(epoch_title)
        if is_epoch_end or self.checkpoint_timer.seconds > CHECKPOINT_INTERVAL_SECONDS:
            encoded_history = np.frombuffer(json.dumps(vars(self.history)).encode(), np.uint8)
            checkpoints.save_variables(self.checkpoint_file, self.state, history=encoded_history)
            self.checkpoint_timer = Timer()

    def _validate_epoch(self, epoch_title: str) -> None:
        texts, true_labels = self.validation
        probabilities = self.model.predict(texts, verbose=0)
        f1 = classification.compute_f1(true_labels, probabilities)
        loss = classification.compute_log_loss(true_labels, probabilities)
        self.history.epochs.append({classification.get_f1_name(true_labels): f1, "loss": loss})
        f1_title = classification.F1_TITLES[self.history.f1_name]
        message = f"{epoch_title}: validation {f1_title} {f1:.4f}, loss {loss:.4f}"
        self.progress_bar.console.print(message, highlight=False)
        if self.history.best_epoch == len(self.history.epochs):
            best_weights_file = self.directory / _BEST_WEIGHTS_FILE
            checkpoints.save_variables(best_weights_file, self.model.weights, validation=probabilities)
