"""Clustering metrics, and the choice of the number of topics."""

import numpy as np
import pandas as pd
from sklearn.metrics import normalized_mutual_info_score, silhouette_score

from data_builders.errors import InputError
from keras_senti.topic_modeling.coherence import compute_coherences
from keras_senti.topic_modeling.keywords import extract_keywords
from keras_senti.topic_modeling.methods import DEFAULT_METHOD, Clustering, cluster_posts
from keras_senti.topic_modeling.topic_corpus import TopicCorpus

MAX_SEARCH_POSTS = 5_000
_CANDIDATE_TOPIC_COUNTS = (6, 8, 10, 12, 15, 20)
_MIN_POSTS_PER_TOPIC = 10
_MAX_SILHOUETTE_POSTS = 3_000


def choose_topic_count(corpus: TopicCorpus, requested_count: int | None) -> tuple[int, pd.DataFrame | None]:
    """Return the number of topics, and the metrics of each candidate if several were compared.

    Without `requested_count`, the candidate that maximizes coherence times diversity is selected.

    Raises:
        InputError: `corpus` has too few posts for `requested_count`, or for two topics.
    """
    max_count, min_count = len(corpus.texts) // _MIN_POSTS_PER_TOPIC, requested_count or 2
    if max_count < min_count:
        raise InputError(
            f"{min_count} topics need {min_count * _MIN_POSTS_PER_TOPIC} distinct posts, and there are "
            f"{len(corpus.texts)}. Provide more posts, or lower --count."
        )
    candidates = [count for count in _CANDIDATE_TOPIC_COUNTS if count <= max_count] or [max_count]
    if requested_count or len(candidates) == 1:
        return requested_count or candidates[0], None
    if len(corpus.texts) > MAX_SEARCH_POSTS:
        head = slice(MAX_SEARCH_POSTS)  # the posts are shuffled
        corpus = TopicCorpus(corpus.texts[head], corpus.tokens[head], corpus.seed, corpus.encoder_options)
    keyword_sets = [
        extract_keywords(corpus.tfidf, corpus.words, cluster_posts(DEFAULT_METHOD, corpus, count).cluster_ids)
        for count in candidates
    ]
    metrics = pd.DataFrame(
        {
            "topics": candidates,
            "coherence": compute_coherences(corpus.tokens, keyword_sets),
            "diversity": list(map(_compute_diversity, keyword_sets)),
        }
    )
    best_count = candidates[(metrics["coherence"] * metrics["diversity"]).argmax()]
    return best_count, metrics.assign(selected=metrics["topics"] == best_count)


def _compute_diversity(keywords: list[list[str]]) -> float:
    """Return the fraction of keywords that are unique. Splitting a topic lowers it, unlike coherence."""
    words = [word for topic in keywords for word in topic]
    return len(set(words)) / len(words)


def compare_methods(
    corpus: TopicCorpus, clusterings: dict[str, Clustering], subjects: pd.Series | None
) -> pd.DataFrame:
    """Return one row of metrics per method. `subjects` holds each post's true subject, where known."""
    keyword_sets = [
        extract_keywords(corpus.tfidf, corpus.words, clustering.cluster_ids)
        for clustering in clusterings.values()
    ]
    coherences = compute_coherences(corpus.tokens, keyword_sets)
    rows = []
    for (method, clustering), coherence in zip(clusterings.items(), coherences, strict=True):
        row = {
            "method": method,
            "coherence": coherence,
            "silhouette": _compute_silhouette(clustering),
            "largest_topic": np.mean(clustering.cluster_ids == 0),
        }
        if subjects is not None:
            true_subjects = subjects.dropna().astype("str").to_numpy()
            cluster_ids = clustering.cluster_ids[subjects.notna()]
            row["nmi"] = normalized_mutual_info_score(true_subjects, cluster_ids)
            row["purity"] = pd.crosstab(cluster_ids, true_subjects).max(axis=1).sum() / len(cluster_ids)
        rows.append(row)
    return pd.DataFrame(rows)


def _compute_silhouette(clustering: Clustering) -> float:
    cluster_ids, features = (
        values[:_MAX_SILHOUETTE_POSTS] for values in clustering
    )  # the posts are shuffled
    return silhouette_score(features, cluster_ids) if 1 < len(set(cluster_ids)) < len(cluster_ids) else np.nan
