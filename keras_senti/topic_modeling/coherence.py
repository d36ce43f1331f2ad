"""The c_v topic coherence of Röder, Both and Hinneburg (2015)."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics.pairwise import cosine_similarity

_WINDOW_SIZE = 110  # tokens
_EPSILON = 1e-12


def compute_coherences(tokens: Sequence[list[str]], keyword_sets: Sequence[list[list[str]]]) -> list[float]:
    """Return the mean c_v over the topics of each clustering, in one pass over `tokens`.

    Args:
        tokens: The words of each post.
        keyword_sets: For each clustering, the keywords of each topic. Every keyword occurs in `tokens`.
    """
    vocabulary = sorted({word for topics in keyword_sets for keywords in topics for word in keywords})
    vectorizer = CountVectorizer(analyzer=list, vocabulary=vocabulary, binary=True)
    occurrences = vectorizer.transform(_slide_windows(tokens))
    joint = (occurrences.T @ occurrences).toarray() / occurrences.shape[0] + _EPSILON
    marginal = joint.diagonal() - _EPSILON
    npmi = np.log(joint / np.outer(marginal, marginal)) / -np.log(joint)

    def compute_topic_coherence(keywords: list[str]) -> float:
        indices = [vectorizer.vocabulary_[word] for word in keywords]
        context_vectors = npmi[np.ix_(indices, indices)]
        return cosine_similarity(context_vectors, context_vectors.sum(0, keepdims=True)).mean()

    return [float(np.mean(list(map(compute_topic_coherence, topics)))) for topics in keyword_sets]


def _slide_windows(tokens: Sequence[list[str]]) -> Iterator[list[str]]:
    """Yield the words of each window, as gensim counts them, so that values are comparable with its c_v.

    gensim drops a word when one occurrence leaves the window, even if another occurrence is still inside.
    """
    for post in tokens:
        window = set(post[:_WINDOW_SIZE])
        yield list(window)
        for leaving_word, entering_word in zip(post, post[_WINDOW_SIZE:], strict=False):
            window.discard(leaving_word)
            window.add(entering_word)
            yield list(window)
