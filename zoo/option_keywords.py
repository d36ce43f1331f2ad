"""The keywords of `zoo.get`, for editors and type checkers. `zoo.options` documents and validates them."""

import os
from collections.abc import Iterable, Sequence
from typing import Literal, TypedDict

from data_builders.aspects.lexicon import AspectSource

type _Path = str | os.PathLike[str]


class OptionKeywords(TypedDict, total=False):
    """The options of all the built-in models. Each model takes a subset."""

    labels: Sequence[str]
    recipe: Literal["default", "paper"]
    max_length: int
    dropout: float
    fgm_epsilon: float
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    schedule: bool
    precision: Literal["float32", "mixed_bfloat16", "mixed_float16"] | None
    seed: int | None
    # Encoders
    encoder: _Path
    encoder_layers: int | None
    freeze_encoder: bool
    adapter_rank: int | None
    encoder_learning_rate: float | None
    # Heads
    recurrent_units: int
    filters: int
    hidden_size: int
    # Word models
    corpus: Iterable[str]
    vocabulary_size: int
    min_count: int
    embedding_width: int
    characters: bool
    word_dropout: float
    word2vec_file: _Path | None
    dictionary: _Path | None
    user_words: Iterable[str] | _Path | None
    remove_stop_words: bool
    stop_words: Iterable[str] | _Path | None
    lexicon: _Path | None
    # Aspect models
    aspects: AspectSource
    focal_gamma: float
    unmentioned_share: float
    # Graph models
    window: int
    graph_share: float
    # The student
    width: int
    buckets: int
    bigram_buckets: int
    ngram_gain: float
