"""The terms (words and hashtags) and the topic of each post, for queries about any subset of the posts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from data_builders import markup
from data_builders.aspects.lexicon import Aspects
from keras_senti.preprocessing.post_types import strip_markup
from keras_senti.preprocessing.tokenization import DocumentTermMatrix
from keras_senti.reporting.formulaic_posts import compute_formulaic_mask
from keras_senti.topic_modeling.keywords import compute_keyword_weights
from keras_senti.topic_modeling.term_matrix import cluster_term_matrix

MIN_TERM_POSTS = 3  # a rarer term is not indexed
_READABLE_LENGTHS = (12, 160)  # characters
_MIN_PLAIN_TEXT_FRACTION = 0.6


@dataclass(frozen=True)
class PostIndex:
    """An index of `posts`. Methods take `rows`, an array of positions in `posts`.

    Attributes:
        matrix: A binary `[post_count, term_count]` matrix.
        terms: The term of each column: a word, or a redacted hashtag written as `#hashtag#`.
        term_counts: The number of posts with each term.
        topic_ids: Each post's position in `topics`, or `NO_TOPIC`.
        topics: Each topic's keywords, by name. Empty if the posts are too few.
        readable_mask: Which posts are short enough to quote, mostly plain text, and not formulaic.
    """

    posts: pd.DataFrame
    matrix: sparse.csr_matrix
    terms: pd.Index
    term_counts: np.ndarray
    topic_ids: np.ndarray
    topics: Aspects
    readable_mask: np.ndarray

    @property
    def hashtag_mask(self) -> np.ndarray:
        """Which of `terms` are hashtags."""
        return np.asarray(self.terms.str.startswith("#"))

    def count_terms(self, rows: np.ndarray) -> np.ndarray:
        """Return the number of `rows` that contain each term."""
        return np.bincount(self.matrix[rows].indices, minlength=len(self.terms))

    def compute_term_mask(self, columns: np.ndarray | list[int]) -> np.ndarray:
        """Return which posts contain any of the terms at `columns`."""
        return self.matrix[:, columns].getnnz(axis=1) > 0

    def weigh_terms(self, counts: np.ndarray, row_count: int) -> np.ndarray:
        """Return how characteristic each term is of `row_count` posts with `counts`; 0 if it is not."""
        weights = compute_keyword_weights(counts / row_count, self.term_counts / len(self.posts))
        return np.where(counts > 1, weights.clip(min=0), 0)

    def rank_posts(self, rows: np.ndarray, term_weights: np.ndarray) -> np.ndarray:
        """Return `rows` by descending typicality: readable posts first, then by density of weighted terms."""
        matrix = self.matrix[rows]
        density = matrix @ term_weights / np.sqrt(matrix.getnnz(axis=1) + 5)
        return rows[np.lexsort([-density, ~self.readable_mask[rows]])]


def build_post_index(
    posts: pd.DataFrame, vocabulary: DocumentTermMatrix, redact: Callable[[str], str]
) -> PostIndex:
    """Index `posts`, whose words are the rows of `vocabulary`, and fit a topic model to them."""
    word_mask = vocabulary.matrix.getnnz(axis=0) >= MIN_TERM_POSTS
    word_matrix, words = vocabulary.matrix[:, word_mask], vocabulary.words[word_mask]
    occurrences = extract_hashtags(posts["text"].reset_index(drop=True), redact)
    columns, hashtags = pd.factorize(occurrences, sort=True)
    hashtag_matrix = sparse.csr_matrix(
        (np.ones(len(columns), word_matrix.dtype), (occurrences.index, columns)), (len(posts), len(hashtags))
    )
    matrix = sparse.hstack([word_matrix, hashtag_matrix], "csr")
    topic_ids, topics = cluster_term_matrix(word_matrix, words)
    return PostIndex(
        posts=posts,
        matrix=matrix,
        terms=pd.Index([*words, *(f"#{hashtag}#" for hashtag in hashtags)], dtype="str"),
        term_counts=matrix.getnnz(axis=0),
        topic_ids=topic_ids,
        topics=topics,
        readable_mask=_compute_readable_mask(posts["text"]).to_numpy(),
    )


def extract_hashtags(texts: pd.Series, redact: Callable[[str], str]) -> pd.Series:
    """Return one row, on the index of `texts`, per post and redacted hashtag. Rare hashtags are omitted."""
    hashtags = texts.str.findall(markup.HASHTAG).explode().dropna().astype("str")
    hashtags = hashtags.str.removesuffix("[超话]").str.strip()
    counts = hashtags.value_counts()
    hashtags = hashtags.map({name: redact(name) for name in counts.index[counts >= MIN_TERM_POSTS] if name})
    hashtags = hashtags.dropna().astype("str")
    return hashtags[~hashtags.reset_index().duplicated().to_numpy()]


def _compute_readable_mask(texts: pd.Series) -> pd.Series:
    plain_length, length = strip_markup(texts).str.len(), texts.str.len()
    min_length, max_length = _READABLE_LENGTHS
    is_plain = plain_length >= np.maximum(min_length, _MIN_PLAIN_TEXT_FRACTION * length)
    return is_plain & (length <= max_length) & ~compute_formulaic_mask(texts)
