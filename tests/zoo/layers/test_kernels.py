import keras
import numpy as np
import tensorflow as tf

from zoo.layers.attention_rows import AttentionRows
from zoo.layers.kernels import apply_dropout, apply_gelu


def test_dropout_masks_are_independent_and_preserve_the_mean():
    seed_generator = keras.random.SeedGenerator(0)
    first, second = (apply_dropout(tf.ones((333, 301)), 0.1, seed_generator).numpy() for _ in range(2))
    assert abs((first == 0).mean() - 0.1) < 0.005
    assert abs(first.mean() - 1) < 0.005
    assert abs(((first == 0) & (second == 0)).mean() - 0.01) < 0.003


def test_gelu_and_its_gradient_match_tensorflow():
    values = tf.linspace(-6.0, 6.0, 101)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch(values)
        actual, expected = apply_gelu(values), tf.nn.gelu(values)
    np.testing.assert_allclose(actual, expected, atol=1e-6)
    np.testing.assert_allclose(tape.gradient(actual, values), tape.gradient(expected, values), atol=1e-6)


def test_short_sequences_share_attention_rows():
    _, token_indices, _ = AttentionRows()(tf.constant([4] * 63 + [128]))
    assert token_indices.shape == (3, 128)
    assert sorted(token_indices[token_indices >= 0].numpy()) == list(range(63 * 4 + 128))
