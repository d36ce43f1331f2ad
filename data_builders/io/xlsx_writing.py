"""Writing a table as an xlsx workbook.

XlsxWriter writes the workbook's structure and styles. The rows are formatted here a column at a time, with
Arrow kernels, because a Python call per cell takes longer than scoring the posts does.
"""

import io
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from data_builders.errors import InputError

MAX_ROW_COUNT = 1_048_575  # Below the header.
MAX_COLUMN_COUNT = 16_384
MAX_CELL_LENGTH = 32_767
_MAX_EXACT_INTEGER = 10**15 - 1  # Excel keeps 15 digits.
_UNIX_EPOCH_SERIAL = 25_569  # Excel counts days from 1899-12-30.
_SHEET_MEMBER = "xl/worksheets/sheet1.xml"
_TEXT = pa.large_string()
_MARKUP_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}
# XML cannot hold these characters, so Office Open XML spells them _xHHHH_.
_INVALID_CHARACTERS = [chr(code) for code in (*range(0x20), 0xFFFE, 0xFFFF) if chr(code) not in "\t\n\r"]


def is_string_type(column_type: pa.DataType) -> bool:
    return pa.types.is_string(column_type) or pa.types.is_large_string(column_type)


def check_sheet_limits(file_name: str, chunk: pa.Table, row_count: int) -> None:
    """Raise `InputError` if a sheet cannot hold the columns and cells of `chunk`, or `row_count` rows."""
    exceeded_limits = [
        f"{MAX_CELL_LENGTH:,} characters in a cell, and column {name} has a longer one"
        for name, column in zip(chunk.column_names, chunk.columns, strict=True)
        if is_string_type(column.type) and (pc.max(pc.utf8_length(column)).as_py() or 0) > MAX_CELL_LENGTH
    ]
    if chunk.num_columns > MAX_COLUMN_COUNT:
        exceeded_limits.append(f"{MAX_COLUMN_COUNT:,} columns")
    if row_count > MAX_ROW_COUNT:
        exceeded_limits.append(f"{MAX_ROW_COUNT:,} rows")
    if exceeded_limits:
        raise InputError(
            f"{file_name}: a sheet holds at most {exceeded_limits[0]}. Write a .csv or .parquet file instead."
        )


def write_workbook(chunks: Iterable[pa.Table], schema: pa.Schema, path: Path) -> None:
    """Write `chunks` as one sheet, under a header row. A temporary file is written beside `path`."""
    check_sheet_limits(path.name, schema.empty_table(), 0)
    sheet_path, row_count = path.with_suffix(".xml"), 0
    with zipfile.ZipFile(_build_empty_workbook(schema)) as template:
        members = {name: template.read(name) for name in template.namelist()}
    # The dimension is optional, and is not known until the last row.
    prologue, epilogue = re.sub(rb"<dimension [^>]*>", b"", members.pop(_SHEET_MEMBER)).split(b"<sheetData/>")
    with sheet_path.open("wb") as sheet:
        sheet.write(prologue + b"<sheetData>")
        sheet.write(_format_rows(pa.table([[name] for name in schema.names], schema.names), 1))
        for chunk in chunks:
            check_sheet_limits(path.name, chunk, row_count + chunk.num_rows)
            sheet.write(_format_rows(chunk, row_count + 2))
            row_count += chunk.num_rows
        sheet.write(b"</sheetData>" + epilogue)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=2) as workbook:
        for name, content in members.items():
            workbook.writestr(name, content)
        workbook.write(sheet_path, _SHEET_MEMBER)


def _build_empty_workbook(schema: pa.Schema) -> io.BytesIO:
    """Return a workbook with the column widths, a frozen header, and the date format as style 1."""
    import xlsxwriter

    with xlsxwriter.Workbook(buffer := io.BytesIO(), {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        date_format = workbook.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})
        for index, field in enumerate(schema):
            if _is_date_type(field.type):
                sheet.set_column(index, index, 20, date_format)
            else:
                sheet.set_column(index, index, 60 if field.name == "text" else 14)
    return buffer


def _is_date_type(column_type: pa.DataType) -> bool:
    return pa.types.is_timestamp(column_type) or pa.types.is_date(column_type)


def _format_rows(chunk: pa.Table, first_row_number: int) -> bytes:
    """Return the `<row>` elements of `chunk`, without the cells that are null or empty."""
    from xlsxwriter.utility import xl_col_to_name

    row_numbers = pa.array(range(first_row_number, first_row_number + chunk.num_rows), pa.int64()).cast(_TEXT)
    cells = [
        _concatenate(f'<c r="{xl_col_to_name(index)}', row_numbers, '"', _format_cells(column)).fill_null("")
        for index, column in enumerate(chunk.columns)
    ]
    return b"".join(
        _concatenate('<row r="', row_numbers, '">', *cells, "</row>").cast("large_binary").to_pylist()
    )


def _format_cells(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return what follows the reference in each `<c>` element."""
    if pa.types.is_boolean(column.type):
        return _format_numbers(column.cast(pa.int8()), ' t="b"')
    if _is_date_type(column.type):
        seconds = column.cast(pa.timestamp("s")).cast(pa.int64())
        return _format_numbers(pc.add(pc.divide(seconds, 86_400.0), _UNIX_EPOCH_SERIAL), ' s="1"')
    if pa.types.is_floating(column.type):
        return _format_numbers(column)
    if pa.types.is_integer(column.type):
        exact_mask = pc.less_equal(pc.abs(column.cast(pa.float64(), safe=False)), _MAX_EXACT_INTEGER)
        return pc.if_else(exact_mask, _format_numbers(column), _format_strings(column))
    return _format_strings(column)


def _format_numbers(column: pa.ChunkedArray, attributes: str = "") -> pa.ChunkedArray:
    return _concatenate(f"{attributes}><v>", column.cast(_TEXT), "</v></c>")


def _format_strings(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Format the cells as inline strings, which a spreadsheet never evaluates."""
    column = column.cast(_TEXT)
    column = pc.replace_substring_regex(column, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
    escapes = _MARKUP_ESCAPES
    if pc.any(pc.match_substring_regex(column, f"[{''.join(_INVALID_CHARACTERS)}]")).as_py():
        escapes = escapes | {character: f"_x{ord(character):04X}_" for character in _INVALID_CHARACTERS}
    for character, escape in escapes.items():
        column = pc.replace_substring(column, character, escape)
    column = pc.if_else(pc.equal(column, ""), pa.scalar(None, _TEXT), column)
    return _concatenate(' t="inlineStr"><is><t xml:space="preserve">', column, "</t></is></c>")


def _concatenate(*parts: str | pa.Array | pa.ChunkedArray) -> pa.ChunkedArray:
    """Concatenate the parts element-wise. The result is null where any part is."""
    arguments = [pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*arguments)
