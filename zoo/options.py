"""The options of `zoo.get`. The defaults here are the default recipe, unless a model overrides them."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import tensorflow as tf

from data_builders.aspects.lexicon import Aspects, AspectSource, read_aspects
from data_builders.errors import InputError, make_unknown_name_error
from data_builders.labels import POLARITIES
from data_builders.optional import import_optional
from zoo.checkpoints.files import CheckpointFiles
from zoo.checkpoints.tokenizer_config import read_tokenizer_config

PRECISIONS = ("float32", "mixed_bfloat16", "mixed_float16")
DEFAULT_ENCODER = "google-bert/bert-base-chinese"
_ENCODER_LEARNING_RATE, _ADAPTER_LEARNING_RATE = 4e-5, 1e-3


@dataclass(kw_only=True)
class Options:
    """The options of every model.

    Args:
        labels: The class names, in the order of the output columns.
        recipe: "default", or "paper" for the paper's hyperparameters.
        max_length: The number of tokens that the model reads at once.
        dropout: The dropout rate.
        fgm_epsilon: The L2 norm of the FGM perturbation; 0 disables FGM.
        epochs: The number of epochs of `keras_senti.train`.
        batch_size: The number of posts per training batch.
        learning_rate: The peak learning rate of the layers that are not pretrained.
        weight_decay: AdamW's weight decay.
        schedule: Whether to warm up for a tenth of the steps, then decay linearly to zero.
        precision: One of `PRECISIONS`; None uses Keras's global dtype policy.
        seed: The random seed.

    Raises:
        InputError: If a value is out of range.
    """

    labels: Sequence[str] = POLARITIES
    recipe: str = "default"
    max_length: int = 128
    dropout: float = 0.1
    fgm_epsilon: float = 0.0
    epochs: int = 3
    batch_size: int = 16
    learning_rate: float = 1e-3
    weight_decay: float = 0.0
    schedule: bool = True
    precision: str | None = None
    seed: int | None = None

    def __post_init__(self) -> None:
        labels = [] if isinstance(self.labels, str) else [str(label) for label in self.labels]
        if len(labels) < 2 or len(set(labels)) < len(labels):
            raise InputError(f"labels must be a list of two or more different names, not {self.labels!r}.")
        self.labels = labels
        if self.precision not in (None, *PRECISIONS):
            raise make_unknown_name_error("precision", str(self.precision), PRECISIONS)
        self.check_range("max_length", 3)
        self.check_range("dropout", 0, 0.99)
        self.check_range("seed", 0, 2**32 - 1)
        for name in "epochs", "batch_size":
            self.check_range(name, 1)
        self.check_range("learning_rate", 1e-12)
        for name in "fgm_epsilon", "weight_decay":
            self.check_range(name, 0)

    @property
    def keeps_case(self) -> bool:
        """Whether the model's `Clean` layer leaves uppercase letters unchanged, as a cased encoder needs."""
        return False

    def check_range(self, name: str, minimum: float, maximum: float = math.inf) -> None:
        """Raise an `InputError` unless the option `name` is None or within `[minimum, maximum]`."""
        value = getattr(self, name)
        if value is not None and not minimum <= value <= maximum:
            allowed = f"at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
            raise InputError(f"{name} must be {allowed}, not {value}.")


@dataclass(kw_only=True)
class BertOptions(Options):
    """The options of models with a pretrained encoder.

    Args:
        encoder: A repository on the Hugging Face hub, or a checkpoint directory.
        encoder_layers: The number of transformer layers to keep; None keeps all.
        freeze_encoder: Whether to train the head only.
        adapter_rank: If set, freeze the encoder's weights and train low-rank adapters of this rank.
        encoder_learning_rate: The peak learning rate of the encoder, or of its adapters. None means 4e-5,
            or 1e-3 with `adapter_rank`.

    Example:
        >>> BertOptions(adapter_rank=8).encoder_learning_rate
        0.001
    """

    encoder: str = DEFAULT_ENCODER
    encoder_layers: int | None = None
    freeze_encoder: bool = False
    adapter_rank: int | None = None
    encoder_learning_rate: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.encoder = str(self.encoder)
        self.check_range("adapter_rank", 1)
        if self.adapter_rank and self.freeze_encoder:
            raise InputError("adapter_rank already freezes the encoder's weights. Remove freeze_encoder.")
        if self.encoder_learning_rate is None:
            self.encoder_learning_rate = (
                _ADAPTER_LEARNING_RATE if self.adapter_rank else _ENCODER_LEARNING_RATE
            )
        self.check_range("encoder_learning_rate", 0)

    @property
    def keeps_case(self) -> bool:
        return read_tokenizer_config(CheckpointFiles(self.encoder)).keeps_case


@dataclass(kw_only=True)
class CorpusOptions(Options):
    """The options of models that build a vocabulary or a graph before training.

    Args:
        corpus: The texts to build it from.
    """

    corpus: Sequence[str] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.corpus, str | os.PathLike) or getattr(self.corpus, "ndim", 1) != 1:
            raise InputError("corpus must be the posts themselves: a list of texts, or one column of them.")
        if isinstance(self.corpus, tf.data.Dataset):
            raise InputError("corpus must be a list of texts, not a dataset. Collect the dataset's texts.")

    def get_corpus(self) -> list[str]:
        """Return `corpus` as a list, or raise an `InputError` if it is missing or empty."""
        texts = [] if self.corpus is None else list(self.corpus)
        if not texts:
            raise InputError("This model builds its vocabulary from posts. Pass corpus=the training texts.")
        return texts


@dataclass(kw_only=True)
class WordOptions(CorpusOptions):
    """The options of models on segmented words. A word list is a list of words, or the path of a file.

    Args:
        vocabulary_size: The maximum number of words.
        min_count: The minimum corpus frequency of a word.
        embedding_width: The embedding size, unless `word2vec_file` determines it.
        characters: Whether to add the mean of a word's character embeddings to its embedding.
        word_dropout: The probability that training replaces a word by the unknown word.
        word2vec_file: A word2vec file that initializes the embeddings.
        dictionary: A file in jieba's format that replaces jieba's dictionary.
        user_words: A word list to add to the dictionary.
        remove_stop_words: Whether to remove the built-in stop words.
        stop_words: A word list to remove, in addition to any built-in stop words.
    """

    trains_word2vec: ClassVar[bool] = False

    vocabulary_size: int = 50_000
    min_count: int = 2
    embedding_width: int = 128
    characters: bool = True
    word_dropout: float = 0.2
    word2vec_file: str | None = None
    dictionary: str | None = None
    user_words: Sequence[str] | str | None = None
    remove_stop_words: bool = False
    stop_words: Sequence[str] | str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("vocabulary_size", 2)
        self.check_range("min_count", 1)
        self.check_range("embedding_width", 1)
        self.check_range("word_dropout", 0, 0.99)
        self.word2vec_file = self.word2vec_file and str(self.word2vec_file)
        self.dictionary = self.dictionary and str(self.dictionary)
        self.user_words = _normalize_word_list("user_words", self.user_words)
        self.stop_words = _normalize_word_list("stop_words", self.stop_words)
        if self.trains_word2vec or self.word2vec_file:
            import_optional("gensim.models", "word2vec_file" if self.word2vec_file else "Word2Vec")


@dataclass(kw_only=True)
class Word2VecOptions(WordOptions):
    """The options of models whose embeddings Word2Vec trains on `corpus`, unless `word2vec_file` is set."""

    trains_word2vec: ClassVar[bool] = True


@dataclass(kw_only=True)
class LexiconOptions(BertOptions):
    """The options of models that weight the encoder's output by a sentiment lexicon.

    Args:
        lexicon: A file of words and weights; None is the DUT emotion ontology.
        dictionary: As in `WordOptions`.
    """

    lexicon: str | None = None
    dictionary: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.lexicon, str | os.PathLike | None):
            raise InputError("lexicon must be the path of a file with a word and its weight on each row.")
        self.lexicon = self.lexicon and str(self.lexicon)
        self.dictionary = self.dictionary and str(self.dictionary)


@dataclass(kw_only=True)
class AspectOptions(BertOptions):
    """The options of models that label each aspect. The first of `labels` means not mentioned.

    Args:
        aspects: An aspect lexicon file, a dict of keywords by aspect, or a list of aspect names.
        focal_gamma: The focal loss's exponent; 0 is cross-entropy.
    """

    aspects: AspectSource | None = None
    focal_gamma: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self.aspects = None if self.aspects is None else read_aspects(self.aspects)
        self.check_range("focal_gamma", 0)

    def get_aspects(self) -> Aspects:
        """Return the keywords by aspect, or raise an `InputError` if `aspects` is missing."""
        if not isinstance(self.aspects, dict):
            raise InputError(
                'This model labels aspects. Pass aspects={"价格": ["优惠", "太贵"], ...}, or a file.'
            )
        return self.aspects


@dataclass(kw_only=True)
class PairOptions(AspectOptions):
    """The options of models that encode one sentence pair per aspect.

    Args:
        unmentioned_share: The fraction of the pairs with an unmentioned aspect that each step samples.
    """

    unmentioned_share: float = 0.25

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("unmentioned_share", 0.01, 1)
        self.check_range("max_length", 5)


def _normalize_word_list(name: str, words: object) -> list[str] | str | None:
    """Return the word list option `name` in a JSON-serializable form."""
    if isinstance(words, str | os.PathLike):
        return str(words)
    if isinstance(words, Iterable):
        return sorted(map(str, words))
    if words is not None:
        raise InputError(f"{name} must be a list of words or the path of a word list, not {words!r}.")
    return None
