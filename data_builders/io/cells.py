"""Operations on cells and headers that every table format shares."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

HEADER_CACHE_SIZE = 1 << 16  # Enough for the first rows of the widest table.
STRING = pa.large_string()
NULL = pa.scalar(None, STRING)
# The start of a cell that a spreadsheet evaluates as a formula. In a CSV file, an apostrophe escapes it.
FORMULA_PREFIX = r"'*[\t\r\n ]*[-=+@]"


@lru_cache(maxsize=HEADER_CACHE_SIZE)
def normalize_header(name: str) -> str:
    """Return `name` without differences of case, character width, whitespace and punctuation."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()


@lru_cache(maxsize=HEADER_CACHE_SIZE)
def is_id_header(name: str) -> bool:
    """Return whether the column `name` holds identifiers, which stay strings even if they are numeric."""
    return re.search(r"(ids?|idstr|编号|账号|code)\d?$", normalize_header(name)) is not None


def make_unique_name(name: str, existing_names: Container[str]) -> str:
    """Return `name`, or the first of `name_2`, `name_3` and so on that is not in `existing_names`."""
    candidate, number = name, 1
    while candidate in existing_names:
        number += 1
        candidate = f"{name}_{number}"
    return candidate


def make_column_names(header: Iterable[str]) -> list[str]:
    """Return a unique name for each header cell. A blank cell is named `column_N`."""
    names: dict[str, None] = {}
    counts: Counter[str] = Counter()
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.replace("\ufeff", "").split()) or f"column_{number}"
        counts[name] += 1
        names[make_unique_name(name if counts[name] == 1 else f"{name}_{counts[name]}", names)] = None
    return list(names)


def convert_to_strings(values: Iterable[object]) -> pa.Array:
    """Return `values` as a string array, with lists and dicts serialized as JSON."""
    cells = [value if value is None or isinstance(value, str) else _serialize(value) for value in values]
    try:
        return pa.array(cells, STRING)
    except UnicodeEncodeError:  # A lone surrogate, left where a text was truncated inside an emoji.
        return pa.array(
            [cell and cell.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for cell in cells],
            STRING,
        )


def _serialize(value: object) -> str:
    if isinstance(value, list | tuple | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def get_array(table: pa.Table, name: str) -> pa.Array:
    """Return the column `name` as one array, without a copy if it has a single chunk."""
    column = table[name]
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def map_distinct(values: pa.Array, function: Callable[[str], str | None]) -> pa.Array:
    """Map `function` over the non-null `values`, calling it once per distinct value."""
    encoded = values.dictionary_encode()
    return pa.array(map(function, encoded.dictionary.to_pylist()), STRING).take(encoded.indices)


def replace_blank_with_null(column: pa.Array) -> pa.Array:
    blank_mask = pc.equal(column, pa.scalar("", STRING))
    return pc.if_else(blank_mask, NULL, column) if pc.any(blank_mask).as_py() else column


def strip_cells(table: pa.Table) -> pa.Table:
    """Return `table` without leading and trailing whitespace, and with null for blank cells."""
    columns = [replace_blank_with_null(pc.utf8_trim_whitespace(column)) for column in table.columns]
    return pa.table(columns, table.column_names)
