"""Dictionary matching and Viterbi decoding over a batch of texts, in core TensorFlow ops.

Indices count characters from the start of the batch, whose texts are concatenated.
"""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from zoo.lookup import create_lookup_table
from zoo.packed import count_ids, get_positions, get_segment_ids

_NOT_FOUND = math.inf


class Lattice(NamedTuple):
    """Candidate words: each one's first character, length and float64 log-probability."""

    starts: tf.Tensor
    sizes: tf.Tensor
    scores: tf.Tensor

    def add_characters(self, starts: tf.Tensor, score: float) -> Lattice:
        """Return the lattice with a one-character word of log-probability `score` at each of `starts`."""
        added = starts, tf.ones_like(starts), tf.fill([tf.size(starts)], np.float64(score))
        return Lattice(*(tf.concat(pair, 0) for pair in zip(self, added, strict=True)))


class DecodedText:
    """A batch of UTF-8 strings as `code_points` and `row_splits`, with substrings by character index."""

    def __init__(self, text: tf.Tensor) -> None:
        self.row_splits, self.code_points = tf.raw_ops.UnicodeDecode(
            input=text, input_encoding="UTF-8", Tsplits=tf.int32
        )
        self.size = tf.size(self.code_points)
        self.segment_ids = get_segment_ids(self.row_splits[1:] - self.row_splits[:-1])
        self._joined = tf.strings.reduce_join(text)
        extra_bytes = [tf.cast(self.code_points >= limit, tf.int32) for limit in (0x80, 0x800, 0x10000)]
        self._byte_offsets = tf.pad(tf.cumsum(1 + tf.add_n(extra_bytes)), [[1, 0]])

    def get_substrings(self, starts: tf.Tensor, ends: tf.Tensor) -> tf.Tensor:
        """Return the characters from each of `starts` up to the corresponding index of `ends`."""
        byte_starts = tf.gather(self._byte_offsets, starts)
        return tf.strings.substr(self._joined, byte_starts, tf.gather(self._byte_offsets, ends) - byte_starts)


def list_prefixes(words: Iterable[str]) -> list[str]:
    """Return the proper prefixes of every word."""
    return [word[:end] for word in words for end in range(1, len(word))]


def create_score_table(word_scores: Mapping[str, float]) -> tf.lookup.StaticHashTable:
    """Return the table for `find_matches`. A prefix that is not itself a word scores minus infinity."""
    scores = dict.fromkeys(list_prefixes(word_scores), -math.inf)
    scores.update(word_scores)
    return create_lookup_table(list(scores), np.fromiter(scores.values(), np.float64), np.float64(_NOT_FOUND))


def get_true_indices(mask: tf.Tensor) -> tf.Tensor:
    """Return the int32 indices at which a vector is true."""
    return tf.cast(tf.reshape(tf.where(mask), [-1]), tf.int32)


def find_matches(
    text: DecodedText, score_table: tf.lookup.StaticHashTable, starts: tf.Tensor, end_limits: tf.Tensor
) -> Lattice:
    """Return every word of `score_table` that begins at one of `starts` and ends by `end_limits[start]`."""

    def extend_matches(size: tf.Tensor, active: tf.Tensor, *lattice: tf.Tensor) -> tuple[tf.Tensor, ...]:
        active = tf.gather(active, get_true_indices(active + size <= tf.gather(end_limits, active)))
        scores = score_table.lookup(text.get_substrings(active, active + size))
        is_prefix = scores < _NOT_FOUND
        matches = get_true_indices(is_prefix & (scores > -math.inf))
        added = tf.gather(active, matches), tf.fill([tf.size(matches)], size), tf.gather(scores, matches)
        return (
            size + 1,
            tf.gather(active, get_true_indices(is_prefix)),
            *(tf.concat(pair, 0) for pair in zip(lattice, added, strict=True)),
        )

    empty = tf.zeros([0], tf.int32)
    _, _, *lattice = tf.while_loop(
        lambda size, active, *_: tf.size(active) > 0,
        extend_matches,
        (1, starts, empty, empty, tf.zeros([0], tf.float64)),
        (tf.TensorShape([]), *[tf.TensorShape([None])] * 4),
    )
    return Lattice(*lattice)


def find_best_path(lattice: Lattice, block_starts: tf.Tensor, character_count: tf.Tensor) -> tf.Tensor:
    """Return a mask of the characters that start a word on the most probable path through each block.

    No candidate may cross a block's boundary, and every character must start one. Scores are summed in
    float64 from the block's end, and the longest first word wins a tie, as in jieba.
    """
    word_sizes = _find_best_word_sizes(lattice, block_starts, character_count)
    # Pointer jumping: each iteration doubles the number of words that one jump passes.
    is_start = tf.scatter_nd(block_starts[:, None], tf.ones_like(block_starts), [character_count + 1])
    jumps = tf.range(character_count + 1) + tf.pad(word_sizes, [[0, 1]])
    jumps = tf.where(tf.gather(is_start, jumps) > 0, character_count, jumps)

    def double_jumps(jumps: tf.Tensor, reached: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        newly_reached = tf.math.unsorted_segment_max(reached, jumps, character_count + 1)
        return tf.gather(jumps, jumps), tf.maximum(reached, newly_reached)

    _, reached = tf.while_loop(
        lambda jumps, _: tf.reduce_min(jumps) < character_count,
        double_jumps,
        [jumps, is_start],
        [tf.TensorShape([None])] * 2,
    )
    return reached[:-1] > 0


def _find_best_word_sizes(lattice: Lattice, block_starts: tf.Tensor, character_count: tf.Tensor) -> tf.Tensor:
    """Return, for each character, the size of the first word on the best path from it to its block's end."""
    # One row per character, with its candidates longest first, since argmax returns the first maximum.
    max_size = tf.maximum(tf.reduce_max(lattice.sizes), 1)
    score_matrix = tf.tensor_scatter_nd_update(
        tf.fill([character_count * max_size], np.float64(-math.inf)),
        ((lattice.starts + 1) * max_size - lattice.sizes)[:, None],
        lattice.scores,
    )
    score_matrix = tf.reshape(score_matrix, [character_count, max_size])

    # All blocks are decoded backward in lockstep, longest first, and each drops out when it is finished.
    block_ends = tf.concat([block_starts[1:], [character_count]], 0)
    block_sizes, order = tf.math.top_k(block_ends - block_starts, tf.size(block_starts))
    active_counts = count_ids(get_positions(block_sizes))
    step_count = tf.size(active_counts)
    rows = tf.gather(tf.gather(block_ends, order), get_positions(active_counts))
    rows -= 1 + get_segment_ids(active_counts)

    def create_array(dtype: tf.DType, *shape: None) -> tf.TensorArray:
        return tf.TensorArray(dtype, step_count, infer_shape=False, element_shape=shape)

    scores_by_step = create_array(tf.float64, None, None).split(
        tf.gather(score_matrix, rows), tf.cast(active_counts, tf.int64)
    )

    def decode_step(
        step: tf.Tensor, suffix_scores: tf.Tensor, best_columns: tf.TensorArray
    ) -> tuple[tf.Tensor, tf.Tensor, tf.TensorArray]:
        word_scores = scores_by_step.read(step)
        suffix_scores = suffix_scores[: tf.shape(word_scores)[0]]
        path_scores = word_scores + suffix_scores
        suffix_scores = tf.concat([suffix_scores[:, 1:], tf.reduce_max(path_scores, 1, keepdims=True)], 1)
        return step + 1, suffix_scores, best_columns.write(step, tf.argmax(path_scores, 1, tf.int32))

    *_, best_columns = tf.while_loop(
        lambda step, *_: step < step_count,
        decode_step,
        (0, tf.zeros([tf.size(block_sizes), max_size], tf.float64), create_array(tf.int32, None)),
        (tf.TensorShape([]), tf.TensorShape([None, None]), None),
    )
    return tf.scatter_nd(rows[:, None], max_size - best_columns.concat(), [character_count])
