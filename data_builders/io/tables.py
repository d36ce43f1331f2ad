"""Reading a file of any supported format, or a DataFrame, as blocks of strings."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_builders.errors import InputError
from data_builders.io.blocks import BATCH_ROWS, Block, ReadLog, TableHints
from data_builders.io.cells import FORMULA_PREFIX, STRING, convert_to_strings, make_column_names
from data_builders.io.decoding import read_line_batches
from data_builders.io.delimited import split_rows
from data_builders.io.files import JSON_SUFFIXES, WORKBOOK_SUFFIXES, get_format_suffix
from data_builders.io.grid import build_blocks
from data_builders.io.json_records import read_json_blocks
from data_builders.io.workbooks import WORKBOOK_SIGNATURES, read_workbook_blocks

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"')
_ESCAPED_FORMULA = f"^'({FORMULA_PREFIX})"


def read_blocks(source: Path | pd.DataFrame, hints: TableHints, log: ReadLog) -> Iterator[Block]:
    """Yield the rows of `source` in blocks, and record in `log` how they were read.

    Raises:
        InputError: If the file is corrupt or exceeds a size limit.
    """
    if isinstance(source, pd.DataFrame):
        yield Block(_convert_frame(source))
    elif not source.is_file():
        raise InputError(f"{source}: not a regular file. Save the data to a file first.")
    elif source.suffix.lower() == ".parquet":
        yield from _read_parquet_blocks(source)
    elif is_workbook(source):
        yield from read_workbook_blocks(source, hints, log)
    else:
        yield from _read_text_blocks(source, hints, log)


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in WORKBOOK_SUFFIXES or file.read(4) in WORKBOOK_SIGNATURES


def _read_text_blocks(path: Path, hints: TableHints, log: ReadLog) -> Iterator[Block]:
    suffix, batches = get_format_suffix(path), read_line_batches(path, log)
    first_batch = next(batches, [])
    batches = chain([first_batch], batches)
    if suffix in JSON_SUFFIXES or _JSON_START.match("".join(first_batch[:5])):
        yield from read_json_blocks(batches, hints, log)
        return
    for block in build_blocks(split_rows(batches, suffix, hints, log), hints, log):
        yield block._replace(table=_unescape_formulas(block.table)) if suffix == ".csv" else block


def _unescape_formulas(table: pa.Table) -> pa.Table:
    """Remove the apostrophe that keeps a spreadsheet from evaluating a CSV cell."""
    columns = [
        pc.replace_substring_regex(column, _ESCAPED_FORMULA, r"\1")
        if pc.any(pc.starts_with(column, "'")).as_py()
        else column
        for column in table.columns
    ]
    return pa.table(
        columns, make_column_names(re.sub(_ESCAPED_FORMULA, r"\1", name) for name in table.column_names)
    )


def _read_parquet_blocks(path: Path) -> Iterator[Block]:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(BATCH_ROWS):
                table = pa.Table.from_batches([batch]).flatten()
                columns = [
                    convert_to_strings(column.to_pylist())
                    if pa.types.is_nested(column.type)
                    else column.cast(STRING)
                    for column in table.columns
                ]
                yield Block(pa.table(columns, make_column_names(table.column_names)))
    except (pa.ArrowException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{path}: cannot be read as Parquet ({cause}). Export it again.") from None


def _convert_frame(frame: pd.DataFrame) -> pa.Table:
    """Convert the columns of `frame`, after the named levels of its index, to strings."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    columns = [(name, frame.index.get_level_values(name).to_series()) for name in levels]
    frame = frame.copy(deep=False)
    frame.attrs = {}  # pandas deep-copies them for every column.
    columns += frame.items()
    return pa.table(
        [_convert_series(column) for _, column in columns],
        make_column_names(str(name) for name, _ in columns),
    )


def _convert_series(column: pd.Series) -> pa.Array:
    if pd.api.types.is_datetime64_any_dtype(column):
        # Times without a zone are Beijing time throughout the project.
        local_times = column.dt.tz_convert("Asia/Shanghai").dt.tz_localize(None) if column.dt.tz else column
        return pa.array(local_times).cast(pa.timestamp("s"), safe=False).cast(STRING)
    if column.dtype == object:
        return convert_to_strings(column.where(column.notna(), None))
    return pa.array(column.astype("str"), STRING)
