"""The `train` command."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import zoo  # before TensorFlow, whose startup logging it suppresses

# isort: split
import numpy as np
import tensorflow as tf

from data_builders.errors import InputError, make_unknown_name_error
from keras_senti.scoring.loading import list_pretrained_names
from keras_senti.training import devices, workers
from keras_senti.training.fine_tuning import FineTuningJob
from keras_senti.training.fitting import FitResult, fit_and_calibrate_model, fit_from_step
from keras_senti.training.input_digests import compute_option_digests, list_option_files
from keras_senti.training.labelled_data import DataPaths, DataSource, convert_to_paths
from keras_senti.training.results import RunMetrics, write_results
from keras_senti.training.run_directory import RunWriter
from keras_senti.training.splits import DataSplits, load_aspect_splits, load_splits
from zoo.serialization.metadata import ModelMetadata, compute_fingerprint

type ModelOptions = dict[str, Any]  # keyword arguments of `zoo.get`, whose types depend on the model


def train(
    model: str | os.PathLike[str],
    data: DataPaths,
    out: str | os.PathLike[str],
    *,
    seed: int = 0,
    limit: int | None = None,
    overwrite: bool = False,
    strategy: str | tf.distribute.Strategy | None = None,
    text: str | None = None,
    label: str | None = None,
    label_map: dict[str, str] | None = None,
    method: str = "auto",
    **options: Any,
) -> RunMetrics:
    """Train an architecture, or fine-tune a trained model, and write its run directory.

    An interrupted run resumes from its last checkpoint.

    Args:
        model: An architecture from `keras_senti.models()`; or a pretrained name, run directory or `.keras`
            file to fine-tune, on its own labels or under a new head.
        data: A corpus name, or labelled files and directories.
        out: The run directory.
        seed: The seed of the initial weights, the batch order and dropout.
        limit: The maximum number of training posts.
        overwrite: Whether to replace a run in `out`.
        strategy: `"mirrored"`, `"multi_worker"` or a `tf.distribute.Strategy`.
        text: The text column, if it is not detected.
        label: The label column, if it is not detected.
        label_map: New names for the labels in the files, as in `{"0": "negative"}`.
        method: What fine-tuning trains: `"head"`, a cross-validated linear head; `"full"`, every trainable
            weight; or `"auto"`, the head on up to 2,000 posts unless an optimizer option is given.
        **options: The model's options, as for `zoo.get`. Fine-tuning takes those of the optimizer, `epochs`,
            `batch_size`, `fgm_epsilon` and `precision`.

    Returns:
        The content of `metrics.json`. It is empty on workers other than the chief.

    Raises:
        InputError: If the data or an option is invalid, or `out` holds a run and `overwrite` is false.
        OSError: If a file cannot be written, or another worker has stopped.

    Example:
        >>> metrics = train("weibo_polarity", "examples/labelled_posts.csv", "runs/adapted")
        >>> metrics["fine_tuning"]["method"], metrics["fine_tuning"]["cross_validated"]
        ('head', True)
    """
    distribution = workers.resolve_strategy(strategy)
    source = DataSource(convert_to_paths(data), text, label, label_map, limit)
    job: _ArchitectureJob | FineTuningJob
    if not is_architecture(model):
        job = FineTuningJob(model, source, method, options | {"seed": seed})
    elif method == "auto":
        job = _ArchitectureJob(str(model), source, options | {"seed": seed})
    else:
        raise InputError(
            f"--method applies to fine-tuning, and {model} is an untrained architecture. Remove it."
        )
    writer = RunWriter(out, job.inputs, overwrite) if workers.is_chief(distribution) else None

    def write_run(checkpoint_directory: Path, results_directory: Path) -> None:
        if job.is_distributed:
            workers.broadcast_from_chief(distribution, np.array(1))  # starts the other workers' training
        job.run_training(distribution, checkpoint_directory, results_directory)

    digest = np.frombuffer(compute_fingerprint([json.dumps(job.settings)]).encode(), np.uint8)
    if (workers.broadcast_from_chief(distribution, digest) != digest).any():
        raise InputError(
            "This worker's data or options differ from the chief's. Pass the same to every worker."
        )
    devices.configure_devices(distribution)
    try:
        if writer:
            metrics = writer.write_run(job.settings, write_run)
            workers.broadcast_from_chief(distribution, np.array(0))  # releases the other workers
            return metrics
        while workers.broadcast_from_chief(distribution, np.array(0)):
            with distribution.scope():
                classifier = job.build_model()
            fit_from_step(classifier, job.splits.get_examples(job.splits.train), 0, [])
        return cast(RunMetrics, {})
    except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
        raise OSError("Another worker has stopped. Restart every worker to resume the run.") from error


def is_architecture(model: str | os.PathLike[str]) -> bool:
    """Return whether `model` names an architecture, which takes precedence over a run of the same name.

    Raises:
        InputError: If `model` is a bare name that is neither a model's nor an existing path's.
    """
    if not isinstance(model, str):
        return False
    names = [*zoo.names(), *list_pretrained_names()]
    if model not in names and re.fullmatch(r"[\w-]+", model) and not Path(model).exists():
        raise make_unknown_name_error("model", model, names)
    return model in zoo.names()


class _ArchitectureJob:
    """Trains a newly built model. It has the interface of `FineTuningJob`."""

    is_distributed = True

    def __init__(self, model: str, source: DataSource, options: ModelOptions) -> None:
        zoo.entry(model).build_options(**options)  # raises on an invalid option before any data is read
        self._model, self._source = model, source
        self.splits = load_model_splits([model], source, options)
        self.inputs = [*self.splits.files, *list_option_files(options)]
        self._options = add_data_options(model, self.splits, options)
        self.settings = build_run_settings(model, self.splits, self._options)

    def build_model(self) -> zoo.Classifier:
        return zoo.get(self._model, **self._options)

    def run_training(
        self, strategy: tf.distribute.Strategy, checkpoint_directory: Path, directory: Path
    ) -> None:
        result = fit_calibrated(self._model, self.splits, self._options, checkpoint_directory, strategy)
        write_results(result, self.splits, self._source, directory)


def load_model_splits(models: Sequence[str], source: DataSource, options: ModelOptions) -> DataSplits:
    """Return the splits of `source`, with one label per post or per aspect, as `models` require."""
    by_aspect = {zoo.entry(model).by_aspect for model in models}
    if len(by_aspect) > 1:
        raise InputError(
            "Some of these models label aspects and some whole posts. Compare each type separately."
        )
    return load_aspect_splits(source, options.get("aspects")) if any(by_aspect) else load_splits(source)


def add_data_options(model: str, splits: DataSplits, options: ModelOptions) -> ModelOptions:
    """Return `options` with those that derive from the data: `labels`, `corpus` and `aspects`."""
    for name in {"labels", "corpus"} & set(options):
        raise InputError(f"The {name} option is derived from the training data. Remove it.")
    corpus = {"corpus": splits.train["text"].tolist()} if "corpus" in zoo.entry(model).option_types else {}
    aspects = {"aspects": splits.keywords} if splits.aspects else {}
    return options | corpus | aspects | {"labels": splits.labels}


def build_run_settings(model: str, splits: DataSplits, options: ModelOptions) -> dict[str, object]:
    """Validate `options`, and return everything that determines the run's result."""
    metadata = ModelMetadata.from_options(model, zoo.entry(model).build_options(**options))
    digests = compute_option_digests(metadata.options)
    return {"model": model, "data": splits.fingerprint, "file_contents": digests} | metadata.options


def fit_calibrated(
    model: str,
    splits: DataSplits,
    options: ModelOptions,
    checkpoint_directory: Path,
    strategy: tf.distribute.Strategy | None = None,
) -> FitResult:
    """Build the architecture `model`, train it on `splits`, and calibrate it."""
    with workers.resolve_strategy(strategy).scope():
        classifier = zoo.get(model, **options)
    return fit_and_calibrate_model(
        classifier, splits.get_examples(splits.train), splits, checkpoint_directory
    )
