"""The posts that a model has seen, including those that only its run directory records."""

from pathlib import Path

import numpy as np
import pandas as pd

import zoo
from keras_senti.scoring.loading import ModelSource, find_model_path, load_classifier
from keras_senti.training.run_directory import read_run
from zoo.classifiers.saved_model_scorer import SavedModelScorer
from zoo.serialization.seen_posts import SEEN_POSTS_FILE, read_seen_posts


def find_run_directory(source: ModelSource) -> Path | None:
    """Return the run that `source` names, or whose `model.keras` or SavedModel it names."""
    if (path := find_model_path(source)) is None:
        return None
    for name in "model.keras", "saved_model/1":
        if path.resolve().match(name):
            directory = path.resolve().parents[name.count("/")]
            return directory if (directory / "run.json").is_file() else None
    return None


def load_with_seen_posts(source: ModelSource) -> zoo.Classifier:
    """Load a classifier, and add its run's `seen_posts.npy`, which 0.3.0 did not store in the model."""
    model = load_classifier(source)
    _add_run_posts(model, source)
    return model


def find_seen_posts(model: object, source: ModelSource, texts: pd.Series) -> np.ndarray:
    """Return a mask of the `texts` that `model`, loaded from `source`, was trained or validated on."""
    if isinstance(model, SavedModelScorer) and not len(model.seen_posts) and find_run_directory(source):
        model = load_classifier(source)  # a 0.3.0 export has neither the hashes nor the cleaning rules
    if isinstance(model, zoo.Classifier):
        _add_run_posts(model, source)
    if isinstance(model, zoo.Classifier | SavedModelScorer):
        return model.find_seen_posts(texts)
    return np.zeros(len(texts), bool)


def _add_run_posts(model: zoo.Classifier, source: ModelSource) -> None:
    if run := find_run_directory(source):
        read_run(run)
        model.seen_posts = np.concatenate([model.seen_posts, read_seen_posts(run / SEEN_POSTS_FILE)])
