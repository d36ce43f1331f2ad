"""Embedding labelled posts once, for the linear head."""

import numpy as np
import pandas as pd

import zoo
from data_builders.errors import InputError
from keras_senti.progress import iterate_chunks
from keras_senti.training.linear_head import FOLD_COUNT, EmbeddedPosts
from keras_senti.training.splits import compute_quantiles

_MIN_FOLD_COUNT = 3  # nested cross-validation holds out two folds at a time


def assign_folds(posts: pd.DataFrame, model: zoo.Classifier) -> np.ndarray:
    """Return stratified fold ids, which are equal for texts that `model` cleans to the same string."""
    fold_ids = (compute_quantiles(posts, model) * FOLD_COUNT).astype(int)
    if len(np.unique(fold_ids)) < _MIN_FOLD_COUNT:
        raise InputError("Too few distinct posts to cross-validate. Label at least five for each class.")
    return fold_ids


def embed_posts(
    model: zoo.Classifier, posts: pd.DataFrame, label_ids: np.ndarray, initial_probabilities: np.ndarray
) -> EmbeddedPosts:
    """Return the sentence vectors and folds of `posts`, a frame of `text` and `label`."""
    fold_ids, texts = assign_folds(posts, model), posts["text"].tolist()
    vectors = np.concatenate(
        [model.embed_texts(texts[chunk]) for chunk in iterate_chunks(len(texts), "Embedding")]
    )
    return EmbeddedPosts.from_probabilities(vectors, initial_probabilities, label_ids, fold_ids)
