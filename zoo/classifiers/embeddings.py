"""Locating a classifier's head, and the sentence vectors that it reads."""

import keras

from data_builders.errors import InputError
from zoo.layers.probabilities import Probabilities
from zoo.layers.student import MeanOfWindows


def find_head(model: keras.Model) -> keras.layers.Dense | None:
    """Return the `Dense` layer whose output is a post's logits, or a term of their sum."""
    if len(model.output.shape) != 2:
        return None
    logits = [layer.input for layer in model.layers if isinstance(layer, Probabilities)]
    for layer in _list_dense_layers(model):
        if layer.name == "scores" or any(layer.output is tensor for tensor in logits):
            return layer
    return None


def build_sentence_vectors(model: keras.Model) -> keras.KerasTensor:
    """Return the float32 input of `model`'s head, with one row per post.

    A mixture has one head per branch, and their inputs are concatenated.

    Raises:
        InputError: If `model` has no such layer.
    """
    dense_layers = _list_dense_layers(model)
    if len(model.output.shape) != 2 or not dense_layers:
        raise InputError(
            f"{model.name} computes no vector per post. Use the pooled_output of zoo.get_backbone()."
        )
    branch_heads = [layer for layer in dense_layers if layer.name.endswith("_scores")]
    heads = [head] if (head := find_head(model)) else branch_heads or dense_layers[-1:]
    vectors = keras.ops.concatenate([keras.ops.cast(layer.input, "float32") for layer in heads], axis=-1)
    for layer in model.layers:
        if isinstance(layer, MeanOfWindows):  # the student's head has one row per internal window
            vectors = MeanOfWindows(dtype="float32")(vectors, layer.input[1])
    return vectors


def _list_dense_layers(model: keras.Model) -> list[keras.layers.Dense]:
    dense_layers = (layer for layer in model.layers if isinstance(layer, keras.layers.Dense))
    return [layer for layer in dense_layers if len(layer.input.shape) == 2]
