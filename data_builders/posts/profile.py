"""A table's columns, with the role of each according to its header or else to a sample of its values."""

import re
from collections.abc import Callable

import pyarrow as pa
import pyarrow.compute as pc

from data_builders.io.cells import normalize_header
from data_builders.labels import POLARITIES, normalize_label
from data_builders.posts.headers import Header, classify_header, is_metadata_header
from data_builders.posts.values import is_location, is_prose, is_sentence, is_time

_SAMPLE_SIZE = 60
_MAX_INFERRED_COLUMNS = 200
_TIME_HEADER = re.compile("(time|date|ts|时间|日期)$")
_ASPECT_LABELS = {*POLARITIES, "-2", "-1", "0", "1", "none", "-", "/", "无", "未提及", None}
_LOCATION_ROLES = ("ip", "region", "check-in")


class TableProfile:
    """The roles of the columns of `table`, whose cells are stripped and null where blank."""

    def __init__(self, table: pa.Table, has_header: bool, source_name: str) -> None:
        self.table, self.has_header, self.source_name = table, has_header, source_name
        self.names: list[str] = table.column_names
        self._samples: dict[str, list[str]] = {}
        self.headers = {
            name: header for name in self.names if has_header and (header := classify_header(name))
        }
        # In a table labelled by aspect, 位置, 时间 and 作者 are aspects.
        for name in filter(
            self._holds_polarities, self.list_columns("time", "date", "author", *_LOCATION_ROLES)
        ):
            del self.headers[name]
        if len(self.names) > 1:
            self.headers |= self._infer_headers()

    def get_sample(self, name: str) -> list[str]:
        """Return evenly spaced non-null values of the column `name`."""
        if name not in self._samples:
            column = self.table[name].drop_null()
            indices = range(0, len(column), max(1, len(column) // _SAMPLE_SIZE))
            self._samples[name] = column.take(pa.array(indices, pa.int64())).to_pylist()
        return self._samples[name]

    def compute_fraction(self, name: str, predicate: Callable[[str], object]) -> float:
        """Return the fraction of the sampled values of the column `name` that satisfy `predicate`."""
        sample = self.get_sample(name)
        return sum(1 for value in sample if predicate(value)) / max(1, len(sample))

    def has_prose(self, name: str) -> bool:
        return any(map(is_prose, self.get_sample(name)))

    def count_distinct(self, name: str) -> int:
        return pc.count_distinct(self.table[name]).as_py()

    def is_repetitive(self, name: str) -> bool:
        return 0 < self.count_distinct(name) <= self.table.num_rows / 2

    def list_columns(self, *roles: str) -> list[str]:
        """Return the columns that have one of `roles`, in order of preference."""
        names = [name for name, header in self.headers.items() if header.role in roles]
        return sorted(names, key=lambda name: self.headers[name].rank)

    def list_unclassified_columns(self) -> list[str]:
        return [name for name in self.names[:_MAX_INFERRED_COLUMNS] if name not in self.headers]

    def format_names(self) -> str:
        return ", ".join(name[:30] for name in self.names[:40]) + (", ..." if len(self.names) > 40 else "")

    def _infer_headers(self) -> dict[str, Header]:
        """Infer from their values the roles that no header names."""
        predicates: dict[str, Callable[[str], bool]] = {}
        if not self.list_columns("time", "date"):
            predicates["time"] = self._holds_times
        if not self.list_columns(*_LOCATION_ROLES):
            predicates["region"] = self._holds_locations
        if not self.has_header:
            predicates["label"] = self._holds_labels
        headers: dict[str, Header] = {}
        for name in self.list_unclassified_columns() if predicates else []:
            if not is_metadata_header(name) and self.get_sample(name):
                role = next((role for role, holds in predicates.items() if holds(name)), None)
                headers |= {name: Header(role, "", 0)} if role else {}
        return headers

    def _holds_times(self, name: str) -> bool:
        # Ids, counts and scores resemble epoch times and day numbers, and `3-5` may be a range.
        if _TIME_HEADER.search(normalize_header(name)):
            return self.compute_fraction(name, is_time) >= 0.8
        return self.compute_fraction(name, _is_unmistakable_time) >= 0.8

    def _holds_locations(self, name: str) -> bool:
        # A constant place name is a search term or a topic.
        return self.compute_fraction(name, is_location) >= 0.6 and (
            not self.has_header or self.count_distinct(name) > 1
        )

    def _holds_polarities(self, name: str) -> bool:
        sample = self.get_sample(name)
        return all(normalize_label(value) in _ASPECT_LABELS for value in sample) and any(
            normalize_label(value) in (*POLARITIES, "-1") for value in sample
        )

    def _holds_labels(self, name: str) -> bool:
        sample = self.get_sample(name)
        labels = set(map(normalize_label, sample))
        is_categorical = max(map(len, sample)) <= 12 and len(labels) <= min(12, len(sample) / 2)
        return labels <= {*POLARITIES, "-1", "0", "1", None} or (is_categorical and len(self.names) == 2)


def _is_unmistakable_time(value: str) -> bool:
    is_plain_number = re.fullmatch(r"[\d.]+|\d\d?[-/]\d\d?", value) and value.count(".") < 2
    return len(value) < 40 and not is_plain_number and not is_sentence(value) and is_time(value)
