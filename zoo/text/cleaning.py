"""In-graph text normalization: character folding and removal of platform markup."""

import functools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from data_builders import markup
from data_builders.characters import load_simplification_table
from zoo.inputs import encode_texts
from zoo.keras_compat import flatten_layers

MAX_CHARACTERS = 20_000
# Matches cleaned text. A decimal point, or a space between Latin words, does not end a clause.
CLAUSE = re.compile(r"(?:[^,!?;。. ]|\.(?=\d)|(?<=[a-z0-9]) (?=[a-z0-9]))+[!?]*")
_PLANE = 0x10000
# Characters to drop are folded to NUL, which `Clean.call` then deletes.
_DROPPED = "\0"
_NOISE = "|".join([markup.URL, markup.REPLY, markup.REPOST, markup.MENTION, markup.BOILERPLATE])
_REWRITES = ((markup.EMOTICON_VARIANT, r"[\1\2\3\4]"), (markup.CAPTION, markup.CAPTION_REPLACEMENT))
# Chinese BERT vocabularies lack these marks.
_PUNCTUATION = dict(zip("“”‘’…—–―", "\"\"''.---", strict=True))


@functools.cache
def _build_folding_table(keep_case: bool) -> tuple[str, str]:
    """Return the source characters and their replacements, as two strings of equal length."""
    simplified = load_simplification_table()
    pairs = {}
    for character in map(chr, range(_PLANE)):
        category = unicodedata.category(character)
        if character.isspace():
            folded = " "
        elif category in ("Cc", "Cf", "Co") or character in "\ufffd\ufe0e\ufe0f":
            folded = _DROPPED
        elif unicodedata.decomposition(character).startswith("<wide>"):
            folded = unicodedata.normalize("NFKC", character)
        else:
            folded = _PUNCTUATION.get(character) or simplified.get(character) or character
        if not keep_case:
            folded = folded.lower()
        if len(folded) == 1 and folded != character:
            pairs[character] = folded
    return "".join(pairs), "".join(pairs.values())


@keras.saving.register_keras_serializable("zoo")
class Clean(keras.Layer):
    """Normalize raw posts to lowercase simplified text without URLs, mentions, captions or control codes.

    Emoticons, emoji and hashtags are kept. The rules are part of the config, so a saved model keeps the
    rules that it was trained with.

    Args:
        noise: An RE2 pattern whose matches are replaced with one space.
        folding: Two strings of equal length: source characters and their replacements.
        rewrites: `(pattern, replacement)` pairs, applied in order after `folding` and before `noise`.
        keep_case: Whether the default `folding` leaves uppercase letters unchanged, for cased encoders.
        **kwargs: Arguments of `keras.Layer`.

    >>> Clean()(tf.constant(["回复@小明:ＣＯＶＩＤ太難了[泪] http://t.cn/A6"])).numpy()[0].decode()
    'covid太难了[泪]'
    """

    def __init__(
        self,
        noise: str = _NOISE,
        folding: tuple[str, str] | None = None,
        rewrites: Sequence[tuple[str, str]] = _REWRITES,
        keep_case: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.noise = noise
        self.rewrites = tuple((pattern, replacement) for pattern, replacement in rewrites)
        self.unfolded, self.folded = folding or _build_folding_table(keep_case)
        self.codes = np.arange(_PLANE, dtype=np.int32)
        self.codes[list(map(ord, self.unfolded))] = list(map(ord, self.folded))
        self.built = True

    def call(self, text: tf.Tensor) -> tf.Tensor:
        # Decoding comes first: it repairs invalid UTF-8, on which regular expressions silently fail.
        decoded = tf.strings.unicode_decode(tf.strings.substr(text, 0, 4 * MAX_CHARACTERS), "UTF-8")
        codes = decoded.values
        codes = tf.where(codes < _PLANE, tf.gather(self.codes, tf.minimum(codes, _PLANE - 1)), codes)
        text = tf.raw_ops.UnicodeEncode(
            input_values=codes, input_splits=decoded.row_splits, output_encoding="UTF-8"
        )
        text = tf.strings.regex_replace(text, r"\x00", "")
        for pattern, replacement in self.rewrites:
            text = tf.strings.regex_replace(text, f"(?i){pattern}", replacement)
        text = tf.strings.regex_replace(text, f"(?i)(?: *(?:{self.noise}))+ *|  +", " ")
        return tf.strings.substr(tf.strings.strip(text), 0, MAX_CHARACTERS, unit="UTF8_CHAR")

    def compute_output_spec(self, text: keras.KerasTensor) -> keras.KerasTensor:
        return keras.KerasTensor((None,), "string")

    def get_config(self) -> dict[str, Any]:
        rules = {"noise": self.noise, "folding": (self.unfolded, self.folded), "rewrites": self.rewrites}
        return super().get_config() | rules

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        # A config without `rewrites` belongs to a model that was trained without them.
        return super().from_config({"rewrites": (), **config})


def clean(texts: list[str], model: keras.Model | None = None, *, keep_case: bool = False) -> list[str]:
    """Return each text as a model reads it.

    Args:
        texts: Raw posts.
        model: The model whose saved cleaning rules apply. Defaults to the rules of new models.
        keep_case: Whether to leave uppercase letters unchanged. Ignored if `model` is passed.

    Returns:
        One cleaned string per text.

    >>> clean(["真好[笑哭R] 某某日报的微博视频"])
    ['真好[笑哭]']
    """
    if model is None:
        layer = Clean(keep_case=keep_case)
    else:
        layer = next(item for item in flatten_layers(model) if isinstance(item, Clean))
    return [text.decode() for text in layer(tf.constant(encode_texts(texts), tf.string)).numpy()]
