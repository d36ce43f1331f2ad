"""Writing tables atomically as CSV, xlsx, JSON Lines or Parquet, with text cells that stay text."""

import csv
import io
import json
import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_builders.atomic import replacing
from data_builders.errors import InputError
from data_builders.io.cells import FORMULA_PREFIX
from data_builders.io.xlsx_writing import check_sheet_limits, is_string_type, write_workbook

_CHUNK_ROW_COUNT = 10_000


def write_table(frame: pd.DataFrame, path: str | os.PathLike[str]) -> Path:
    """Write `frame`, without its index, in the format that the suffix of `path` names."""
    mixed = [name for name, column in frame.items() if pd.api.types.infer_dtype(column).startswith("mixed")]
    frame = frame.astype(dict.fromkeys(mixed, "str")).rename(columns=str)
    frame.attrs = {}
    table = pa.Table.from_pandas(frame, preserve_index=False)
    check_format_limits(path, table, table.num_rows)
    offsets = range(0, table.num_rows or 1, _CHUNK_ROW_COUNT)
    return write_chunks((table.slice(offset, _CHUNK_ROW_COUNT) for offset in offsets), path)


def write_chunks(chunks: Iterable[pa.Table], path: str | os.PathLike[str]) -> Path:
    """Write one or more tables with the same schema as one file, holding one in memory at a time."""
    path = Path(path).expanduser()
    check_table_format(path)
    chunks = iter(chunks)
    first_chunk = next(chunks)
    with replacing(path) as temporary_path:
        _WRITERS[path.suffix.lower()](chain([first_chunk], chunks), first_chunk.schema, temporary_path)
    return path


def check_table_format(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` unless the suffix of `path` names a format that can be written."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: unsupported output format. End the file name in {', '.join(_WRITERS)}.")


def check_format_limits(path: str | os.PathLike[str], chunk: pa.Table, row_count: int) -> None:
    """Raise `InputError` if the format of `path` cannot hold `chunk`, or `row_count` rows in all."""
    if Path(path).suffix.lower() == ".xlsx":
        check_sheet_limits(Path(path).name, chunk, row_count)


def _simplify_column(column: pa.ChunkedArray, keep_time_zone: bool) -> pa.ChunkedArray:
    column_type = column.type
    if pa.types.is_dictionary(column_type):
        return _simplify_column(column.cast(column_type.value_type), keep_time_zone)
    if pa.types.is_timestamp(column_type):
        column = column.cast(pa.timestamp("s", column_type.tz), safe=False)
        return column if keep_time_zone else pc.local_timestamp(column)
    if pa.types.is_floating(column_type):
        column = pc.if_else(pc.is_finite(column), column, pa.scalar(None, column_type))
        # Widened through its decimal form, so that the float32 0.9 does not become 0.8999999761581421.
        return column.cast(pa.string()).cast(pa.float64()) if column_type == pa.float32() else column
    return column


def _simplify_types(table: pa.Table, keep_time_zone: bool = False) -> pa.Table:
    """Convert the columns to the few types that spreadsheets and JSON have."""
    columns = [_simplify_column(column, keep_time_zone) for column in table.columns]
    return pa.table(columns, table.column_names)


def _escape_formulas(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Prefix an apostrophe to each cell that a spreadsheet would evaluate. The reader removes it again."""
    if not is_string_type(column.type):
        return column
    formula_mask = pc.match_substring_regex(column, f"^{FORMULA_PREFIX}")
    if not pc.any(formula_mask).as_py():
        return column
    formula_mask = pc.and_not(formula_mask, pc.match_substring_regex(column, r"^-\d+(\.\d+)?$"))
    apostrophe, empty = pa.scalar("'", column.type), pa.scalar("", column.type)
    return pc.binary_join_element_wise(pc.if_else(formula_mask, apostrophe, empty), column, empty)


def _write_csv(chunks: Iterator[pa.Table], schema: pa.Schema, path: Path) -> None:
    import pyarrow.csv

    header = io.StringIO()
    names = _escape_formulas(pa.chunked_array([schema.names], pa.string())).to_pylist()
    csv.writer(header, lineterminator="\n").writerow(names)
    with path.open("wb") as file:
        file.write(header.getvalue().encode("utf-8-sig"))  # Without the BOM, Excel assumes a legacy encoding.
        for chunk in map(_simplify_types, chunks):
            table = pa.table([_escape_formulas(column) for column in chunk.columns], schema.names)
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False))


def _write_jsonl(chunks: Iterator[pa.Table], schema: pa.Schema, path: Path) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=lambda value: value.isoformat()).encode
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for chunk in chunks:
            rows = _simplify_types(chunk, keep_time_zone=True).to_pylist()
            file.writelines(encode(row) + "\n" for row in rows)


def _write_parquet(chunks: Iterator[pa.Table], schema: pa.Schema, path: Path) -> None:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetWriter(path, schema) as writer:
        for chunk in chunks:
            writer.write_table(chunk)


def _write_xlsx(chunks: Iterator[pa.Table], schema: pa.Schema, path: Path) -> None:
    write_workbook(map(_simplify_types, chunks), schema, path)


_WRITERS: dict[str, Callable[[Iterator[pa.Table], pa.Schema, Path], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_xlsx,
    ".jsonl": _write_jsonl,
    ".parquet": _write_parquet,
}
