"""Saving and restoring variables as safetensors files."""

import zlib
from pathlib import Path

import keras
import numpy as np
import safetensors.numpy

from data_builders.atomic import WriteError, replacing
from keras_senti.training.run_directory import make_corrupt_file_error


def save_variables(file: Path, variables: list[keras.Variable], **extra_arrays: np.ndarray) -> None:
    """Write `variables` by index, and `extra_arrays` by name, to `file` atomically."""
    arrays = {
        str(index): np.asarray(variable.numpy()) for index, variable in enumerate(variables)
    } | extra_arrays
    with replacing(file) as temporary_path:
        try:
            safetensors.numpy.save_file(arrays, temporary_path, {"crc32": _compute_checksum(arrays)})
        except safetensors.SafetensorError as error:
            raise WriteError(file, error) from error


def restore_variables(file: Path, variables: list[keras.Variable], extra_name: str) -> np.ndarray:
    """Assign `variables` from `file`, and return its extra array `extra_name`."""
    try:
        arrays = safetensors.numpy.load_file(file)
        with safetensors.safe_open(file, "numpy") as header:
            expected_checksum = (header.metadata() or {}).get("crc32")  # 0.3.0 stored none
        if expected_checksum not in (None, _compute_checksum(arrays)):
            raise ValueError("checksum mismatch")
        for index, variable in enumerate(variables):
            variable.assign(arrays[str(index)])
        return arrays[extra_name]
    except (safetensors.SafetensorError, FileNotFoundError, KeyError, ValueError) as error:
        raise make_corrupt_file_error(file, f"Delete {file.parent} to restart the run.") from error


def _compute_checksum(arrays: dict[str, np.ndarray]) -> str:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(np.ascontiguousarray(arrays[name]).data, checksum)
    return str(checksum)
