"""Distributed training. One worker, the chief, writes the files and runs the evaluation."""

import json
import os

import numpy as np
import tensorflow as tf

from data_builders.errors import InputError, make_unknown_name_error

_STRATEGIES = {
    "mirrored": tf.distribute.MirroredStrategy,
    "multi_worker": tf.distribute.MultiWorkerMirroredStrategy,
}


def resolve_strategy(strategy: str | tf.distribute.Strategy | None) -> tf.distribute.Strategy:
    """Return the named, given or current strategy. Call this before any TensorFlow op runs."""
    if not isinstance(strategy, str):
        return strategy or tf.distribute.get_strategy()
    name = strategy.replace("-", "_")
    if name not in _STRATEGIES:
        raise make_unknown_name_error("--strategy", strategy, _STRATEGIES)
    if name == "multi_worker":
        try:
            config = json.loads(os.environ["TF_CONFIG"])
            config["cluster"][config["task"]["type"]][config["task"]["index"]]
        except LookupError, TypeError, ValueError:
            raise InputError(
                "--strategy multi_worker needs TF_CONFIG with the cluster and this worker's task, as in "
                '{"cluster": {"worker": ["one:2222", "two:2222"]}, "task": {"type": "worker", "index": 0}}.'
            ) from None
    return _STRATEGIES[name]()


def is_chief(strategy: tf.distribute.Strategy) -> bool:
    """Return whether this process writes the run directory."""
    return not _is_multi_worker(strategy) or strategy.extended.should_checkpoint


def broadcast_from_chief(strategy: tf.distribute.Strategy, array: np.ndarray) -> np.ndarray:
    """Return the chief's `array` on every worker. Blocks until all workers have called it."""
    if not _is_multi_worker(strategy):
        return array

    def get_replica_value(context: tf.distribute.experimental.ValueContext) -> tf.Tensor:
        return tf.constant(array.astype(np.float64) * (context.replica_id_in_sync_group == 0))

    values = strategy.experimental_distribute_values_from_function(get_replica_value)
    return np.asarray(strategy.reduce("SUM", values, axis=None)).astype(array.dtype)


def _is_multi_worker(strategy: tf.distribute.Strategy) -> bool:
    return isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)
