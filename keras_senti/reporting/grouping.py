"""Assigning posts to the groups of a `--by` column."""

import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import PureWindowsPath

import numpy as np
import pandas as pd

from data_builders.io.cells import is_id_header
from data_builders.io.numbers import parse_number
from data_builders.redaction import MASK
from keras_senti.preprocessing.loading import get_column
from keras_senti.preprocessing.selection import list_nickname_columns
from keras_senti.translation import Translator

MAX_GROUPS = 12
_MAX_BINS = 5
_MIN_NUMERIC_FRACTION = 0.9  # of the non-blank values, for a column to be binned


def assign_groups(
    posts: pd.DataFrame, column: str, translate: Translator, redact: Callable[[str], str]
) -> pd.Series:
    """Return each post's group as a categorical.

    A numeric column with more than `MAX_GROUPS` distinct values is binned. Any other column gives its
    `MAX_GROUPS` most frequent values, and one group for the rest.
    """
    column = get_column(posts, column)
    values = posts[column].astype("str").str.strip()
    values = values.where(values != "")
    distinct_values = values.value_counts().index
    numbers = values.map({value: parse_number(value, formatted=True) for value in distinct_values}).astype(
        float
    )
    is_numeric = not is_id_header(column) and numbers.count() >= _MIN_NUMERIC_FRACTION * values.count()
    if is_numeric and numbers.nunique() > MAX_GROUPS:
        edges = _choose_bin_edges(numbers.dropna().to_numpy())
        names = _format_bins(numbers.dropna(), edges)
        codes = np.where(numbers.notna(), np.searchsorted(edges, numbers, side="right"), -1)
    else:
        group_values = distinct_values[:MAX_GROUPS]
        if is_numeric:
            group_values = numbers.groupby(values).first()[group_values].sort_values().index
        formatters: dict[str, Callable[[str], str]] = {
            "kind": translate.translate_post_type,
            "province": translate.translate_province,
            "source_file": lambda path: redact(PureWindowsPath(path).name),  # accepts both path separators
        }
        formatters |= dict.fromkeys(list_nickname_columns(posts), lambda nickname: MASK)
        names = [formatters.get(column, redact)(value) for value in group_values]
        codes = group_values.get_indexer(values)
    codes = np.select([codes >= 0, values.notna()], [codes, len(names)], len(names) + 1)
    names = make_names_unique([*names, translate("(others)", "（其余）"), translate("(blank)", "（空白）")])
    return pd.Series(pd.Categorical.from_codes(codes, names).remove_unused_categories(), posts.index)


def make_names_unique(names: list[str], reserved_name: str | None = None) -> list[str]:
    """Append its one-based position to each name that is repeated or equals `reserved_name`."""
    return [
        f"{name} ({number})" if names.count(name) > 1 or name == reserved_name else name
        for number, name in enumerate(names, start=1)
    ]


def _choose_bin_edges(numbers: np.ndarray) -> list[float]:
    """Return the lower edge of every bin but the first, for bins of about equal frequency.

    Each bin takes its part of the remaining numbers, so a very frequent value such as 0 uses only one bin.
    """
    edges, remaining = [], np.sort(numbers)
    for bin_count in range(_MAX_BINS, 1, -1):
        if remaining[0] == remaining[-1]:
            break
        larger = remaining[remaining > remaining[max(len(remaining) // bin_count - 1, 0)]]
        edges.append(_round_edge(larger[0] if len(larger) else remaining[-1], remaining[0]))
        remaining = remaining[remaining >= edges[-1]]
    return edges


def _round_edge(edge: float, minimum: float) -> float:
    """Round `edge` down to two significant digits of its distance from `minimum`, which it stays above."""
    exponent = math.floor(math.log10(edge - minimum)) - 1
    return min(edge, round(math.floor(edge / 10.0**exponent + 1e-9) * 10.0**exponent, -exponent))


def _format_bins(numbers: pd.Series, edges: list[float]) -> list[str]:
    is_integer, format_number = (numbers % 1 == 0).all(), "{:,.12g}".format
    names = []
    for lower, upper in pairwise([numbers.min(), *edges]):
        if is_integer and upper - lower == 1:
            names.append(format_number(lower))
        elif not names:
            names.append(f"< {format_number(upper)}")
        elif is_integer:
            names.append(f"{format_number(lower)} – {format_number(upper - 1)}")
        else:
            names.append(f"{format_number(lower)} – <{format_number(upper)}")
    return [*names, f"≥ {format_number(edges[-1])}"]
