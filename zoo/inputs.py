"""Conversion of users' texts, in memory or in a dataset, to string tensors."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import tensorflow as tf

from data_builders.errors import InputError

type Texts = str | Sequence[str | bytes | None] | np.ndarray | pd.Series | pd.DataFrame | tf.Tensor

_IN_MEMORY_TYPES = (
    str,
    list,
    tuple,
    Mapping,
    np.ndarray,
    pd.Series,
    pd.Index,
    pd.DataFrame,
    pd.api.extensions.ExtensionArray,
    tf.Tensor,
)


def is_in_memory(inputs: object) -> bool:
    """Return whether `inputs` holds texts, as opposed to a dataset or generator of batches."""
    return isinstance(inputs, _IN_MEMORY_TYPES)


def select_text(features: Any) -> Any:
    """Return the `"text"` entry of a dict of features. Any other value is returned unchanged.

    Raises:
        InputError: If the dict has no `"text"` key.
    """
    if not isinstance(features, Mapping):
        return features
    if "text" not in features:
        names = ", ".join(map(str, features))
        raise InputError(
            f"No feature named 'text' among {names}. Pass the texts alone, or rename the feature."
        )
    return features["text"]


def encode_texts(texts: Texts) -> np.ndarray:
    """Return the texts as a one-dimensional object array of UTF-8 bytes. A missing text becomes empty.

    Raises:
        InputError: If `texts` has more than one column.
    """
    array = np.atleast_1d(np.asarray(select_text(texts), dtype=object))
    if array.shape[1:] not in ((), (1,)):
        raise InputError(f"Expected one text per post, but got shape {array.shape}. Pass the text column.")
    return np.array([_encode_text(text) for text in array.reshape(-1)], dtype=object)


def convert_to_string_tensor(texts: Texts) -> tf.Tensor:
    """Return the texts as a string tensor of shape `[post_count]`."""
    return tf.constant(encode_texts(texts), tf.string)


def _encode_text(text: object) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="ignore")  # a lone surrogate is half of an emoji that a crawler truncated
    if isinstance(text, bytes):
        return text
    if isinstance(text, Mapping):
        return _encode_text(select_text(text))
    return b"" if pd.isna(text) else str(text).encode()


def unpack_features(dataset: tf.data.Dataset, *, labelled: bool) -> tf.data.Dataset:
    """Return a dataset of `(text, label[, weight])` tuples, or of `(text,)` if not `labelled`.

    The elements of `dataset` are such tuples, texts, or dicts with `"text"` and `"label"`, as TFDS yields.

    Raises:
        InputError: If a feature is missing, or `dataset` is not batched.
    """

    def unpack_element(*element: Any) -> tuple[Any, ...]:
        features, *targets = element
        if not targets and isinstance(features, Mapping) and "label" in features:
            targets = [features["label"]]
        return select_text(features), *(targets if labelled else ())

    spec = dataset.element_spec
    text_spec, *target_specs = unpack_element(*(spec if isinstance(spec, tuple) else [spec]))
    if not isinstance(text_spec, tf.TensorSpec) or text_spec.dtype != tf.string:
        raise InputError(f"The first element of the dataset must be a string tensor, but is {text_spec}.")
    if text_spec.shape.rank == 0:
        raise InputError("The dataset is not batched. Call .batch(batch_size) on it.")
    if labelled and not target_specs:
        raise InputError("The dataset has no labels. Yield (text, label), or a dict with 'text' and 'label'.")
    if isinstance(spec, tuple) and labelled and not isinstance(spec[0], Mapping) and len(spec) > 1:
        return dataset
    return dataset.map(tf.autograph.experimental.do_not_convert(unpack_element))
