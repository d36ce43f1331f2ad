import numpy as np
import pytest
import tensorflow as tf

from zoo.layers.recurrent import Recurrent

LENGTHS = [3, 1, 5, 3]


@pytest.mark.parametrize("cell", ["gru", "lstm"])
@pytest.mark.parametrize("padded", [False, True])
def test_recurrent_matches_keras_layers_on_each_sequence(cell, padded, monkeypatch):
    if padded:  # the code path of GPU training
        monkeypatch.setattr(Recurrent, "_run_packed", Recurrent._run_padded)
    random = np.random.default_rng(0)
    values = tf.constant(random.normal(size=(sum(LENGTHS), 6)), tf.float32)
    layer = Recurrent(cell, 4, return_sequences=True)
    layer.build(values.shape)
    layer.set_weights([random.normal(size=weight.shape) for weight in layer.weights])
    forward, backward = layer.directions
    with tf.GradientTape(persistent=True) as tape:
        actual = layer(values, tf.constant(LENGTHS))
        posts = [
            (forward(post[None])[0], backward(post[None, ::-1])[0, ::-1])
            for post in tf.split(values, LENGTHS)
        ]
        expected = tf.concat([tf.concat(post, 1) for post in posts], 0)
    np.testing.assert_allclose(actual, expected, atol=1e-5)
    for actual_gradient, expected_gradient in zip(
        *(tape.gradient(output, layer.trainable_weights) for output in (actual, expected)), strict=True
    ):
        np.testing.assert_allclose(actual_gradient, expected_gradient, atol=1e-4)

    layer.return_sequences = False
    final_states = [
        np.concatenate([forward_states[-1], backward_states[0]]) for forward_states, backward_states in posts
    ]
    np.testing.assert_allclose(layer(values, tf.constant(LENGTHS)), final_states, atol=1e-5)
