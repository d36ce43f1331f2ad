"""What the table readers in `data_builders.io` need to know about files of posts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from data_builders.io.blocks import ReadLog, TableHints
from data_builders.io.tables import read_blocks
from data_builders.posts.headers import POST, classify_header, is_text_header
from data_builders.posts.provinces import parse_province
from data_builders.posts.values import is_identifier, is_polarity, is_prose, is_sentence, is_time

_ROLE_PREDICATES: dict[str, Callable[[str], object]] = {
    "text": lambda value: is_prose(value) and (is_sentence(value) or not value.isascii()),
    "id": is_identifier,
    "label": is_polarity,
    **dict.fromkeys(("time", "date"), is_time),
    **dict.fromkeys(("ip", "region", "check-in"), parse_province),
}


def build_table_hints(expected_header: str | None = None) -> TableHints:
    return TableHints(
        classify_header, is_text_header, is_polarity, _match_values, _is_described_post, expected_header
    )


def _is_described_post(keys: Iterable[str]) -> bool:
    """Return whether `keys` include a post's id and description, as a Xiaohongshu note's do."""
    headers = [header for key in keys if (header := classify_header(key))]
    has_post_id = any(header.role == "id" and header.entity == POST for header in headers)
    return has_post_id and any(header.role == "description" for header in headers)


def _match_values(name: str, values: Sequence[str]) -> float:
    header = classify_header(name)
    if header is None or (predicate := _ROLE_PREDICATES.get(header.role)) is None:
        return 0
    return sum(1 for value in values if value.strip() and predicate(value.strip())) / len(values)


def read_raw_tables(path: Path, text: str | None = None) -> Iterator[pa.Table]:
    """Yield the rows of `path` as tables of unmodified strings. `text` is a header to expect."""
    return (block.table for block in read_blocks(path, build_table_hints(text), ReadLog(str(path))))
