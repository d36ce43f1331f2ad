"""The vocabulary and word embeddings of the models without an encoder, built from a corpus."""

from itertools import chain

import keras
import numpy as np

from data_builders.errors import InputError
from data_builders.redaction import redact_contacts
from zoo.inputs import encode_texts
from zoo.layers.embedding import TokenEmbedding
from zoo.layers.pooling import Pooling
from zoo.options import CorpusOptions, WordOptions
from zoo.packed import Packed
from zoo.text.cleaning import clean
from zoo.text.dictionary import load_dictionary, load_stop_words, load_word_list
from zoo.text.segmenter import Segmenter
from zoo.text.vocabulary import UNKNOWN_ID, Characters, Vocabulary, WordDropout, build_vocabulary
from zoo.text.word2vec import compute_character_vectors, read_word_vectors, train_word_vectors

# The default recipe of the convolutional and recurrent word models.
WORD_DEFAULTS = {"epochs": 2, "batch_size": 32, "learning_rate": 2e-3, "dropout": 0.3, "word_dropout": 0.4}
CONVOLUTION_DEFAULTS = WORD_DEFAULTS | {"epochs": 4}  # max pooling converges more slowly
# The papers use word embeddings only, and remove stop words.
PAPER_WORD_OPTIONS = {"characters": False, "word_dropout": 0.0, "remove_stop_words": True}


def redact_corpus(options: CorpusOptions) -> list[str]:
    """Return the corpus, cleaned and without contact details.

    It is redacted before cleaning, which removes the `@host` of an address, and again afterward.
    """
    texts = [
        redact_contacts(text.decode(errors="ignore"), " ") for text in encode_texts(options.get_corpus())
    ]
    return [redact_contacts(text, " ") for text in clean(texts, keep_case=options.keeps_case)]


class Words:
    """Cleaned text as packed word `ids`, at least one per post.

    `vocabulary` lists the words by id. Id 0, the word "", represents unknown words and empty posts.
    """

    def __init__(self, text: keras.KerasTensor, options: WordOptions) -> None:
        self._options = options
        keeps_case = options.keeps_case
        corpus = clean(options.get_corpus(), keep_case=keeps_case)
        user_words = load_word_list(options.user_words)
        stop_words = load_stop_words(options.remove_stop_words, options.stop_words)
        stop_word_lines = "\n".join(word for word in stop_words if word not in user_words)
        word_lists = *load_dictionary(options.dictionary, user_words), stop_word_lines

        # The vocabulary and Word2Vec use whole posts, regardless of `max_length`.
        posts = Segmenter(*word_lists, lowercase=keeps_case).segment_texts(corpus)
        # A saved model's vocabulary is readable, so a word that occurs only in a contact detail is unknown.
        self._posts = [
            [word if word in redacted else "" for word in post]
            for post, redacted in zip(posts, map(str.lower, redact_corpus(options)), strict=True)
        ]
        self.vocabulary = build_vocabulary(chain(*self._posts), options.min_count, options.vocabulary_size)
        if len(self.vocabulary) == 1:
            raise InputError(
                f"No word occurs {options.min_count} times in the corpus. Add posts, or lower min_count."
            )
        segmenter = Segmenter(*word_lists, options.max_length, keeps_case, name="segmenter")
        self._words, lengths, _ = segmenter(text)
        self.ids = Packed(Vocabulary("\n".join(self.vocabulary), name="vocabulary")(self._words), lengths)

    def get_corpus_ids(self) -> list[np.ndarray]:
        """Return the word ids of each post of the corpus, truncated to `max_length`."""
        word_ids = {word: word_id for word_id, word in enumerate(self.vocabulary)}
        posts = (post[: self._options.max_length] for post in self._posts)
        return [np.array([word_ids.get(word, UNKNOWN_ID) for word in post], np.int32) for post in posts]

    def embed_tokens(self) -> Packed:
        """Return a trainable embedding for each word.

        The option `characters` adds the mean of the word's character embeddings, which also represents
        rare and unknown words.
        """
        options, initial_table = self._options, None
        if options.word2vec_file:
            initial_table = read_word_vectors(options.word2vec_file, self.vocabulary)
        elif options.trains_word2vec:
            initial_table = train_word_vectors(
                self._posts, self.vocabulary, options.embedding_width, options.seed or 0
            )
        embedding_size = options.embedding_width if initial_table is None else initial_table.shape[1]
        embedding = TokenEmbedding(len(self.vocabulary), embedding_size, name="word_vectors")
        if initial_table is not None:
            embedding.set_weights([initial_table])
        ids, lengths = self.ids
        values = embedding(WordDropout(options.word_dropout)(ids) if options.word_dropout else ids)
        if options.characters:
            values = keras.layers.Add()([values, self._embed_characters(embedding_size, initial_table)])
        return Packed(values, lengths)

    def _embed_characters(self, embedding_size: int, word_table: np.ndarray | None) -> keras.KerasTensor:
        options = self._options
        alphabet = build_vocabulary("".join(chain(*self._posts)), options.min_count, options.vocabulary_size)
        characters, lengths = Characters(name="characters")(self._words)
        ids = Vocabulary("\n".join(alphabet), name="alphabet")(characters)
        embedding = TokenEmbedding(len(alphabet), embedding_size, name="character_vectors")
        if word_table is not None:
            embedding.set_weights([compute_character_vectors(alphabet, self.vocabulary, word_table)])
        return Pooling("mean")(embedding(ids), lengths)


def embed_words(text: keras.KerasTensor, options: WordOptions) -> Packed:
    """Return the input of a convolutional or recurrent word model: word embeddings after dropout."""
    values, lengths = Words(text, options).embed_tokens()
    return Packed(keras.layers.Dropout(options.dropout)(values), lengths)
