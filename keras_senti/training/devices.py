"""Reporting the training device, and making GPU training reproducible."""

import shutil
import sys

import tensorflow as tf


def configure_devices(strategy: tf.distribute.Strategy | None = None) -> None:
    """Print the training device to standard error, and enable deterministic kernels on a GPU.

    Without determinism, a run that is resumed on a GPU would diverge from an uninterrupted one.
    """
    gpus = tf.config.get_visible_devices("GPU")
    if gpus:
        tf.config.experimental.enable_op_determinism()
    replica_count = (strategy or tf.distribute.get_strategy()).num_replicas_in_sync
    device = (
        f"GPU ({tf.config.experimental.get_device_details(gpus[0]).get('device_name', gpus[0].name)})"
        if gpus
        else "CPU"
    )
    print(f"Device: {device}{f', {replica_count} replicas' if replica_count > 1 else ''}.", file=sys.stderr)
    if not tf.config.list_physical_devices("GPU") and shutil.which("nvidia-smi"):
        remedy = (
            "On Windows, TensorFlow supports GPUs only under WSL2."
            if sys.platform == "win32"
            else 'Check CUDA_VISIBLE_DEVICES, and install CUDA: pip install ".[cuda]".'
        )
        print(
            f"Warning: an NVIDIA driver is installed, but TensorFlow finds no usable GPU. {remedy}",
            file=sys.stderr,
        )
