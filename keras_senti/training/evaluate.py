"""The `evaluate` command."""

import pandas as pd

from data_builders import corpora
from data_builders.aspects.lexicon import AspectSource
from data_builders.errors import InputError
from data_builders.labels import align_labels
from keras_senti.metrics.summary import Metrics, summarize_predictions
from keras_senti.scoring.loading import ModelSource, load_model, load_scorer
from keras_senti.scoring.scorer import predict_probabilities
from keras_senti.training import labelled_data, run_directory, splits
from keras_senti.training.labelled_data import DataPaths, DataSource
from keras_senti.training.seen_posts import find_run_directory, find_seen_posts


def evaluate(
    run: ModelSource,
    data: DataPaths,
    *,
    text: str | None = None,
    label: str | None = None,
    label_map: dict[str, str] | None = None,
    aspects: AspectSource | None = None,
) -> Metrics:
    """Measure accuracy, precision, recall and F1, with 95% bootstrap intervals.

    Args:
        run: A pretrained name, a run directory, a `.keras` file, a SavedModel or a loaded model.
        data: A corpus name, whose test set is used, or labelled files and directories.
        text: The text column, if it is not detected.
        label: The label column, if it is not detected.
        label_map: The model's names for the labels in the files, as in `{"0": "negative"}`.
        aspects: An aspect lexicon. Keyword matching is then measured, with `run` scoring the clauses.

    Returns:
        The metrics. `left_out` counts the excluded posts by reason, such as those that the model has seen.

    Raises:
        InputError: If the model or data cannot be read, or no unseen post has one of the model's labels.

    Example:
        >>> metrics = evaluate("weibo_polarity", "examples/labelled_posts.csv")
        >>> list(metrics["per_class"])
        ['negative', 'neutral', 'positive']
    """
    metadata = run_directory.read_run(directory) if (directory := find_run_directory(run)) else None
    model = load_model(run)
    scorer = load_scorer(model, aspects)
    # Texts are read as the run read them, so that the hashes of its posts match.
    repair_texts = metadata["data"]["repair_texts"] if metadata else True
    source = DataSource(
        labelled_data.convert_to_paths(data), text, label, label_map, repair_texts=repair_texts
    )
    posts, excluded_counts = _read_posts(source, scorer.aspects)
    if not (metadata and _is_run_test_set(metadata, source)):
        seen_mask = find_seen_posts(model, run, posts["text"])
        if seen_mask.any() and seen_mask.all():
            raise InputError("The model was trained on every one of these posts. Evaluate on others.")
        posts, excluded_counts["seen in training"] = posts[~seen_mask], int(seen_mask.sum())
    label_names = posts["label"] if scorer.aspects else align_labels(posts["label"], scorer.labels, label_map)
    true_labels = splits.encode_labels(label_names, scorer.labels)
    valid_mask = (true_labels >= 0).reshape(len(true_labels), -1).all(1)
    excluded_counts["no usable label"] = int((~valid_mask).sum())
    if not valid_mask.any():
        raise InputError(f"No post has one of the model's labels: {', '.join(scorer.labels)}.")
    probabilities = predict_probabilities(posts["text"][valid_mask], scorer)
    metrics = summarize_predictions(true_labels[valid_mask], probabilities, scorer.labels, scorer.aspects)
    metrics["left_out"] = labelled_data.drop_zero_counts(excluded_counts)
    return metrics


def _read_posts(source: DataSource, aspects: list[str]) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return a corpus's test posts or the labelled posts in files, and the excluded counts by reason."""
    if labelled_data.read_corpus(source, bool(aspects)):
        return (
            splits.load_aspect_splits(source, aspects) if aspects else splits.load_splits(source)
        ).test, {}
    data = (
        labelled_data.read_aspect_labels(source, aspects)
        if aspects
        else labelled_data.read_labelled_posts(source)
    )
    return data.posts, data.excluded_counts


def _is_run_test_set(metadata: run_directory.RunMetadata, source: DataSource) -> bool:
    """Return whether the run trained an architecture on the corpus in `source`.

    No test post is excluded then, since the published splits of some corpora overlap.
    """
    is_corpus = source.paths[0] in corpora.list_names()
    return is_corpus and metadata["data"]["paths"] == source.paths and "fine_tuning" not in metadata
