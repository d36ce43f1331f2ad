"""Replacing and updating the linear classification head of a trained model."""

import copy
from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf
from scipy import sparse

from data_builders.errors import InputError
from zoo import keras_compat
from zoo.classifiers.classifier import Classifier
from zoo.inputs import Texts, convert_to_string_tensor
from zoo.layers.probabilities import Probabilities
from zoo.options import Options

_NGRAM_LOGITS_LAYER = "ngram_votes"  # the student's table, with one column per class


def replace_head(model: Classifier, labels: Sequence[str]) -> Classifier:
    """Copy `model` with an untrained head for `labels`.

    Args:
        model: A model with one label per post. It is not modified.
        labels: The new class names.

    Returns:
        A compiled model with the same `embed_texts`, whose logits are all zero and uncalibrated.

    Raises:
        InputError: If `labels` is invalid, or `model` is a cascade, a mixture or an aspect model.

    Example:
        >>> import zoo
        >>> model = replace_head(zoo.get("student", buckets=101), ["favor", "against"])
        >>> model.predict(["支持"], verbose=0).tolist()
        [[0.5, 0.5]]
    """
    labels = list(Options(labels=labels).labels)
    class_count = len(labels)
    overrides = {
        _require_head(model).name: {
            "units": class_count,
            "kernel_initializer": "zeros",
            "bias_initializer": "zeros",
        },
        _NGRAM_LOGITS_LAYER: {"width": class_count, "spread": 0},
        _get_probabilities_layer(model).name: {"classes": class_count},
    }
    config = copy.deepcopy(model.get_config())
    config["record"]["options"]["labels"] = labels
    config["record"]["data_fingerprint"] = None
    for layer_config in config["layers"]:
        layer_config["config"] |= overrides.get(layer_config["name"], {})
        layer_config.pop("build_config", None)  # its input shapes may have the previous class count
    new_model = model.from_config(config)
    for layer in new_model.layers:
        if layer.name not in overrides:
            layer.set_weights(model.get_layer(layer.name).get_weights())
    keras_compat.copy_assets(model, new_model)
    new_model.compile_recipe()
    return new_model


def update_head(
    model: Classifier,
    scale: float,
    kernel: np.ndarray,
    bias: np.ndarray,
    ngram_table: np.ndarray | None = None,
) -> None:
    """Change the calibrated logits of `model` to `scale * logits + embed_texts(texts) @ kernel + bias`.

    Args:
        model: The model, which is modified in place and gains no layer.
        scale: A positive factor.
        kernel: An array of shape `[hidden_size, class_count]`.
        bias: An array of shape `[class_count]`.
        ngram_table: For a student, `compute_ngram_features(model, texts) @ ngram_table` is added too.
    """
    head, probabilities_layer = _require_head(model), _get_probabilities_layer(model)
    temperature, offsets = probabilities_layer.get_weights()
    if head.units == 1:  # the log-odds of the second class
        kernel = kernel[:, 1:] - kernel[:, :1]
    head_kernel, *head_bias = head.get_weights()
    head.set_weights([head_kernel + kernel * temperature / scale, *head_bias])
    if ngram_table is not None:
        model.get_layer(_NGRAM_LOGITS_LAYER).table.assign_add(ngram_table * temperature / scale)
    probabilities_layer.set_weights([np.array(temperature / scale), scale * offsets + bias])


def compute_ngram_features(model: Classifier, texts: Texts) -> sparse.csr_array | None:
    """Return the matrix by which a student multiplies its n-gram table, or None for another model.

    Its shape is `[post_count, bucket_count]`. The logits are linear in the table, so a post's row is their
    gradient, which includes the negation gates and the length normalization.
    """
    if all(layer.name != _NGRAM_LOGITS_LAYER for layer in model.layers):
        return None
    table = model.get_layer(_NGRAM_LOGITS_LAYER).table
    logits_model = keras.Model(model.input, _get_probabilities_layer(model).input)

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)], autograph=False)
    def compute_row(text: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(table.value)
            logit = logits_model(text[None], training=False)[0, 0]
        gradient = tape.gradient(logit, table.value)
        return gradient.values[:, 0], gradient.indices

    values, columns = zip(*map(compute_row, convert_to_string_tensor(texts)), strict=True)
    rows = np.repeat(np.arange(len(values)), list(map(len, values)))
    entries = np.concatenate(values, dtype=np.float64), (rows, np.concatenate(columns))
    features = sparse.csr_array(entries, shape=(len(values), table.shape[0]))
    features.eliminate_zeros()
    return features


def _require_head(model: Classifier) -> keras.layers.Dense:
    if (head := model.get_head()) is None:
        raise InputError(
            f"{model.name} has no single linear head, so it can be trained only on its own labels "
            f"({', '.join(model.labels)}), and only in full. Start from another model."
        )
    return head


def _get_probabilities_layer(model: Classifier) -> Probabilities:
    return next(layer for layer in model.layers if isinstance(layer, Probabilities))
