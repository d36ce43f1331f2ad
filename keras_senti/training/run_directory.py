"""The directory that `train` and `distill` write: its metadata, and resuming and replacing a run."""

import dataclasses
import json
import os
import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from data_builders.atomic import TEMPORARY_PREFIX, replacing
from data_builders.errors import InputError
from data_builders.io.outputs import OutputDirectory
from keras_senti.metrics.classification import PairedDifference
from keras_senti.training.labelled_data import DataSource

FORMAT_VERSION = 1
# `metrics.json` is moved into place last: a directory that has it is a finished run.
FILE_NAMES = (
    "model.keras",
    "saved_model/1",
    "keywords.yaml",  # of an aspect model
    "curves.png",
    "confusion.png",
    "seen_posts.npy",
    "test_probabilities.npy",
    "run.json",
    "metrics.json",
)
_SETTINGS_FILE = "settings.json"


class FineTuningSummary(TypedDict):
    """How a run was fine-tuned. docs/fine_tuning.md describes the keys."""

    start: str
    method: str
    new_labels: bool
    cross_validated: bool
    kept_starting_weights: bool
    excluded_test_rows: list[int]
    against_start: NotRequired[PairedDifference]


class RunMetadata(TypedDict):
    """The content of `run.json`. `data` holds the fields of a `DataSource`."""

    model: str
    options: dict[str, Any]
    package_version: str
    format_version: int
    data_fingerprint: str
    seed: int
    data: dict[str, Any]
    fine_tuning: NotRequired[FineTuningSummary]


def is_finished(directory: Path) -> bool:
    """Return whether `directory` holds a complete run."""
    return (directory / FILE_NAMES[-1]).is_file()


def make_corrupt_file_error(file: Path, remedy: str = "Copy it again, or train again.") -> InputError:
    """Return the error for a file of a run that cannot be parsed."""
    return InputError(f"{file} is truncated or corrupt. {remedy}")


def read_run(directory: str | os.PathLike[str]) -> RunMetadata:
    """Return the `run.json` of a finished run.

    Raises:
        InputError: If the run is unfinished, or its `run.json` is corrupt or in a newer format.
    """
    directory = Path(directory).expanduser()
    if not is_finished(directory) or not (file := directory / "run.json").is_file():
        raise InputError(f"{directory} is not a finished run. Repeat its `train` command to finish it.")
    metadata = read_json(file)
    if isinstance(version := metadata.get("format_version"), int) and version > FORMAT_VERSION:
        package_version = metadata.get("package_version")
        raise InputError(f"{directory} was written by keras-senti {package_version}. Upgrade to open it.")
    if not RunMetadata.__required_keys__ <= metadata.keys() or not isinstance(metadata["data"], dict):
        raise make_corrupt_file_error(file)
    metadata["data"].setdefault("repair_texts", False)  # absent in 0.3.0, which did not repair texts
    if metadata["data"].keys() != {field.name for field in dataclasses.fields(DataSource)}:
        raise make_corrupt_file_error(file)
    return metadata


def read_json(file: Path, remedy: str = "Copy it again, or train again.") -> Any:
    """Return the object in a JSON file. If it is corrupt, the `InputError` ends with `remedy`."""
    with suppress(ValueError):
        if isinstance(content := json.loads(file.read_bytes()), dict):
            return content
    raise make_corrupt_file_error(file, remedy)


def format_json(content: Mapping[str, object]) -> str:
    """Return `content` as indented JSON."""
    return json.dumps(content, ensure_ascii=False, indent=2) + "\n"


def write_json(file: Path, content: Mapping[str, object]) -> None:
    """Write `content` to `file` atomically."""
    with replacing(file) as temporary_path:
        temporary_path.write_text(format_json(content), "utf-8")


def remove_checkpoints(directory: Path) -> None:
    """Delete the files that training writes into `directory`, and the directory if that empties it."""
    for name in _SETTINGS_FILE, "checkpoint.safetensors", "best.safetensors":
        (directory / name).unlink(missing_ok=True)
    _remove_temporary_directories(directory)
    with suppress(OSError):
        directory.rmdir()


def _remove_temporary_directories(directory: Path) -> None:
    for stale_directory in directory.glob(f"{TEMPORARY_PREFIX}*"):  # from a killed process
        shutil.rmtree(stale_directory)


class RunWriter:
    """Writes a run under the output rule. Construct it before any work, so that a conflict is raised at once.

    Args:
        path: The run directory.
        inputs: The files that the command reads, which are never replaced.
        overwrite: Whether to replace a finished run, or an unfinished one with other settings.
        has_student: Whether a nested run is written to `student/`.

    Raises:
        InputError: If `path` holds a finished run and `overwrite` is false, or an input would be replaced.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        inputs: Iterable[str | os.PathLike[str]] = (),
        overwrite: bool = False,
        has_student: bool = False,
    ) -> None:
        self.path, self._overwrite = Path(path).expanduser(), overwrite
        self._checkpoint_directory = self.path / ".unfinished"
        self._check_not_finished()
        names = [*(f"student/{name}" for name in FILE_NAMES if has_student), *FILE_NAMES]
        self._output = OutputDirectory(self.path, "train", names=names, inputs=inputs, overwrite=overwrite)

    def write_run(self, settings: Mapping[str, object], write_results: Callable[[Path, Path], None]) -> Any:
        """Call `write_results(checkpoint_directory, results_directory)`, and return `metrics.json`.

        The checkpoint directory persists between attempts with equal `settings`. A previous run stays
        intact until the new one is complete.
        """
        with self._output.lock():
            self._check_not_finished()  # another process may have finished one since the constructor ran
            self._prepare_checkpoint_directory(json.loads(json.dumps(settings)))
            with self._output.write() as results_directory:
                write_results(self._checkpoint_directory, results_directory)
            remove_checkpoints(self._checkpoint_directory)
            return read_json(self.path / FILE_NAMES[-1])

    def _check_not_finished(self) -> None:
        if is_finished(self.path) and (self.path / "run.json").is_file() and not self._overwrite:
            raise InputError(f"{self.path} already holds a finished run. Change --out, or add --overwrite.")

    def _prepare_checkpoint_directory(self, settings: dict[str, object]) -> None:
        directory, previous_settings = self._checkpoint_directory, {}
        if (settings_file := directory / _SETTINGS_FILE).exists():
            try:
                previous_settings = read_json(settings_file, "Add --overwrite to restart the run.")
            except InputError:
                if not self._overwrite:
                    raise
        if previous_settings == settings:
            _remove_temporary_directories(directory)
            return
        if previous_settings and not self._overwrite and any(directory.glob("*.safetensors")):
            names = previous_settings | settings
            changed = ", ".join(name for name in names if previous_settings.get(name) != settings.get(name))
            raise InputError(
                f"{self.path} holds an unfinished run with other settings ({changed}). "
                "Repeat its command to resume, change --out, or add --overwrite to restart."
            )
        remove_checkpoints(directory)
        write_json(settings_file, settings)
