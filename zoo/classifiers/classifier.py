"""The Keras model class of the zoo: prediction, saving and export. `TrainableModel` has the training."""

import copy
import dataclasses
import functools
import os
from collections.abc import Mapping, MutableMapping
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf

from data_builders.atomic import replacing
from data_builders.errors import InputError
from zoo import inputs, keras_compat
from zoo.classifiers import embeddings
from zoo.classifiers.batching import predict_in_batches
from zoo.classifiers.inference import InferenceCache
from zoo.classifiers.trainable import Inputs, TrainableModel
from zoo.classifiers.windows import WindowSplitter
from zoo.layers.embedding import TokenEmbedding
from zoo.layers.inspection import (
    CALL_CONTEXT_ARGUMENTS,
    find_layers,
)
from zoo.serialization.metadata import FORMAT_VERSION, ModelMetadata
from zoo.serialization.precision import infer_precision, replace_policies
from zoo.serialization.saved_model import ExportMetadata, write_saved_model
from zoo.serialization.seen_posts import SeenPostRecorder, hash_texts
from zoo.text.cleaning import MAX_CHARACTERS

# The target for a batch's token count times the non-embedding parameter count: 2,000 tokens of BERT-base.
_BATCH_COST = 1.7e11
_BATCH_TOKEN_RANGE = (2_000, 30_000)
_SEEN_POSTS_KEY = "seen_posts"


@keras.saving.register_keras_serializable("zoo")
class Classifier(TrainableModel):
    """A functional Keras model from raw posts to class probabilities.

    `zoo.get`, `zoo.build_classifier`, `zoo.pretrained` and `zoo.load` return one. Outside training, it
    splits a post longer than `max_length` into windows, and averages their probabilities by length.

    Attributes:
        record: How the model was built: its architecture, options and package version.

    Example:
        >>> import zoo
        >>> model = zoo.get("student", labels=["negative", "positive"], buckets=101)
        >>> model.labels, model.predict(["今天真好"], verbose=0).shape
        (['negative', 'positive'], (1, 2))
    """

    def __init__(self, *args: Any, record: ModelMetadata | None = None, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if record is None:
            if (source := keras_compat.get_clone_source(self.output)) is None:
                raise InputError("A Classifier needs a record. Build it with zoo.build_classifier.")
            record = dataclasses.replace(copy.deepcopy(source.record), data_fingerprint=None)
        self.record = record
        self.dtype_policy = keras.DTypePolicy(infer_precision(self))
        self.supports_jit = False  # XLA has no string ops
        self._seen_post_recorder = SeenPostRecorder(self)
        self._inference_cache = InferenceCache(self)
        keras_compat.register_call_context_args(self, *CALL_CONTEXT_ARGUMENTS)

    @property
    def aspects(self) -> list[str]:
        """The aspects that get one label each, in order. Empty if a post gets one label."""
        return []

    @property
    def seen_posts(self) -> npt.NDArray[np.uint64]:
        """The sorted hashes of the training and validation posts. Assign `[]` to discard them."""
        return self._seen_post_recorder.hashes

    @seen_posts.setter
    def seen_posts(self, hashes: npt.ArrayLike) -> None:
        self._seen_post_recorder.hashes = hashes

    @property
    def batch_tokens(self) -> int:
        """The approximate number of tokens in a batch of `predict`."""
        table_size = sum(layer.count_params() for layer in find_layers(self, TokenEmbedding))
        return int(np.clip(_BATCH_COST / (self.count_params() - table_size), *_BATCH_TOKEN_RANGE))

    def get_window_splitter(self) -> WindowSplitter | None:
        """Return the splitter of long posts, or None if the model's layers read whole posts."""
        return self._inference_cache.window_splitter

    def call(
        self, features: Any, training: bool | None = None, mask: None = None, truncate: bool = False
    ) -> tf.Tensor:
        """Return the probabilities of whole posts; with `training` or `truncate`, of first windows."""
        texts = tf.reshape(keras.tree.flatten(inputs.select_text(features))[0], [-1])
        if training or truncate or (splitter := self.get_window_splitter()) is None:
            return self._call_layers(texts)
        return splitter.predict_batch(self._call_layers, texts)

    def _call_layers(self, texts: tf.Tensor) -> tf.Tensor:
        # An empty batch is padded with one empty post, so that no layer has to handle it.
        post_count = tf.size(texts)
        padded_texts = tf.concat([texts, tf.fill([1 - tf.minimum(post_count, 1)], "")], 0)
        return keras_compat.slice_probabilities(super().call(padded_texts), post_count)

    def predict(
        self,
        x: Inputs,
        batch_size: int | None = None,
        verbose: int | str = "auto",
        *,
        truncate: bool = False,
        **kwargs: Any,
    ) -> np.ndarray:
        """Compute the class probabilities of whole posts.

        Texts in memory are scored once each, in batches of similar length.

        Args:
            x: One text; texts as a list, array or Series; or a batched dataset of texts or of dicts with
                `"text"`. A missing text counts as empty.
            batch_size: The maximum number of windows in a batch. The default depends on their lengths.
            verbose: As in Keras.
            truncate: Whether to read only the first `max_length` tokens of texts in memory, as training does.
            **kwargs: `steps` and `callbacks`, as in Keras.

        Returns:
            An array of shape `[post_count, class_count]` in the order of `x`, or
            `[post_count, aspect_count, class_count]` for an aspect model.

        Raises:
            InputError: If `x` has several columns, or has features but none named `"text"`.
        """
        if kwargs or not inputs.is_in_memory(x):
            if truncate:
                raise InputError(
                    "truncate=True needs texts in memory, and takes neither steps nor callbacks."
                )
            if isinstance(x, tf.data.Dataset):
                x = inputs.unpack_features(x, labelled=False)
            elif inputs.is_in_memory(x):
                x = inputs.convert_to_string_tensor(x)
            return super().predict(x, batch_size, verbose, **kwargs)
        texts, splitter = inputs.encode_texts(x), self.get_window_splitter()
        predict_windows = functools.partial(
            predict_in_batches,
            self._inference_cache.get_predict_function(len(texts)),
            batch_tokens=self.batch_tokens,
            max_batch_size=batch_size,
            max_length=self.record.options["max_length"] if splitter else MAX_CHARACTERS,
            verbose=1 if isinstance(verbose, str) else verbose,
        )
        return (
            predict_windows(texts)
            if truncate or not splitter
            else splitter.predict_array(predict_windows, texts)
        )

    def embed_texts(self, texts: inputs.Texts) -> np.ndarray:
        """Compute sentence vectors: the input of the classification head, averaged over a post's windows.

        Args:
            texts: One text, or texts as a list, array or Series.

        Returns:
            A float32 array of shape `[post_count, hidden_size]`.

        Raises:
            InputError: If the model has no vector per post, as an aspect model does not.

        Example:
            >>> import zoo
            >>> zoo.get("student", buckets=101).embed_texts(["真开心", "太失望了"]).shape
            (2, 128)
        """
        cache = self._inference_cache
        if cache.embedding_model is None:
            vectors = embeddings.build_sentence_vectors(self)
            cache.embedding_model = Classifier(self.input, vectors, record=self.record)
        return cache.embedding_model.predict(texts, verbose=0)

    def get_head(self) -> keras.layers.Dense | None:
        """Return the layer that maps `embed_texts`'s vectors to logits, or None if no single layer does."""
        return embeddings.find_head(self)

    def find_seen_posts(self, texts: inputs.Texts) -> npt.NDArray[np.bool_]:
        """Return a boolean mask of the `texts` that the model was trained or validated on."""
        return np.isin(hash_texts(texts, self), self.seen_posts)

    def find_truncated_posts(self, texts: inputs.Texts) -> npt.NDArray[np.bool_]:
        """Return a boolean mask of the `texts` of which training reads only the first window."""
        encoded_texts = inputs.encode_texts(texts)
        if (splitter := self.get_window_splitter()) is None:
            return np.zeros(len(encoded_texts), bool)
        return np.bincount(splitter.split_array(encoded_texts).post_indices) > 1

    def convert_precision(self, policy: str = "float32") -> Self:
        """Return the model under a dtype policy and the current distribution strategy.

        Args:
            policy: `"float32"`, `"mixed_bfloat16"` or `"mixed_float16"`.

        Returns:
            The model itself if it has both, and otherwise a compiled copy.
        """
        if self.dtype_policy.name == policy and self.distribute_strategy is tf.distribute.get_strategy():
            return self
        converted = self.from_config(replace_policies(self.get_config(), policy))
        converted.set_weights(self.get_weights())
        keras_compat.copy_assets(self, converted)
        for source, target in zip(
            find_layers(self, Classifier), find_layers(converted, Classifier), strict=True
        ):
            target.seen_posts = source.seen_posts
        converted.compile_recipe()
        return converted

    def save(self, filepath: str | os.PathLike[str], overwrite: bool = True, **kwargs: Any) -> None:
        """Save the model atomically: an existing file stays intact until the new one is complete.

        Args:
            filepath: A path that ends in `.keras`.
            overwrite: Whether an existing file may be replaced.
            **kwargs: The other arguments of `keras.Model.save`.

        Raises:
            InputError: If `filepath` exists and `overwrite` is false.
        """
        if not overwrite and Path(filepath).exists():
            raise InputError(f"{filepath} exists. Pass overwrite=True to replace it.")
        with replacing(filepath) as temporary_path:
            super().save(temporary_path, **kwargs)

    def export(self, filepath: str | os.PathLike[str], format: str = "tf_saved_model", **_: Any) -> None:
        """Write a float32 SavedModel for TF Serving.

        Its `serving_default` maps raw `text` to `probabilities`, `label` and `confidence`.

        Args:
            filepath: A directory that does not exist yet.
            format: Only `"tf_saved_model"`, since no other format has the string ops.

        Raises:
            InputError: If `filepath` exists, or `format` has another value.
        """
        if format != "tf_saved_model":
            raise InputError(f"Cannot export as {format!r}: only tf_saved_model has the text ops.")
        model = self.convert_precision("float32")
        predict = model._inference_cache.build_export_function()
        if splitter := model.get_window_splitter():
            predict = functools.partial(splitter.predict_batch, predict)
        metadata = ExportMetadata(labels=self.labels, aspects=self.aspects, batch_tokens=self.batch_tokens)
        write_saved_model(model, predict, filepath, metadata, self.seen_posts)

    def save_own_variables(self, store: MutableMapping[str, np.ndarray]) -> None:
        # The hashes are stored with the weights, so that `load_weights` restores them too.
        store[_SEEN_POSTS_KEY] = self.seen_posts

    def load_own_variables(self, store: Mapping[str, np.ndarray]) -> None:
        self.seen_posts = store[_SEEN_POSTS_KEY] if _SEEN_POSTS_KEY in store.keys() else []  # noqa: SIM118

    def get_config(self) -> dict[str, Any]:
        record = dataclasses.replace(self.record, format_version=FORMAT_VERSION)
        return super().get_config() | {"record": dataclasses.asdict(record)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: dict[str, Any] | None = None) -> Self:
        # The record is read first, so that a newer format is reported before its layers fail to load.
        record = ModelMetadata.from_config(config["record"])
        return super().from_config(config | {"record": record}, custom_objects)
