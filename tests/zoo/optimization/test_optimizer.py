import keras
import numpy as np
import pytest
import tensorflow as tf

from zoo.optimization.optimizer import RecipeAdam

INITIAL_TABLE = np.arange(12, dtype="float32").reshape(4, 3)


def apply_sparse_updates(optimizer, batches, layer_name="words"):
    with keras.name_scope(layer_name):
        table = keras.Variable(INITIAL_TABLE, name="table")
    generator = np.random.default_rng(0)
    for rows in batches:
        values = tf.constant(generator.normal(size=(len(rows), 3)), tf.float32)
        gradient = tf.IndexedSlices(values, tf.constant(rows), tf.constant(INITIAL_TABLE.shape))
        optimizer.apply(
            [gradient if isinstance(optimizer, RecipeAdam) else tf.convert_to_tensor(gradient)], [table]
        )
    return table.numpy()


def test_fused_update_equals_keras_adam():
    variables = [keras.Variable([1.0, -2.0]) for _ in range(2)]
    optimizers = RecipeAdam(schedule=False, learning_rate=0.1), keras.optimizers.Adam(0.1)
    for gradient in [0.3, -1.0], [2.0, 0.1], [-0.5, 0.0]:
        for optimizer, variable in zip(optimizers, variables, strict=True):
            optimizer.apply([tf.constant(gradient)], [variable])
    np.testing.assert_allclose(variables[0].numpy(), variables[1].numpy(), rtol=1e-5)


@pytest.mark.parametrize("weight_decay", [None, 0.5])
def test_lazy_update_equals_adamw_on_batch_rows_and_skips_the_others(weight_decay):
    batches = [[0, 2, 0], [2, 0], [2, 2, 0]]
    lazy = apply_sparse_updates(
        RecipeAdam(learning_rate=0.1, schedule=False, weight_decay=weight_decay), batches
    )
    dense = apply_sparse_updates(keras.optimizers.Adam(0.1, weight_decay=weight_decay), batches)
    np.testing.assert_allclose(lazy[[0, 2]], dense[[0, 2]], atol=1e-4)
    np.testing.assert_array_equal(lazy[[1, 3]], INITIAL_TABLE[[1, 3]])


def test_encoder_table_is_updated_densely_at_the_encoder_rate():
    batches = [[0], [1], [1]]
    optimizer = RecipeAdam(learning_rate=1.0, encoder_ratio=0.1, schedule=False, weight_decay=0.5)
    expected = apply_sparse_updates(keras.optimizers.AdamW(0.1, weight_decay=0.5), batches)
    np.testing.assert_allclose(
        apply_sparse_updates(optimizer, batches, "encoder_tokens"), expected, atol=1e-4
    )
