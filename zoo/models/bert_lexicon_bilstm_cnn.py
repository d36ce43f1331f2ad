"""The models of the paper that weights BERT's output by a sentiment lexicon, before a BiLSTM and a CNN."""

from dataclasses import dataclass

from keras import KerasTensor, layers

from zoo.layers.attention import AttentionWeights, Directions, Weighted
from zoo.layers.convolution import Convolution
from zoo.layers.pooling import Pooling
from zoo.layers.recurrent import Recurrent
from zoo.models.components.head_options import (
    BertRecurrentOptions,
    ConvolutionOptions,
    HiddenLayerOptions,
    RecurrentOptions,
)
from zoo.models.components.heads import compute_logits
from zoo.models.components.lexicon import encode_with_lexicon
from zoo.models.components.words import CONVOLUTION_DEFAULTS, PAPER_WORD_OPTIONS, WORD_DEFAULTS, embed_words
from zoo.models.encoder import Bert
from zoo.options import LexiconOptions, Options, Word2VecOptions
from zoo.packed import Packed
from zoo.registry import Paper, register

LEXICON_CNN = Paper(
    "bert_lexicon_bilstm_cnn",
    ("negative", "positive"),
    {"max_length": 12, "epochs": 8, "learning_rate": 0.01, "dropout": 0.6, "schedule": False}
    | PAPER_WORD_OPTIONS,
)


@dataclass(kw_only=True)
class Word2VecConvolutionOptions(ConvolutionOptions, Word2VecOptions):
    """Word2Vec embeddings and a convolution."""


@dataclass(kw_only=True)
class Word2VecRecurrentOptions(RecurrentOptions, Word2VecOptions):
    """Word2Vec embeddings and a recurrent layer."""


@dataclass(kw_only=True)
class AcBilstmOptions(Word2VecConvolutionOptions, Word2VecRecurrentOptions):
    """Word2Vec embeddings, a convolution and a recurrent layer."""


@dataclass(kw_only=True)
class AbcdmOptions(HiddenLayerOptions, AcBilstmOptions):
    """Word2Vec embeddings, recurrent layers, convolutions and a hidden layer."""


@dataclass(kw_only=True)
class LexiconRecurrentOptions(RecurrentOptions, LexiconOptions):
    """An encoder weighted by a lexicon, and a recurrent layer."""


@dataclass(kw_only=True)
class BertBilstmCnnOptions(HiddenLayerOptions, ConvolutionOptions, BertRecurrentOptions):
    """An encoder, a recurrent layer, a convolution and a hidden layer."""


@dataclass(kw_only=True)
class LexiconBilstmCnnOptions(BertBilstmCnnOptions, LexiconOptions):
    """An encoder weighted by a lexicon, a recurrent layer, a convolution and a hidden layer."""


def _apply_output_layer(features: KerasTensor, options: Options) -> KerasTensor:
    """Return logits: with two classes, the single logit of a sigmoid."""
    return compute_logits(features, options, logit_count=1 if len(options.labels) == 2 else None)


def _apply_recurrent_layer(tokens: Packed, options: RecurrentOptions, cell: str = "lstm") -> Packed:
    layer = Recurrent(cell, options.recurrent_units, return_sequences=True, name=f"bi{cell}")
    return Packed(layer(*tokens), tokens.lengths)


def _apply_convolution(tokens: Packed, options: ConvolutionOptions, kernel_size: int = 3) -> Packed:
    return Packed(Convolution(options.filters, kernel_size)(*tokens), tokens.lengths)


def _pool_by_attention(tokens: Packed) -> KerasTensor:
    """Return the attention-weighted sum of the tokens (equations 15 to 17)."""
    return Pooling("sum")(Weighted()(tokens.values, AttentionWeights()(*tokens)), tokens.lengths)


def _scale_by_attention(tokens: Packed) -> Packed:
    """Scale each token by its attention weight, keeping the sequence for a convolution.

    The weights are rescaled to mean 1, so that the features do not shrink with the sequence length.
    """
    return Packed(Weighted()(tokens.values, AttentionWeights()(*tokens), tokens.lengths), tokens.lengths)


def _apply_pooling_head(feature_maps: list[Packed], options: HiddenLayerOptions) -> KerasTensor:
    """Return logits from max and mean pooling, batch normalization and a hidden layer."""
    pooled = [Pooling(mode)(*feature_map) for feature_map in feature_maps for mode in ("max", "mean")]
    # With Keras's default momentum of 0.99, the moving statistics do not converge on a small corpus.
    normalized = layers.BatchNormalization(momentum=0.9, synchronized=True)(layers.Concatenate()(pooled))
    return _apply_output_layer(layers.Dense(options.hidden_size, "relu", name="hidden")(normalized), options)


def _apply_bilstm_attention_head(tokens: Packed, options: RecurrentOptions) -> KerasTensor:
    return _apply_output_layer(_pool_by_attention(_apply_recurrent_layer(tokens, options)), options)


def _apply_bilstm_attention_cnn_head(tokens: Packed, options: BertBilstmCnnOptions) -> KerasTensor:
    states = _scale_by_attention(_apply_recurrent_layer(tokens, options))
    return _apply_pooling_head([_apply_convolution(states, options)], options)


@register(LEXICON_CNN, **CONVOLUTION_DEFAULTS)
def cnn(text: KerasTensor, options: Word2VecConvolutionOptions) -> KerasTensor:
    """Word2Vec embeddings, one convolution and max pooling."""
    feature_map = _apply_convolution(embed_words(text, options), options)
    return _apply_output_layer(Pooling("max")(*feature_map), options)


@register(LEXICON_CNN, **WORD_DEFAULTS)
def cnn_attention(text: KerasTensor, options: Word2VecConvolutionOptions) -> KerasTensor:
    """Word2Vec embeddings, one convolution and attention."""
    feature_map = _apply_convolution(embed_words(text, options), options)
    return _apply_output_layer(_pool_by_attention(feature_map), options)


@register(LEXICON_CNN, **WORD_DEFAULTS)
def bilstm(text: KerasTensor, options: Word2VecRecurrentOptions) -> KerasTensor:
    """Word2Vec embeddings and a BiLSTM."""
    words = embed_words(text, options)
    return _apply_output_layer(Recurrent("lstm", options.recurrent_units, name="bilstm")(*words), options)


@register(LEXICON_CNN, **WORD_DEFAULTS)
def bilstm_attention(text: KerasTensor, options: Word2VecRecurrentOptions) -> KerasTensor:
    """Word2Vec embeddings, a BiLSTM and attention."""
    return _apply_bilstm_attention_head(embed_words(text, options), options)


@register(LEXICON_CNN, **WORD_DEFAULTS, filters=100, recurrent_units=150)
def ac_bilstm(text: KerasTensor, options: AcBilstmOptions) -> KerasTensor:
    """Word2Vec embeddings, a convolution, a BiLSTM and attention on each direction."""
    feature_map = _apply_convolution(embed_words(text, options), options)
    states, lengths = _apply_recurrent_layer(feature_map, options)
    pooled = [_pool_by_attention(Packed(direction, lengths)) for direction in Directions()(states)]
    return _apply_output_layer(layers.Concatenate()(pooled), options)


@register(LEXICON_CNN, **WORD_DEFAULTS, filters=32, hidden_size=64)
def abcdm(text: KerasTensor, options: AbcdmOptions) -> KerasTensor:
    """Word2Vec embeddings, a BiLSTM and a BiGRU in parallel, and attention and two convolutions on each."""
    words = embed_words(text, options)
    branches = [_scale_by_attention(_apply_recurrent_layer(words, options, cell)) for cell in ("lstm", "gru")]
    feature_maps = [
        _apply_convolution(states, options, kernel_size) for states in branches for kernel_size in (4, 6)
    ]
    return _apply_pooling_head(feature_maps, options)


@register(LEXICON_CNN)
def bert_bilstm_attention(text: KerasTensor, options: BertRecurrentOptions) -> KerasTensor:
    """BERT, a BiLSTM and attention."""
    return _apply_bilstm_attention_head(Bert(text, options).tokens, options)


@register(LEXICON_CNN)
def bert_lexicon_bilstm_attention(text: KerasTensor, options: LexiconRecurrentOptions) -> KerasTensor:
    """BERT weighted by a sentiment lexicon, a BiLSTM and attention."""
    return _apply_bilstm_attention_head(encode_with_lexicon(text, options), options)


@register(LEXICON_CNN, hidden_size=64)
def bert_bilstm_attention_cnn(text: KerasTensor, options: BertBilstmCnnOptions) -> KerasTensor:
    """BERT, a BiLSTM, attention and a convolution."""
    return _apply_bilstm_attention_cnn_head(Bert(text, options).tokens, options)


@register(LEXICON_CNN, hidden_size=64)
def bert_lexicon_bilstm_attention_cnn(text: KerasTensor, options: LexiconBilstmCnnOptions) -> KerasTensor:
    """BERT weighted by a sentiment lexicon, a BiLSTM, attention and a convolution."""
    return _apply_bilstm_attention_cnn_head(encode_with_lexicon(text, options), options)
