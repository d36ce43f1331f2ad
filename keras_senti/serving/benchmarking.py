"""Measuring a model's throughput and latency on this machine."""

import dataclasses
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import zoo  # Before TensorFlow, which `zoo` imports quietly.

# isort: split
import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from data_builders import read_posts
from data_builders.errors import InputError, make_unknown_name_error
from keras_senti.scoring.loading import find_model_path, is_pretrained_name, load_classifier, load_model
from keras_senti.timing import Timer
from keras_senti.training.devices import configure_devices
from keras_senti.training.labelled_data import DataPaths, DataSource, convert_to_paths, read_corpus
from keras_senti.training.train import add_data_options, load_model_splits
from zoo.inputs import encode_texts
from zoo.options import PRECISIONS

_SERVING_BATCH_SIZE = 64  # As in batching.config.
_SINGLE_POST_CALLS = 20

type Measurements = dict[str, float | str]


def benchmark(
    model: str | Path,
    data: DataPaths,
    *,
    posts: int = 256,
    precisions: Sequence[str] | None = None,
    text: str | None = None,
    label: str | None = None,
    label_map: dict[str, str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Measure the posts per second of `fit`, `predict` and the SavedModel, and the latency for one post.

    Args:
        model: An architecture from `keras_senti.models()`; or a pretrained name, run directory, `.keras` file
            or SavedModel, which is timed in scoring only.
        data: A corpus name, or files and directories of posts. An architecture needs labelled posts.
        posts: The number of posts to time.
        precisions: The dtype policies to time. The default is all three on a GPU, and `float32` on a CPU.
        text: The text column, if it is not detected.
        label: The label column, if it is not detected.
        label_map: New names for the labels in the files, as in `{"0": "negative"}`.
        **options: An architecture's options, as for `zoo.get`.

    Returns:
        One row per precision: `device`, `precision`, `fit, posts/s`, `predict, posts/s`,
        `SavedModel, posts/s` and `one post, ms`, as far as they apply to `model`.

    Raises:
        InputError: If the model, the data or an option is invalid.

    >>> list(benchmark("weibo_polarity", "examples/labelled_posts.csv", posts=8))
    ['device', 'precision', 'predict, posts/s', 'SavedModel, posts/s', 'one post, ms']
    """
    if posts < 1:
        raise InputError(f"--posts must be at least 1, not {posts}.")
    for precision in set(precisions or ()) - set(PRECISIONS):
        raise make_unknown_name_error("precision", precision, PRECISIONS)
    configure_devices()
    gpus = tf.config.get_visible_devices("GPU")
    device = tf.config.experimental.get_device_details(gpus[0]).get("device_name", "GPU") if gpus else "CPU"
    precisions = precisions or (PRECISIONS if gpus else ["float32"])
    source = DataSource(convert_to_paths(data), text, label, label_map)
    if not is_trained_model(model):
        rows = _measure_architecture(str(model), source, posts, precisions, options)
    elif options:
        raise InputError(
            f"{model} is a trained model, so its options are fixed. Remove {', '.join(options)}."
        )
    else:
        rows = _measure_trained_model(model, source, posts, precisions)
    return pd.DataFrame([{"device": device} | row for row in rows])


def is_trained_model(model: str | Path) -> bool:
    """Return whether `model` is a pretrained name or a path. An architecture's name takes precedence."""
    return model not in zoo.names() and (is_pretrained_name(model) or Path(model).expanduser().exists())


def _measure_architecture(
    name: str, source: DataSource, post_count: int, precisions: Sequence[str], options: dict[str, Any]
) -> list[Measurements]:
    splits = load_model_splits([name], source, options)
    splits = dataclasses.replace(splits, train=_sample_posts(splits.train, post_count))
    texts, label_ids = splits.train["text"].tolist(), splits.get_label_ids(splits.train)
    options = add_data_options(name, splits, options)
    rows: list[Measurements] = []
    for precision in precisions:
        options["precision"] = precision
        model = zoo.get(name, **options)
        rows.append(
            {"precision": precision, "fit, posts/s": len(texts) / _time_epoch(model, texts, label_ids)}
        )
        rows[-1] |= _measure_scoring(model, texts)
    return rows


def _measure_trained_model(
    name: str | Path, source: DataSource, post_count: int, precisions: Sequence[str]
) -> list[Measurements]:
    path = find_model_path(name)
    if path is not None and path.is_dir():
        texts = _read_texts(source, post_count, bool(getattr(load_model(path), "aspects", None)))
        return [{"precision": "float32", **_measure_saved_model(path, texts)}]
    model = load_classifier(name)
    texts = _read_texts(source, post_count, bool(model.aspects))
    return [
        {"precision": precision, **_measure_scoring(model.convert_precision(precision), texts)}
        for precision in precisions
    ]


def _read_texts(source: DataSource, post_count: int, by_aspect: bool) -> list[str]:
    corpus = read_corpus(source, by_aspect)
    posts = corpus.splits["train"] if corpus else read_posts(source.paths, text=source.text)
    return _sample_posts(posts.drop_duplicates("text"), post_count)["text"].tolist()


def _sample_posts(posts: pd.DataFrame, post_count: int) -> pd.DataFrame:
    return posts.sample(min(post_count, len(posts)), random_state=0)


def _time_epoch(model: zoo.Classifier, texts: list[str], label_ids: np.ndarray) -> float:
    """Return the seconds of the second epoch. The first includes tracing."""
    timer = Timer()
    end_times: list[float] = []
    callback = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_, **__: end_times.append(timer.seconds))
    model.fit(texts, label_ids, epochs=2, verbose=0, callbacks=[callback], label_encoding="ids")
    return end_times[1] - end_times[0]


def _measure_scoring(model: zoo.Classifier, texts: list[str]) -> dict[str, float]:
    throughput = len(texts) / _time_second_call(lambda: model.predict(texts, verbose=0))
    with tempfile.TemporaryDirectory() as directory:
        model.export(Path(directory, "1"))
        return {"predict, posts/s": throughput} | _measure_saved_model(Path(directory, "1"), texts)


def _measure_saved_model(directory: Path, texts: list[str]) -> dict[str, float]:
    saved_model, encoded_texts = tf.saved_model.load(directory), tf.constant(encode_texts(texts))

    def serve_posts(post_count: int, batch_size: int) -> None:
        for start in range(0, post_count, batch_size):
            batch = encoded_texts[start : start + batch_size]
            saved_model.signatures["serving_default"](text=batch)["label"].numpy()

    call_count = min(len(texts), _SINGLE_POST_CALLS)
    batched_seconds = _time_second_call(lambda: serve_posts(len(texts), _SERVING_BATCH_SIZE))
    return {
        "SavedModel, posts/s": len(texts) / batched_seconds,
        "one post, ms": 1000 * _time_second_call(lambda: serve_posts(call_count, 1)) / call_count,
    }


def _time_second_call(function: Callable[[], object]) -> float:
    function()
    with Timer() as timer:
        function()
    return timer.seconds
