"""Ids of words and of their characters."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import keras
import tensorflow as tf

from zoo.lookup import create_lookup_table

UNKNOWN_ID = 0


def build_vocabulary(tokens: Iterable[str], min_count: int, max_size: int) -> list[str]:
    """Return a vocabulary in id order, most frequent first. Its first entry, "", is the unknown token."""
    counts = Counter(tokens)
    del counts[""]
    return ["", *(token for token, count in counts.most_common(max_size - 1) if count >= min_count)]


@keras.saving.register_keras_serializable("zoo")
class Vocabulary(keras.Layer):
    """Maps strings to their line index in `entries`, or to `UNKNOWN_ID`."""

    def __init__(self, entries: str, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.entries = entries
        tokens = entries.split("\n")
        self.id_table = create_lookup_table(tokens, list(range(len(tokens))), UNKNOWN_ID)
        self.built = True

    def call(self, tokens: tf.Tensor) -> tf.Tensor:
        return self.id_table.lookup(tokens)

    def compute_output_spec(self, tokens: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor(tokens.shape, "int32")

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"entries": self.entries}


@keras.saving.register_keras_serializable("zoo")
class Characters(keras.Layer):
    """Maps words to their packed characters and their lengths. The empty word becomes one space."""

    def call(self, words: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        characters = tf.strings.unicode_split(tf.where(words == "", " ", words), "UTF-8")
        return characters.values, tf.cast(characters.row_lengths(), tf.int32)

    def compute_output_spec(self, words: keras.KerasTensor) -> tuple[keras.KerasTensor, ...]:
        return keras.KerasTensor((None,), "string"), keras.KerasTensor((None,), "int32")


@keras.saving.register_keras_serializable("zoo")
class WordDropout(keras.Layer):
    """In training, replaces ids by `UNKNOWN_ID` with probability `rate`, against memorizing rare words."""

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def call(self, ids: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        if not training:
            return ids
        samples = keras.random.uniform(tf.shape(ids), dtype="float32", seed=self.seed_generator)
        return tf.where(samples < self.rate, UNKNOWN_ID, ids)

    def compute_output_spec(self, ids: keras.KerasTensor, training: bool | None = None) -> keras.KerasTensor:
        return keras.KerasTensor(ids.shape, ids.dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"rate": self.rate}
