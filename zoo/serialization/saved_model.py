"""The SavedModel format: its signatures, and the files in `assets.extra`."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import TypedDict

import keras
import numpy as np
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from data_builders.atomic import WriteError, replacing
from data_builders.errors import InputError
from zoo.keras_compat import flatten_layers
from zoo.layers.inspection import find_layers
from zoo.layers.lexicon import LexiconWeights
from zoo.serialization.allowed_ops import find_disallowed_ops
from zoo.serialization.damaged_files import translate_read_errors
from zoo.serialization.seen_posts import SEEN_POSTS_FILE, get_clean_layer, read_seen_posts
from zoo.text.cleaning import Clean

_ASSETS_DIRECTORY = "assets.extra"
_METADATA_FILE = "about.json"
_CLEANING_FILE = "cleaning.json"


class ExportMetadata(TypedDict):
    """The contents of `assets.extra/about.json`."""

    labels: list[str]
    aspects: list[str]
    batch_tokens: int


def write_saved_model(
    model: keras.Model,
    predict_batch: Callable[[tf.Tensor], tf.Tensor],
    directory: str | os.PathLike[str],
    metadata: ExportMetadata,
    seen_posts: np.ndarray,
) -> None:
    """Write `predict_batch`, a function from texts to probabilities that uses `model`, as a SavedModel.

    The signatures `serving_default` and `whole_posts` are one function. It takes `text`, and returns
    `probabilities`, `label` and `confidence`. The endpoint `serve` returns the probabilities alone, as in
    Keras's own exports.

    Raises:
        InputError: If `directory` exists.
        WriteError: If TensorFlow cannot write there.
    """
    if Path(directory).exists():
        raise InputError(f"{directory} exists. Export to a new directory, such as the next version number.")
    module = _build_module(model, predict_batch, metadata["labels"])
    signatures = {"serving_default": module.serving_default, "whole_posts": module.whole_posts}
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    with replacing(directory) as temporary_directory:
        try:
            tf.saved_model.save(module, str(temporary_directory), signatures, options)
        except (tf.errors.OpError, UnicodeError) as error:
            cause = str(error).strip().splitlines()[0].rpartition("; ")[2]
            if os.name == "nt" and not str(temporary_directory.absolute()).isascii():
                cause += "; on Windows, TensorFlow needs a path of ASCII characters"
            raise WriteError(directory, cause) from error
        _write_assets(model, temporary_directory / _ASSETS_DIRECTORY, metadata, seen_posts)


def _build_module(
    model: keras.Model, predict_batch: Callable[[tf.Tensor], tf.Tensor], labels: list[str]
) -> tf.Module:
    signature = [tf.TensorSpec([None], tf.string, name="text")]
    # `tf.saved_model.save` would retrace a `tf.function`, but not a concrete function.
    predict = tf.function(predict_batch, autograph=False).get_concrete_function(*signature)

    def compute_outputs(text: tf.Tensor) -> dict[str, tf.Tensor]:
        probabilities = predict(text)
        return {
            "probabilities": probabilities,
            "label": tf.gather(labels, tf.argmax(probabilities, axis=-1)),
            "confidence": tf.reduce_max(probabilities, axis=-1),
        }

    module = tf.Module()
    module.serve = tf.function(lambda text: predict(text), signature, autograph=False)
    module.serving_default = module.whole_posts = tf.function(compute_outputs, signature, autograph=False)
    module.weights = list(predict.variables)
    attributes = (value for layer in flatten_layers(model) for value in vars(layer).values())
    module.tables = [value for value in attributes if isinstance(value, tf.lookup.StaticHashTable)]
    return module


def _write_assets(
    model: keras.Model, directory: Path, metadata: ExportMetadata, seen_posts: np.ndarray
) -> None:
    directory.mkdir()
    (directory / _METADATA_FILE).write_text(json.dumps(metadata, ensure_ascii=False), "utf-8")
    for layer in find_layers(model, LexiconWeights):
        (directory / "lexicon_terms.txt").write_text(layer.terms + "\n", "utf-8")
    if len(seen_posts):
        np.save(directory / SEEN_POSTS_FILE, seen_posts)
        (directory / _CLEANING_FILE).write_text(json.dumps(get_clean_layer(model).get_config()), "utf-8")


def load_saved_model(directory: Path) -> tf.Module:
    """Load a SavedModel after checking its ops.

    Raises:
        InputError: If a file is damaged, or the graph has an op outside the allowlist.
    """
    graph_file = directory / "saved_model.pb"
    with translate_read_errors(graph_file):
        (meta_graph,) = saved_model_pb2.SavedModel.FromString(graph_file.read_bytes()).meta_graphs
    if ops := find_disallowed_ops(meta_graph):
        raise InputError(
            f"{graph_file} has ops outside the allowlist ({', '.join(sorted(ops))}), so it was not run. "
            "Use the model's .keras file."
        )
    with translate_read_errors(directory):
        return tf.saved_model.load(str(directory))


def read_export_metadata(directory: Path) -> ExportMetadata:
    """Return the metadata of the SavedModel in `directory`.

    Raises:
        InputError: If its file is missing or damaged.
    """
    file = directory / _ASSETS_DIRECTORY / _METADATA_FILE
    if not file.is_file():
        raise InputError(f"{file} is missing. Write the SavedModel again with keras-senti export.")
    with translate_read_errors(file):
        values = json.loads(file.read_text("utf-8"))
        return {
            "labels": values["labels"],
            "aspects": values["aspects"],
            "batch_tokens": values["batch_tokens"],
        }


def read_exported_seen_posts(directory: Path) -> np.ndarray:
    """Return the hashes of the posts that the exported model has seen. A 0.3.0 export has none."""
    file = directory / _ASSETS_DIRECTORY / SEEN_POSTS_FILE
    return read_seen_posts(file) if file.exists() else np.empty(0, np.uint64)


def read_exported_clean_layer(directory: Path) -> Clean:
    """Return the cleaning layer with which the export's seen posts were hashed."""
    file = directory / _ASSETS_DIRECTORY / _CLEANING_FILE
    with translate_read_errors(file):
        return Clean.from_config(json.loads(file.read_text("utf-8")))
