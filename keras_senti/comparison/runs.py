"""One configuration at one seed, whose result is cached in the comparison's directory."""

import json
from pathlib import Path

import keras
import numpy as np

from data_builders.io.outputs import OutputFile
from keras_senti.comparison.baseline import BASELINES, run_baseline
from keras_senti.comparison.plan import Configuration
from keras_senti.comparison.run_result import RunResult, build_run_result
from keras_senti.metrics import classification
from keras_senti.training.results import time_prediction
from keras_senti.training.run_directory import format_json, read_json, remove_checkpoints
from keras_senti.training.splits import DataSplits
from keras_senti.training.train import add_data_options, build_run_settings, fit_calibrated
from zoo.serialization.metadata import compute_fingerprint

FORMAT_VERSION = 1


class Run:
    """Its file name hashes everything that determines the result, so a changed setting misses the cache."""

    def __init__(self, configuration: Configuration, seed: int, splits: DataSplits, directory: Path) -> None:
        self.configuration, self.seed, self.splits = configuration, seed, splits
        self.error: str | None = None
        model = configuration.model
        if model in BASELINES:
            self.settings: dict[str, object] = {"model": model, "data": splits.fingerprint}
            self.settings |= {"aspects": splits.keywords} if splits.aspects else {}
        else:
            self.options = add_data_options(model, splits, configuration.options | {"seed": seed})
            self.settings = build_run_settings(model, splits, self.options)
        key = compute_fingerprint([FORMAT_VERSION, json.dumps(self.settings, sort_keys=True)])
        self.file = directory / f"{model}-{key[:16]}.json"

    @property
    def is_finished(self) -> bool:
        """Whether the result is cached."""
        return self.file.is_file()

    def read_result(self) -> RunResult:
        """Return the cached result."""
        return read_json(self.file, "Delete it to train this run again.")

    def train_and_test(self) -> None:
        """Train from the last checkpoint, if any, test, and cache the result. The weights are discarded."""
        checkpoint_directory, model = self.file.with_suffix(".unfinished"), self.configuration.model
        try:
            result = (
                run_baseline(model, self.splits)
                if model in BASELINES
                else self._run_model(checkpoint_directory)
            )
        finally:
            keras.backend.clear_session()
        content = {"format_version": FORMAT_VERSION, "settings": self.settings, **result}
        with OutputFile(self.file, "compare").write() as temporary_path:
            temporary_path.write_text(format_json(content), "utf-8")
        remove_checkpoints(checkpoint_directory)

    def _run_model(self, checkpoint_directory: Path) -> RunResult:
        splits = self.splits
        fit = fit_calibrated(self.configuration.model, splits, self.options, checkpoint_directory)
        model, history, validation_probabilities = fit.model, fit.history, fit.validation_probabilities
        probabilities, posts_per_second = time_prediction(model, splits.test["text"])
        validation_f1 = classification.compute_f1(
            splits.get_label_ids(splits.validation), validation_probabilities
        )
        parameter_count = sum(int(np.prod(weight.shape)) for weight in model.trainable_weights)
        result = build_run_result(
            probabilities, validation_f1, parameter_count, history.seconds, posts_per_second
        )
        result["epochs"] = history.epochs
        return result
