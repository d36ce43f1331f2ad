"""BERT's element-wise operations, written to minimize passes over memory."""

import math
from collections.abc import Callable

import keras
import tensorflow as tf


def apply_dropout(values: tf.Tensor, rate: float, seed_generator: keras.random.SeedGenerator) -> tf.Tensor:
    """Apply dropout with 16 random bits per element, since generating the bits dominates the cost."""
    if not rate:
        return values
    size, seed = tf.size(values), seed_generator.next()
    bits = tf.random.stateless_uniform([(size + 3) // 4], seed, None, None, tf.int64, alg="philox")
    samples = tf.reshape(tf.reshape(tf.bitcast(bits, tf.int16), [-1])[:size], tf.shape(values))
    keep_mask = tf.cast(samples >= round(rate * 2**16) - 2**15, values.dtype)
    return values * (keep_mask * (1 / (1 - rate)))


@tf.custom_gradient
def apply_gelu(values: tf.Tensor) -> tuple[tf.Tensor, Callable[[tf.Tensor], tf.Tensor]]:
    """Apply the exact GELU in training. In inference, oneDNN fuses `tf.nn.gelu` into the preceding matmul."""
    x = tf.cast(values, tf.float32)
    normal_cdf = 0.5 + 0.5 * tf.math.erf(x * math.sqrt(0.5))

    def compute_gradient(upstream: tf.Tensor) -> tf.Tensor:
        derivative = normal_cdf + x * tf.exp(-0.5 * tf.square(x) - 0.5 * math.log(2 * math.pi))
        return upstream * tf.cast(derivative, values.dtype)

    return tf.cast(x * normal_cdf, values.dtype), compute_gradient


def apply_layer_norm(values: tf.Tensor, gamma: tf.Tensor, beta: tf.Tensor, epsilon: float) -> tf.Tensor:
    """Normalize each row of `values`, then scale by `gamma` and shift by `beta`."""
    centered = values - tf.reduce_mean(values, 1, keepdims=True)
    scale = tf.math.rsqrt(tf.reduce_mean(centered * centered, 1, keepdims=True) + epsilon)
    return tf.nn.bias_add(centered * scale * gamma, beta)
