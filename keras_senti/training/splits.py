"""Train, validation and test splits of labelled posts."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

import zoo
from data_builders.aspects import opinions
from data_builders.aspects.lexicon import NONE, Aspects, AspectSource, read_aspects
from data_builders.errors import InputError
from data_builders.labels import infer_classes, normalize_label, normalize_labels
from keras_senti.training.labelled_data import (
    DataSource,
    read_aspect_labels,
    read_corpus,
    read_labelled_posts,
)
from zoo.serialization.metadata import compute_fingerprint
from zoo.serialization.seen_posts import hash_texts

_SPLIT_RATIOS = {"train": 6, "validation": 2, "test": 2}
MAX_CLASS_COUNT = 200  # the bootstrap holds 2,000 confusion matrices in memory


@dataclasses.dataclass
class DataSplits:
    """Frames of `text` and `label` (a class name, or a tuple with one per aspect), and the `files` read."""

    labels: list[str]
    train: pd.DataFrame
    validation: pd.DataFrame
    test: pd.DataFrame
    excluded_counts: dict[str, int] = dataclasses.field(default_factory=dict)
    aspects: Aspects = dataclasses.field(default_factory=dict)
    files: list[Path] = dataclasses.field(default_factory=list)

    def get_label_ids(self, split: pd.DataFrame) -> np.ndarray:
        """Return the class ids of the posts in `split`."""
        return encode_labels(split["label"], self.labels)

    def get_examples(self, split: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
        """Return the texts and class ids of the posts in `split`."""
        return split["text"], self.get_label_ids(split)

    def concatenate_posts(self) -> pd.DataFrame:
        """Return the training, validation and test posts, in that order."""
        return pd.concat([self.train, self.validation, self.test], ignore_index=True)

    def align_labels(self, model_labels: list[str]) -> DataSplits | None:
        """Return the splits with a model's class names and order, or None if it lacks one of the labels."""
        if self.aspects:
            return self
        names = dict(zip(normalize_labels(model_labels), model_labels, strict=True))
        names |= {normalize_label(name): name for name in model_labels}
        renames = {label: names.get(normalize_label(label)) for label in self.labels}
        if None in renames.values():
            return None
        train, validation, test = (
            frame.assign(label=frame["label"].map(renames))
            for frame in (self.train, self.validation, self.test)
        )
        return dataclasses.replace(self, labels=model_labels, train=train, validation=validation, test=test)

    @functools.cached_property
    def keywords(self) -> Aspects:
        """Each aspect's keywords: the lexicon's, or else mined from the training posts."""
        from keras_senti.training.keyword_mining import add_mined_keywords

        return add_mined_keywords(self.aspects, self.train["text"], self.get_label_ids(self.train) > 0)

    @functools.cached_property
    def fingerprint(self) -> str:
        """The SHA-256 of every split's texts and labels."""
        frames = self.train, self.validation, self.test
        return compute_fingerprint(*(frame[column] for frame in frames for column in ("text", "label")))

    def apply_limit(self, limit: int | None, model: zoo.Classifier | None = None) -> DataSplits:
        """Return at most `limit` training and `limit // 3` validation posts, sampled as `model` cleans."""
        if limit is None:
            return self
        if limit < 3 * len(self.labels):
            raise InputError(f"--limit must be at least {3 * len(self.labels)}: three posts for each class.")
        train, validation = (
            _sample_posts(self.train, limit, model),
            _sample_posts(self.validation, limit // 3, model),
        )
        return dataclasses.replace(self, train=train, validation=validation)


def encode_labels(names: pd.Series, labels: Sequence[str]) -> np.ndarray:
    """Return ids of shape `[post_count]`, or `[post_count, aspect_count]`. An unknown name is -1."""
    table = np.array(names.tolist(), object)
    return pd.Index(labels).get_indexer(table.ravel()).reshape(table.shape)


def load_splits(source: DataSource, model: zoo.Classifier | None = None) -> DataSplits:
    """Return a corpus's own splits, with missing ones taken from its training set, or files split 6:2:2.

    Posts are assigned by their text as `model` cleans it, so that a run's splits can be reproduced after
    the default cleaning rules have changed.
    """
    excluded_counts: dict[str, int] = {}
    files: list[Path] = []
    if corpus := read_corpus(source):
        labels, frames = corpus.labels, dict(corpus.splits)
    else:
        data = read_labelled_posts(source)
        label_names, labels, invalid_counts = infer_classes(data.posts["label"], source.label_map)
        if len(labels) > MAX_CLASS_COUNT:
            raise InputError(
                f"{source.paths[0]} has {len(labels):,} distinct labels, and the limit is {MAX_CLASS_COUNT}. "
                "Name another column with --label, or merge classes with --label-map."
            )
        excluded_counts = data.excluded_counts | {
            f"labelled {name}": count for name, count in invalid_counts.items()
        }
        frames, files = {"train": data.posts.assign(label=label_names).dropna()}, data.files
    train, validation, test = _add_missing_splits(frames, model)
    training_labels = set(train["label"])
    if missing := [name for name in labels if name not in training_labels]:
        raise InputError(
            f"Every post labelled {missing[0]} duplicates one with another label. Correct the labels."
        )
    return DataSplits(labels, train, validation, test, excluded_counts, files=files).apply_limit(
        source.limit, model
    )


def load_aspect_splits(
    source: DataSource, aspects: AspectSource | None = None, model: zoo.Classifier | None = None
) -> DataSplits:
    """As `load_splits`, with a label for each aspect of the lexicon `aspects`, or else of the data."""
    lexicon = {} if aspects is None else read_aspects(aspects)
    excluded_counts: dict[str, int] = {}
    files: list[Path] = []
    if corpus := read_corpus(source, by_aspect=True):
        names = list(lexicon) or corpus.aspects
        if missing := [name for name in corpus.aspects if name not in names]:
            raise InputError(f"{source.paths[0]} has the aspect {missing[0]}, which the lexicon lacks.")
        frames = {
            name: _reorder_aspects(posts, corpus.aspects, names) for name, posts in corpus.splits.items()
        }
    else:
        data = read_aspect_labels(source, list(lexicon))
        if not any(label != NONE for labels in data.posts["label"] for label in labels):
            raise InputError(f"{source.paths[0]}: no post mentions an aspect. Label some that do.")
        frames, names, excluded_counts, files = (
            {"train": data.posts},
            data.aspects,
            data.excluded_counts,
            data.files,
        )
    train, validation, test = _add_missing_splits(frames, model)
    lexicon = lexicon or {name: [] for name in names}
    splits = DataSplits([*opinions.LABELS], train, validation, test, excluded_counts, lexicon, files)
    return splits.apply_limit(source.limit, model)


def _reorder_aspects(posts: pd.DataFrame, current: list[str], requested: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(posts["label"].tolist(), columns=current).reindex(columns=requested, fill_value=NONE)
    return posts.assign(label=list(map(tuple, table.to_numpy())))


def _add_missing_splits(frames: dict[str, pd.DataFrame], model: zoo.Classifier | None) -> list[pd.DataFrame]:
    """Return the train, validation and test frames."""
    ratios = {name: ratio for name, ratio in _SPLIT_RATIOS.items() if name == "train" or name not in frames}
    if len(ratios) > 1:
        frames = frames | _split_posts(frames["train"], ratios, model)
    if frames["validation"].empty or frames["test"].empty:
        raise InputError("Too few distinct posts to split. Label at least five for each class.")
    return [frames[name] for name in _SPLIT_RATIOS]


def _get_strata(posts: pd.DataFrame) -> pd.Series:
    """Return each post's label. For aspect labels, the first aspect mentioned: most combinations are rare."""
    if not isinstance(posts["label"].iloc[0], tuple):
        return posts["label"]
    return pd.Series((np.array(posts["label"].tolist()) != NONE).argmax(1), posts.index)


def compute_quantiles(posts: pd.DataFrame, model: zoo.Classifier | None) -> np.ndarray:
    """Return a number in (0, 1) for each post, uniform within each class and equal for equal cleaned texts.

    It depends on neither a seed nor the row order, so cutting it gives reproducible stratified splits.
    """
    hashes = pd.Series(hash_texts(posts["text"], model), posts.index)
    strata = _get_strata(posts).groupby(hashes).min()
    by_stratum = strata.groupby(strata)
    return hashes.map((by_stratum.cumcount() + 0.5) / by_stratum.transform("size")).to_numpy()


def _split_posts(
    posts: pd.DataFrame, ratios: dict[str, int], model: zoo.Classifier | None
) -> dict[str, pd.DataFrame]:
    boundaries = np.cumsum(list(ratios.values())) / sum(ratios.values())
    split_indices = np.searchsorted(boundaries, compute_quantiles(posts, model))
    return {name: posts[split_indices == index] for index, name in enumerate(ratios)}


def _sample_posts(posts: pd.DataFrame, post_count: int, model: zoo.Classifier | None) -> pd.DataFrame:
    """Return a stratified sample that is the same for every model and seed."""
    if len(posts) <= post_count:
        return posts
    posts = posts.iloc[np.argsort(hash_texts(posts["text"], model), kind="stable")]
    by_stratum = posts.groupby(_get_strata(posts))
    quantiles = by_stratum.cumcount() / by_stratum["label"].transform("size")
    return posts.iloc[np.argsort(quantiles.to_numpy(), kind="stable")[:post_count]]
