"""The files of a checkpoint, in a local directory or on the Hugging Face hub."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from data_builders.errors import InputError

CONFIG_FILE = "config.json"
TOKENIZER_FILES = ("tokenizer.json", "vocab.txt")
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
_LFS_POINTER_PREFIX = b"version https://git-lfs"


class CheckpointFiles:
    """Finds files by name. A hub repository whose required files are cached causes no network request."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        self.source = str(source)
        path = Path(source).expanduser()
        if path.is_file():
            raise InputError(f"{source} is a file. Set encoder to the directory that has {CONFIG_FILE}.")
        self._directory = path if path.is_dir() else _find_cached_snapshot(self.source)

    def find_file(self, *names: str) -> Path | None:
        """Return the first of `names` that the checkpoint has, or None."""
        if self._directory is None:
            return next(filter(None, (_download_file(self.source, name) for name in names)), None)
        paths = [path for name in names if (path := self._directory / name).is_file()]
        usable_path = next((path for path in paths if not _is_lfs_pointer(path)), None)
        if paths and usable_path is None:
            raise InputError(f"{paths[0]} is a Git LFS pointer. Run `git lfs pull` in its directory.")
        return usable_path

    def get_file(self, *names: str) -> Path:
        """Return the first of `names` that the checkpoint has, or raise an `InputError`."""
        if path := self.find_file(*names):
            return path
        missing = " or ".join(names)
        if self._directory:
            raise InputError(f"{self._directory} has no {missing}. Copy it from the encoder's hub page.")
        raise InputError(
            f"Encoder {self.source!r} is not a directory, and its {missing} could not be downloaded. Check "
            "the name and the network, set HF_ENDPOINT to a mirror, or set encoder to a local directory."
        )

    def read_optional_json(self, name: str) -> dict[str, Any]:
        """Return the object in the JSON file `name`, or an empty dict if there is no such file."""
        path = self.find_file(name)
        return read_json_object(path) if path else {}


def read_json_object(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file."""
    with report_damaged_file(path):
        return {**json.loads(path.read_bytes())}


@contextmanager
def report_damaged_file(path: Path) -> Iterator[None]:
    """Convert any exception raised while parsing `path` to a one-line `InputError`."""
    try:
        yield
    except InputError, MemoryError, PermissionError:
        raise
    except Exception as error:  # the parsers' errors share no base class
        reason = " ".join(f"{type(error).__name__}: {error}".split())[:120]
        raise InputError(f"{path} is damaged or incomplete ({reason}). Download it again.") from error


def _is_lfs_pointer(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_LFS_POINTER_PREFIX)) == _LFS_POINTER_PREFIX


def _find_cached_snapshot(repository: str) -> Path | None:
    """Return the repository's directory in the hub's cache, if it has a config, a tokenizer and weights."""
    config_path = _download_file(repository, CONFIG_FILE, local_files_only=True)
    if config_path and all(
        any(config_path.with_name(name).is_file() for name in names)
        for names in (TOKENIZER_FILES, WEIGHT_FILES)
    ):
        return config_path.parent
    return None


def _download_file(repository: str, name: str, local_files_only: bool = False) -> Path | None:
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, local_files_only=local_files_only))
    except errors.EntryNotFoundError, errors.HfHubHTTPError, errors.HFValidationError:
        return None
    except Exception as error:  # the errors of an interrupted transfer share no base class
        raise InputError(
            f"{repository}: downloading {name} failed ({type(error).__name__}). Retry."
        ) from error
