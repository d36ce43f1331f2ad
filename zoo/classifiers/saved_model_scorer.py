"""Prediction with an exported model."""

import os
from pathlib import Path

import numpy as np
import tensorflow as tf

from zoo.classifiers.batching import predict_in_batches
from zoo.inputs import Texts, encode_texts
from zoo.serialization import saved_model
from zoo.serialization.seen_posts import hash_texts


class SavedModelScorer:
    """A SavedModel with the `labels`, `aspects`, `seen_posts` and `predict` of a `Classifier`.

    Args:
        directory: The output of `Classifier.export`.

    Raises:
        InputError: If a file is missing or damaged, or the graph has an op outside the allowlist.
    """

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self._directory = Path(directory)
        metadata = saved_model.read_export_metadata(self._directory)
        self.labels, self.aspects = metadata["labels"], metadata["aspects"]
        self._batch_tokens = metadata["batch_tokens"]
        self.seen_posts = saved_model.read_exported_seen_posts(self._directory)
        self._module = saved_model.load_saved_model(self._directory)

    def predict(self, texts: Texts, verbose: int = 0) -> np.ndarray:
        """Return the probabilities of whole posts, one row per text."""

        def predict_batch(batch: tf.Tensor) -> tf.Tensor:
            # In a 0.3.0 export, `serving_default` truncates long posts.
            return self._module.signatures["whole_posts"](text=batch)["probabilities"]

        return predict_in_batches(
            predict_batch, encode_texts(texts), batch_tokens=self._batch_tokens, verbose=verbose
        )

    def find_seen_posts(self, texts: Texts) -> np.ndarray:
        """Return a boolean mask of the texts that the model was trained or validated on."""
        if not len(self.seen_posts):
            return np.zeros(len(encode_texts(texts)), bool)
        return np.isin(
            hash_texts(texts, saved_model.read_exported_clean_layer(self._directory)), self.seen_posts
        )
