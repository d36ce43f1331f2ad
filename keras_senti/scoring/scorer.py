"""The `Scorer` protocol, and the functions that turn texts into probabilities and labels with one."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
import pandas as pd

from data_builders.placeholders import compute_content_mask
from keras_senti.progress import iterate_chunks


@runtime_checkable
class Scorer(Protocol):
    """Anything that assigns class probabilities to posts: a model, a SavedModel or keyword aspects."""

    @property
    def name(self) -> str:
        """The model's name, as a report cites it."""

    @property
    def labels(self) -> list[str]:
        """The class names, in the order of the last axis of `predict_proba`."""

    @property
    def aspects(self) -> list[str]:
        """The aspect names. Empty if the scorer gives one label per post."""

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """Return probabilities of shape `[post_count, class_count]`, computed from each complete text.

        With aspects, the shape is `[post_count, aspect_count, class_count]`.
        """


class Model(Protocol):
    """The part of a zoo model's interface that scoring uses. `name` and `aspects` are optional."""

    @property
    def labels(self) -> list[str]: ...

    def predict(self, texts: list[str], /, *, verbose: int) -> np.ndarray: ...


class ModelScorer:
    """Adapts a zoo model or a loaded SavedModel, kept as `model`, to the `Scorer` protocol.

    `path` is the absolute path that the model was loaded from, if any.
    """

    def __init__(self, model: Model, name: str | None = None, path: Path | None = None) -> None:
        self.model, self.path = model, path
        self.name: str = name or str(getattr(model, "name", type(model).__name__))
        self.labels = list(model.labels)
        self.aspects: list[str] = list(getattr(model, "aspects", []))

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        return self.model.predict(list(texts), verbose=0)


def convert_to_scorer(model: Scorer | Model) -> Scorer:
    return model if isinstance(model, Scorer) else ModelScorer(model)


def predict_probabilities(
    texts: Iterable[str], scorer: Scorer | Model, description: str = "Scoring", *, transient: bool = True
) -> np.ndarray:
    """Return `scorer.predict_proba(texts)`, computed in chunks behind a progress bar."""
    scorer, texts = convert_to_scorer(scorer), list(texts)
    probabilities = np.empty((len(texts), *_get_output_shape(scorer)), np.float32)
    for chunk in iterate_chunks(len(texts), description, transient=transient):
        probabilities[chunk] = scorer.predict_proba(texts[chunk])
    return probabilities


def score_texts(
    texts: Iterable[str | None], scorer: Scorer | Model, *, show_progress: bool = False
) -> pd.DataFrame:
    """Return one row per text, on the index of `texts`: `sentiment`, `confidence` and `p_<label>`.

    Each distinct text is scored once, and a text with no content, such as `转发微博`, gets missing values.
    A scorer with aspects gives these columns for each aspect, as in `价格_sentiment`.
    """
    scorer, series = convert_to_scorer(scorer), pd.Series(texts, dtype="str")
    content_mask = compute_content_mask(series)
    prefixes = [f"{aspect}_" for aspect in scorer.aspects] or [""]
    probabilities = np.full((len(series), len(prefixes), len(scorer.labels)), np.nan, np.float32)
    if content_mask.any():
        codes, distinct_texts = pd.factorize(series[content_mask])
        distinct_probabilities = (
            predict_probabilities(distinct_texts.tolist(), scorer)
            if show_progress
            else scorer.predict_proba(distinct_texts.tolist())
        )
        probabilities[content_mask] = distinct_probabilities.reshape(-1, *probabilities.shape[1:])[codes]
    columns = {}
    for prefix, matrix in zip(prefixes, probabilities.swapaxes(0, 1), strict=True):
        predicted_labels = np.array(scorer.labels, object)[matrix.argmax(axis=1)]
        columns[f"{prefix}sentiment"] = pd.Series(predicted_labels, dtype="str").where(content_mask).array
        columns[f"{prefix}confidence"] = matrix.max(axis=1)
        columns |= {f"{prefix}p_{label}": matrix[:, index] for index, label in enumerate(scorer.labels)}
    return pd.DataFrame(columns, index=series.index)


def _get_output_shape(scorer: Scorer) -> tuple[int, ...]:
    return (len(scorer.aspects), len(scorer.labels)) if scorer.aspects else (len(scorer.labels),)
