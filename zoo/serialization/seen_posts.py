"""Hashes of the posts that a model was trained or validated on, so that evaluation can exclude them."""

import hashlib
import os
from pathlib import Path

import keras
import numpy as np
import numpy.typing as npt
import tensorflow as tf

from zoo.inputs import Texts, encode_texts
from zoo.layers.inspection import find_layers
from zoo.serialization.damaged_files import translate_read_errors
from zoo.text.cleaning import Clean

SEEN_POSTS_FILE = "seen_posts.npy"
_CLEAN_BATCH_SIZE = 10_000
_MAX_PENDING_TEXTS = 200_000


def get_clean_layer(model: keras.Layer | None) -> Clean:
    """Return the first cleaning layer of `model`, or one with the current rules if it has none."""
    layers = model.layers if isinstance(model, keras.Model) else [model] if model else []
    return next((match for layer in layers for match in find_layers(layer, Clean)), None) or Clean()


def hash_texts(texts: Texts, model: keras.Layer | None = None) -> npt.NDArray[np.uint64]:
    """Return a 64-bit hash of each cleaned text. Posts that differ only in links or names hash equally.

    Args:
        texts: Raw posts.
        model: A model or `Clean` layer whose cleaning rules apply. None selects the current rules.
    """
    clean_layer, encoded_texts = get_clean_layer(model), encode_texts(texts)
    digests = (
        hashlib.blake2b(text, digest_size=8).digest()
        for start in range(0, len(encoded_texts), _CLEAN_BATCH_SIZE)
        for text in clean_layer(tf.constant(encoded_texts[start : start + _CLEAN_BATCH_SIZE])).numpy()
    )
    return np.frombuffer(b"".join(digests), "<u8")


def read_seen_posts(file: str | os.PathLike[str]) -> npt.NDArray[np.uint64]:
    """Return the hashes in a `seen_posts.npy` file.

    Raises:
        InputError: If the file is missing or damaged.
    """
    with translate_read_errors(Path(file)), Path(file).open("rb") as stream:
        return np.lib.format.read_array(stream).astype(np.uint64, casting="safe")


class SeenPostRecorder:
    """Collects the texts that training steps receive, whatever their source, and hashes them in bulk."""

    def __init__(self, model: keras.Layer) -> None:
        self._model = model
        self._hashes = np.empty(0, np.uint64)
        self._pending_texts: set[bytes] = set()
        self.is_validating = False

    @property
    def hashes(self) -> npt.NDArray[np.uint64]:
        """The sorted, distinct hashes."""
        self.flush_texts(min_count=1)
        return self._hashes

    @hashes.setter
    def hashes(self, values: npt.ArrayLike) -> None:
        self._hashes, self._pending_texts = np.unique(np.asarray(values, np.uint64)), set()

    def record_batch(self, texts: tf.Tensor, *, training: bool) -> None:
        """Add an op that records `texts`. An evaluation step records only while `is_validating` is true."""

        def add_texts(values: np.ndarray) -> None:
            if training or self.is_validating:
                self._pending_texts.update(values.ravel())

        tf.numpy_function(add_texts, [texts], [])

    def flush_texts(self, min_count: int = _MAX_PENDING_TEXTS) -> None:
        """Replace the recorded texts with their hashes, if there are at least `min_count`."""
        if len(self._pending_texts) >= min_count:
            self.hashes = np.concatenate([self._hashes, hash_texts(list(self._pending_texts), self._model)])
