"""The pretrained encoder that the models share, built from a checkpoint."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np

from data_builders.errors import InputError
from zoo.checkpoints.config import read_encoder_config, read_pooling_mode
from zoo.checkpoints.files import CheckpointFiles
from zoo.checkpoints.tokenizer_config import UnigramConfig, WordPieceConfig, read_tokenizer_config
from zoo.checkpoints.weights import EncoderWeights
from zoo.layers.attention_rows import AttentionRows
from zoo.layers.bert import BertBlock, BertEmbedding, BertLayer
from zoo.layers.embedding import TokenEmbedding
from zoo.layers.inspection import ENCODER_PREFIX
from zoo.layers.pooling import Pooling
from zoo.options import BertOptions
from zoo.packed import FirstToken, Packed
from zoo.text.cleaning import clean
from zoo.text.pairs import SentencePairs
from zoo.text.tokenizer import SubwordTokenizer
from zoo.text.unigram import Unigram
from zoo.text.wordpiece import WordPiece


class Bert:
    """A pretrained encoder applied to cleaned text, for use in a model's builder.

    Args:
        text: The builder's `text` argument.
        options: The builder's `options` argument.
        second_sentences: If given, each post is encoded once with each of these, as a sentence pair.

    Attributes:
        tokens: The last layer's hidden states, packed.
        ids: The packed token ids.
        offsets: Each token's character offset. Only without `second_sentences`.
        pair_mask: The `[batch, len(second_sentences)]` pairs that were encoded. Only with them.

    Raises:
        InputError: If the checkpoint is missing, damaged or unsupported, or an option exceeds its sizes.
    """

    def __init__(
        self, text: keras.KerasTensor, options: BertOptions, second_sentences: Sequence[str] = ()
    ) -> None:
        files = CheckpointFiles(options.encoder)
        self._trains_weights = not (options.freeze_encoder or options.adapter_rank)
        config = read_encoder_config(files)
        options.check_range("encoder_layers", 1, config.layer_count)
        options.check_range("max_length", 3, config.max_positions)
        options.check_range("adapter_rank", 1, config.hidden_size)
        tokenizer_config = read_tokenizer_config(files)
        if second_sentences and (config.token_type_count < 2 or isinstance(tokenizer_config, UnigramConfig)):
            raise InputError(f"{options.encoder} does not support sentence pairs. Use bert_multi_aspect.")
        # The weights are fetched last, so that a hub cache that has them has every other file too.
        self._pooling_mode = read_pooling_mode(files)
        self._weights = weights = EncoderWeights(files, config)

        self.tokenizer = _create_tokenizer(tokenizer_config, options.max_length, second_sentences)
        token_type_ids = []
        if second_sentences:
            self.ids, lengths, *token_type_ids, self.pair_mask = self.tokenizer(text)
        else:
            self.ids, lengths, self.offsets = self.tokenizer(text)

        self.embedding = TokenEmbedding(
            config.vocabulary_size,
            config.hidden_size,
            spread=0,
            frozen_table=bool(options.adapter_rank),
            name=f"{ENCODER_PREFIX}tokens",
        )
        self.embedding.set_weights([weights.read_token_table()])
        self.embedding.trainable = not options.freeze_encoder
        layer_config: dict[str, Any] = {
            "width": config.hidden_size,
            # A head may need more dropout than an encoder tolerates; a rate of 0 disables it everywhere.
            "dropout": min(options.dropout, config.dropout),
            "epsilon": config.layer_norm_epsilon,
        }
        position_embedding = BertEmbedding(
            config.max_positions, config.token_type_count, name=f"{ENCODER_PREFIX}embedding", **layer_config
        )
        _load_weights(position_embedding, weights.read_embedding(), self._trains_weights)
        values = position_embedding(self.embedding(self.ids), lengths, *token_type_ids)
        rows = AttentionRows(name="attention_rows")(lengths)
        block_sizes = config.head_count, config.intermediate_size, options.adapter_rank
        for index in range(options.encoder_layers or config.layer_count):
            block = BertBlock(*block_sizes, name=f"{ENCODER_PREFIX}block_{index}", **layer_config)
            _load_weights(block, weights.read_block(index), not options.freeze_encoder)
            values = block(values, *rows)
        self.tokens = Packed(values, lengths)

    def get_first_token(self) -> keras.KerasTensor:
        """Return the hidden state of `[CLS]`, of shape `[batch, hidden_size]`."""
        return FirstToken()(*self.tokens)

    def get_pooled_output(self) -> keras.KerasTensor:
        """Return the checkpoint's sentence vector, of shape `[batch, hidden_size]`.

        That is the pooling of a sentence-transformers checkpoint. For any other it is the first token,
        through the pretrained pooler if there is one.
        """
        if self._pooling_mode in ("mean", "max"):
            return Pooling(self._pooling_mode)(*self.tokens)
        first_token = self.get_first_token()
        if self._pooling_mode == "cls" or (pooler_weights := self._weights.read_pooler()) is None:
            return first_token
        pooler = keras.layers.Dense(first_token.shape[-1], "tanh", name=f"{ENCODER_PREFIX}pooler")
        pooled = pooler(first_token)
        pooler.set_weights(pooler_weights)
        pooler.trainable = self._trains_weights
        return pooled


def _create_tokenizer(
    config: WordPieceConfig | UnigramConfig, max_length: int, second_sentences: Sequence[str]
) -> SubwordTokenizer:
    if isinstance(config, UnigramConfig):
        return Unigram.create_from_tokens(
            config.tokens, config.scores, config.compute_replacements(), max_length=max_length, name="unigram"
        )
    vocabulary = "\n".join(config.tokens)
    rules = {"strip_accents": config.strips_accents, "split_han": config.splits_han}
    if second_sentences:
        cleaned = clean(list(second_sentences), keep_case=config.keeps_case)
        return SentencePairs(vocabulary, max_length, cleaned, name="pairs", **rules)
    return WordPiece(vocabulary, max_length, name="wordpiece", **rules)


def _load_weights(layer: BertLayer, weights: list[np.ndarray], trainable: bool) -> None:
    for variable, value in zip(layer.pretrained_weights, weights, strict=True):
        variable.assign(value)
    layer.trainable = trainable
