"""The models of the paper that fuses BERT with TextLevelGCN."""

from dataclasses import dataclass

import numpy as np
import tensorflow as tf
from keras import KerasTensor, layers

from data_builders.errors import InputError
from zoo.layers.corpus_graph import GraphConvolutions
from zoo.layers.embedding import TokenEmbedding
from zoo.layers.mixture import Mixture
from zoo.layers.pooling import Pooling
from zoo.models.components.graphs import build_corpus_graph, build_message_passing
from zoo.models.components.heads import compute_logits
from zoo.models.components.words import PAPER_WORD_OPTIONS, Words, redact_corpus
from zoo.models.encoder import Bert
from zoo.options import BertOptions, CorpusOptions, Options, WordOptions
from zoo.packed import Packed
from zoo.registry import Paper, register
from zoo.text.vocabulary import WordDropout

FUSION = Paper("bert_text_level_gcn", ("negative", "positive"), {"schedule": False, **PAPER_WORD_OPTIONS})
_TEXT_GCN_DEFAULTS = {"window": 20, "embedding_width": 200, "characters": False}
# Constant factors that the output layer could absorb. They let it train at an ordinary learning rate: a sum
# over words grows with the mean post length, and two normalized convolutions give very small values.
_SUM_GAIN, _CONVOLUTION_GAIN = 8, 30


@dataclass(kw_only=True)
class WindowOptions(Options):
    """`window` is the number of neighbors on each side in TextLevelGCN, and the window size in TextGCN."""

    window: int = 4

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("window", 1, 100)


@dataclass(kw_only=True)
class GraphOptions(WindowOptions, WordOptions):
    """The options of a word graph."""


@dataclass(kw_only=True)
class FusionOptions(WindowOptions, BertOptions, CorpusOptions):
    """The options of a graph fused with BERT. `graph_share` is the graph's weight in the mixture."""

    graph_share: float = 0.7

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_range("graph_share", 0, 1)


@dataclass(kw_only=True)
class WordFusionOptions(FusionOptions, GraphOptions):
    """The options of a word graph fused with BERT."""


def _apply_text_level_gcn(
    vectors: KerasTensor,
    ids: Packed,
    corpus_ids: list[np.ndarray],
    vocabulary_size: int,
    options: WindowOptions,
) -> KerasTensor:
    """Return logits by equations 4 to 6, with the ReLU before the output layer."""
    node_states = build_message_passing(corpus_ids, vocabulary_size, options.window)(vectors, *ids)
    pooled = layers.ReLU()(layers.Dropout(options.dropout)(Pooling("sum")(node_states, ids.lengths)))
    scaled = layers.Rescaling(_SUM_GAIN * len(corpus_ids) / sum(map(len, corpus_ids)), name="scale")(pooled)
    return layers.Dense(len(options.labels), name="graph_scores")(scaled)


def _apply_text_gcn(
    words: Words, options: GraphOptions, post_features: KerasTensor | None = None
) -> KerasTensor:
    """Return logits from two convolutions of the corpus graph, with `post_features` at the posts' nodes."""
    if options.characters or options.word2vec_file:
        raise InputError("TextGCN's word features are one-hot. Remove characters and word2vec_file.")
    (ids, lengths), vocabulary_size, hidden_size = words.ids, len(words.vocabulary), options.embedding_width
    ids = WordDropout(options.word_dropout)(ids)
    graph = build_corpus_graph(words.get_corpus_ids(), vocabulary_size, options.window)
    node_ids, *inputs = graph(ids, lengths)
    word_vectors = TokenEmbedding(vocabulary_size, hidden_size, name="word_vectors")(node_ids)
    if post_features is not None:
        inputs.append(layers.Dense(hidden_size, use_bias=False, name="post_vectors")(post_features))
    hidden = GraphConvolutions(name="graph_convolutions")(word_vectors, *inputs)
    return compute_logits(layers.Rescaling(_CONVOLUTION_GAIN, name="scale")(hidden), options, "graph_scores")


def _mix_with_bert(
    graph_logits: KerasTensor, first_token: KerasTensor, options: FusionOptions
) -> KerasTensor:
    """Return the log of the interpolated probabilities (equation 1)."""
    bert_logits = compute_logits(first_token, options, "bert_scores")
    return Mixture(options.graph_share, name="mixture")(graph_logits, bert_logits)


@register(FUSION, batch_size=32, learning_rate=2e-3, word_dropout=0.4, weight_decay=0.01)
def text_level_gcn(text: KerasTensor, options: GraphOptions) -> KerasTensor:
    """A graph of each post's words, with edge weights that all posts share."""
    words = Words(text, options)
    vectors = words.embed_tokens().values
    return _apply_text_level_gcn(vectors, words.ids, words.get_corpus_ids(), len(words.vocabulary), options)


@register(FUSION, learning_rate=2e-3, weight_decay=0.01)
def bert_text_level_gcn(text: KerasTensor, options: FusionOptions) -> KerasTensor:
    """A graph of each post's tokens, initialized from BERT's embeddings, mixed with BERT's prediction."""
    corpus = redact_corpus(options)  # the edges between its tokens are saved with the model
    bert = Bert(text, options)
    flat_ids, lengths, _ = bert.tokenizer(tf.constant(corpus))
    corpus_ids = np.split(flat_ids.numpy(), np.cumsum(lengths)[:-1])
    embedding = TokenEmbedding(bert.embedding.size, bert.embedding.width, spread=0, name="node_vectors")
    embedding.set_weights(bert.embedding.get_weights())
    ids = Packed(bert.ids, bert.tokens.lengths)
    graph_logits = _apply_text_level_gcn(embedding(bert.ids), ids, corpus_ids, embedding.size, options)
    return _mix_with_bert(graph_logits, bert.get_first_token(), options)


@register(FUSION, epochs=4, batch_size=256, learning_rate=5e-3, dropout=0.3, **_TEXT_GCN_DEFAULTS)
def text_gcn(text: KerasTensor, options: GraphOptions) -> KerasTensor:
    """Two convolutions of one graph of the whole corpus, to which a post is attached by its words."""
    return _apply_text_gcn(Words(text, options), options)


@register(FUSION, learning_rate=2e-3, **_TEXT_GCN_DEFAULTS)
def bert_gcn(text: KerasTensor, options: WordFusionOptions) -> KerasTensor:
    """TextGCN with BERT's first-token vector at the post's node, mixed with BERT's prediction."""
    words = Words(text, options)
    first_token = Bert(text, options).get_first_token()
    return _mix_with_bert(_apply_text_gcn(words, options, first_token), first_token, options)
