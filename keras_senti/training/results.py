"""Testing a trained model and writing the files of its run."""

import dataclasses
import sys
from pathlib import Path
from typing import NotRequired, TypedDict

import numpy as np
import pandas as pd
import tensorflow as tf

import zoo
from data_builders.aspects.lexicon import format_lexicon
from keras_senti.metrics.summary import Metrics, summarize_predictions
from keras_senti.scoring.scorer import predict_probabilities
from keras_senti.timing import Timer
from keras_senti.training import plots, run_directory
from keras_senti.training.fitting import FitResult
from keras_senti.training.labelled_data import DataSource
from keras_senti.training.run_directory import FineTuningSummary
from keras_senti.training.splits import DataSplits
from zoo.serialization.seen_posts import SEEN_POSTS_FILE, hash_texts

_TIMED_POST_COUNT = 100


class RunMetrics(TypedDict):
    """The content of `metrics.json`."""

    test: Metrics
    validation: Metrics
    training_posts: int
    truncated_proportion: float
    left_out: dict[str, int]
    epochs: list[dict[str, float]]
    best_epoch: int
    parameters: int
    training_seconds: float
    test_posts_per_second: float
    fine_tuning: NotRequired[FineTuningSummary]


def time_prediction(model: zoo.Classifier, texts: pd.Series) -> tuple[np.ndarray, float]:
    """Return the probabilities of `texts`, and the throughput in posts per second."""
    model.predict([""], verbose=0)  # traces the graph before timing starts
    with Timer() as timer:
        probabilities = predict_probabilities(texts, model)
    return probabilities, len(texts) / timer.seconds


def estimate_throughput(model: zoo.Classifier, texts: pd.Series) -> float:
    """Return posts per second, measured on an evenly spaced sample of `texts`."""
    return time_prediction(model, texts.iloc[:: 1 + len(texts) // _TIMED_POST_COUNT])[1]


def write_results(
    result: FitResult,
    splits: DataSplits,
    source: DataSource,
    directory: Path,
    fine_tuning: FineTuningSummary | None = None,
) -> RunMetrics:
    """Test `result.model`, write every file of its run into `directory`, and return its metrics."""
    model, history = result.model, result.history
    model.compile_recipe()  # drops the optimizer state, which is twice the size of the model
    seen_texts = [*splits.train["text"], *splits.validation["text"]]
    model.seen_posts = np.concatenate([model.seen_posts, hash_texts(seen_texts, model)])
    if (test_probabilities := result.test_probabilities) is None:
        test_probabilities, posts_per_second = time_prediction(model, splits.test["text"])
    else:
        posts_per_second = estimate_throughput(model, splits.test["text"])

    def summarize_split(split: pd.DataFrame, probabilities: np.ndarray) -> Metrics:
        return summarize_predictions(splits.get_label_ids(split), probabilities, model.labels, model.aspects)

    metrics: RunMetrics = {
        "test": summarize_split(splits.test, test_probabilities),
        "validation": summarize_split(splits.validation, result.validation_probabilities),
        "training_posts": len(splits.train),
        "truncated_proportion": result.truncated_proportion,
        "left_out": splits.excluded_counts,
        "epochs": history.epochs,
        "best_epoch": history.best_epoch,
        "parameters": model.count_params(),
        "training_seconds": history.seconds,
        "test_posts_per_second": posts_per_second,
    }
    metadata = dataclasses.asdict(model.record) | {
        "format_version": run_directory.FORMAT_VERSION,
        "seed": model.record.options["seed"],
        "data": dataclasses.asdict(source),
    }
    if fine_tuning:
        metadata["fine_tuning"] = metrics["fine_tuning"] = fine_tuning
    model.save(directory / "model.keras")
    _export_model(model, directory / "saved_model" / "1")
    if history.epochs:
        plots.draw_curves(history, directory / "curves.png", bool(model.record.options.get("focal_gamma")))
    title = "Test posts" if result.test_probabilities is None else "Out-of-fold predictions"
    title += ", once for each aspect" if model.aspects else ""
    plots.draw_confusion(metrics["test"]["confusion"], splits.labels, title, directory / "confusion.png")
    np.save(directory / "test_probabilities.npy", test_probabilities)
    np.save(directory / SEEN_POSTS_FILE, model.seen_posts)
    if model.aspects:
        (directory / "keywords.yaml").write_text(format_lexicon(splits.keywords), "utf-8")
    run_directory.write_json(directory / "run.json", metadata)
    run_directory.write_json(directory / "metrics.json", metrics)
    return metrics


def _export_model(model: zoo.Classifier, directory: Path) -> None:
    """Write the SavedModel, or a warning if TensorFlow fails on a non-ASCII Windows path."""
    try:
        model.export(directory)
    except OSError, UnicodeError, tf.errors.OpError:
        if sys.platform != "win32" or str(directory.absolute()).isascii():
            raise
        print(
            "Warning: the run has no saved_model, because TensorFlow on Windows cannot write to a path with "
            "non-ASCII characters. Everything else is saved, and every command can use the run. To serve "
            "it, run `keras-senti export` with an ASCII --out, such as C:\\models.",
            file=sys.stderr,
        )
