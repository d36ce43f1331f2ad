"""Lookup tables inside layers."""

from collections.abc import Sequence

import numpy.typing as npt
import tensorflow as tf


def create_lookup_table(
    keys: Sequence[str], values: npt.ArrayLike, default_value: npt.ArrayLike
) -> tf.lookup.StaticHashTable:
    """Return a table from `keys` to `values`. Store it as a layer attribute, so that `export` tracks it."""
    with tf.init_scope():
        initializer = tf.lookup.KeyValueTensorInitializer(tf.constant(keys, tf.string), tf.constant(values))
        return tf.lookup.StaticHashTable(initializer, default_value)
