"""Reading JSON and JSON Lines as tables of strings."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain

import pyarrow as pa

from data_builders.errors import InputError
from data_builders.io.blocks import BATCH_ROWS, Block, ReadLog, TableHints, check_block_size
from data_builders.io.cells import convert_to_strings, is_id_header

type Json = dict[str, Json] | list[Json] | str | float | None

_MAX_NESTING = 3
_NEXT_VALUE = re.compile(r"[^\s,\ufeff]")
_ID_LIKE = re.compile(r"\d[^ \d]*\d[^ \d]*\d")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)


def read_json_blocks(batches: Iterator[list[str]], hints: TableHints, log: ReadLog) -> Iterator[Block]:
    """Yield the records in any sequence of JSON values: one document, or one value per line."""
    names: dict[str, None] = {}
    for records in _parse_records(batches, hints, log):
        for batch in batched(records, BATCH_ROWS, strict=False):
            table = tabulate_records(batch, log, names)
            names = dict.fromkeys(table.column_names)
            yield Block(table)


def tabulate_records(records: Sequence[Json], log: ReadLog, names: Iterable[str] = ()) -> pa.Table:
    """Return a table with the columns `names`, and one for each other key. Nested keys become `a.b`."""
    rows = list(map(_flatten_record, records))
    all_names = dict.fromkeys(chain(names, *rows))
    check_block_size(len(rows), len(all_names), log)
    return pa.table(
        [convert_to_strings(row.get(name) for row in rows) for name in all_names],
        convert_to_strings(all_names).to_pylist(),
    )


def _parse_records(batches: Iterator[list[str]], hints: TableHints, log: ReadLog) -> Iterator[list[Json]]:
    buffer, line_offset, retry_length = "", 0, 0
    for lines in chain(batches, [None]):
        buffer += "".join(lines or [])
        if lines and len(buffer) < retry_length:
            continue
        records: list[Json] = []
        offset = 0
        try:
            while match := _NEXT_VALUE.search(buffer, offset):
                value, offset = _DECODER.raw_decode(buffer, match.start())
                records += _extract_records(value, hints)
        except json.JSONDecodeError as error:
            if lines is None or buffer[error.pos :].strip():
                raise InputError(
                    f"{log.source_name}: line {line_offset + error.lineno} is not valid JSON ({error.msg}). "
                    "Repair or delete it; an interrupted write often leaves a partial line."
                ) from None
        except RecursionError, ValueError:
            raise InputError(
                f"{log.source_name}: this JSON is not a list of records. Save one object per line."
            ) from None
        line_offset += buffer.count("\n", 0, offset)
        buffer = buffer[offset:]
        retry_length = 4 * len(buffer)  # Avoids parsing one long document again after every batch.
        yield records


def _extract_records(value: Json, hints: TableHints) -> list[Json]:
    """Return the records that `value` is or contains, as in `{"user": {...}, "items": [...]}`."""
    if isinstance(value, list):
        return [record for item in value for record in _extract_records(_convert_row(item), hints)]
    if not isinstance(value, dict):
        return [] if value is None else [{"text": value}]
    if _has_text(value, hints):
        return [value]
    if records := _collect_record_lists(value, hints):
        return [value] if hints.is_record(value) else records
    if records := _transpose_columns(value, hints):
        return records
    if _is_frequency_table(value, hints):
        return []
    if len(value) == 1 and isinstance(content := next(iter(value.values())), list | dict):
        return _extract_records(content, hints)
    return [value]


def _has_text(record: dict[str, Json], hints: TableHints) -> bool:
    return any(
        isinstance(value, str) and (hints.is_text_header(key) or hints.is_expected_header(key))
        for key, value in record.items()
    )


def _is_frequency_table(value: dict[str, Json], hints: TableHints) -> bool:
    """Return whether `value` maps words to counts, so that its keys are not column names."""
    has_text_key = "text" in value or hints.expected_header in value
    return len(value) > 1 and not has_text_key and all(isinstance(item, int) for item in value.values())


def _collect_record_lists(wrapper: dict[str, Json], hints: TableHints) -> list[Json]:
    """Concatenate all lists of records with a text in `wrapper`. Each record inherits the wrapper's ids."""
    ids: dict[str, Json] = {
        "parent_id" if key == "id" else key: value
        for key, value in wrapper.items()
        if isinstance(value, str | int) and is_id_header(key)
    }
    records: list[Json] = []
    for value in wrapper.values():
        if isinstance(value, dict) and not _has_text(value, hints):
            records += _collect_record_lists(value, hints)
        first = value[0] if isinstance(value, list) and value else None
        if (
            isinstance(value, list)
            and isinstance(first, dict)
            and any(map(hints.is_main_header, _flatten_record(first)))
        ):
            records += [record | (ids | record) if isinstance(record, dict) else record for record in value]
    return records


def _convert_row(item: Json) -> Json:
    """Convert a list of scalars, which inside another list is one row, to a record."""
    if isinstance(item, list) and not any(isinstance(cell, dict) for cell in item):
        return {f"column_{number}": cell for number, cell in enumerate(item, 1)}
    return item


def _transpose_columns(value: dict[str, Json], hints: TableHints) -> list[Json]:
    """Return the rows of `{"text": [...]}` or of pandas' default `{"text": {"0": ...}}`, if any."""
    columns = {
        name: {str(index): cell for index, cell in enumerate(column)} if isinstance(column, list) else column
        for name, column in value.items()
        if isinstance(column, list | dict)
    }
    if len(columns) < len(value) or not any(map(hints.is_main_header, columns)):
        return []
    keys = next(iter(columns.values())).keys()
    if any(column.keys() != keys for column in columns.values()) or not all(map(str.isdigit, keys)):
        return []
    return [{name: column[key] for name, column in columns.items()} for key in keys]


def _flatten_record(record: Json, prefix: str = "") -> dict[str, Json]:
    if not isinstance(record, dict):
        return {"text": record}
    flattened: dict[str, Json] = {}
    for key, value in record.items():
        # An object keyed by ids stays in one cell, since each key would be a new column.
        has_fields = isinstance(value, dict) and value and not _ID_LIKE.search(" ".join(value))
        if has_fields and prefix.count(".") < _MAX_NESTING:
            flattened |= _flatten_record(value, f"{prefix}{key}.")
        else:
            flattened[prefix + key] = value
    return flattened
