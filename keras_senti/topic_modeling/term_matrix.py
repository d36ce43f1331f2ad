"""A fast topic model of posts that are already tokenized, for the report."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from data_builders.aspects.lexicon import Aspects
from data_builders.errors import InputError
from keras_senti.topic_modeling.keywords import extract_keywords, name_topics
from keras_senti.topic_modeling.methods import DEFAULT_METHOD, cluster_posts
from keras_senti.topic_modeling.tables import fit_topic_classifier
from keras_senti.topic_modeling.topic_corpus import EncoderOptions, TopicCorpus

NO_TOPIC = -1
MAX_CLUSTERED_POSTS = 4_000
_MAX_TOPIC_COUNT, _MIN_POSTS_PER_TOPIC = 8, 30


def cluster_term_matrix(matrix: sparse.csr_matrix, words: np.ndarray) -> tuple[np.ndarray, Aspects]:
    """Cluster a sample of the rows with the default method of `topics`, and classify all rows.

    Args:
        matrix: A binary `[post_count, word_count]` matrix.
        words: The word of each column, sorted.

    Returns:
        Each row's topic index or `NO_TOPIC`, and each topic's keywords by name, largest topic first. There
        are no topics if the posts are too few, or share too few words.
    """
    topic_ids = np.full(matrix.shape[0], NO_TOPIC)
    distinct_rows: dict[bytes, np.ndarray] = {}
    for row in np.random.default_rng(0).permutation(matrix.shape[0]):
        columns = np.sort(matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]])
        distinct_rows[columns.tobytes()] = columns
        if len(distinct_rows) == MAX_CLUSTERED_POSTS:
            break
    tokens = [words[columns].tolist() for columns in distinct_rows.values()]
    try:
        corpus = TopicCorpus(list(map(" ".join, tokens)), tokens, 0, EncoderOptions())
    except InputError:
        return topic_ids, {}
    topic_count = min(_MAX_TOPIC_COUNT, len(corpus.tokens) // _MIN_POSTS_PER_TOPIC)
    if topic_count < 2:
        return topic_ids, {}
    cluster_ids = cluster_posts(DEFAULT_METHOD, corpus, topic_count).cluster_ids
    features = normalize(
        matrix[:, np.searchsorted(words, corpus.words)] @ sparse.diags(corpus.vectorizer.idf_)
    )
    has_known_word = features.getnnz(1) > 0
    predicted_ids = fit_topic_classifier(corpus, cluster_ids)(features[has_known_word])
    counts = np.bincount(predicted_ids)
    ids_by_size = np.argsort(-counts, kind="stable")
    topic_ids[has_known_word] = np.argsort(ids_by_size)[predicted_ids]
    keywords = extract_keywords(corpus.tfidf, corpus.words, cluster_ids)
    return topic_ids, name_topics([keywords[topic_id] for topic_id in ids_by_size if counts[topic_id]])
