"""One-line errors for model files that cannot be read."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from data_builders.errors import InputError

_LFS_HEADER = b"version https://git-lfs"
# Errors of the system, not of the file. Keras may extract an archive to the temporary directory.
_SYSTEM_ERRNOS = (errno.EACCES, errno.EPERM, errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EMFILE)
_MAX_CAUSE_LENGTH = 200


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Convert an error from parsing the file or directory `path` to an `InputError` that names it.

    Keras, h5py, NumPy, protobuf and TensorFlow each raise several unrelated types for a damaged file.
    """
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _SYSTEM_ERRNOS:
            raise
        for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
            if _is_lfs_pointer(file):
                raise InputError(
                    f"{file} is a Git LFS pointer, not the file itself. Run git lfs pull."
                ) from error
        if not path.exists():
            raise InputError(f"{path} does not exist.") from error
        cause = str(error).strip().partition("\n")[0][:_MAX_CAUSE_LENGTH].rstrip(".") or type(error).__name__
        raise InputError(f"{path} is damaged or incomplete ({cause}). Copy or save it again.") from error


def _is_lfs_pointer(file: Path) -> bool:
    if not file.is_file():
        return False
    with file.open("rb") as stream:
        return stream.read(len(_LFS_HEADER)) == _LFS_HEADER
