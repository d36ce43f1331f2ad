"""Recognizing the rows that spreadsheets add around the data: units below the header, and a final total."""

import re

from data_builders.io.blocks import Row, TableHints
from data_builders.io.cells import normalize_header
from data_builders.io.header_row import has_names_above_numbers, is_filled
from data_builders.io.numbers import parse_number

TOTAL_LABELS = ("total", "totals", "grandtotal", "sum", "合计", "总计", "汇总")
_MAX_SUBHEADER_ROWS = 2
_UNIT = re.compile(
    r"(?i)[(（\[]?(?:(?:单位|units?)\W.{0,20}|[没无]有?单位|[万亿千]?(?:[例人次条个件元分]|人次)|[%％‰℃]"
    r"|yyyy\W?mm\W?dd.{0,10}|count|cases|persons|percent)[)）\]]?"
)


def count_subheader_rows(head: list[Row], hints: TableHints) -> int:
    """Return how many of the first rows below a header hold units, or the header in another language."""

    def is_subheader(index: int) -> bool:
        cells = [cell.strip() for cell in head[index] if cell.strip()]
        if len(head[index]) > 1 and cells and all(map(_UNIT.fullmatch, cells)):
            return True
        return (
            any(map(hints.is_text_header, cells))
            and sum(1 for cell in cells if hints.is_known_header(cell)) > 1
            and has_names_above_numbers(head[index], head[_MAX_SUBHEADER_ROWS:])
        )

    row_count = min(_MAX_SUBHEADER_ROWS, len(head))
    return next((index for index in range(row_count) if not is_subheader(index)), row_count)


def find_total_row(rows: list[Row]) -> int | None:
    """Return the index of the last non-blank row, if it holds only a label such as 合计 and numbers."""
    index = next((index for index in reversed(range(len(rows))) if is_filled(rows[index])), None)
    if index is None:
        return None
    label, *values = (cell for cell in rows[index] if cell.strip())
    if normalize_header(label) not in TOTAL_LABELS or not values:
        return None
    if any(parse_number(value, formatted=True) is None for value in values):
        return None
    # A label that other rows have too is a value of its column, such as the region 合计 on each day.
    return None if any(label in row for row in rows[:index]) else index
