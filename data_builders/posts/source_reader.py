"""Reading one file or DataFrame as chunks that have the derived columns."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_builders.io.blocks import Block, ReadLog
from data_builders.io.cells import (
    STRING,
    get_array,
    is_id_header,
    make_unique_name,
    map_distinct,
    replace_blank_with_null,
    strip_cells,
)
from data_builders.io.tables import read_blocks
from data_builders.posts.columns import ColumnMapping, choose_columns, has_canonical_schema
from data_builders.posts.derive import ColumnDeriver, compute_text_digest
from data_builders.posts.headers import classify_header
from data_builders.posts.hints import build_table_hints
from data_builders.posts.options import ReadOptions
from data_builders.posts.profile import TableProfile
from data_builders.posts.read_report import FileReport, build_file_report
from data_builders.posts.relevance import check_not_printout, check_relevance, rank_sheet
from data_builders.posts.replies import find_reply_columns, tabulate_replies
from data_builders.posts.schema import DERIVED_COLUMNS, ORIGINAL_SUFFIX
from data_builders.posts.text_column import list_text_columns
from data_builders.posts.texts import count_truncated
from data_builders.posts.times import TimeParser
from data_builders.posts.values import is_sentence

_MAX_REPLY_DEPTH = 20


@dataclass(frozen=True)
class _TablePlan:
    """How the tables with one set of columns are read."""

    mapping: ColumnMapping
    is_canonical: bool
    reply_columns: list[str]


class SourceReader:
    """Iterates over the chunks of one source, after which `build_report` says how it was read.

    Args:
        source: A file or a DataFrame.
        options: The user's overrides.
        seen_parents: See `ColumnDeriver`.
        derives_labels: Whether to add the column `label`.
        checks_relevance: Whether to raise `WeakEvidenceError` for a file that may not hold a crawl's posts.
    """

    def __init__(
        self,
        source: Path | pd.DataFrame,
        options: ReadOptions,
        seen_parents: set[str],
        *,
        derives_labels: bool,
        checks_relevance: bool = False,
    ) -> None:
        self.row_count = 0
        self.columns: dict[str, str] = {}  # The source column of each role.
        self.mapped_names: set[str] = set()
        self._source, self._options = source, options
        self._derives_labels, self._checks_relevance = derives_labels, checks_relevance
        self._path = str(source).encode(errors="replace").decode() if isinstance(source, Path) else ""
        self._log = ReadLog(self._path or "DataFrame")
        self._time_parser = TimeParser(options.crawled_at)
        self._deriver = ColumnDeriver(self._time_parser, self._log.counts, seen_parents, options.repair_texts)
        self._plans: dict[tuple[str, ...], _TablePlan] = {}
        self._region: str | None = None
        self._inferred_columns: dict[str, str] = {}
        self._unread_columns: dict[str, None] = {}

    def __iter__(self) -> Iterator[pa.Table]:
        options = self._options
        hints = replace(
            build_table_hints(options.text), rank_sheet=lambda block: rank_sheet(block, options.text)
        )
        for block in read_blocks(self._source, hints, self._log):
            if not block.table.num_rows:
                continue
            cells, names = strip_cells(block.table), tuple(block.table.column_names)
            if names not in self._plans:
                self._plans[names] = self._plan_table(Block(cells, block.has_header))
            yield from self._build_chunks(block.table, cells, self._plans[names])

    def build_report(self) -> FileReport:
        report = build_file_report(self._log, self._time_parser)
        report.update(
            {
                "rows": self.row_count,
                "columns": self.columns,
                "region": self._region,
                "inferred_columns": self._inferred_columns,
                "unread_columns": list(self._unread_columns),
            }
        )
        return report

    def _plan_table(self, block: Block) -> _TablePlan:
        profile, options = TableProfile(block.table, block.has_header, self._log.source_name), self._options
        check_not_printout(profile)
        mapping = choose_columns(profile, options)
        if self._checks_relevance and not self.row_count:
            check_relevance(profile, mapping, options)
        columns = {role: name for role, name in asdict(mapping).items() if name}
        self._region = columns.pop("region", self._region)
        self.columns = columns | self.columns
        self.mapped_names.update(name for role, name in columns.items() if role != "likes")
        if has_canonical_schema(profile.names) and mapping.text == "text":
            return _TablePlan(mapping, True, [])
        names = {
            "text": mapping.text,
            "time": mapping.time,
            "place": mapping.place,
            "parent": mapping.parent_id,
        }
        for option, name in names.items():
            is_detected = name and block.has_header and not getattr(options, option)
            if (
                name
                and is_detected
                and not classify_header(name)
                and len(profile.names) > 1 + bool(mapping.label)
            ):
                self._inferred_columns[option] = name
        for name in profile.list_columns("reply"):
            if name != mapping.text and profile.compute_fraction(name, is_sentence):
                self._unread_columns[name] = None
        return _TablePlan(mapping, False, find_reply_columns(profile))

    def _build_chunks(
        self,
        source: pa.Table,
        cells: pa.Table,
        plan: _TablePlan,
        parent_ids: list[str | None] | None = None,
        depth: int = 0,
    ) -> Iterator[pa.Table]:
        """Yield the chunk for `source`, whose stripped form is `cells`, then those of its nested replies."""
        derived = self._deriver.derive_columns(cells, plan.mapping, plan.is_canonical)
        if parent_ids is not None:
            derived["parent_id"] = pa.array(parent_ids, STRING)
        if not self._derives_labels:
            derived.pop("label", None)
        paths = pa.repeat(pa.scalar(self._path, STRING), source.num_rows)
        derived["source_file"] = cells["source_file"].fill_null(self._path) if plan.is_canonical else paths
        self.row_count += source.num_rows
        self._log.counts["truncated"] += count_truncated(derived["text"])
        yield pa.table(self._select_source_columns(source, cells, derived, plan.is_canonical) | derived)
        for name in plan.reply_columns if depth < _MAX_REPLY_DEPTH else []:
            if cells[name].null_count < cells.num_rows:
                replies, reply_parent_ids = tabulate_replies(
                    get_array(cells, name), _list_thread_ids(derived), self._log
                )
                if reply_parent_ids:
                    yield from self._build_reply_chunks(replies, reply_parent_ids, depth + 1)
                elif pc.any(pc.not_equal(cells[name], "[]")).as_py():
                    self._unread_columns[name] = None

    def _build_reply_chunks(
        self, replies: pa.Table, parent_ids: list[str | None], depth: int
    ) -> Iterator[pa.Table]:
        cells = strip_cells(replies)
        profile = TableProfile(cells, True, self._log.source_name)
        mapping = choose_columns(profile, ReadOptions(text=list_text_columns(profile)[0]))
        mapping.parent_id = mapping.repeated = None
        self._log.counts["nested_reply"] += replies.num_rows
        plan = _TablePlan(mapping, False, find_reply_columns(profile))
        return self._build_chunks(replies, cells, plan, parent_ids, depth)

    def _select_source_columns(
        self, source: pa.Table, cells: pa.Table, derived: dict[str, pa.Array], is_canonical: bool
    ) -> dict[str, pa.Array]:
        """Return the source columns, renamed where a derived column needs their name."""
        columns = {}
        for name in source.column_names:
            column = cells[name] if is_id_header(name) else replace_blank_with_null(source[name])
            if name not in DERIVED_COLUMNS or (name == "label" and not self._derives_labels):
                columns[name] = column
            elif name == "label" or not (
                is_canonical and name in derived and _is_lossless(cells[name], derived[name])
            ):
                columns[make_unique_name(name + ORIGINAL_SUFFIX, source.column_names)] = column
        return columns


def _list_thread_ids(derived: dict[str, pa.Array]) -> list[str | None]:
    """Return the `parent_id` for each row's replies: the row's `parent_id`, `post_id` or text digest."""
    ids = [derived[name] for name in ("parent_id", "post_id") if name in derived]
    return pc.coalesce(*ids, map_distinct(derived["text"], compute_text_digest)).to_pylist()


def _is_lossless(source: pa.ChunkedArray, derived: pa.Array) -> bool:
    """Return whether `derived` holds everything in `source`, a derived column that was written to a file."""
    if source.type != derived.type:
        return source.null_count >= derived.null_count
    return pc.all(pc.equal(source, derived), min_count=0).as_py()
