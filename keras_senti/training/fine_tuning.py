"""Fine-tuning a trained model: its head alone on few labels, or all of its trainable weights."""

import dataclasses
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

import zoo
from data_builders.errors import InputError, make_unknown_name_error
from keras_senti.metrics import classification
from keras_senti.scoring.loading import find_model_path
from keras_senti.scoring.scorer import predict_probabilities
from keras_senti.timing import Timer
from keras_senti.training import linear_head
from keras_senti.training.embedding import embed_posts
from keras_senti.training.fitting import FitResult, fit_and_calibrate_model
from keras_senti.training.history import History
from keras_senti.training.input_digests import compute_weights_fingerprint
from keras_senti.training.labelled_data import DataSource, drop_zero_counts
from keras_senti.training.ngram_features import compute_components
from keras_senti.training.results import write_results
from keras_senti.training.run_directory import FineTuningSummary
from keras_senti.training.seen_posts import load_with_seen_posts
from keras_senti.training.splits import DataSplits, load_aspect_splits, load_splits
from zoo.classifiers.cascade import Cascade
from zoo.classifiers.heads import compute_ngram_features, replace_head, update_head
from zoo.options import Options

METHODS = ("auto", "head", "full")
MAX_HEAD_POST_COUNT = 2_000  # `auto` trains the head alone on at most this many posts
# The other options of `zoo.get` define the architecture, which the starting model has fixed.
OPTION_TYPES = {
    "epochs": int,
    "batch_size": int,
    "learning_rate": float,
    "encoder_learning_rate": float,
    "weight_decay": float,
    "schedule": bool,
    "fgm_epsilon": float,
    "precision": str,
}


class FineTuningJob:
    """Validates a fine-tuning request on construction, and then runs it.

    Attributes:
        splits: The data, without the posts that the starting model has seen where they would bias a metric.
        inputs: The files that are read.
        settings: Everything that determines the result.
        is_distributed: Whether other workers take part in `run_training`.
    """

    def __init__(
        self, start: str | os.PathLike[str], source: DataSource, method: str, options: Mapping[str, Any]
    ) -> None:
        _validate_arguments(method, options)
        self._start, self._source, self._options = os.fspath(start), source, dict(options)
        keras.utils.set_random_seed(options["seed"])  # the dropout layers draw their seeds while loading
        self._model = model = load_with_seen_posts(start).convert_precision("float32")
        if isinstance(model, Cascade):
            raise InputError(
                f"{start} is a cascade, which cannot be trained. Start from its teacher or student."
            )
        if model.aspects:
            splits = load_aspect_splits(source, model.record.options["aspects"], model)
        else:
            splits = load_splits(source, model)
        self._fingerprint = splits.fingerprint
        self.inputs = [*splits.files, *filter(None, [find_model_path(start)])]
        self.settings: dict[str, object] = {
            "model": compute_weights_fingerprint(model),
            "data": splits.fingerprint,
        }

        aligned_splits = splits.align_labels(model.labels)
        self._has_new_labels = aligned_splits is None
        if self._has_new_labels:
            self._model = replace_head(model, splits.labels)
        splits = aligned_splits or splits
        has_fixed_test_set = not splits.files or source.limit is not None
        all_posts = splits.concatenate_posts()
        self._method = self._select_method(method, len(splits.train if has_fixed_test_set else all_posts))
        self.is_distributed = self._method == "full"
        self._is_cross_validated = self._method == "head" and not has_fixed_test_set
        self.settings |= {"method": self._method, **options}

        if self._is_cross_validated:
            splits = dataclasses.replace(splits, train=all_posts, test=all_posts)
        self.splits, self._excluded_test_rows = self._exclude_seen_posts(splits)

    def _exclude_seen_posts(self, splits: DataSplits) -> tuple[DataSplits, list[int]]:
        """Return `splits` without the seen posts that would be measured, and the rows removed from `test`."""
        seen_mask = self._model.find_seen_posts(splits.test["text"])
        train, validation, test = splits.train, splits.validation, splits.test[~seen_mask]
        if self._method == "head":  # every training post is a validation post in one fold
            train = validation = train[~self._model.find_seen_posts(train["text"])]
        if train.empty or test.empty:
            raise InputError(
                f"{self._start} was trained on these posts, so they cannot measure it. "
                "Add other posts, or start from a pretrained model."
            )
        seen_count = (
            len(splits.train) - len(train) + (0 if self._is_cross_validated else int(seen_mask.sum()))
        )
        counts = splits.excluded_counts | drop_zero_counts({"seen by the starting model": seen_count})
        splits = dataclasses.replace(
            splits, train=train, validation=validation, test=test, excluded_counts=counts
        )
        return splits, np.flatnonzero(seen_mask).tolist()

    def _select_method(self, method: str, post_count: int) -> str:
        optimizer_options = sorted(self._options.keys() - {"precision", "seed"})
        has_head = self._model.get_head() is not None
        if method == "auto":
            return (
                "head" if has_head and not optimizer_options and post_count <= MAX_HEAD_POST_COUNT else "full"
            )
        if method == "head" and optimizer_options:
            flag = "--" + optimizer_options[0].replace("_", "-")
            raise InputError(f"{flag} has no effect with --method head. Remove it, or use --method full.")
        if method == "head" and not has_head:
            raise InputError(f"{self._start} has no single linear head to train. Use --method full.")
        return method

    def build_model(self) -> zoo.Classifier:
        """Return the starting model, compiled with the options under the current distribution strategy."""
        model = self._model.convert_precision(self._options.get("precision", "float32"))
        model.record.options |= self._options
        model.compile_recipe()
        return model

    def run_training(
        self, strategy: tf.distribute.Strategy, checkpoint_directory: Path, directory: Path
    ) -> None:
        """Train, test, and write the run's files into `directory`."""
        if self._method == "head":
            result, initial_probabilities, is_updated = self._fit_head()
        else:
            result, initial_probabilities, is_updated = self._fit_all_weights(strategy, checkpoint_directory)
        result.model.record.options["seed"] = self._options["seed"]
        result.model.record.data_fingerprint = self._fingerprint
        summary: FineTuningSummary = {
            "start": self._start,
            "method": self._method,
            "new_labels": self._has_new_labels,
            "cross_validated": self._is_cross_validated,
            "kept_starting_weights": not is_updated,
            "excluded_test_rows": self._excluded_test_rows,
        }
        if not self._has_new_labels:
            predictions = map(
                classification.get_predicted_labels, (result.validation_probabilities, initial_probabilities)
            )
            true_labels = self.splits.get_label_ids(self.splits.validation)
            summary["against_start"] = classification.compute_paired_difference(true_labels, *predictions)
        write_results(result, self.splits, self._source, directory, summary)

    def _predict_initial(self, model: zoo.Classifier, texts: pd.Series) -> np.ndarray:
        if self._has_new_labels:
            return np.full((len(texts), len(model.labels)), 1 / len(model.labels))
        return predict_probabilities(texts, model, "Scoring with the starting model")

    def _fit_head(self) -> tuple[FitResult, np.ndarray, bool]:
        """Return the result, the starting model's validation probabilities, and whether a weight changed."""
        model, train = self._model, self.splits.train
        with Timer() as timer:
            encoder = model.convert_precision(self._options.get("precision", "float32"))
            initial_probabilities = self._predict_initial(encoder, train["text"])
            posts = embed_posts(encoder, train, self.splits.get_label_ids(train), initial_probabilities)
            components = None
            if (
                self._has_new_labels
                and (features := compute_ngram_features(model, train["text"])) is not None
            ):
                components = compute_components(features, posts.vectors)
                posts = components.extend_posts(posts)
            print(f"Cross-validating a linear head on {len(train):,} posts.", file=sys.stderr)
            head = linear_head.select_head(posts)
            probabilities = linear_head.cross_validate_head(posts) if head else initial_probabilities
        if head:
            kernel, ngram_table = components.split_kernel(head.kernel) if components else (head.kernel, None)
            update_head(model, head.scale, kernel, head.bias, ngram_table)
        test_probabilities = probabilities if self._is_cross_validated else None
        result = FitResult(model, History(seconds=timer.seconds), probabilities, test_probabilities)
        return result, initial_probabilities, head is not None

    def _fit_all_weights(
        self, strategy: tf.distribute.Strategy, checkpoint_directory: Path
    ) -> tuple[FitResult, np.ndarray, bool]:
        """As `_fit_head`."""
        splits, (texts, true_labels) = self.splits, self.splits.get_examples(self.splits.validation)
        initial_weights, initial_probabilities = (
            self._model.get_weights(),
            self._predict_initial(self._model, texts),
        )
        with strategy.scope():
            model = self.build_model()
        result = fit_and_calibrate_model(
            model, splits.get_examples(splits.train), splits, checkpoint_directory
        )
        is_updated = self._has_new_labels or linear_head.is_improvement(
            true_labels, result.validation_probabilities, initial_probabilities
        )
        if not is_updated:
            result.model.set_weights(initial_weights)
            result.validation_probabilities = initial_probabilities
        return result, initial_probabilities, is_updated


def _validate_arguments(method: str, options: Mapping[str, Any]) -> None:
    if method not in METHODS:
        raise make_unknown_name_error("--method", method, METHODS)
    for name in options.keys() - {"seed", *OPTION_TYPES}:
        raise make_unknown_name_error("fine-tuning option", name, OPTION_TYPES)
    if (encoder_learning_rate := options.get("encoder_learning_rate", 0)) < 0:
        raise InputError(f"encoder_learning_rate must be at least 0, not {encoder_learning_rate}.")
    Options(**{name: value for name, value in options.items() if name != "encoder_learning_rate"})
