"""Expanding replies that are nested in a cell, as a JSON or Python list, into rows."""

import ast
import json
import re
import warnings
from contextlib import suppress

import pyarrow as pa

from data_builders.io.blocks import ReadLog
from data_builders.io.cells import normalize_header
from data_builders.io.json_records import Json, tabulate_records
from data_builders.posts.headers import is_metadata_header, is_text_header
from data_builders.posts.profile import TableProfile

_REPLIES_HEADER = re.compile("comment|repl[iy]|children|floors|评论|回复|楼中楼")
_LIST_START = re.compile(r"""\[\s*[{'"]""")
_MAX_LITERAL_LENGTH = 1_000_000


def find_reply_columns(profile: TableProfile) -> list[str]:
    """Return the columns that may hold lists of replies. Those that are empty so far are included."""
    return [
        name
        for name in profile.names
        if _REPLIES_HEADER.search(normalize_header(name))
        and not is_metadata_header(name)
        and (
            profile.compute_fraction(name, _LIST_START.match) > 0
            or all(value == "[]" for value in profile.get_sample(name))
        )
    ]


def tabulate_replies(
    cells: pa.Array, parent_ids: list[str | None], log: ReadLog
) -> tuple[pa.Table, list[str | None]]:
    """Return the replies in `cells` as a table, and for each the element of `parent_ids` of its cell."""
    replies: list[Json] = []
    reply_parent_ids: list[str | None] = []
    for cell, parent_id in zip(cells.to_pylist(), parent_ids, strict=True):
        if cell and _LIST_START.match(cell):
            items = _parse_list(cell)
            log.counts["unreadable_replies"] += not items
            replies += items
            reply_parent_ids += [parent_id] * len(items)
    table = tabulate_records(replies, log)
    return (table, reply_parent_ids) if any(map(is_text_header, table.column_names)) else (pa.table({}), [])


def _parse_list(cell: str) -> list[Json]:
    with suppress(ValueError, RecursionError):
        return json.loads(cell, strict=False)
    if len(cell) <= _MAX_LITERAL_LENGTH:  # pandas and `csv` write lists with `repr`.
        with (
            suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError),
            warnings.catch_warnings(action="ignore"),
        ):
            return json.loads(json.dumps(list(ast.literal_eval(cell))))
    return []
