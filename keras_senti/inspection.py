"""The `inspect` command: how files are read, and the problems in their data."""

from collections.abc import Mapping
from datetime import date
from typing import Any, NotRequired, TypedDict

import pandas as pd

from data_builders.errors import InputError
from data_builders.labels import infer_classes
from data_builders.posts import Paths, ReadReport, read_posts

_LENGTH_QUANTILES = {"min": 0, "median": 0.5, "95%": 0.95, "max": 1}
_MAX_LISTED_COUNTS = 10


class LabelSummary(TypedDict):
    counts: dict[str, int]
    left_out: dict[str, int]
    conflicts: int
    problem: NotRequired[str]


class TimeSummary(TypedDict):
    rows: int
    days: int
    first: NotRequired[str]
    last: NotRequired[str]


class Inspection(ReadReport):
    """The result of `inspect`. A key is absent if the files lack the column that it describes."""

    empty_texts: int
    duplicates: dict[str, int]
    parents: NotRequired[int]
    lengths: NotRequired[dict[str, int]]
    labels: NotRequired[LabelSummary]
    time: NotRequired[TimeSummary]
    provinces: NotRequired[dict[str, int]]


def inspect(
    files: Paths | pd.DataFrame,
    text: str | None = None,
    label: str | None = None,
    time: str | None = None,
    place: str | None = None,
    crawled_at: str | date | None = None,
    label_map: Mapping[Any, str] | None = None,
    *,
    parent: str | None = None,
) -> Inspection:
    """Report how files are read, and their duplicates, text lengths, labels and coverage.

    Args:
        files: A file, a directory, a wildcard pattern, a list of these, or a DataFrame.
        text: The column of texts. Like the other columns, it is detected by default.
        label: The column of labels.
        time: The column of publication times.
        place: The column of IP regions, profile regions or cities.
        crawled_at: When the crawl ran, for relative times such as `昨天 23:10`.
        label_map: New names for labels, as in `{0: "negative", 1: "positive"}`.
        parent: The column that identifies the post which each comment belongs to.

    Returns:
        The `ReadReport` of `read_posts`, with the additional keys of `Inspection`.

    Raises:
        InputError: If a file is missing, corrupt or over a size limit, or if its text column is ambiguous.

    Example:
        >>> result = inspect("examples/event_posts.csv")
        >>> result["columns"]["place"], result["region"]
        ('IP属地', 'IP')
    """
    posts = read_posts(files, text, label, time, place, crawled_at, parent=parent)
    read_report: ReadReport = posts.attrs.pop("reading")
    nonempty_posts = posts[posts["text"] != ""]
    duplicates = {"text": int(nonempty_posts["text"].duplicated().sum())}
    if "post_id" in posts:
        duplicates["post_id"] = int(nonempty_posts["post_id"].dropna().duplicated().sum())
    if "repeated" in posts:
        duplicates["repeated_parent"] = int(posts["repeated"].sum())
    result: Inspection = {
        **read_report,
        "empty_texts": len(posts) - len(nonempty_posts),
        "duplicates": duplicates,
    }
    if "parent_id" in posts:
        result["parents"] = posts["parent_id"].nunique()
    if len(lengths := nonempty_posts["text"].str.len()):
        result["lengths"] = {
            name: round(lengths.quantile(quantile)) for name, quantile in _LENGTH_QUANTILES.items()
        }
    if "label" in posts:
        result["labels"] = _summarize_labels(nonempty_posts, label_map)
    if "time" in posts:
        result["time"] = _summarize_times(posts["time"].dropna())
    if "province" in posts:
        result["provinces"] = posts["province"].value_counts().to_dict()
    return result


def _summarize_labels(posts: pd.DataFrame, label_map: Mapping[Any, str] | None) -> LabelSummary:
    try:
        labels, classes, excluded_counts = infer_classes(posts["label"], label_map)
        summary = LabelSummary(
            counts=labels.value_counts()[classes].to_dict(), left_out=excluded_counts, conflicts=0
        )
    except InputError as error:  # Training would raise it, whereas `inspect` reports it.
        labels = posts["label"]
        summary = LabelSummary(
            counts=labels.value_counts().to_dict(), left_out={}, conflicts=0, problem=str(error)
        )
    summary["conflicts"] = int((labels.groupby(posts["text"]).nunique() > 1).sum())
    return summary


def _summarize_times(times: pd.Series) -> TimeSummary:
    summary = TimeSummary(rows=len(times), days=times.dt.normalize().nunique())
    if len(times):
        summary["first"], summary["last"] = f"{times.min():%Y-%m-%d %H:%M}", f"{times.max():%Y-%m-%d %H:%M}"
    return summary


def format_inspection(result: Inspection) -> str:
    """Return the result of `inspect` as lines for a terminal."""
    row_count, files = result["rows"], result["files"]
    encodings = ", ".join(dict.fromkeys(file["encoding"] for file in files if "encoding" in file))
    lines = {
        "Files": f"{len(files):,}" + (f" ({encodings})" if encodings else ""),
        "Columns": "; ".join(f"{role}: {name}" for role, name in result["columns"].items()),
        "Rows": f"{row_count:,} kept, {result['empty_texts']:,} of them with no text",
        "Dropped": _format_counts(result["dropped"]).replace("_", " "),
        "Repaired": _format_counts(result["mended"]).replace("_", " "),
        "Duplicates": _format_counts(result["duplicates"]).replace("_", " "),
    }
    if "parents" in result:
        lines["Parents"] = f"{result['parents']:,} posts have these comments"
    if "lengths" in result:
        lines["Characters"] = _format_counts(result["lengths"])
    if labels := result.get("labels"):
        lines["Labels"] = _format_counts(labels["counts"])
        lines["Excluded"] = labels.get("problem") or _format_counts(labels["left_out"])
        lines["Conflicts"] = f"{labels['conflicts']:,} texts have more than one label"
    lines["Time"] = lines["Province"] = "no column"
    if time := result.get("time"):
        span = f", {time['first']} to {time['last']}, on {time['days']:,} days" if time["rows"] else ""
        lines["Time"] = f"{time['rows']:,} rows ({time['rows'] / row_count:.0%}){span}"
    if (provinces := result.get("provinces")) is not None:
        located_count = sum(provinces.values())
        lines["Province"] = (
            f"{located_count:,} rows ({located_count / row_count:.0%}), "
            f"by {result['region']} region: {_format_counts(provinces)}"
        )
    return "\n".join(
        [f"{name:<11}{line}" for name, line in lines.items()]
        + [f"Warning: {warning}" for warning in result["warnings"]]
    )


def _format_counts(counts: dict[str, int]) -> str:
    parts = [f"{name[:30]} {count:,}" for name, count in counts.items()]
    if len(parts) > _MAX_LISTED_COUNTS:
        parts[_MAX_LISTED_COUNTS:] = [f"and {len(parts) - _MAX_LISTED_COUNTS:,} more"]
    return ", ".join(parts) or "none"
