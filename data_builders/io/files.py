"""Resolving paths, wildcards and directories to input files."""

import glob
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from data_builders.errors import InputError
from data_builders.io.output_records import find_command_outputs

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", *JSON_SUFFIXES)
_SUFFIXES = (*_TEXT_SUFFIXES, *WORKBOOK_SUFFIXES, ".parquet")
_FORMAT_NAMES = ", ".join(suffix[1:] for suffix in _SUFFIXES)
_DOCUMENTATION = re.compile(r"(readme.*|licen[cs]e.*|.*说明|说明(文[档件]|书))\.txt", re.IGNORECASE)
_HIDDEN_PREFIXES = (".", "~$", "__MACOSX")
_PREDICT_REASONS = ("output of `predict`", "output of `predict-shards`")


@dataclass
class FileListing:
    """The files that a list of paths resolves to.

    Attributes:
        files: Each file once, in order, and whether it was given itself rather than through a directory.
        skipped: The other files in the directories, except hidden ones, with the reason for each.
    """

    files: dict[Path, bool] = field(default_factory=dict)
    skipped: dict[Path, str] = field(default_factory=dict)


def get_format_suffix(path: Path) -> str:
    """Return the lowercase suffix of `path`, or the one before it in a gzipped text file."""
    inner_suffix = Path(path.stem).suffix.lower()
    return (
        inner_suffix
        if path.suffix.lower() == ".gz" and inner_suffix in _TEXT_SUFFIXES
        else path.suffix.lower()
    )


def find_files(paths: Paths) -> dict[Path, bool]:
    """Return `list_files(paths).files`."""
    return list_files(paths).files


def list_files(paths: Paths, exclude: Iterable[Path] = ()) -> FileListing:
    """Resolve files, wildcards and directories. Files at or under `exclude` are skipped in directories.

    Raises:
        InputError: If a path does not exist, or if a directory has no readable file.
    """
    excluded = {path.expanduser().resolve() for path in exclude}
    files: dict[Path, tuple[Path, bool]] = {}  # By resolved path.
    skipped: dict[Path, str] = {}
    for pattern in [paths] if isinstance(paths, str | os.PathLike) else paths:
        for match in _expand_wildcards(Path(pattern).expanduser()):
            listing = _list_directory(match, excluded) if match.is_dir() else FileListing({match: True})
            skipped |= listing.skipped
            for file, is_explicit in listing.files.items():
                if (resolved := file.resolve()) not in files or is_explicit:
                    files[resolved] = file, is_explicit
    if not files:
        raise InputError(f"No files were given. Pass a file or a directory of {_FORMAT_NAMES} files.")
    skipped = {file: reason for file, reason in skipped.items() if file.resolve() not in files}
    return FileListing(dict(files.values()), skipped)


def _expand_wildcards(path: Path) -> list[Path]:
    # Windows shells do not expand wildcards.
    matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not matches:
        raise InputError(f"{path}: no such file or directory. Check the name, or pass an absolute path.")
    return matches


def _list_directory(directory: Path, excluded: set[Path]) -> FileListing:
    outputs = find_command_outputs(directory)

    def get_skip_reason(file: Path) -> str | None:
        if excluded and excluded & {resolved := file.resolve(), *resolved.parents}:
            return "given to another option"
        if get_format_suffix(file) not in _SUFFIXES:
            return "" if file in outputs else "unsupported format"
        if file in outputs:
            return f"output of `{outputs[file]}`"
        return "documentation" if _DOCUMENTATION.fullmatch(file.name) else None

    # An output directory that is, or contains, `directory` excludes nothing.
    excluded = excluded - {directory.resolve(), *directory.resolve().parents}
    reasons = {
        file: get_skip_reason(file)
        for file in sorted(directory.rglob("*"))
        if file.is_file()
        and not any(part.startswith(_HIDDEN_PREFIXES) for part in file.relative_to(directory).parts)
    }
    files = [file for file, reason in reasons.items() if reason is None]
    files = files or [file for file, reason in reasons.items() if reason in _PREDICT_REASONS]
    if not files:
        examples = "".join(
            [f" Skipped {file.name}: {reason}." for file, reason in reasons.items() if reason][:3]
        )
        raise InputError(
            f"{directory}: no input files in this directory.{examples} Supported: {_FORMAT_NAMES}."
        )
    selected = dict.fromkeys(files, False)
    return FileListing(
        selected, {file: reason for file, reason in reasons.items() if reason and file not in selected}
    )
