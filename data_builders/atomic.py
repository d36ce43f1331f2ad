"""Atomic writes: a file or directory appears complete, or not at all."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

TEMPORARY_PREFIX = ".partial-"
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class WriteError(OSError):
    """Writing `target` failed because of `cause`, most likely on a full disk."""

    def __init__(self, target: str | os.PathLike[str], cause: object) -> None:
        path = Path(target).absolute()
        directory = next(parent for parent in path.parents if TEMPORARY_PREFIX not in str(parent))
        while directory != path.parent and directory.name.startswith("."):  # Hidden staging directories.
            directory = directory.parent
        super().__init__(
            f"{path.name} could not be written in {directory} ({cause}). "
            "If the disk is full, free some space."
        )


@contextmanager
def translate_full_disk(target: Path) -> Iterator[None]:
    """Raise a full disk as a `WriteError` that names `target`."""
    try:
        yield
    except OSError as error:
        if error.errno in _DISK_FULL_ERRNOS:
            raise WriteError(target, os.strerror(error.errno)) from error
        raise


@contextmanager
def replacing(target: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the name of `target`, which becomes `target` if the block succeeds.

    Args:
        target: A file, which may exist, or a directory, which must not: no file system replaces a
            directory atomically.

    Yields:
        The path to write to. Its parent is a temporary directory.

    Raises:
        WriteError: If the disk is full.

    >>> with replacing("labels.txt") as temporary_path:
    ...     _ = temporary_path.write_text("negative", "utf-8")
    >>> Path("labels.txt").read_text("utf-8")
    'negative'
    """
    target = Path(target)
    with translate_full_disk(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=target.parent) as temporary_directory:
            temporary_path = Path(temporary_directory, target.name)
            yield temporary_path
            temporary_path.replace(target)
