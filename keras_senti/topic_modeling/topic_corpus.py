"""The posts to cluster, with each feature representation computed once, on first use."""

import functools
from collections import Counter
from dataclasses import dataclass
from os import PathLike

import numpy as np
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.preprocessing import normalize

from data_builders.errors import InputError

type Features = np.ndarray | sparse.csr_matrix

_LSA_DIMENSIONS = 100
_HASH_BUCKETS = 5_000
_MIN_VOCABULARY_SIZE = 10


@dataclass(frozen=True)
class EncoderOptions:
    """The encoder of the BERT methods. `None` selects the default of `zoo.get`."""

    encoder: str | PathLike[str] | None = None
    encoder_layers: int | None = None


class TopicCorpus:
    """Tokenized posts, restricted to the words that can distinguish topics.

    Attributes:
        rows: The indices into `texts` of the posts that have at least one such word.
        texts: The texts at `rows`.
        tokens: Their remaining words.
        tfidf: Their TF-IDF matrix, with the columns of `words`.
    """

    def __init__(
        self, texts: list[str], tokens: list[list[str]], seed: int, encoder_options: EncoderOptions
    ) -> None:
        self.seed, self.encoder_options = seed, encoder_options
        document_frequency = Counter(word for post in tokens for word in set(post))
        # A word in one post links it to no other, and a word in most posts separates none.
        vocabulary = {word for word, count in document_frequency.items() if 2 <= count <= len(tokens) / 2}
        if len(vocabulary) < _MIN_VOCABULARY_SIZE:
            raise InputError(
                f"The posts share {len(vocabulary)} distinct words, and topic modeling needs at least "
                f"{_MIN_VOCABULARY_SIZE}. Provide more posts."
            )
        tokens = [[word for word in post if word in vocabulary] for post in tokens]
        self.rows = np.flatnonzero([bool(post) for post in tokens])
        self.texts, self.tokens = [texts[row] for row in self.rows], [tokens[row] for row in self.rows]
        self.vectorizer = TfidfVectorizer(analyzer=list, sublinear_tf=True, dtype=np.float32)
        self.tfidf = self.vectorizer.fit_transform(self.tokens)
        self.words = self.vectorizer.get_feature_names_out()
        self.fit_lda = functools.cache(self._fit_lda)

    @functools.cached_property
    def hashed_counts(self) -> sparse.csr_matrix:
        return HashingVectorizer(analyzer=list, n_features=_HASH_BUCKETS, dtype=np.float32).transform(
            self.tokens
        )

    @functools.cached_property
    def tfidf_lsa(self) -> np.ndarray:
        return self._compute_lsa(self.tfidf)

    @functools.cached_property
    def hashed_lsa(self) -> np.ndarray:
        return self._compute_lsa(self.hashed_counts)

    @functools.cached_property
    def bert_embeddings(self) -> dict[str, np.ndarray]:
        """BERT's `pooler` output and the `mean` of its token embeddings."""
        from keras_senti.topic_modeling.networks import embed_texts

        return embed_texts(self.texts, self.encoder_options)

    def _compute_lsa(self, features: sparse.csr_matrix) -> np.ndarray:
        dimensions = min(_LSA_DIMENSIONS, min(features.shape) - 1)
        return normalize(TruncatedSVD(dimensions, random_state=self.seed).fit_transform(features))

    def _fit_lda(self, topic_count: int) -> np.ndarray:
        """Return each post's distribution over `topic_count` LDA topics."""
        from gensim.corpora import Dictionary
        from gensim.models import LdaModel

        dictionary = Dictionary(self.tokens)
        bags = list(map(dictionary.doc2bow, self.tokens))
        model = LdaModel(bags, topic_count, dictionary, passes=10, eval_every=None, random_state=self.seed)
        return normalize(model.inference(bags)[0], "l1")
