"""The report of how files were read, with the warnings for the user. It can be serialized as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NotRequired, TypedDict

from data_builders.io.blocks import ReadLog
from data_builders.posts.times import AMBIGUOUS, NEEDS_CRAWLED_AT, UNREADABLE, TimeParser

_DROP_REASONS = ("blank", "title", "repeated_header", "total")
_REPAIRS = (
    *(
        "author_prefix",
        "html",
        "reposted_text",
        "follow_up",
        "nested_reply",
        "unreadable_replies",
        "rounded_id",
    ),
    *("unquoted_separator", "stray_quote", "joined_lines", "extra_cells", "missing_header"),
)
_TIME_WARNINGS = {
    NEEDS_CRAWLED_AT: "are relative or have no year. Set the time of the crawl, as in "
    '--crawled-at "2022-11-20 12:00"',
    AMBIGUOUS: "could have the day or the month first. Save them as year-month-day",
    UNREADABLE: "are not dates. Save them as year-month-day, or set --time to another column",
}
_REPAIR_WARNINGS = {
    "extra_cells": "rows have more cells than their header, so their columns may be shifted. "
    "The extra cells are kept as column_N",
    "missing_header": "columns are missing from a header. Their position was inferred from the values, "
    "and they are kept as column_N",
    "rounded_id": "ids were rounded by a spreadsheet (4.47E+15) and are not used. "
    "Read the crawler's original file to keep them",
    "nested_reply": "replies were nested in cells, and were added as rows",
    "unreadable_replies": "cells of nested replies are not valid lists, and were not read",
    "follow_up": "follow-up reviews (追评) were appended to the text of their review",
}
_MAX_LISTED_FILES = 10


class FileReport(TypedDict):
    """How one file was read."""

    path: str
    rows: int
    columns: dict[str, str]
    region: str | None
    inferred_columns: dict[str, str]
    unread_columns: list[str]
    dropped: dict[str, int]
    mended: dict[str, int]
    truncated_texts: int
    undecodable_bytes: int
    missing_times: dict[str, int]
    time_examples: dict[str, str]
    first_joined_line: NotRequired[int]
    encoding: NotRequired[str]
    separator: NotRequired[str]
    sheets: NotRequired[list[str]]
    skipped_sheets: NotRequired[list[str]]


class ReadReport(TypedDict):
    """The totals over all files, stored in `attrs["reading"]`. docs/files.md describes the keys."""

    rows: int
    columns: dict[str, str]
    region: str | None
    dropped: dict[str, int]
    mended: dict[str, int]
    truncated_texts: int
    missing_times: dict[str, int]
    undecodable_bytes: int
    skipped: dict[str, str]
    files: list[FileReport]
    warnings: list[str]


def build_file_report(log: ReadLog, time_parser: TimeParser) -> FileReport:
    """Return the report of a file, with its rows and columns still to be filled in."""
    report = FileReport(
        path=log.source_name,
        rows=0,
        columns={},
        region=None,
        inferred_columns={},
        unread_columns=[],
        dropped={reason: log.counts[reason] for reason in _DROP_REASONS if log.counts[reason]},
        mended={repair: log.counts[repair] for repair in _REPAIRS if log.counts[repair]},
        truncated_texts=log.counts["truncated"],
        undecodable_bytes=log.counts["undecodable_bytes"],
        missing_times=dict(time_parser.failure_counts),
        time_examples=time_parser.examples,
    )
    if log.first_joined_line:
        report["first_joined_line"] = log.first_joined_line
    if log.encoding is not None:
        report["encoding"] = log.encoding
    if log.separator is not None:
        report["separator"] = log.separator
    if log.sheets is not None:
        report["sheets"], report["skipped_sheets"] = log.sheets, log.skipped_sheets
    return report


def build_read_report(
    files: list[FileReport], skip_messages: Mapping[str, str], unopened_files: Mapping[Path, str]
) -> ReadReport:
    """Return the totals over `files`.

    Args:
        files: The report of each file that has posts.
        skip_messages: The error for each file that was opened and has no posts, by path.
        unopened_files: The reason for each file in a directory that was not opened.
    """
    columns: dict[str, dict[str, None]] = defaultdict(dict)
    for file in files:
        for role, name in file["columns"].items():
            columns[role][name] = None
    report = ReadReport(
        rows=sum(file["rows"] for file in files),
        columns={role: ", ".join(names) for role, names in columns.items()},
        region=", ".join(dict.fromkeys(file["region"] for file in files if file["region"])) or None,
        dropped=_sum_counts(file["dropped"] for file in files),
        mended=_sum_counts(file["mended"] for file in files),
        truncated_texts=sum(file["truncated_texts"] for file in files),
        missing_times=_sum_counts(file["missing_times"] for file in files),
        undecodable_bytes=sum(file["undecodable_bytes"] for file in files),
        skipped={
            **skip_messages,
            **{str(path): f"{path}: {reason}." for path, reason in unopened_files.items()},
        },
        files=files,
        warnings=[f"Skipped {message}" for message in skip_messages.values()],
    )
    report["warnings"] += [
        *_describe_unopened_files(unopened_files),
        *_describe_files(files),
        *_describe_totals(report),
    ]
    return report


def _sum_counts(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    return dict(sum(map(Counter, counts), Counter[str]()))


def _describe_unopened_files(unopened_files: Mapping[Path, str]) -> Iterator[str]:
    names_by_reason: dict[str, list[str]] = defaultdict(list)
    for path, reason in unopened_files.items():
        names_by_reason[reason].append(path.name)
    for reason, names in names_by_reason.items():
        # Crawlers download thousands of images, so the rarer formats are listed first.
        suffix_counts = Counter(Path(name).suffix for name in names)
        names.sort(key=lambda name: suffix_counts[Path(name).suffix])
        remainder = f" and {len(names) - _MAX_LISTED_FILES:,} more" if len(names) > _MAX_LISTED_FILES else ""
        yield f"Skipped {', '.join(names[:_MAX_LISTED_FILES])}{remainder}: {reason}."


def _describe_files(files: list[FileReport]) -> Iterator[str]:
    for file in files:
        if sheets := file.get("skipped_sheets"):
            yield f"{file['path']}: skipped sheets that are hidden or hold no posts: {', '.join(sheets)}."
        if line_number := file.get("first_joined_line"):
            yield (
                f"{file['path']}: quotes join {file['mended']['joined_lines']:,} lines that look like "
                f"separate rows, first on line {line_number}. If they are rows, remove the stray quotes."
            )
    for option, name in dict.fromkeys(item for file in files for item in file["inferred_columns"].items()):
        yield f"The {option} column was inferred from its values: {name}. Set --{option} to use another."
    for name in dict.fromkeys(name for file in files for name in file["unread_columns"]):
        yield f"The replies in the column {name} were not read. Set --text {name} to read them instead."


def _describe_totals(report: ReadReport) -> Iterator[str]:
    for reason, count in report["missing_times"].items():
        example = next(
            file["time_examples"][reason] for file in report["files"] if reason in file["time_examples"]
        )
        yield f"{count:,} times such as {example!r} are left empty: they {_TIME_WARNINGS[reason]}."
    for repair, warning in _REPAIR_WARNINGS.items():
        if count := report["mended"].get(repair, 0):
            yield f"{count:,} {warning}."
    if count := report["truncated_texts"]:
        yield (
            f"{count:,} texts ({count / report['rows']:.1%}) are truncated at 全文 or 展开, so only their "
            "beginning is analyzed. Crawl the full texts to include the rest."
        )
    if count := report["undecodable_bytes"]:
        yield f"{count:,} bytes could not be decoded and were replaced with U+FFFD."
