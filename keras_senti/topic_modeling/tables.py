"""The result tables of `topics`: every post's topic, topic sizes, and typical posts."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from sklearn.svm import LinearSVC

from data_builders.aspects.lexicon import Aspects
from data_builders.io.cells import make_unique_name
from keras_senti.progress import iterate_chunks
from keras_senti.topic_modeling.topic_corpus import Features, TopicCorpus

_TYPICAL_POST_COUNT, _MAX_TEXT_LENGTH = 5, 300


def fit_topic_classifier(corpus: TopicCorpus, cluster_ids: np.ndarray) -> Callable[[Features], np.ndarray]:
    """Return a function from TF-IDF features to cluster ids, trained on `corpus`."""
    if not cluster_ids.any():
        return lambda features: np.zeros(features.shape[0], int)
    return LinearSVC(random_state=corpus.seed).fit(corpus.tfidf, cluster_ids).predict


def assign_topics(
    texts: pd.Series, corpus: TopicCorpus, cluster_ids: np.ndarray, tokenize: Callable[[str], list[str]]
) -> pd.Series:
    """Return the cluster id of each of `texts`, or NA where it has no word of the corpus vocabulary.

    A linear classifier trained on `cluster_ids` assigns the texts that are not in `corpus`.
    """
    topic_by_text = dict(zip(corpus.texts, cluster_ids, strict=True))
    unseen_texts = texts[~texts.isin(corpus.texts)].unique()
    classify = fit_topic_classifier(corpus, cluster_ids)
    for rows in iterate_chunks(len(unseen_texts), "Assigning topics"):
        chunk = unseen_texts[rows]
        features = corpus.vectorizer.transform(map(tokenize, chunk))
        predicted_ids = classify(features)
        has_known_word = features.getnnz(1) > 0
        topic_by_text |= zip(chunk[has_known_word], predicted_ids[has_known_word], strict=True)
    return texts.map(topic_by_text).astype("Int64")


def build_topic_table(aspects: Aspects, topic_ids: pd.Series) -> pd.DataFrame:
    """Return each topic's number, name, post count, proportion of all posts, and keywords."""
    post_counts = topic_ids.value_counts().reindex(range(len(aspects))).to_numpy(int)
    return pd.DataFrame(
        {
            "topic": range(1, len(aspects) + 1),
            "name": list(aspects),
            "posts": post_counts,
            "share": (post_counts / len(topic_ids)).round(4),
            "keywords": [" ".join(words) for words in aspects.values()],
        }
    )


def append_topic_columns(posts: pd.DataFrame, aspects: Aspects, topic_ids: pd.Series) -> pd.DataFrame:
    """Return `posts` with `topic` and `topic_name`, renamed where `posts` already has such columns."""
    columns = {"topic": topic_ids + 1, "topic_name": topic_ids.map(dict(enumerate(aspects))).astype("str")}
    return posts.assign(**{make_unique_name(name, set(posts)): column for name, column in columns.items()})


def select_typical_posts(
    texts: pd.Series,
    corpus: TopicCorpus,
    cluster_ids: np.ndarray,
    aspects: Aspects,
    redact: Callable[[str], str],
) -> pd.DataFrame:
    """Return the redacted `texts` (one per post of `corpus`) that are closest to each topic's centroid."""
    rows = []
    for cluster_id, name in enumerate(aspects):
        features = corpus.tfidf[cluster_ids == cluster_id]
        # Without the length factor, a post consisting of the most frequent word would always rank first.
        similarity = features @ np.asarray(features.mean(0)).ravel() * np.log1p(features.getnnz(1))
        top_indices = np.argsort(-similarity, kind="stable")[:_TYPICAL_POST_COUNT]
        typical_texts = texts[cluster_ids == cluster_id].iloc[top_indices]
        rows += [(cluster_id + 1, name, redact(text)[:_MAX_TEXT_LENGTH]) for text in typical_texts]
    return pd.DataFrame(rows, columns=["topic", "name", "text"])
