"""The keywords and the name of each topic."""

import numpy as np
from scipy import sparse

from data_builders.aspects.lexicon import Aspects
from data_builders.io.cells import normalize_header

_KEYWORD_COUNT, _NAME_KEYWORD_COUNT = 10, 3


def extract_keywords(
    term_matrix: sparse.csr_matrix, words: np.ndarray, cluster_ids: np.ndarray
) -> list[list[str]]:
    """Return, for each cluster, the words that are both frequent in it and more frequent than overall.

    Args:
        term_matrix: A `[post_count, word_count]` matrix, positive where a post contains a word.
        words: The word of each column.
        cluster_ids: Each post's cluster, numbered from 0 without gaps.
    """
    occurrences = (term_matrix > 0).astype(np.float32)
    overall_frequency = np.asarray(occurrences.mean(0)).ravel()
    keywords = []
    for cluster_id in range(cluster_ids.max() + 1):
        frequency = np.asarray(occurrences[cluster_ids == cluster_id].mean(0)).ravel()
        weight = compute_keyword_weights(frequency, overall_frequency)
        top_indices = np.argsort(-weight, kind="stable")[:_KEYWORD_COUNT]
        keywords.append(words[top_indices[frequency[top_indices] > 0]].tolist())
    return keywords


def compute_keyword_weights(frequency: np.ndarray, overall_frequency: np.ndarray) -> np.ndarray:
    """Return each word's term of the KL divergence of its document `frequency` from `overall_frequency`."""
    return frequency * np.log(np.maximum(frequency, 1e-12) / overall_frequency)


def name_topics(keywords: list[list[str]]) -> Aspects:
    """Return each topic's keywords under a unique name built from the first of them."""
    aspects: Aspects = {}
    for number, words in enumerate(keywords, 1):
        name = "_".join(words[:_NAME_KEYWORD_COUNT])
        is_duplicate = normalize_header(name) in map(normalize_header, aspects)
        aspects[f"{name}_{number}" if is_duplicate else name] = words
    return aspects
