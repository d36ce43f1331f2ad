"""Labelling a report's posts: with a model, or from the columns that `predict` wrote."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import pandas as pd

from data_builders.aspects.lexicon import NONE, AspectSource, read_aspects
from data_builders.errors import InputError
from data_builders.labels import normalize_label, normalize_labels
from keras_senti.preprocessing.selection import Selection
from keras_senti.reporting.inputs.provenance import read_provenance
from keras_senti.scoring.loading import DEFAULT_MODEL, ModelSource, is_pretrained_name, load_scorer
from keras_senti.scoring.scorer import Scorer, score_texts

MAX_LABELS = 20
EMOTION_MODEL = "weibo_emotion"


@dataclass(frozen=True)
class ReportModels:
    """The sources of a report's labels. Nothing has been scored yet."""

    sentiment: Scorer | SentimentScores  # the stored scores, if the posts are already scored
    sentiment_sources: list[ModelSource]  # the models behind `sentiment`; empty if they are unknown
    emotion_scorer: Scorer | None
    aspect_scorer: Scorer | None
    aspect_model_name: str | None
    matches_keywords: bool
    region_sources: str | None  # of the crawl, even if it was read by `predict`


@dataclass(frozen=True)
class SentimentScores:
    table: pd.DataFrame  # `sentiment` and `confidence`, on the index of the posts
    labels: list[str]
    model_name: str | None  # None if the input was scored by an unknown model
    probabilities: pd.DataFrame  # one column per label, or none if the input has no probabilities


@dataclass(frozen=True)
class AspectMentions:
    table: pd.DataFrame  # `[post, aspect]`: the label, or a missing value if the aspect is not mentioned
    labels: list[str]
    model_name: str | None  # None if the input was scored by an unknown model
    matches_keywords: bool


def load_models(
    selection: Selection,
    model: ModelSource | None,
    aspects: AspectSource | ModelSource | None,
    emotions: ModelSource | None,
) -> ReportModels:
    """Load the models that the posts need. `model` may be an aspect model, and `aspects` a lexicon."""
    is_lexicon = aspects is not None and not _is_model(aspects)
    lexicon = read_aspects(cast("AspectSource", aspects)) if is_lexicon else None
    scorer, aspect_scorer = None if model is None else load_scorer(model), None
    if scorer and scorer.aspects:
        if aspects is not None:
            raise InputError("--model is already an aspect model. Omit --aspects or --model.")
        scorer, aspect_scorer = None, scorer
    elif aspects is not None and not is_lexicon:
        aspect_scorer = load_scorer(cast("ModelSource", aspects))
        if not aspect_scorer.aspects:
            raise InputError(
                f"--aspects: {aspect_scorer.name} has no aspects. Pass an aspect model or a lexicon."
            )
    provenance = read_provenance(selection.read_report)
    if scorer is None and not {"sentiment", "confidence"} <= set(selection.posts):
        scorer = load_scorer(None)
    if lexicon:
        clause_scorer = scorer or load_scorer(None)
        aspect_scorer = load_scorer(clause_scorer, lexicon)
        aspect_model_name: str | None = clause_scorer.name
    else:
        aspect_model_name = aspect_scorer.name if aspect_scorer else provenance.model_names
    return ReportModels(
        sentiment=scorer or _read_stored_sentiment(selection.posts, provenance.model_names),
        sentiment_sources=[scorer] if scorer else [*provenance.model_sources],
        emotion_scorer=_load_emotion_scorer(emotions, scorer),
        aspect_scorer=aspect_scorer,
        aspect_model_name=aspect_model_name,
        matches_keywords=is_lexicon if aspect_scorer else provenance.aspect_source == "keywords",
        region_sources=provenance.region_sources or selection.read_report.get("region"),
    )


def _load_emotion_scorer(source: ModelSource | None, sentiment_scorer: Scorer | None) -> Scorer | None:
    """By default, emotions accompany only the pretrained polarity models, which share their domain."""
    if source is None and sentiment_scorer and sentiment_scorer.name.startswith(DEFAULT_MODEL):
        source = EMOTION_MODEL
    if source is None or source == "none":
        return None
    if (scorer := load_scorer(source)).aspects:
        raise InputError(f"--emotions: {scorer.name} is an aspect model. Pass it to --aspects.")
    return scorer


def score_sentiment(posts: pd.DataFrame, source: Scorer | SentimentScores) -> SentimentScores:
    if isinstance(source, SentimentScores):
        return source
    table = score_texts(posts["text"], source, show_progress=True)
    return SentimentScores(
        table[["sentiment", "confidence"]],
        source.labels,
        source.name,
        _read_probabilities(table, source.labels),
    )


def score_aspects(posts: pd.DataFrame, models: ReportModels) -> AspectMentions | None:
    """Label aspects with the aspect model, else from the columns that `predict` wrote, else return None."""
    if scorer := models.aspect_scorer:
        aspects, labels = scorer.aspects, scorer.labels
        scores = score_texts(posts["text"], scorer, show_progress=True)
    elif aspects := find_stored_aspects(posts):
        prefix = f"{aspects[0]}_p_"
        labels = [name.removeprefix(prefix) for name in map(str, posts) if name.startswith(prefix)]
        scores = posts
    else:
        return None
    polarities = labels[1:]  # the first label means "not mentioned"
    table = scores[[f"{aspect}_sentiment" for aspect in aspects]].set_axis(aspects, axis=1)
    table = table.where(table.isin(polarities))
    return AspectMentions(table, polarities, models.aspect_model_name, models.matches_keywords)


def _is_model(source: object) -> bool:
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        return is_pretrained_name(source) or path.is_dir() or path.suffix == ".keras"
    return not isinstance(source, Iterable)  # a lexicon in memory is a mapping or a list


def find_stored_aspects(posts: pd.DataFrame) -> list[str]:
    suffix = f"_p_{NONE}"
    prefixes = [name.removesuffix(suffix) for name in map(str, posts) if name.endswith(suffix)]
    return [prefix for prefix in prefixes if f"{prefix}_sentiment" in posts]


def _read_stored_sentiment(posts: pd.DataFrame, model_name: str | None) -> SentimentScores:
    raw_labels = posts["sentiment"].astype("str")
    is_file_scored = raw_labels.notna().groupby(posts["source_file"]).any()
    if not is_file_scored.all():
        raise InputError(
            f"{is_file_scored.idxmin() or 'The table'} has no sentiment column, or an empty one. "
            "Pass only scored files or only unscored files, or set --model to score them all."
        )
    score_columns = map(str, posts.columns[posts.columns.get_loc("confidence") :])
    labels = {normalize_label(name[2:]): name[2:] for name in score_columns if name.startswith("p_")}
    normalized_labels = raw_labels.map(normalize_label, na_action="ignore")
    if not labels:
        normalized_labels = normalize_labels(raw_labels)
        labels = {name: name for name in sorted(normalized_labels.dropna().unique())}
    if len(unknown_labels := raw_labels[normalized_labels.notna() & ~normalized_labels.isin(list(labels))]):
        raise InputError(
            f"The sentiment {unknown_labels.iloc[0]!r} is not among the model's labels "
            f"({', '.join(labels.values())}). Correct it, or set --model to score the posts again."
        )
    if len(labels) > MAX_LABELS:
        raise InputError(
            f"The sentiment column has {len(labels):,} distinct values, and at most {MAX_LABELS} labels are "
            "supported. Set --model to score the posts again."
        )
    confidence = pd.to_numeric(posts["confidence"], errors="coerce")
    table = pd.DataFrame({"sentiment": normalized_labels.map(labels), "confidence": confidence})
    label_names = list(labels.values())
    return SentimentScores(table, label_names, model_name, _read_probabilities(posts, label_names))


def _read_probabilities(table: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    columns = {
        label: pd.to_numeric(table[f"p_{label}"], errors="coerce")
        for label in labels
        if f"p_{label}" in table
    }
    return pd.DataFrame(columns, table.index)
