"""Public files at pinned URLs, read from the user's data directory, the cache or the network."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from data_builders.errors import InputError

DATA_VARIABLE = "KERAS_SENTI_DATA"
TIMEOUT_SECONDS = 30


def get_cache_directory() -> Path:
    """Return the directory that downloads are saved in."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "keras-senti", "data")


def list_search_paths(relative_path: str) -> list[Path]:
    """Return the locations of `relative_path`, in search order."""
    data_directories = [Path(value).expanduser()] if (value := os.environ.get(DATA_VARIABLE)) else []
    return [directory / relative_path for directory in [*data_directories, get_cache_directory()]]


@dataclass(frozen=True)
class Download:
    """A public file. `path` is relative to the data directory, as in `ncov2020/dev.txt`."""

    path: str
    url: str
    sha256: str

    def find_local_path(self) -> Path | None:
        """Return the first local copy, if there is one."""
        return next((path for path in list_search_paths(self.path) if path.is_file()), None)

    def read(self) -> bytes:
        """Return the verified content, downloading it if there is no local copy."""
        local_path = self.find_local_path() or self._download_to_cache()
        content = local_path.read_bytes()
        # Git on Windows checks out text files with CRLF line endings.
        for candidate in (content, content.replace(b"\r\n", b"\n")):
            if hashlib.sha256(candidate).hexdigest() == self.sha256:
                return candidate
        raise InputError(
            f"{local_path} is not the published file: its checksum differs, so it is incomplete or was "
            f"edited. Delete it to download it again, or replace it with {self.url}"
        )

    def _download_to_cache(self) -> Path:
        import pooch  # every command imports this module, and few download anything

        target = get_cache_directory() / self.path
        downloader = pooch.HTTPDownloader(chunk_size=1 << 16, timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(self.url, self.sha256, target.name, target.parent, downloader=downloader)
        except (OSError, ValueError) as error:
            cause = " ".join(str(error).split()) if isinstance(error, OSError) else "its checksum differs"
            raise InputError(
                f"Could not download {target.name} ({cause}). Get it from {self.url} and put it in "
                f"{list_search_paths(self.path)[0].parent}, or set {DATA_VARIABLE} to a directory that "
                f"contains {self.path}."
            ) from error
        return target


def from_github(folder: str, prefix: str, checksums: dict[str, str]) -> dict[str, Download]:
    """Declare files that are downloaded from GitHub.

    Args:
        folder: The subdirectory of the data directory that the files belong in.
        prefix: Their location, as `owner/repository/commit/directory`.
        checksums: The SHA-256 of each file, by file name.

    Returns:
        A `Download` for each file name. Nothing is downloaded until `Download.read` is called.

    Example:
        >>> from_github("toy", "owner/repository/commit", {"train.txt": "0" * 64})["train.txt"].path
        'toy/train.txt'
    """
    return {
        name: Download(
            f"{folder}/{name}", f"https://raw.githubusercontent.com/{quote(f'{prefix}/{name}')}", sha
        )
        for name, sha in checksums.items()
    }
