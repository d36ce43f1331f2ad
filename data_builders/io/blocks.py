"""The types that the readers of all table formats share."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from data_builders.errors import InputError
from data_builders.io.cells import normalize_header

type Row = list[str]

BATCH_ROWS = 10_000
MAX_COLUMNS = 20_000
MAX_BLOCK_CELLS = 20_000_000


class Block(NamedTuple):
    """Consecutive rows of one table. Every column has the type `large_string`."""

    table: pa.Table
    has_header: bool = True


@dataclass(frozen=True)
class TableHints:
    """The caller's knowledge of a table, from which the header row and the separator are inferred.

    Attributes:
        is_known_header: Whether a cell is a header that the caller recognizes.
        is_text_header: Whether a cell is the header of the free-text column.
        is_category: Whether a cell is a categorical value, and therefore not a header.
        match_values: The fraction of a column's values that have the type which its header implies.
        is_record: Whether a JSON object with these keys is a row, although it has no text header.
        expected_header: The header of the main column, if the user named it.
        rank_sheet: The relevance of a sheet, given its first block. The sheets of the highest rank are
            read; if that rank is 0, the largest sheet is. The default ranks sheets with the main header 1.
    """

    is_known_header: Callable[[str], object]
    is_text_header: Callable[[str], bool]
    is_category: Callable[[str], bool]
    match_values: Callable[[str, Sequence[str]], float]
    is_record: Callable[[Iterable[str]], bool]
    expected_header: str | None = None
    rank_sheet: Callable[[Block], int] | None = None

    def is_expected_header(self, cell: str) -> bool:
        expected = self.expected_header
        return expected is not None and normalize_header(cell) == normalize_header(expected)

    def is_main_header(self, cell: str) -> bool:
        """Return whether `cell` is `expected_header` or, if there is none, a text header."""
        return self.is_expected_header(cell) if self.expected_header else self.is_text_header(cell)


@dataclass
class ReadLog:
    """What was detected, dropped and repaired while one source was read."""

    source_name: str
    counts: Counter[str] = field(default_factory=Counter)
    first_joined_line: int | None = None  # Where quotes first join lines that look like separate rows.
    encoding: str | None = None
    separator: str | None = None
    sheets: list[str] | None = None
    skipped_sheets: list[str] = field(default_factory=list)


def check_block_size(row_count: int, column_count: int, log: ReadLog) -> None:
    """Raise an `InputError` if padding `row_count` rows to `column_count` cells would exhaust memory."""
    limit = min(MAX_COLUMNS, MAX_BLOCK_CELLS // max(1, row_count))
    if column_count > limit:
        raise InputError(
            f"{log.source_name}: {column_count:,} columns exceed the limit of {limit:,} for this table. "
            "Remove the columns that are not needed."
        )
