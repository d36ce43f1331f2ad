"""Decoding text files, which may be compressed with gzip."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import chardet

from data_builders.errors import InputError
from data_builders.io.blocks import ReadLog

BATCH_CHARACTERS = 1 << 20
_DETECTION_BYTES = 64_000
_ENCODINGS = ["utf-8", "utf-8-sig", "gb18030", "big5hkscs", "utf-16", "utf-16-le", "utf-16-be"]
# A compressed file may expand to this many bytes, or to this multiple of its size, whichever is larger.
MAX_EXPANDED_BYTES = 100_000_000
MAX_EXPANSION_RATIO = 100

# This noncharacter replaces each undecodable byte until the bytes have been counted.
_UNDECODABLE = "\ufdd0"
codecs.register_error(__name__, lambda error: (_UNDECODABLE * (error.end - error.start), error.end))  # type: ignore[attr-defined]


def check_expanded_size(expanded_bytes: int, compressed_bytes: int, source_name: str) -> None:
    """Raise an `InputError` if a compressed file expands beyond both limits."""
    if expanded_bytes > max(MAX_EXPANDED_BYTES, MAX_EXPANSION_RATIO * compressed_bytes):
        raise InputError(
            f"{source_name}: the content exceeds the limit of {MAX_EXPANDED_BYTES // 10**6} MB and "
            f"{MAX_EXPANSION_RATIO} times the file's size. Save it as an uncompressed CSV file."
        )


class _BoundedGzipFile(gzip.GzipFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._compressed_bytes = path.stat().st_size

    def read1(self, size: int = -1) -> bytes:
        check_expanded_size(self.tell(), self._compressed_bytes, self.name)
        return super().read1(size)


@contextmanager
def _open_binary(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    try:
        with _BoundedGzipFile(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: invalid gzip file ({error}). Compress or download it again.") from None


def read_line_batches(path: Path, log: ReadLog) -> Iterator[list[str]]:
    """Yield the lines of `path` with their line endings, about `BATCH_CHARACTERS` characters at a time.

    Raises:
        InputError: If the file is binary, or if many of its bytes cannot be decoded.
    """
    with _open_binary(path) as file:
        encoding = chardet.detect(
            file.read(_DETECTION_BYTES), include_encodings=_ENCODINGS, no_match_encoding="utf-8"
        )["encoding"]
        if encoding is None:
            raise InputError(f"{path}: not a text file. Save it as CSV or xlsx.")
        log.encoding, line_offset = encoding.lower(), 0
        file.seek(0)
        with io.TextIOWrapper(file, encoding, errors=__name__, newline="") as text_file:
            while lines := text_file.readlines(BATCH_CHARACTERS):
                yield _replace_undecodable(lines, line_offset, log)
                line_offset += len(lines)


def _replace_undecodable(lines: list[str], line_offset: int, log: ReadLog) -> list[str]:
    first_index = next((index for index, line in enumerate(lines) if _UNDECODABLE in line), None)
    if first_index is None:
        return lines
    text = "".join(lines)
    byte_count = text.count(_UNDECODABLE)
    if byte_count > max(5, (len(text) - len(text.encode("ascii", "ignore"))) / 10):
        raise InputError(
            f"{log.source_name}: much of it is not {log.encoding}, from line "
            f"{line_offset + first_index + 1}. It is corrupt or mixes encodings. Save it again as UTF-8."
        )
    log.counts["undecodable_bytes"] += byte_count
    return [line.replace(_UNDECODABLE, "\ufffd") for line in lines]


def read_text(path: Path) -> str:
    """Return the decoded content of a small text file, with its line endings unchanged."""
    return "".join(chain.from_iterable(read_line_batches(path, ReadLog(str(path)))))
