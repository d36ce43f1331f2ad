"""BERT's WordPiece tokenizer."""

import functools
import unicodedata
from typing import Any

import keras
import tensorflow as tf

from zoo.lookup import create_lookup_table
from zoo.text.tokenizer import SubwordTokenizer

_HAN = (
    r"\x{3400}-\x{4DBF}\x{4E00}-\x{9FFF}\x{F900}-\x{FAFF}"
    r"\x{20000}-\x{2A6DF}\x{2A700}-\x{2CEAF}\x{2F800}-\x{2FA1F}"
)
_PUNCTUATION = r"\p{P}[:punct:]"
_INVISIBLE = r"\p{Cf}\p{Co}"
_ACCENTS = r"\p{Mn}"
_MAX_WORD_LENGTH = 100


@functools.cache
def _get_decompositions() -> dict[str, str]:
    """Return the NFD form of each character that has one: accented letters and Hangul syllables."""
    forms = {character: unicodedata.normalize("NFD", character) for character in map(chr, range(0x10000))}
    return {character: form for character, form in forms.items() if form != character}


@keras.saving.register_keras_serializable("zoo")
class WordPiece(SubwordTokenizer):
    """BERT's tokenizer. A token's offset is that of its word's first character.

    Args:
        vocabulary: The text of a `vocab.txt`.
        max_length: The maximum number of tokens per post, `[CLS]` and `[SEP]` included.
        strip_accents: Whether to decompose characters and remove their combining marks.
        split_han: Whether each Han character is a word.
    """

    def __init__(
        self,
        vocabulary: str,
        max_length: int,
        strip_accents: bool = True,
        split_han: bool = True,
        **kwargs: Any,
    ) -> None:
        super().__init__(vocabulary, max_length, **kwargs)
        self.strip_accents, self.split_han = strip_accents, split_han
        token_ids = self.get_token_ids()
        self.cls_id, self.sep_id, self.unknown_id = token_ids["[CLS]"], token_ids["[SEP]"], token_ids["[UNK]"]
        self.max_piece_bytes = max(len(token.encode()) for token in token_ids)
        self.id_table = create_lookup_table(list(token_ids), list(token_ids.values()), -1)
        if strip_accents:
            forms = _get_decompositions()
            self.decomposition_table = create_lookup_table(list(forms), list(forms.values()), "")

    def _tokenize_text(
        self, text: tf.Tensor, max_tokens: int | None = None
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        words, word_offsets = self._split_words(text)
        if max_tokens is not None:  # each word has at least one token
            words, word_offsets = words[:, :max_tokens], word_offsets[:, :max_tokens]
        with tf.device("CPU"):  # on a GPU, each iteration would copy between host and device
            piece_ids = self._split_pieces(words.values)
        ids = words.with_values(piece_ids).merge_dims(1, 2)
        return ids, ids.with_values(tf.gather(word_offsets.values, piece_ids.value_rowids()))

    def _split_words(self, text: tf.Tensor) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Split at spaces, and around punctuation and Han characters. Returns words and their offsets."""
        posts = tf.strings.unicode_split(text, "UTF-8")
        characters, segment_ids = posts.values, posts.value_rowids()
        offsets = tf.range(tf.size(segment_ids, tf.int64)) - tf.gather(posts.row_splits, segment_ids)
        if self.strip_accents:
            decomposed = self.decomposition_table.lookup(characters)
            characters = tf.where(decomposed == "", characters, decomposed)
        characters = tf.strings.regex_replace(
            characters, f"[{_INVISIBLE}{_ACCENTS * self.strip_accents}]", ""
        )
        segment_ids, offsets, characters = (
            tensor[characters != ""] for tensor in (segment_ids, offsets, characters)
        )

        is_space = characters == " "
        is_isolated = is_space | tf.strings.regex_full_match(
            characters, f"[{_HAN * self.split_han}{_PUNCTUATION}]"
        )
        starts_post = segment_ids != tf.pad(segment_ids + 1, [[1, 0]])[:-1] - 1
        is_start = is_isolated | tf.pad(is_isolated, [[1, 0]])[:-1] | starts_post
        word_numbers = tf.cumsum(tf.cast(is_start, tf.int32))
        word_count = tf.maximum(tf.reduce_max(word_numbers), 0)
        words = tf.strings.unsorted_segment_join(characters, word_numbers - 1, word_count)
        starts_word = is_start & ~is_space
        words = tf.RaggedTensor.from_value_rowids(
            words[words != " "], segment_ids[starts_word], posts.nrows(), validate=False
        )
        return words, words.with_values(tf.cast(offsets[starts_word], tf.int32))

    def _split_pieces(self, words: tf.Tensor) -> tf.RaggedTensor:
        """Return each word's ids by greedy longest match, or one `[UNK]` if a part of it has no match."""
        word_ids = self.id_table.lookup(words)
        needs_split = (word_ids < 0) & (tf.strings.length(words, unit="UTF8_CHAR") <= _MAX_WORD_LENGTH)
        pending, complete = tf.where(needs_split)[:, 0], tf.where(~needs_split)[:, 0]
        piece_sizes = tf.range(self.max_piece_bytes, 0, -1)

        def match_piece(
            pending: tf.Tensor,
            suffixes: tf.Tensor,
            marker: tf.Tensor,
            word_indices: tf.Tensor,
            ids: tf.Tensor,
        ) -> tuple[tf.Tensor | str, ...]:
            shape = (tf.size(pending), self.max_piece_bytes)
            candidates = tf.strings.substr(
                tf.broadcast_to(suffixes[:, None], shape),
                tf.zeros(shape, tf.int32),
                tf.broadcast_to(piece_sizes, shape),
            )
            candidate_ids = self.id_table.lookup(marker + candidates)
            longest_match_indices = tf.argmax(tf.where(candidate_ids >= 0, piece_sizes, 0), axis=1)
            piece_ids = tf.gather(candidate_ids, longest_match_indices, batch_dims=1)
            suffix_sizes = tf.strings.length(suffixes)
            matched_sizes = tf.minimum(tf.gather(piece_sizes, longest_match_indices), suffix_sizes)
            continues = (piece_ids >= 0) & (matched_sizes < suffix_sizes)
            return (
                pending[continues],
                tf.strings.substr(suffixes, matched_sizes, suffix_sizes)[continues],
                "##",
                tf.concat([word_indices, pending], 0),
                tf.concat([ids, piece_ids], 0),
            )

        *_, word_indices, ids = tf.while_loop(
            lambda pending, *_: tf.size(pending) > 0,
            match_piece,
            (pending, tf.gather(words, pending), "", complete, tf.gather(word_ids, complete)),
            shape_invariants=tuple(map(tf.TensorShape, ([None], [None], [], [None], [None]))),
        )
        is_unknown = tf.gather(
            tf.math.unsorted_segment_min(ids, word_indices, tf.size(words)) < 0, word_indices
        )
        keep_mask = ~is_unknown | (ids < 0)
        word_indices, ids = word_indices[keep_mask], tf.where(is_unknown, self.unknown_id, ids)[keep_mask]
        order = tf.argsort(word_indices, stable=True)
        return tf.RaggedTensor.from_value_rowids(
            tf.gather(ids, order), tf.gather(word_indices, order), tf.size(words, tf.int64), validate=False
        )

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"strip_accents": self.strip_accents, "split_han": self.split_han}
