"""Locating the header among the first rows of a table, and aligning it with the rows below."""

import re
import statistics
from itertools import accumulate

from data_builders.io.blocks import Row, TableHints

HEAD_ROWS = 200
_MAX_TITLE_ROWS = 30
_DATA_LIKE = re.compile(r"^\W*\d[\d\W]*$|[，。！？!?#@…]|.{31}")
_NUMERIC = re.compile(r"\W{0,3}\d[\d\W年月日万亿TEe]{0,40}")
_SENTENCE_OR_MISSING = re.compile(r"[。！!…]|.{121}|^\W*(?i:nan?|n/a|null|none|无)?$")


def count_filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


def is_filled(row: Row) -> bool:
    return any(map(str.strip, row))


def estimate_width(head: list[Row]) -> int:
    """Return the column count. Unquoted separators only add cells, so a low quantile is used."""
    widths = sorted(len(row) for row in head if is_filled(row))
    if len(widths) > 2 and widths[0] == 1:
        title_count = next((index for index, row in enumerate(filter(is_filled, head)) if len(row) > 1), 0)
        widths = widths[title_count:] if widths.count(1) == title_count < len(widths) / 2 else widths
    return widths[len(widths) // 10] if widths else 0


def find_header(head: list[Row], hints: TableHints) -> int | None:
    """Return the index of the header row in `head`, or None if the table has no header."""
    index = find_known_header(head, hints)
    return _find_unknown_header(head, hints) if index is None else index


def find_known_header(head: list[Row], hints: TableHints) -> int | None:
    """Return the index of the row with the most recognized headers that has only titles above it."""
    best_index, best_score, max_width, title_count = None, (0, 0), 0, 0
    body_width = statistics.mode([*filter(None, map(count_filled, head))] or [0])
    for index, row in enumerate(head[:_MAX_TITLE_ROWS]):
        width = count_filled(row)
        known_count = sum(1 for cell in row if hints.is_known_header(cell) or hints.is_expected_header(cell))
        has_text = any(map(hints.is_text_header, row))
        is_title = width == 1 and body_width > 1 and sum(map(count_filled, head[index + 1 : index + 2])) > 1
        is_below_titles = max_width < width or (body_width == 1 and title_count < 3 and has_text)
        is_plausible = known_count > 1 or (
            known_count == 1
            and (width > 1 or has_text or any(map(hints.is_expected_header, row)))
            and (
                (is_below_titles and not any(map(_DATA_LIKE.search, row)))
                or has_names_above_numbers(row, head[index + 1 :])
            )
        )
        if is_plausible and (score := (known_count, width - is_title)) > best_score:
            best_index, best_score = index, score
            if known_count > 1 and has_text:
                break
        max_width, title_count = max(max_width, width), title_count + bool(width)
    return best_index


def _find_unknown_header(head: list[Row], hints: TableHints) -> int | None:
    """Return the index of the first full row, if its cells look like names and do not recur below."""
    width = estimate_width(head)
    full_rows = (
        index for index, row in enumerate(head[:_MAX_TITLE_ROWS]) if count_filled(row) >= max(2, width / 2)
    )
    if width < 2 or (index := next(full_rows, None)) is None:
        return None
    body = head[index + 1 :]
    body_cells = {cell.strip() for row in body for cell in row}
    cells = [cell.strip() for cell in head[index] if cell.strip()]
    if any(cell in body_cells or hints.is_category(cell) for cell in cells):
        return None
    return (
        index
        if not any(map(_DATA_LIKE.search, cells)) or has_names_above_numbers(head[index], body)
        else None
    )


def has_names_above_numbers(row: Row, body: list[Row]) -> bool:
    """Return whether `body` has columns of numbers or dates, and `row` has a name above each of them."""
    names = []
    for index, name in enumerate(row):
        values = [cell for other in body if index < len(other) and (cell := other[index].strip())]
        if len(values) > 1 and sum(map(bool, map(_NUMERIC.fullmatch, values))) >= 0.9 * len(values):
            names.append(name.strip())
    cells = [cell.strip() for cell in row if cell.strip()]
    return any(names) and not any(
        _NUMERIC.fullmatch(cell) or _SENTENCE_OR_MISSING.search(cell) for cell in cells
    )


def has_row_names(header: Row, head: list[Row], hints: TableHints) -> bool:
    """Return whether the rows begin with a row number that the header omits, as in R's `write.table`."""
    rows = list(filter(is_filled, head))
    text_index = next((index for index, name in enumerate(header) if hints.is_text_header(name)), None)
    return (
        text_index is not None
        and len(rows) > 1
        and all(
            len(row) == len(header) + 1 and row[0] == str(number) and row[text_index].isdigit() and row[-1]
            for number, row in enumerate(rows, 1)
        )
    )


def insert_missing_names(header: Row, head: list[Row], hints: TableHints) -> Row:
    """Return `header` with blank names inserted, if every row has the same number of extra cells.

    The position is the one at which the recognized headers best match their values; the last, in a tie.
    """
    rows = list(filter(is_filled, head))
    widths = set(map(len, rows))
    if len(rows) < 2 or len(widths) > 1 or not any(is_filled(row[len(header) :]) for row in rows):
        return header
    missing_count, columns = widths.pop() - len(header), list(zip(*rows, strict=True))
    # How much better each header matches its own column than the column `missing_count` further right.
    gains = [
        hints.match_values(name, columns[index]) - hints.match_values(name, columns[index + missing_count])
        for index, name in enumerate(header)
    ]
    totals = [0, *accumulate(gains)]
    position = max(range(len(totals)), key=lambda index: (totals[index], index))
    follows_text = position > 0 and hints.is_main_header(header[position - 1])
    if position == len(header) or (follows_text and not "".join(columns[position]).isascii()):
        return header  # Nothing is shifted, or the extra cells are part of a text with unquoted separators.
    return [*header[:position], *[""] * missing_count, *header[position:]]
