"""Convolution, pooling, attention and lexicon weights, against NumPy implementations of their equations."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy.special import softmax

from zoo.layers.attention import AttentionWeights, Weighted
from zoo.layers.convolution import Convolution
from zoo.layers.lexicon import LexiconWeights
from zoo.layers.pooling import Pooling
from zoo.text.segmenter import Segmenter
from zoo.text.wordpiece import WordPiece

RANDOM = np.random.default_rng(0)
POSTS = [RANDOM.normal(size=(length, 6)).astype("float32") for length in (1, 7, 2, 12)]
VALUES, LENGTHS = tf.constant(np.concatenate(POSTS)), tf.constant(list(map(len, POSTS)))


def randomize_weights(layer):
    layer(VALUES, LENGTHS)
    layer.set_weights([RANDOM.normal(size=weight.shape) for weight in layer.weights])
    return layer


@pytest.mark.parametrize("kernel_size", [3, 4, 6])
def test_convolution_matches_conv1d_on_each_sequence(kernel_size):
    layer = randomize_weights(Convolution(5, kernel_size))
    conv1d = keras.layers.Conv1D(5, kernel_size, padding="same", activation="relu")
    conv1d.build((None, None, 6))
    conv1d.set_weights(layer.get_weights())
    expected = np.concatenate([conv1d(post[None])[0] for post in POSTS])
    np.testing.assert_allclose(layer(VALUES, LENGTHS), expected, atol=1e-5)


@pytest.mark.parametrize("mode", ["max", "mean", "sum"])
def test_pooling_matches_numpy(mode):
    expected = [getattr(post, mode)(axis=0) for post in POSTS]
    np.testing.assert_allclose(Pooling(mode)(VALUES, LENGTHS), expected, atol=1e-6)


def test_mean_of_long_sequence_is_exact_in_half_precision():
    mean = Pooling("mean", dtype="mixed_bfloat16")(tf.ones((5000, 1)), tf.constant([5000]))
    assert float(mean[0, 0]) == 1


def test_attention_matches_equations_15_to_17():
    layer = randomize_weights(AttentionWeights())
    kernel, bias, context = layer.get_weights()
    scaled = [post * softmax(np.tanh(post @ kernel + bias) @ context) for post in POSTS]

    weights = layer(VALUES, LENGTHS)
    summed = Pooling("sum")(Weighted()(VALUES, weights), LENGTHS)
    np.testing.assert_allclose(summed, [post.sum(axis=0) for post in scaled], atol=1e-5)
    expected = np.concatenate([post * len(post) for post in scaled])
    np.testing.assert_allclose(Weighted()(VALUES, weights, LENGTHS), expected, atol=1e-4)


def test_lexicon_weighting_matches_equations_10_and_11():
    lexicon = {"开心": 5, "失望": -7, "abcd": 0.5}
    # Each post's words, with the number of BERT tokens in each. The last post is truncated.
    posts = [[("好", 1), ("开心", 2), (" ", 0), ("abcd", 2)], [], [("开", 1), ("好", 1), ("失望", 2)] * 2]
    expected = [[lexicon.get(word, 1) for word, count in post for _ in range(count)] for post in posts]
    expected = np.concatenate([[1, *post[:7], 1] for post in expected])

    text = tf.constant(["".join(word for word, _ in post) for post in posts])
    _, *tokens = WordPiece("\n".join(["[UNK]", "[CLS]", "[SEP]", *"好开心失望", "ab", "##cd"]), 9)(text)
    words = Segmenter("开心\t5\n失望\t5", 100)(text)
    layer = LexiconWeights("\n".join(f"{word}\t{weight}" for word, weight in lexicon.items()), "terms")
    values = VALUES[: len(expected)]
    np.testing.assert_allclose(
        Weighted()(values, layer(*words, *tokens)), values.numpy() * expected[:, None], atol=1e-6
    )
