"""Reading posts from files, directories and DataFrames, whole or in chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import pandas as pd
import pyarrow as pa

from data_builders.errors import InputError
from data_builders.io.cells import STRING
from data_builders.io.files import FileListing, Paths, list_files
from data_builders.labels import normalize_labels
from data_builders.posts.options import ReadOptions
from data_builders.posts.read_report import FileReport, ReadReport, build_read_report
from data_builders.posts.relevance import WeakEvidenceError
from data_builders.posts.schema import DERIVED_COLUMNS, Schema
from data_builders.posts.source_reader import SourceReader
from data_builders.posts.text_column import NoTextError


def read_posts(
    paths: Paths | pd.DataFrame,
    text: str | None = None,
    label: str | None = None,
    time: str | None = None,
    place: str | None = None,
    crawled_at: str | date | None = None,
    *,
    parent: str | None = None,
) -> pd.DataFrame:
    """Read posts or comments into one DataFrame, detecting the format and the columns.

    Args:
        paths: A file, a directory, a wildcard pattern, a list of these, or a DataFrame.
        text: The column of texts. Like the other columns, it is detected by default.
        label: The column of labels.
        time: The column of publication times.
        place: The column of IP regions, profile regions or cities.
        crawled_at: When the crawl ran. Without it or a crawl time column, `昨天 23:10` is a missing time.
        parent: The column that identifies the post which each comment belongs to.

    Returns:
        The source columns, `text` ("" where empty) and `source_file`; and, where the source has them,
        `label`, `time`, `province`, `author`, `post_id`, `parent_id` and `repeated` (a parent post that an
        earlier row already holds). `attrs["reading"]` is the `ReadReport`.

    Raises:
        InputError: If a file is missing, corrupt or over a size limit, or if its text column is ambiguous.

    Example:
        >>> posts = read_posts("examples/event_posts.csv")
        >>> posts.attrs["reading"]["columns"]["text"]
        '微博正文'
        >>> str(posts["time"].dt.tz)
        'Asia/Shanghai'
    """
    return PostReader(paths, ReadOptions(text, label, time, place, crawled_at, parent)).read_frame()


class PostReader:
    """Iterates over posts in chunks of bounded size, with the columns of `read_posts` except `label`.

    A chunk has only the columns of its own file, and its source columns are strings. After the last chunk,
    `schema.conform` gives any chunk the columns and types of the whole.

    Args:
        source: Files, directories, wildcard patterns or a DataFrame.
        options: Overrides for column detection and time parsing.
        exclude: Files and directories to skip inside the directories of `source`.
    """

    def __init__(
        self,
        source: Paths | pd.DataFrame,
        options: ReadOptions | None = None,
        *,
        exclude: Iterable[Path] = (),
    ) -> None:
        options = options or ReadOptions()
        self._frame = source if isinstance(source, pd.DataFrame) else None
        self._listing = FileListing() if isinstance(source, pd.DataFrame) else list_files(source, exclude)
        self._options = options if self._frame is None else _apply_frame_defaults(self._frame, options)
        self.files = self._listing.files
        self.schema = Schema()
        self._file_reports: list[FileReport] = []
        self._skip_messages: dict[str, str] = {}
        self._seen_parents: set[str] = set()

    @property
    def read_report(self) -> ReadReport:
        return build_read_report(self._file_reports, self._skip_messages, self._listing.skipped)

    def __iter__(self) -> Iterator[pa.Table]:
        # A label code such as 0 can be interpreted only from its whole column.
        for reader, chunks in self._iterate_sources(derives_labels=False):
            for chunk in chunks:
                self.schema.update(chunk, reader.mapped_names)
                yield chunk

    def read_frame(self) -> pd.DataFrame:
        """Return all posts, as `read_posts` does."""
        tables = []
        for reader, chunk_iterator in self._iterate_sources(derives_labels=True):
            if chunks := list(chunk_iterator):
                tables.append(_normalize_label_column(pa.concat_tables(chunks, promote_options="default")))
                self.schema.update(tables[-1], reader.mapped_names)
        table = self.schema.conform(pa.concat_tables(tables, promote_options="default"))
        nullable_integers = [
            name for name in table.column_names if table[name].type == pa.int64() and table[name].null_count
        ]
        posts = table.to_pandas().astype(dict.fromkeys(nullable_integers, "Int64"))
        posts.attrs["reading"] = self.read_report
        return posts if self._frame is None else _restore_frame(posts, self._frame)

    def _iterate_sources(self, derives_labels: bool) -> Iterator[tuple[SourceReader, Iterator[pa.Table]]]:
        """Yield each source's reader and chunks. The chunks must be consumed before the next source."""
        fallback_files: list[Path] = []

        def open_source(
            source: Path | pd.DataFrame, is_explicit: bool, checks_relevance: bool = False
        ) -> tuple[SourceReader, Iterator[pa.Table]]:
            reader = SourceReader(
                source,
                self._options,
                self._seen_parents,
                derives_labels=derives_labels,
                checks_relevance=checks_relevance,
            )
            return reader, self._read_chunks(reader, source, is_explicit, fallback_files)

        if self._frame is not None:
            yield open_source(self._frame, True)
        for path, is_explicit in self.files.items():
            yield open_source(path, is_explicit, checks_relevance=not is_explicit)
        for path in [] if self._file_reports else fallback_files:
            del self._skip_messages[str(path)]
            yield open_source(path, False)
        if not self._file_reports:
            raise InputError(next(iter(self._skip_messages.values())))

    def _read_chunks(
        self, reader: SourceReader, source: Path | pd.DataFrame, is_explicit: bool, fallback_files: list[Path]
    ) -> Iterator[pa.Table]:
        name = str(source) if isinstance(source, Path) else "DataFrame"
        try:
            yield from reader
        except NoTextError as error:
            if is_explicit or reader.row_count:
                raise
            self._skip_messages[name] = str(error)  # Crawlers save lists of users beside their posts.
            if isinstance(error, WeakEvidenceError):
                fallback_files.append(Path(name))
        else:
            if reader.row_count:
                self._file_reports.append(reader.build_report())
            else:
                self._skip_messages[name] = (
                    f"{name}: no posts in this table. Check that it was saved in full."
                )


def _normalize_label_column(table: pa.Table) -> pa.Table:
    """Normalize the labels of one file. The code 0 has different meanings in different files."""
    if "label" not in table.column_names:
        return table
    labels = pa.array(normalize_labels(table["label"].to_pandas()), STRING)
    return table.set_column(table.column_names.index("label"), "label", labels)


def _apply_frame_defaults(frame: pd.DataFrame, options: ReadOptions) -> ReadOptions:
    """Prefer the columns that have the names of derived columns, since the caller chose those names."""
    if "text" not in frame.columns or options.text not in (None, "text"):
        return options

    def get_default(name: str) -> str | None:
        return name if name in frame.columns else None

    return replace(
        options,
        text="text",
        time=options.time or get_default("time"),
        place=options.place or get_default("province"),
        parent=options.parent or get_default("parent_id"),
    )


def _restore_frame(posts: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """Give the source columns of `posts` their dtypes in `frame`, and keep an earlier `ReadReport`."""
    read_report = frame.attrs.get("reading", posts.attrs.pop("reading"))
    if len(posts) == len(frame) and frame.columns.is_unique:
        frame = frame.copy(deep=False)
        frame.attrs = {}
        for name in frame.columns.intersection(posts.columns).difference(DERIVED_COLUMNS):
            posts[name] = frame[name].array
        posts.index = frame.index if not any(frame.index.names) else posts.index
    posts.attrs["reading"] = read_report
    return posts
