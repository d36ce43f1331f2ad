"""Accessors for the layers of a model, nested models included."""

import keras
import tensorflow as tf

from zoo.keras_compat import flatten_layers
from zoo.layers.bert import BertBlock
from zoo.layers.corpus_graph import CorpusGraph
from zoo.layers.embedding import TokenEmbedding

# Keras forwards these keyword arguments from a model that registers them to the layers that accept them:
# `SentencePairs`, and the layers in `precompute_inference_weights`.
CALL_CONTEXT_ARGUMENTS = ("pair_mask", "precomputed_weights")
# Part of the saved format: the name prefix of the pretrained layers, which have their own learning rate.
ENCODER_PREFIX = "encoder_"


def find_layers[LayerT: keras.Layer](model: keras.Layer, layer_class: type[LayerT]) -> list[LayerT]:
    """Return the instances of `layer_class` in `model`, at any depth."""
    return [layer for layer in flatten_layers(model) if isinstance(layer, layer_class)]


def is_encoder_variable(variable: keras.Variable) -> bool:
    """Return whether `variable` belongs to a pretrained encoder, or to its adapters."""
    return any(name.startswith(ENCODER_PREFIX) for name in variable.path.split("/")[:-1])


def find_encoder_embedding(model: keras.Layer) -> TokenEmbedding | None:
    """Return the token embedding of the pretrained encoder, or None if `model` has no encoder."""
    embeddings = find_layers(model, TokenEmbedding)
    return next((layer for layer in embeddings if is_encoder_variable(layer.table)), None)


def has_adapters(model: keras.Layer) -> bool:
    """Return whether the encoder of `model` has low-rank adapters."""
    return any(block.adapter_rank for block in find_layers(model, BertBlock))


def precompute_inference_weights(model: keras.Layer) -> dict[int, list[tf.Variable]]:
    """Return the `precomputed_weights` call argument, which is valid until the model's weights change.

    It holds, by `id(layer)`, what depends on the weights alone and would be recomputed for every batch:
    kernels merged with their adapters, and TextGCN's sum over each word's neighbors.
    """
    precomputed = {
        id(block): [tf.Variable(kernel, trainable=False) for kernel in block.compute_merged_kernels()]
        for block in find_layers(model, BertBlock)
        if block.adapter_rank
    }
    for submodel in find_layers(model, keras.Model):
        for graph in (layer for layer in submodel.layers if isinstance(layer, CorpusGraph)):
            sums = graph.compute_neighbor_sums(submodel.get_layer("word_vectors").table.numpy())
            layer_ids = id(graph), id(submodel.get_layer("graph_convolutions"))
            precomputed |= dict.fromkeys(layer_ids, [tf.Variable(sums, trainable=False)])  # noqa: RUF024
    return precomputed
