"""SentencePiece's Unigram tokenizer, as XLM-RoBERTa uses it, in core TensorFlow ops."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

import keras
import tensorflow as tf

from zoo.lookup import create_lookup_table
from zoo.packed import get_positions, get_segment_ids
from zoo.text.lattice import DecodedText, create_score_table, find_best_path, find_matches, get_true_indices
from zoo.text.tokenizer import SubwordTokenizer

_WORD_MARKER = "▁"
_NO_REPLACEMENT = "\0"  # cleaning removes NUL, and a replacement may be empty
_UNKNOWN_PENALTY = 10.0  # SentencePiece scores an unknown character this far below the rarest token


@keras.saving.register_keras_serializable("zoo")
class Unigram(SubwordTokenizer):
    """Splits each space-separated word into its most probable tokens, between `<s>` and `</s>`.

    Args:
        vocabulary: One token per line, in id order.
        scores: The log-probability of each token, separated by spaces. `-inf` excludes a token from matching.
        replacements: The normalizer, with one `source<TAB>replacement` per line. A source has one or two
            characters.
        max_length: The maximum number of tokens per post, `<s>` and `</s>` included.
    """

    def __init__(
        self, vocabulary: str, scores: str, replacements: str, max_length: int, **kwargs: Any
    ) -> None:
        super().__init__(vocabulary, max_length, **kwargs)
        self.scores, self.replacements = scores, replacements
        # A window that starts inside a word is tokenized with an additional word marker.
        self.window_size = max(self.window_size - 1, 1)
        token_ids, token_scores = self.get_token_ids(), list(map(float, scores.split()))
        self.cls_id, self.sep_id, self.unknown_id = token_ids["<s>"], token_ids["</s>"], token_ids["<unk>"]
        self.unknown_score = min(filter(math.isfinite, token_scores)) - _UNKNOWN_PENALTY
        self.id_table = create_lookup_table(list(token_ids), list(token_ids.values()), self.unknown_id)
        self.score_table = create_score_table(
            {token: token_scores[index] for token, index in token_ids.items()}
        )
        sources, targets = zip(*(line.split("\t") for line in replacements.split("\n")), strict=True)
        self.replacement_table = create_lookup_table(sources, targets, _NO_REPLACEMENT)

    @classmethod
    def create_from_tokens(
        cls, tokens: Sequence[str], scores: Sequence[float], replacements: Mapping[str, str], **kwargs: Any
    ) -> Self:
        """Return the layer for a checkpoint's tokens, log-probabilities and normalizer replacements."""
        # Cleaned text has no whitespace but the space, which becomes the word marker.
        lines = [
            f"{source}\t{re.sub(r'\s', _WORD_MARKER, target)}"
            for source, target in {**replacements, " ": " "}.items()
            if source == " " or not re.search(r"[\s\0]", source)
        ]
        return cls("\n".join(tokens), " ".join(map(repr, scores)), "\n".join(lines), **kwargs)

    def _tokenize_text(
        self, text: tf.Tensor, max_tokens: int | None = None
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        with tf.device("CPU"):  # the loops have many small steps, which a GPU would slow down
            decoded, source_offsets = self._normalize_text(text)
            is_marker = decoded.code_points == ord(_WORD_MARKER)
            starts = self._find_token_starts(decoded, is_marker)
            ids = self.id_table.lookup(
                decoded.get_substrings(starts, tf.concat([starts[1:], [decoded.size]], 0))
            )

            starts_word = tf.gather(is_marker, starts)
            is_empty_word = starts_word & tf.gather(tf.concat([is_marker, [True]], 0), starts + 1)
            is_unknown = ids == self.unknown_id
            continues_unknown = is_unknown & tf.pad(is_unknown, [[1, 0]])[:-1] & ~starts_word
            kept_indices = get_true_indices(~is_empty_word & ~continues_unknown)
            ids, starts, starts_word = (
                tf.gather(tensor, kept_indices) for tensor in (ids, starts, starts_word)
            )
            segment_ids = tf.cast(tf.gather(decoded.segment_ids, starts), tf.int64)
            ids = tf.RaggedTensor.from_value_rowids(ids, segment_ids, tf.size(text, tf.int64), validate=False)
            # A token that starts with the marker has the offset of the character after it.
            return ids, ids.with_values(tf.gather(source_offsets, starts + tf.cast(starts_word, tf.int32)))

    def _normalize_text(self, text: tf.Tensor) -> tuple[DecodedText, tf.Tensor]:
        """Return the posts with a marker before each word, and each character's offset in `text`."""
        source = DecodedText(" " + text)
        indices = tf.range(source.size)
        characters = source.get_substrings(indices, indices + 1)
        replaced = self.replacement_table.lookup(characters)
        composed = self.replacement_table.lookup(characters + tf.concat([characters[1:], [" "]], 0))
        starts_pair = composed != _NO_REPLACEMENT
        characters = tf.where(
            starts_pair, composed, tf.where(replaced == _NO_REPLACEMENT, characters, replaced)
        )
        characters = tf.where(tf.pad(starts_pair, [[1, 0]])[:-1], "", characters)
        offsets = get_positions(source.row_splits[1:] - source.row_splits[:-1]) - 1
        source_indices = get_segment_ids(tf.strings.length(characters, unit="UTF8_CHAR"))
        normalized = tf.strings.unsorted_segment_join(characters, source.segment_ids, tf.size(text))
        return DecodedText(normalized), tf.gather(offsets, source_indices)

    def _find_token_starts(self, text: DecodedText, is_marker: tf.Tensor) -> tf.Tensor:
        """Return the index of each token's first character, on the best path through each word."""
        word_ends = tf.concat([get_true_indices(is_marker)[1:], [text.size]], 0)
        end_limits = tf.gather(word_ends, tf.cumsum(tf.cast(is_marker, tf.int32)) - 1)
        lattice = find_matches(text, self.score_table, tf.range(text.size), end_limits)
        is_known = tf.math.unsorted_segment_min(lattice.sizes, lattice.starts, text.size) == 1
        lattice = lattice.add_characters(get_true_indices(~is_known), self.unknown_score)
        # SentencePiece decodes forward, and the longest last token wins a tie. That is `find_best_path` on
        # the mirrored text.
        mirrored = lattice._replace(starts=text.size - lattice.starts - lattice.sizes)
        ends_token = find_best_path(mirrored, text.size - word_ends[::-1], text.size)[::-1]
        return get_true_indices(tf.concat([[True], ends_token[:-1]], 0))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"scores": self.scores, "replacements": self.replacements}
