"""Reading Excel workbooks."""

import os
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import reduce
from itertools import batched
from pathlib import Path
from typing import BinaryIO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from data_builders.errors import InputError
from data_builders.io.blocks import BATCH_ROWS, Block, ReadLog, Row, TableHints
from data_builders.io.decoding import check_expanded_size
from data_builders.io.grid import build_blocks
from data_builders.io.header_row import HEAD_ROWS

ZIP_SIGNATURE = b"PK\x03\x04"
WORKBOOK_SIGNATURES = (ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0")
# A sheet's bounding box may have this many cells, plus `_MAX_SPARSITY` per cell that has a value.
MAX_EMPTY_CELLS = 5_000_000
_MAX_SPARSITY = 20
_XML_CHUNK_BYTES = 1 << 22
_CELL_REFERENCE = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]*+(?<!/)>(?!</)')
_SHARED_STRING_INDEX = re.compile(rb' t="s"[^<>]*>\s*<(?:\w+:)?v>(\d{1,9})<')
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")


def read_workbook_blocks(path: Path, hints: TableHints, log: ReadLog) -> Iterator[Block]:
    """Yield the rows of the visible sheets that `hints` ranks highest. The others are named in `log`."""
    with path.open("rb") as file:
        sheets, hidden_names = _load_sheets(file, log.source_name)

    def rank_sheet(sheet: CalamineSheet) -> int:
        block = next(build_blocks(_iterate_rows(sheet, HEAD_ROWS), hints, ReadLog(log.source_name)), None)
        if block is None:
            return 0
        return (
            hints.rank_sheet(block)
            if hints.rank_sheet
            else any(map(hints.is_main_header, block.table.column_names))
        )

    ranks = {name: rank_sheet(sheet) for name, sheet in sheets.items()} if len(sheets) > 1 else {}
    best_rank = max(ranks.values(), default=0)
    largest = sorted(sheets, key=lambda name: -sheets[name].height)[:1]
    log.sheets = [name for name, rank in ranks.items() if rank == best_rank] if best_rank else largest
    log.skipped_sheets = [name for name in sheets if name not in log.sheets]
    log.skipped_sheets += [f"{name} (hidden)" for name in hidden_names]
    for name in log.sheets:
        yield from build_blocks(_iterate_rows(sheets[name], BATCH_ROWS), hints, log)


def read_sheet_rows(file: BinaryIO, source_name: str) -> dict[str, list[Row]]:
    """Return the rows of each visible sheet of a small workbook. Blank rows stay, so indices are exact."""
    return {
        name: [list(map(_format_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
        for name, sheet in _load_sheets(file, source_name)[0].items()
    }


def _load_sheets(file: BinaryIO, source_name: str) -> tuple[dict[str, CalamineSheet], list[str]]:
    """Return the non-empty visible worksheets, and the names of the hidden ones."""
    try:
        if file.read(len(ZIP_SIGNATURE)) == ZIP_SIGNATURE:
            _check_xlsx_size(file, source_name)
        file.seek(0)
        # The format is detected from the content, since suffixes are often wrong.
        workbook = CalamineWorkbook.from_filelike(file)
        worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        sheets = {
            sheet.name: workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in worksheets
            if sheet.visible == SheetVisibleEnum.Visible
        }
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"{source_name}: the workbook is corrupt, has a password or is not a workbook ({error}). "
            "Open it in Excel and save it again as xlsx or CSV."
        ) from None
    hidden_names = [sheet.name for sheet in worksheets if sheet.name not in sheets]
    return {name: sheet for name, sheet in sheets.items() if sheet.height}, hidden_names


def _check_xlsx_size(file: BinaryIO, source_name: str) -> None:
    """Raise an `InputError` before calamine allocates far more memory than the file's size suggests.

    It allocates each sheet's whole bounding box, and copies a shared string into every cell that uses it.
    """
    compressed_bytes = file.seek(0, os.SEEK_END)
    with zipfile.ZipFile(file) as archive:
        expanded_bytes = sum(member.file_size for member in archive.infolist())
        check_expanded_size(expanded_bytes, compressed_bytes, source_name)
        names = [name for name in archive.namelist() if name.endswith(".xml")]
        shared_xml = b"".join(archive.read(name) for name in names if "sharedstrings" in name.lower())
        string_sizes = dict(enumerate(map(len, _SHARED_STRING_END.split(shared_xml))))
        for name in filter(lambda name: "worksheets/" in name, names):
            last_column, last_row, cell_count = b"A", 1, 0
            for xml in _iterate_xml_chunks(archive, name):
                indices = map(int, _SHARED_STRING_INDEX.findall(xml))
                expanded_bytes += sum(filter(None, map(string_sizes.get, indices)))
                if references := _CELL_REFERENCE.findall(xml):
                    columns, rows = map(set, zip(*references, strict=True))
                    last_column = max(last_column, *columns, key=_parse_column_letters)
                    last_row, cell_count = max(last_row, *map(int, rows)), cell_count + len(references)
            check_expanded_size(expanded_bytes, compressed_bytes, source_name)
            if _parse_column_letters(last_column) * last_row > MAX_EMPTY_CELLS + _MAX_SPARSITY * cell_count:
                raise InputError(
                    f"{source_name}: a sheet with {cell_count:,} values extends to "
                    f"{last_column.decode()}{last_row}, which exceeds the limit of {MAX_EMPTY_CELLS:,} "
                    "empty cells. Delete the cells outside the table."
                )


def _iterate_xml_chunks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    """Yield the member `name` in chunks that end after a cell, so that no cell is split."""
    remainder = b""
    with archive.open(name) as member:
        while chunk := member.read(_XML_CHUNK_BYTES):
            xml, end_tag, remainder = (remainder + chunk).rpartition(b"c>")
            yield xml + end_tag


def _parse_column_letters(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _iterate_rows(sheet: CalamineSheet, batch_size: int) -> Iterator[list[Row]]:
    for batch in batched(sheet.iter_rows(), batch_size, strict=False):
        yield [
            [cell if isinstance(cell, str) else _format_cell(cell) for cell in row]
            if row.count("") < len(row)
            else []
            for row in batch
        ]


def _format_cell(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, datetime):  # Stored as a fraction of a day, so 08:05 may load as 08:04:59.999.
        return str((cell + timedelta(milliseconds=500)).replace(microsecond=0))
    return str(cell)
