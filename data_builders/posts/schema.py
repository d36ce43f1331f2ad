"""One set of columns and types for chunks that come from different files."""

import re
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from data_builders.io.cells import is_id_header

DERIVED_COLUMNS = (
    "text",
    "label",
    "time",
    "province",
    "author",
    "post_id",
    "parent_id",
    "repeated",
    "source_file",
)
ORIGINAL_SUFFIX = "_original"  # Appended to a source column whose name a derived column needs.

# A value with a leading zero, or as long as a phone number, is a code and stays a string.
_INTEGER = r"(0|-?[1-9]\d{0,9})"
_TYPE_PATTERNS = {
    pa.int64(): f"^{_INTEGER}$",
    pa.float64(): rf"^({_INTEGER}|-0)(\.\d+)?(e-\d+)?$",
    pa.bool_(): "^(True|False|true|false)$",
}


class Schema:
    """Accumulates the columns of all chunks, and infers which source columns are numeric or boolean."""

    def __init__(self) -> None:
        self._types: dict[str, pa.DataType] = {}
        self._candidate_types: dict[str, list[pa.DataType]] = {}
        self._string_names = {
            "sentiment",
            *DERIVED_COLUMNS,
            *(name + ORIGINAL_SUFFIX for name in DERIVED_COLUMNS),
        }
        self._distinct_originals: set[str] = set()

    def update(self, chunk: pa.Table, string_names: Iterable[str]) -> None:
        """Add the columns of `chunk`. Those in `string_names` are never converted."""
        self._string_names.update(string_names)
        for name, column in zip(chunk.column_names, chunk.columns, strict=True):
            self._types.setdefault(name, column.type)
            if name in self._string_names or is_id_header(name):
                self._candidate_types[name] = []
            elif column.null_count < len(column) and (
                dtypes := self._candidate_types.get(name, list(_TYPE_PATTERNS))
            ):
                self._candidate_types[name] = _filter_matching_types(column, dtypes)
            derived_name = name.removesuffix(ORIGINAL_SUFFIX)
            if (
                derived_name != name
                and derived_name in DERIVED_COLUMNS
                and not _equals_derived(column, chunk, derived_name)
            ):
                self._distinct_originals.add(name)

    @property
    def names(self) -> list[str]:
        """The source columns, then the derived ones. A derived column replaces an equal source column."""
        replacements = {
            name + ORIGINAL_SUFFIX: name
            for name in DERIVED_COLUMNS
            if name + ORIGINAL_SUFFIX not in self._distinct_originals
        }
        source_names = [replacements.get(name, name) for name in self._types if name not in DERIVED_COLUMNS]
        return source_names + [
            name for name in DERIVED_COLUMNS if name in self._types and name not in source_names
        ]

    def conform(self, chunk: pa.Table, cast_dtypes: bool = True) -> pa.Table:
        """Return `chunk` with all columns, and with their inferred types if `cast_dtypes`."""
        present_names, columns = set(chunk.column_names), {}
        for name in self.names:
            column = chunk[name] if name in present_names else pa.nulls(chunk.num_rows, self._types[name])
            if name == "repeated":
                column = column.fill_null(False)
            dtypes = self._candidate_types.get(name)
            columns[name] = column.cast(dtypes[0]) if cast_dtypes and dtypes else column
        return pa.table(columns)


def _filter_matching_types(column: pa.ChunkedArray, dtypes: list[pa.DataType]) -> list[pa.DataType]:
    first_value = pc.first(column).as_py()  # It rules out most types without a scan of the column.
    dtypes = [dtype for dtype in dtypes if re.match(_TYPE_PATTERNS[dtype], first_value)]
    values = column.unique() if dtypes else column
    return [
        dtype for dtype in dtypes if pc.all(pc.match_substring_regex(values, _TYPE_PATTERNS[dtype])).as_py()
    ]


def _equals_derived(source: pa.ChunkedArray, chunk: pa.Table, derived_name: str) -> bool:
    if derived_name not in chunk.column_names or chunk[derived_name].type != source.type:
        return False
    return pc.utf8_trim_whitespace(source).fill_null("").equals(chunk[derived_name].fill_null(""))
