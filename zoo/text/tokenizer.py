"""The base classes of the layers that split cleaned text into tokens."""

import abc
from typing import Any

import keras
import tensorflow as tf


class Tokenizer(keras.Layer, abc.ABC):
    """A layer that splits cleaned posts into tokens and truncates them."""

    max_length: int
    window_size: int  # the number of a post's tokens that `call` is certain to keep

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_jit = False  # XLA has no string ops

    @abc.abstractmethod
    def get_token_offsets(self, text: tf.Tensor) -> tf.RaggedTensor:
        """Return the character offset of every token of each post, without truncation."""


class SubwordTokenizer(Tokenizer):
    """Maps cleaned posts to packed `[CLS] ... [SEP]` ids, sequence lengths and token offsets.

    An offset is a character index into the cleaned post, or -1 for `[CLS]` and `[SEP]`. `vocabulary` has
    one token per line, in id order.
    """

    cls_id: int
    sep_id: int

    def __init__(self, vocabulary: str, max_length: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabulary = vocabulary
        self.max_length, self.window_size = max_length, max_length - 2
        # Traced once, and shared by the graphs of training, FGM, evaluation and prediction.
        self._traced_encode_text = tf.function(
            self._encode_text, [tf.TensorSpec([None], tf.string)], autograph=False
        )
        self.built = True

    def get_token_ids(self) -> dict[str, int]:
        """Return the id of each token of the vocabulary."""
        return {token: token_id for token_id, token in enumerate(self.vocabulary.split("\n")) if token}

    @abc.abstractmethod
    def _tokenize_text(
        self, text: tf.Tensor, max_tokens: int | None = None
    ) -> tuple[tf.RaggedTensor, tf.RaggedTensor]:
        """Return each post's ids and offsets. Tokens past the first `max_tokens` may be omitted."""

    def call(self, text: tf.Tensor) -> tuple[tf.Tensor, ...]:
        return self._traced_encode_text(text)

    def _encode_text(self, text: tf.Tensor) -> tuple[tf.Tensor, ...]:
        ids, offsets = self._tokenize_text(text, self.max_length - 2)
        ids = self._add_special_tokens(ids, self.cls_id, self.sep_id)
        offsets = self._add_special_tokens(offsets, -1, -1)
        return ids.values, tf.cast(ids.row_lengths(), tf.int32), offsets.values

    def get_token_offsets(self, text: tf.Tensor) -> tf.RaggedTensor:
        return self._tokenize_text(text)[1]

    def _add_special_tokens(self, tokens: tf.RaggedTensor, first: int, last: int) -> tf.RaggedTensor:
        shape = (tokens.nrows(), 1)
        return tf.concat([tf.fill(shape, first), tokens[:, : self.max_length - 2], tf.fill(shape, last)], 1)

    def compute_output_spec(self, text: keras.KerasTensor) -> tuple[keras.KerasTensor, ...]:
        return tuple(keras.KerasTensor((None,), "int32") for _ in range(3))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"vocabulary": self.vocabulary, "max_length": self.max_length}
