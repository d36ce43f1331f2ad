"""Aspect sentiment without labels: keywords detect the aspects, and a sentence model scores their context."""

import math
import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from data_builders.aspects.lexicon import NONE, Aspects
from data_builders.errors import InputError
from keras_senti.scoring.scorer import Model, Scorer, convert_to_scorer

# Clauses on each side of a keyword's clause. The probabilities of these nested passages are averaged, so the
# keyword's clause decides where it has a polarity, and its context where it has none.
_CONTEXT_RADII = (0, 1, 8)


class KeywordAspects:
    """A `Scorer` with aspects, built from a lexicon and a model that gives one label per post.

    Args:
        lexicon: Each aspect's keywords. An aspect without keywords is matched by its name.
        model: The sentence model.

    Raises:
        InputError: `model` is itself an aspect model.

    >>> import zoo
    >>> scorer = KeywordAspects({"价格": ["贵", "优惠"], "外观": []}, zoo.pretrained("weibo_polarity"))
    >>> scorer.predict_proba(["太贵了"]).shape
    (1, 2, 4)
    """

    def __init__(self, lexicon: Aspects, model: Scorer | Model) -> None:
        from zoo.text.cleaning import clean

        self.model, self._scorer = model, convert_to_scorer(model)
        if self._scorer.aspects:
            raise InputError("The model already has aspects. Omit --aspects, or use a sentence model.")
        self.name, self.aspects = self._scorer.name, list(lexicon)
        self.labels = [NONE, *(f"{label}_" if label == NONE else label for label in self._scorer.labels)]
        keyword_lists = [keywords or [aspect] for aspect, keywords in lexicon.items()]
        cleaned_keywords = iter(clean([keyword for keywords in keyword_lists for keyword in keywords]))
        self._patterns = [
            _build_pattern([next(cleaned_keywords) for _ in keywords]) for keywords in keyword_lists
        ]

    def predict_proba(self, texts: Sequence[str]) -> np.ndarray:
        """Return probabilities of shape `[post_count, aspect_count, class_count]`."""
        from zoo.text.cleaning import CLAUSE, clean

        clause_lists = list(map(CLAUSE.findall, clean(list(texts))))
        clauses = pd.Series([clause for post in clause_lists for clause in post], dtype="str")
        keyword_matrix = np.column_stack([clauses.str.contains(pattern) for pattern in self._patterns])
        post_matrices = np.split(keyword_matrix, np.cumsum(list(map(len, clause_lists))))
        passages = {
            (post_index, aspect_index): _extract_passages(post, matrix[:, aspect_index], matrix.any(axis=1))
            for post_index, (post, matrix) in enumerate(zip(clause_lists, post_matrices, strict=False))
            for aspect_index in np.flatnonzero(matrix.any(axis=0))
        }
        probabilities = np.zeros((len(texts), len(self.aspects), len(self.labels)), np.float32)
        probabilities[:, :, 0] = 1
        if passages:
            codes, distinct_passages = pd.factorize(np.array(list(passages.values()), object).ravel())
            polarities = self._scorer.predict_proba(distinct_passages.tolist())[codes]
            polarities = polarities.reshape(len(passages), len(_CONTEXT_RADII), -1).mean(axis=1)
            probabilities[tuple(np.transpose(list(passages)))] = np.pad(polarities, [(0, 0), (1, 0)])
        return probabilities


def _extract_passages(
    clauses: list[str], keyword_mask: np.ndarray, any_keyword_mask: np.ndarray
) -> list[str]:
    """Return one passage per context radius. A clause with only other aspects' keywords ends the context."""
    distances = [math.inf] * len(clauses)
    for indices in range(len(clauses)), reversed(range(len(clauses))):
        distance = math.inf
        for index in indices:
            distance = 0 if keyword_mask[index] else math.inf if any_keyword_mask[index] else distance + 1
            distances[index] = min(distances[index], distance)
    return [",".join(compress(clauses, np.less_equal(distances, radius))) for radius in _CONTEXT_RADII]


def _build_pattern(keywords: list[str]) -> str:
    """Return a pattern for any of `keywords`. Latin keywords match whole words: `app` is not in `happy`."""

    def add_boundaries(keyword: str) -> str:
        prefix = "(?:^|[^a-z])" if re.match("[a-z]", keyword) else ""
        suffix = "(?:$|[^a-z])" if re.match("[a-z]", keyword[-1]) else ""
        return prefix + re.escape(keyword) + suffix

    return "|".join(add_boundaries(keyword) for keyword in keywords if keyword) or "^$"
