"""The Fast Gradient Method: a second forward and backward pass, on perturbed embedding tables."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import keras
import tensorflow as tf

from zoo.layers.embedding import TokenEmbedding
from zoo.layers.inspection import find_layers
from zoo.optimization.sparse_gradients import Gradient, sum_duplicate_rows


def list_embedding_tables(model: keras.Layer) -> list[keras.Variable]:
    """Return the tables that FGM perturbs: those of the trainable embedding layers, at any depth.

    With adapters, the layer is trainable and its table is not.
    """
    tables = [layer.table for layer in find_layers(model, TokenEmbedding) if layer.trainable]
    stock_layers = find_layers(model, keras.layers.Embedding)
    # With Keras's LoRA enabled, `embeddings` is a computed tensor, which cannot be written to.
    return tables + [layer.embeddings for layer in stock_layers if layer.trainable and not layer.lora_enabled]


@contextmanager
def perturb_embeddings(
    tables: Sequence[keras.Variable], gradients: Sequence[Gradient | None], epsilon: float
) -> Iterator[None]:
    """Add `epsilon * gradient / norm(gradient)` to each table, and restore its exact values on exit.

    Only the rows in the gradient are written. Under `tf.distribute`, each replica writes to its own copy.
    """
    backups = []
    try:
        for table, gradient in zip(tables, gradients, strict=True):
            if gradient is None:
                continue
            perturbation = _compute_perturbation(gradient, epsilon)
            original_rows = tf.gather(table.value, perturbation.indices)
            backups.append((table, perturbation.indices, original_rows))
            _write_rows(table, perturbation.indices, original_rows + perturbation.values)
        yield
    finally:
        for backup in backups:
            _write_rows(*backup)


def _compute_perturbation(gradient: Gradient, epsilon: float) -> tf.IndexedSlices:
    if not isinstance(gradient, tf.IndexedSlices):  # a regularizer or a dtype cast makes it dense
        gradient = tf.IndexedSlices(gradient, tf.range(tf.shape(gradient)[0]), tf.shape(gradient))
    gradient = sum_duplicate_rows(tf.distribute.get_replica_context().all_reduce("SUM", gradient))
    # Normalize by the maximum first: squaring a tiny or loss-scaled gradient would underflow or overflow.
    direction = tf.math.divide_no_nan(gradient.values, tf.reduce_max(tf.abs(gradient.values)))
    return tf.IndexedSlices(epsilon * tf.math.divide_no_nan(direction, tf.norm(direction)), gradient.indices)


def _write_rows(table: keras.Variable, indices: tf.Tensor, rows: tf.Tensor) -> None:
    tf.raw_ops.ResourceScatterUpdate(resource=table.value.handle, indices=indices, updates=rows)
