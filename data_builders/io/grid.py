"""Converting rows of cells to tables: titles, repeated headers, blank rows and ragged rows."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, pairwise, zip_longest

import pyarrow as pa

from data_builders.io.blocks import Block, ReadLog, Row, TableHints, check_block_size
from data_builders.io.cells import STRING, make_column_names, normalize_header
from data_builders.io.header_row import (
    HEAD_ROWS,
    estimate_width,
    find_header,
    has_row_names,
    insert_missing_names,
    is_filled,
)
from data_builders.io.summary_rows import count_subheader_rows, find_total_row


def build_blocks(batches: Iterable[list[Row]], hints: TableHints, log: ReadLog) -> Iterator[Block]:
    """Yield a block per batch of rows, and count dropped and repaired rows in `log`."""
    batches = iter(batches)
    if not (rows := _read_head(batches, log)):
        return
    check_block_size(1, max(map(len, rows[:HEAD_ROWS])), log)
    header_index = find_header(rows[:HEAD_ROWS], hints)
    if header_index is None:
        header = [""] * estimate_width(rows[:HEAD_ROWS])
    else:
        log.counts.update("title" if is_filled(row) else "blank" for row in rows[:header_index])
        header, rows = rows[header_index], rows[header_index + 1 :]
        subheader_count = count_subheader_rows(rows[:HEAD_ROWS], hints)
        log.counts["title"] += subheader_count
        rows = rows[subheader_count:]
        header = _align_header(header, rows[:HEAD_ROWS], hints, log)
    layout = _Layout(header, rows[:HEAD_ROWS], hints, log)
    for batch, next_batch in pairwise(chain([rows], filter(None, batches), [[]])):
        is_last = not any(map(is_filled, next_batch))
        if is_last and header_index is not None and (total_index := find_total_row(batch)) is not None:
            log.counts["total"] += 1
            del batch[total_index]
        body: list[Row] = []
        for row in batch:
            if len(row) == layout.width and row[0] not in layout.header_cells and row[0].strip():
                body.append(row)
            elif not is_filled(row):
                # In a single column, `""` is an empty value, whereas a blank line has no cells.
                if log.separator and len(row) == layout.width == 1:
                    body.append(row)
                else:
                    log.counts["blank"] += 1
            elif layout.is_header(row):
                log.counts["repeated_header"] += 1
                if not layout.has_header(row):  # Tables appended to one file may have different columns.
                    yield Block(layout.build_table(body))
                    layout, body = _Layout(row, [], hints, log), []
            else:
                body.append(layout.fit_row(row))
        yield Block(layout.build_table(body), header_index is not None)


def _read_head(batches: Iterator[list[Row]], log: ReadLog) -> list[Row]:
    """Consume batches until they hold `HEAD_ROWS` non-blank rows, and drop the leading blank ones."""
    rows: list[Row] = []
    filled_count = 0
    for batch in batches:
        rows += batch
        filled_count += len(list(islice(filter(is_filled, batch), HEAD_ROWS)))
        if filled_count >= HEAD_ROWS:
            break
    first_index = next((index for index, row in enumerate(rows) if is_filled(row)), len(rows))
    log.counts["blank"] += first_index
    return rows[first_index:]


def _align_header(header: Row, head: list[Row], hints: TableHints, log: ReadLog) -> Row:
    if len(header) in map(len, head):
        return header
    if has_row_names(header, head, hints):
        return ["", *header]
    aligned = insert_missing_names(header, head, hints)
    log.counts["missing_header"] += len(aligned) - len(header)
    return aligned


def _measure_prose(cells: Row) -> tuple[int, int]:
    """Count non-ASCII text first and spaces second, so that long ids and URLs rank below sentences."""
    return sum(len(cell) for cell in cells if not cell.isascii()), sum(cell.count(" ") for cell in cells)


def _classify_cells(cells: Row) -> tuple[str, ...]:
    return tuple("number" if re.match(r"\s*-?\d", cell) else "text" if cell.strip() else "" for cell in cells)


class _Layout:
    """The columns under one header. `sample` holds the first rows below it."""

    def __init__(self, header: Row, sample: list[Row], hints: TableHints, log: ReadLog) -> None:
        self.width = len(header)
        self.header_cells = {bom + cell for cell in header if cell.strip() for bom in ("", "\ufeff")}
        self._header, self._names, self._hints, self._log = header, make_column_names(header), hints, log
        self._normalized_names = {normalize_header(cell) for cell in header if cell.strip()}
        self._regular_rows = [row for row in sample if len(row) == self.width]

    @cached_property
    def _text_index(self) -> int:
        indices = [index for index, name in enumerate(self._names) if self._hints.is_main_header(name)]
        return max(
            indices or range(self.width),
            key=lambda index: _measure_prose([row[index] for row in self._regular_rows]),
        )

    @cached_property
    def _regular_suffixes(self) -> set[tuple[str, ...]]:
        """The cell types that follow the text in rows of the regular width."""
        return {_classify_cells(row[self._text_index + 1 :]) for row in self._regular_rows}

    def has_header(self, row: Row) -> bool:
        """Return whether `row` is this layout's header, apart from names that were inserted."""
        if len(row) < self.width:
            return make_column_names(row) == make_column_names(filter(str.strip, self._header))
        return make_column_names(row) == self._names

    def is_header(self, row: Row) -> bool:
        cells = [cell for cell in row if cell.strip()]
        names = self._normalized_names
        if not names or any(len(cell) > 40 and cell not in self.header_cells for cell in cells):
            return False
        shared_count = sum(normalize_header(cell) in names for cell in cells)
        return shared_count >= min(2, len(names)) and shared_count * 2 > min(len(cells), len(names))

    def fit_row(self, row: Row) -> Row:
        """Rejoin a text that was split at unquoted separators. Other extra cells are kept."""
        if not is_filled(row[self.width :]):
            return row[: self.width]
        start = self._text_index
        end = start + 1 + len(row) - self.width
        if end == len(row) or _classify_cells(row[end:]) in self._regular_suffixes:
            self._log.counts["unquoted_separator"] += self.width > 1
            return [*row[:start], (self._log.separator or "").join(row[start:end]), *row[end:]]
        self._log.counts["extra_cells"] += 1
        return row

    def build_table(self, rows: list[Row]) -> pa.Table:
        check_block_size(len(rows), max(self.width, max(map(len, rows), default=0)), self._log)
        columns = list(zip_longest(*rows, fillvalue=""))
        columns += [("",) * len(rows)] * (self.width - len(columns))
        header = self._header + [""] * (len(columns) - self.width)
        return pa.table(
            {
                name: pa.array(column, STRING)
                for name, cell, column in zip(make_column_names(header), header, columns, strict=True)
                if cell.strip() or any(map(str.strip, column))
            }
        )
