"""Digests of what determines a result besides the data: starting weights, and files that options name."""

import functools
import os
from collections.abc import Mapping
from pathlib import Path

import zoo
from data_builders.io.output_records import compute_digest
from zoo.serialization.metadata import compute_fingerprint

_ENCODER_PATTERNS = ("*.json", "*.txt", "*.model", "*.safetensors", "*.bin", "*/config.json")
_NON_PATH_OPTIONS = ("model", "recipe", "precision")


def compute_weights_fingerprint(model: zoo.Classifier) -> str:
    """Return the SHA-256 of the weights of `model`."""
    return compute_fingerprint(weight.numpy().tobytes() for weight in model.weights)


def list_option_files(options: Mapping[str, object]) -> list[Path]:
    """Return the lexicons, word lists and vectors that `options` name, and a local `encoder`'s files."""
    files = []
    for name, value in options.items():
        if name in _NON_PATH_OPTIONS or not isinstance(value, str | os.PathLike):
            continue
        path = Path(value).expanduser()
        if name == "encoder":
            files += sorted(file for pattern in _ENCODER_PATTERNS for file in path.glob(pattern))
        else:
            files.append(path)
    return [file for file in files if file.is_file()]


def compute_option_digests(options: Mapping[str, object]) -> list[str]:
    """Return the SHA-256 of each file that `options` name."""
    files = [file.resolve() for file in list_option_files(options)]
    return [_compute_cached_digest(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


@functools.cache
def _compute_cached_digest(file: Path, size: int, modification_time: int) -> str:
    """Hash each version of `file` once, since every run of a comparison names the same encoder."""
    return compute_digest(file)
