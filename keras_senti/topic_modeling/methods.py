"""The clustering methods. Each returns a cluster id for every post, and the features that it clustered."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans, MiniBatchKMeans
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from keras_senti.topic_modeling.topic_corpus import Features, TopicCorpus

DEFAULT_METHOD = "nmf"
_LDA_WEIGHT = 15
_K_MEANS_RESTARTS = 10


class Clustering(NamedTuple):
    cluster_ids: np.ndarray
    features: Features


type Method = Callable[[TopicCorpus, int], Clustering]
type FeatureExtractor = Callable[[TopicCorpus, int], Features]


def _make_k_means_method(extract_features: FeatureExtractor, mini_batch: bool = False) -> Method:
    def cluster_with_k_means(corpus: TopicCorpus, topic_count: int) -> Clustering:
        settings = {"n_clusters": topic_count, "n_init": _K_MEANS_RESTARTS, "random_state": corpus.seed}
        model = MiniBatchKMeans(batch_size=1_000, **settings) if mini_batch else KMeans(**settings)
        features = extract_features(corpus, topic_count)
        return Clustering(model.fit_predict(features), features)

    return cluster_with_k_means


def _make_lda_bert_method(pooling: str) -> Method:
    def extract_features(corpus: TopicCorpus, topic_count: int) -> np.ndarray:
        from keras_senti.topic_modeling.networks import encode_with_autoencoder

        features = np.hstack([_LDA_WEIGHT * corpus.fit_lda(topic_count), corpus.bert_embeddings[pooling]])
        return encode_with_autoencoder(features, corpus.seed)

    return _make_k_means_method(extract_features)


def _cluster_with_lda(corpus: TopicCorpus, topic_count: int) -> Clustering:
    distributions = corpus.fit_lda(topic_count)
    return Clustering(distributions.argmax(1), distributions)


def _cluster_with_nmf(corpus: TopicCorpus, topic_count: int) -> Clustering:
    model = NMF(min(topic_count, *corpus.tfidf.shape), init="nndsvda", random_state=corpus.seed)
    weights = model.fit_transform(corpus.tfidf) * np.linalg.norm(model.components_, axis=1)
    return Clustering(weights.argmax(1), normalize(weights))


_BAG_OF_WORDS_FEATURES: dict[str, FeatureExtractor] = {
    "tfidf": lambda corpus, _: corpus.tfidf,
    "hash": lambda corpus, _: corpus.hashed_counts,
    "tfidf_lsa": lambda corpus, _: corpus.tfidf_lsa,
    "hash_lsa": lambda corpus, _: corpus.hashed_lsa,
}
METHODS: dict[str, Method] = {
    **{name: _make_k_means_method(extract) for name, extract in _BAG_OF_WORDS_FEATURES.items()},
    **{
        f"{name}_mini": _make_k_means_method(extract, mini_batch=True)
        for name, extract in _BAG_OF_WORDS_FEATURES.items()
    },
    "lda": _cluster_with_lda,
    "nmf": _cluster_with_nmf,
    "bert": _make_k_means_method(lambda corpus, _: corpus.bert_embeddings["pooler"]),
    "bert_mean": _make_k_means_method(lambda corpus, _: corpus.bert_embeddings["mean"]),
    "lda_bert": _make_lda_bert_method("pooler"),
    "lda_bert_mean": _make_lda_bert_method("mean"),
}


def cluster_posts(method: str, corpus: TopicCorpus, topic_count: int) -> Clustering:
    """Return at most `topic_count` non-empty clusters, numbered from 0 in descending order of size."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        cluster_ids, features = METHODS[method](corpus, topic_count)
    ids_by_size = np.argsort(-np.bincount(cluster_ids), kind="stable")
    return Clustering(np.argsort(ids_by_size)[cluster_ids], features)
