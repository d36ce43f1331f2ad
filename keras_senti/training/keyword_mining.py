"""Mining each aspect's keywords from labelled posts."""

import numpy as np
import pandas as pd

from data_builders.aspects.lexicon import Aspects
from keras_senti.preprocessing.tokenization import DocumentTermMatrix, WordTokenizer

_KEYWORD_COUNT = 10
_MAX_POST_COUNT = 50_000


def add_mined_keywords(aspects: Aspects, texts: pd.Series, mention_mask: np.ndarray) -> Aspects:
    """Return `aspects`, in which an aspect without keywords has the most distinctive words of its posts.

    `mention_mask` has shape `[post_count, aspect_count]`. A keyword occurs in at least two posts, and the
    majority of the posts that contain it mention its aspect.
    """
    if all(aspects.values()):
        return aspects
    term_matrix = DocumentTermMatrix(texts.iloc[:_MAX_POST_COUNT], WordTokenizer(aspects))

    def mine_keywords(selected_mask: np.ndarray) -> list[str]:
        words = term_matrix.compute_word_statistics(selected_mask)
        reliable_mask = (words["posts"] >= 2) & (2 * words["posts"] > words["all_posts"])
        return words[reliable_mask].nlargest(_KEYWORD_COUNT, "z")["word"].tolist()

    masks = mention_mask[:_MAX_POST_COUNT].T
    return {
        name: words or mine_keywords(mask) for (name, words), mask in zip(aspects.items(), masks, strict=True)
    }
