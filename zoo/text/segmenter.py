"""jieba's dictionary-based word segmentation, in core TensorFlow ops."""

import functools
import itertools
import math
import re
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from zoo.inputs import encode_texts
from zoo.lookup import create_lookup_table
from zoo.packed import get_positions, get_segment_ids
from zoo.text.cleaning import MAX_CHARACTERS
from zoo.text.dictionary import WORD_CHARACTER
from zoo.text.lattice import (
    DecodedText,
    Lattice,
    create_score_table,
    find_best_path,
    find_matches,
    get_true_indices,
)
from zoo.text.tokenizer import Tokenizer

_BATCH_SIZE = 1024
_WORD_CLASS, _LATIN_CLASS = 1, 2
_CHARACTER_CLASSES = np.zeros(0x10000, np.int8)
_CHARACTER_CLASSES[
    [match.start() for match in re.finditer(WORD_CHARACTER, "".join(map(chr, range(0x10000))))]
] = _WORD_CLASS
_CHARACTER_CLASSES[[code for code in range(128) if chr(code).isalnum()]] = _LATIN_CLASS


@functools.lru_cache(4)
def _create_dictionary_table(entries: str, total: int) -> tf.lookup.StaticHashTable:
    fields = entries.replace("\n", "\t").split("\t") if entries else ["", "1"]
    words, counts, log_total = fields[::2], fields[1::2], math.log(total)
    scores_by_count = {count: math.log(int(count)) - log_total for count in set(counts)}
    return create_score_table(dict(zip(words, map(scores_by_count.__getitem__, counts), strict=True)))


@keras.saving.register_keras_serializable("zoo")
class Segmenter(Tokenizer):
    """Maps cleaned posts to packed words, sequence lengths, and each word's character offset.

    The words are those of `jieba.lcut(HMM=False)` without its spaces, except that no word starts or ends
    inside a run of Latin letters and digits, and a dictionary word may contain any character. A post
    without words gets the single word "".

    Args:
        entries: The `entries` of a `Dictionary`.
        total: The `total` of a `Dictionary`.
        stop_words: The words to remove, one per line.
        max_length: The maximum number of words per post.
        lowercase: Whether to lowercase ASCII letters first, for text that was cleaned for a cased encoder.
    """

    def __init__(
        self,
        entries: str,
        total: int,
        stop_words: str = "",
        max_length: int = MAX_CHARACTERS,
        lowercase: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.entries, self.total, self.stop_words, self.lowercase = entries, total, stop_words, lowercase
        self.max_length = self.window_size = max_length
        self.score_table = _create_dictionary_table(entries, total)
        removed_words = sorted({" ", *stop_words.split("\n")})
        self.stop_word_table = create_lookup_table(removed_words, [1] * len(removed_words), 0)
        self.built = True

    def call(self, text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        with tf.device("CPU"):  # the loops have many small steps, which a GPU would slow down
            words, segment_ids, offsets = self._split_words(text)
            word_counts = tf.math.unsorted_segment_sum(tf.ones_like(offsets), segment_ids, tf.size(text))
            lengths = tf.clip_by_value(word_counts, 1, self.max_length)
            output_segment_ids = get_segment_ids(lengths)
            # A post without words selects index 0, where the empty word is prepended.
            indices = tf.gather(tf.cumsum(word_counts, exclusive=True), output_segment_ids)
            indices += get_positions(lengths) + 1
            indices *= tf.sign(tf.gather(word_counts, output_segment_ids))
            words, offsets = tf.concat([[""], words], 0), tf.pad(offsets, [[1, 0]])
            return tf.gather(words, indices), lengths, tf.gather(offsets, indices)

    def get_token_offsets(self, text: tf.Tensor) -> tf.RaggedTensor:
        with tf.device("CPU"):
            _, segment_ids, offsets = self._split_words(text)
            return tf.RaggedTensor.from_value_rowids(
                offsets, tf.cast(segment_ids, tf.int64), tf.size(text, tf.int64), validate=False
            )

    def _split_words(self, text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Return all words but the stop words, and each word's post index and offset."""
        # A trailing space keeps every post non-empty, and separates it from the next.
        decoded = DecodedText((tf.strings.lower(text) if self.lowercase else text) + " ")
        count = decoded.size
        code_points = tf.minimum(decoded.code_points, len(_CHARACTER_CLASSES) - 1)
        classes = tf.cast(tf.gather(_CHARACTER_CLASSES, code_points), tf.int32)
        # The class of the boundary before each character: the lower class of its two sides.
        boundary_classes = tf.minimum(classes, tf.pad(classes, [[1, 0]])[:-1])
        inside_latin_run = boundary_classes == _LATIN_CLASS

        end_limits = tf.gather(decoded.row_splits, decoded.segment_ids + 1) - 1
        matches = find_matches(decoded, self.score_table, get_true_indices(~inside_latin_run), end_limits)
        valid_indices = get_true_indices(~tf.gather(inside_latin_run, matches.starts + matches.sizes))
        starts, sizes, scores = (tf.gather(tensor, valid_indices) for tensor in matches)
        opened = tf.math.unsorted_segment_sum(tf.ones_like(starts), starts + 1, count + 1)
        closed = tf.math.unsorted_segment_sum(tf.ones_like(starts), starts + sizes, count + 1)
        is_crossed = tf.cumsum(opened - closed)[:-1] > 0
        block_starts = get_true_indices((boundary_classes < _WORD_CLASS) & ~is_crossed)
        # A character that starts no dictionary word is a word with a count of 1.
        unmatched = get_true_indices(tf.math.unsorted_segment_sum(sizes, starts, count) == 0)
        lattice = Lattice(starts, sizes, scores).add_characters(unmatched, -math.log(self.total))

        # jieba joins the Latin letters and digits that its best path leaves as single characters.
        starts = get_true_indices(find_best_path(lattice, block_starts, count) & ~inside_latin_run)
        words = decoded.get_substrings(starts, tf.concat([starts[1:], [count]], 0))
        kept_indices = get_true_indices(self.stop_word_table.lookup(words) == 0)
        starts = tf.gather(starts, kept_indices)
        segment_ids = tf.gather(decoded.segment_ids, starts)
        return (
            tf.gather(words, kept_indices),
            segment_ids,
            starts - tf.gather(decoded.row_splits, segment_ids),
        )

    def segment_texts(self, cleaned_texts: list[str]) -> list[list[str]]:
        """Return the words of each cleaned post, as Python lists."""
        posts = []
        for batch in itertools.batched(cleaned_texts, _BATCH_SIZE, strict=False):
            words, lengths, _ = self.call(tf.constant(encode_texts(batch), tf.string))
            flat_words = tf.strings.reduce_join(words, separator="\0").numpy().decode().split("\0")
            posts += [
                flat_words[start:end] for start, end in itertools.pairwise([0, *np.cumsum(lengths).tolist()])
            ]
        return posts

    def compute_output_spec(self, text: keras.KerasTensor) -> tuple[keras.KerasTensor, ...]:
        return tuple(keras.KerasTensor((None,), dtype) for dtype in ("string", "int32", "int32"))

    def get_config(self) -> dict[str, Any]:
        names = "entries", "total", "stop_words", "max_length", "lowercase"
        return super().get_config() | {name: getattr(self, name) for name in names}
