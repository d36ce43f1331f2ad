"""Batched prediction for texts in memory: each distinct text once, in batches of similar length."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

import keras
import numpy as np
import pandas as pd
import tensorflow as tf

from zoo.text.cleaning import MAX_CHARACTERS


def predict_in_batches(
    predict_batch: Callable[[tf.Tensor], tf.Tensor],
    texts: np.ndarray,
    *,
    batch_tokens: int,
    max_batch_size: int | None = None,
    max_length: int = MAX_CHARACTERS,
    verbose: int = 0,
) -> np.ndarray:
    """Return the output rows of `predict_batch` for `texts`, in the order of `texts`.

    Args:
        predict_batch: A function from a string tensor to one output row per text.
        texts: UTF-8 bytes, as `encode_texts` returns them.
        batch_tokens: The approximate token count of a batch.
        max_batch_size: The maximum number of texts in a batch.
        max_length: The maximum number of tokens that `predict_batch` reads of one text.
        verbose: The verbosity of the Keras progress bar.
    """
    inverse_indices, texts = pd.factorize(texts)
    token_counts = np.minimum(estimate_token_counts(texts), max_length)
    batches = list(split_batches(token_counts, batch_tokens, max_batch_size)) or [inverse_indices]
    progress_bar = keras.utils.Progbar(len(texts), verbose=verbose, unit_name="text")
    outputs = []
    # Two batches run at once, so that the single-threaded text ops of one overlap the other's products.
    with ThreadPoolExecutor(2) as pool:
        for rows in pool.map(
            lambda batch: predict_batch(tf.constant(texts[batch], tf.string)).numpy(), batches
        ):
            outputs.append(rows)
            progress_bar.add(len(rows))
    return np.concatenate(outputs)[np.argsort(np.concatenate(batches))[inverse_indices]]


def estimate_token_counts(texts: np.ndarray) -> np.ndarray:
    """Estimate token counts from byte lengths: a Han character has three bytes and is about one token."""
    return np.fromiter(map(len, texts), int) // 3 + 2


def split_batches(sizes: np.ndarray, budget: int, max_batch_size: int | None = None) -> Iterator[np.ndarray]:
    """Yield batches of indices in order of decreasing size. The sizes of a batch sum to about `budget`."""
    order = np.argsort(-sizes, kind="stable")
    cumulative_sizes = np.cumsum(sizes[order])
    start = 0
    while start < len(order):
        end = int(np.searchsorted(cumulative_sizes, cumulative_sizes[start] + budget))
        end = min(end, start + (max_batch_size or len(order)))
        yield order[start:end]
        start = end
