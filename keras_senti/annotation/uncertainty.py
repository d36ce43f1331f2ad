"""Choosing the posts to label next: those that a model is least sure of, and that differ from each other."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

from keras_senti.preprocessing.post_types import strip_markup
from keras_senti.scoring.scorer import Scorer, predict_probabilities

_CANDIDATES_PER_POST = 10
_MIN_CANDIDATE_COUNT = 4000


def choose_uncertain_posts(texts: pd.Series, scorer: Scorer, post_count: int) -> pd.Index:
    """Return the index labels of up to `post_count` of `texts`, the most informative first.

    Each step takes the text with the highest uncertainty times distance from the texts already taken.
    Uncertainty is 1 minus the margin between the two likeliest classes, for the least certain aspect if
    there are aspects. Distance is the cosine distance of character TF-IDF vectors.
    """
    texts = texts.drop_duplicates()
    probabilities = np.sort(predict_probabilities(texts, scorer), axis=-1)
    margins = (probabilities[..., -1] - probabilities[..., -2]).reshape(len(texts), -1).min(axis=1)
    candidate_count = max(_MIN_CANDIDATE_COUNT, _CANDIDATES_PER_POST * post_count)
    candidates = margins.argsort(kind="stable")[:candidate_count]
    candidate_texts = texts.iloc[candidates]
    plain_texts = strip_markup(candidate_texts)
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 2), sublinear_tf=True)
    vectors = vectorizer.fit_transform(plain_texts.mask(plain_texts == "", candidate_texts))
    vectors_by_term = vectors.T.tocsr()

    uncertainties, distances = 1 - margins[candidates], np.ones(len(candidates))
    selected_indices: list[int] = []
    for _ in range(min(post_count, len(candidates))):
        gains = uncertainties * distances
        gains[selected_indices] = -np.inf
        selected_indices.append(int(gains.argmax()))
        distances = np.minimum(distances, 1 - (vectors[selected_indices[-1]] @ vectors_by_term).toarray()[0])
    return candidate_texts.index[selected_indices]
