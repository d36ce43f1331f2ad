"""Word2Vec vectors, trained on a corpus or read from a file."""

from pathlib import Path

import numpy as np

from data_builders.errors import InputError
from zoo.text.cleaning import clean

_STANDARD_DEVIATION = 0.05  # of the embedding table, whatever the scale of the source vectors


def train_word_vectors(
    posts: list[list[str]], vocabulary: list[str], embedding_size: int, seed: int
) -> np.ndarray:
    """Return an embedding table for `vocabulary`, trained on `posts` by skip-gram."""
    from gensim.models import Word2Vec

    known_words = set(vocabulary[1:])
    sentences = [[word for word in post if word in known_words] for post in posts]
    # One worker, because several make the result depend on thread scheduling.
    model = Word2Vec(sentences, vector_size=embedding_size, sg=1, min_count=1, epochs=5, workers=1, seed=seed)
    return _build_table({word: model.wv[word] for word in vocabulary[1:]}, vocabulary)


def read_word_vectors(source: str, vocabulary: list[str]) -> np.ndarray:
    """Return an embedding table for `vocabulary` from a word2vec file: binary if it has a `.bin` suffix."""
    from gensim.models import KeyedVectors

    path = Path(source).expanduser().absolute()  # gensim would fetch anything that looks like a URL
    if not path.is_file():
        raise InputError(f"{source}: no such file. Set word2vec_file to a file of word vectors.")
    try:
        vectors = KeyedVectors.load_word2vec_format(
            str(path), binary=".bin" in path.suffixes, unicode_errors="replace"
        )
    except (ValueError, EOFError, OSError, MemoryError) as error:
        raise InputError(
            f"{source} is not a valid word2vec file ({str(error)[:60]}). Write it with gensim's "
            "save_word2vec_format, as UTF-8 text or with the suffix .bin."
        ) from None
    # Among keys that clean to the same word, prefer the one that is already clean, then the most frequent.
    keys = [key for key in vectors.index_to_key if key is not None]
    keys_by_word = dict(zip(clean(keys)[::-1], keys[::-1], strict=True))
    word_vectors = {
        word: vectors[word if word in vectors else keys_by_word[word]]
        for word in vocabulary[1:]
        if word in keys_by_word
    }
    if not word_vectors:
        raise InputError(
            f"{source} has none of the corpus's words. Check its language, and that it is UTF-8."
        )
    return _build_table(word_vectors, vocabulary)


def compute_character_vectors(
    alphabet: list[str], vocabulary: list[str], word_table: np.ndarray
) -> np.ndarray:
    """Return, for each character of `alphabet`, the mean vector of the words that contain it."""
    word_ids: dict[str, list[int]] = {character: [] for character in alphabet}
    for word_id, word in enumerate(vocabulary):
        for character in word_ids.keys() & set(word):
            word_ids[character].append(word_id)
    return np.array([word_table[ids].sum(axis=0) / max(len(ids), 1) for ids in word_ids.values()])


def _build_table(word_vectors: dict[str, np.ndarray], vocabulary: list[str]) -> np.ndarray:
    """Center and scale the vectors. Words without a vector get zeros, which is the mean."""
    rows = np.array(list(word_vectors.values()), np.float32)
    rows -= rows.mean(axis=0)
    table = np.zeros((len(vocabulary), rows.shape[1]), np.float32)
    table[[word in word_vectors for word in vocabulary]] = rows * _STANDARD_DEVIATION / (rows.std() or 1)
    return table
