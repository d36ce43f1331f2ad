"""A classifier's traced graph functions."""

import functools
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from zoo.classifiers.windows import WindowSplitter
from zoo.layers.inspection import has_adapters, precompute_inference_weights

type PredictFunction = Callable[[tf.Tensor], tf.Tensor]
_MIN_TEXTS_TO_MERGE = 64  # merging adapters into the kernels pays off from about this many posts


class InferenceCache:
    """Traces each function of `model` once. Keras would track and save these values as model attributes."""

    def __init__(self, model: keras.Model) -> None:
        self._model = model
        self.window_splitter = WindowSplitter.from_model(model)
        self.embedding_model: keras.Model | None = None
        self._function: PredictFunction | None = None
        self._merged_function: PredictFunction | None = None
        self._merged_weights: dict[int, list[tf.Variable]] = {}

    def get_predict_function(self, text_count: int = 0) -> PredictFunction:
        """Return the fastest function from windows to probabilities for `text_count` texts."""
        if text_count < _MIN_TEXTS_TO_MERGE or not has_adapters(self._model):
            self._function = self._function or self._trace_model()
            return self._function
        weights = precompute_inference_weights(self._model)
        if self._merged_function is None:
            self._merged_weights, self._merged_function = (
                weights,
                self._trace_model(precomputed_weights=weights),
            )
        else:
            keras.tree.map_structure(lambda old, new: old.assign(new), self._merged_weights, weights)
        return self._merged_function

    def build_export_function(self) -> PredictFunction:
        """Return a function from windows to probabilities that is valid until the weights change."""
        if not (weights := precompute_inference_weights(self._model)):
            return self.get_predict_function()
        # Not a concrete function, whose weak references would let `weights` be collected.
        return functools.partial(self._model, training=False, truncate=True, precomputed_weights=weights)

    def _trace_model(self, **call_arguments: Any) -> PredictFunction:
        def predict_windows(text: tf.Tensor) -> tf.Tensor:
            return self._model(text, training=False, truncate=True, **call_arguments)

        return tf.function(predict_windows, autograph=False).get_concrete_function(
            tf.TensorSpec([None], tf.string)
        )
