"""The models of the BERT-FGM-BiGRU paper on Weibo posts about COVID-19."""

from dataclasses import dataclass

from keras import KerasTensor, layers

from data_builders.labels import POLARITIES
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
from zoo.models.components.words import CONVOLUTION_DEFAULTS, PAPER_WORD_OPTIONS, WORD_DEFAULTS, embed_words
from zoo.models.encoder import Bert
from zoo.options import BertOptions, Word2VecOptions, WordOptions
from zoo.packed import Packed
from zoo.registry import Paper, register

COVID_FGM = Paper(
    "bert_fgm_bigru",
    POLARITIES,
    {
        "max_length": 128,
        "epochs": 10,
        "batch_size": 8,
        "learning_rate": 1e-5,
        "encoder_learning_rate": 1e-5,
        "dropout": 0.1,
        "schedule": False,
        **PAPER_WORD_OPTIONS,
    },
)


@dataclass(kw_only=True)
class WordRnnOptions(HiddenLayerOptions, RecurrentOptions, WordOptions):
    """Word embeddings, a recurrent layer and a hidden layer."""


@dataclass(kw_only=True)
class Word2VecRnnOptions(WordRnnOptions, Word2VecOptions):
    """Word2Vec embeddings, a recurrent layer and a hidden layer."""


@dataclass(kw_only=True)
class WordCnnOptions(ConvolutionOptions, WordOptions):
    """Word embeddings and convolutions."""


@dataclass(kw_only=True)
class BertRnnOptions(HiddenLayerOptions, BertRecurrentOptions):
    """An encoder, a recurrent layer and a hidden layer."""


@dataclass(kw_only=True)
class BertCnnOptions(ConvolutionOptions, BertOptions):
    """An encoder and convolutions."""


def _apply_recurrent_head(
    tokens: Packed, options: WordRnnOptions | BertRnnOptions, cell: str, bidirectional: bool = True
) -> KerasTensor:
    """Return logits from the final state of each direction, through the paper's ReLU."""
    name = "bi" * bidirectional + cell
    final_state = Recurrent(cell, options.recurrent_units, bidirectional, name=name)(*tokens)
    return compute_logits(layers.Dense(options.hidden_size, "relu", name="hidden")(final_state), options)


def _apply_textcnn_head(tokens: Packed, options: ConvolutionOptions) -> KerasTensor:
    """Return logits from Kim's TextCNN: convolutions with three kernel sizes, and max pooling."""
    feature_maps = [Convolution(options.filters, kernel_size)(*tokens) for kernel_size in (3, 4, 5)]
    pooled = [Pooling("max")(feature_map, tokens.lengths) for feature_map in feature_maps]
    return compute_logits(layers.Concatenate()(pooled), options)


@register(COVID_FGM, **WORD_DEFAULTS)
def gru(text: KerasTensor, options: WordRnnOptions) -> KerasTensor:
    """Randomly initialized word embeddings and a GRU."""
    return _apply_recurrent_head(embed_words(text, options), options, "gru", bidirectional=False)


@register(COVID_FGM, **WORD_DEFAULTS)
def bigru(text: KerasTensor, options: WordRnnOptions) -> KerasTensor:
    """Randomly initialized word embeddings and a BiGRU."""
    return _apply_recurrent_head(embed_words(text, options), options, "gru")


@register(COVID_FGM, **CONVOLUTION_DEFAULTS, filters=100)
def textcnn(text: KerasTensor, options: WordCnnOptions) -> KerasTensor:
    """Randomly initialized word embeddings, and convolutions with three kernel sizes."""
    return _apply_textcnn_head(embed_words(text, options), options)


@register(COVID_FGM, **WORD_DEFAULTS)
def word2vec_bilstm(text: KerasTensor, options: Word2VecRnnOptions) -> KerasTensor:
    """Word2Vec embeddings and a BiLSTM."""
    return _apply_recurrent_head(embed_words(text, options), options, "lstm")


@register(COVID_FGM, **WORD_DEFAULTS)
def word2vec_bigru(text: KerasTensor, options: Word2VecRnnOptions) -> KerasTensor:
    """Word2Vec embeddings and a BiGRU."""
    return _apply_recurrent_head(embed_words(text, options), options, "gru")


@register(COVID_FGM)
def bert(text: KerasTensor, options: BertOptions) -> KerasTensor:
    """BERT's pooled output, fine-tuned."""
    return compute_logits(Bert(text, options).get_pooled_output(), options)


@register(COVID_FGM, filters=100)
def bert_cnn(text: KerasTensor, options: BertCnnOptions) -> KerasTensor:
    """BERT, and convolutions with three kernel sizes."""
    return _apply_textcnn_head(Bert(text, options).tokens, options)


@register(COVID_FGM)
def bert_gru(text: KerasTensor, options: BertRnnOptions) -> KerasTensor:
    """BERT and a GRU."""
    return _apply_recurrent_head(Bert(text, options).tokens, options, "gru", bidirectional=False)


@register(COVID_FGM)
def bert_bilstm(text: KerasTensor, options: BertRnnOptions) -> KerasTensor:
    """BERT and a BiLSTM."""
    return _apply_recurrent_head(Bert(text, options).tokens, options, "lstm")


@register(COVID_FGM)
def bert_bigru(text: KerasTensor, options: BertRnnOptions) -> KerasTensor:
    """BERT and a BiGRU."""
    return _apply_recurrent_head(Bert(text, options).tokens, options, "gru")


@register(COVID_FGM, fgm_epsilon=0.25)
def bert_fgm_bigru(text: KerasTensor, options: BertRnnOptions) -> KerasTensor:
    """BERT and a BiGRU, with FGM adversarial training."""
    return bert_bigru(text, options)
