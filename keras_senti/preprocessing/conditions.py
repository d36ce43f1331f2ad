"""Parsing and evaluating `--where` conditions."""

import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from data_builders.errors import InputError, make_unknown_name_error
from data_builders.io.numbers import parse_number
from data_builders.posts.provinces import parse_province
from data_builders.posts.times import parse_day
from keras_senti.preprocessing.loading import get_column

type Where = str | Sequence[str] | Mapping[str, object]

# Crawls have a few shifted rows. Above this fraction of non-numeric values, a column is not numeric.
_MAX_NON_NUMERIC_FRACTION = 0.05
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATOR_SYMBOLS = {
    "=": "= == ＝ ＝＝",
    "!=": "!= ！= ！＝ !＝ <> ≠",
    "<": "< ＜",
    "<=": "<= ＜= ＜＝ 《= ≤",
    ">": "> ＞",
    ">=": ">= ＞= ＞＝ 》= ≥",
}
_OPERATORS = {symbol: name for name, text in _OPERATOR_SYMBOLS.items() for symbol in text.split()}
_CONDITION = re.compile(f"(.+?)({'|'.join(sorted(_OPERATORS, key=len, reverse=True))})(.*)", re.DOTALL)


@dataclass(frozen=True)
class Condition:
    """A comparison of `column` with `values`. An ordering `operator` has exactly one value."""

    column: str
    operator: str
    values: tuple[str, ...]

    def compute_mask(self, posts: pd.DataFrame) -> pd.Series:
        """Return whether each post meets the condition. A missing value meets only `!=`."""
        column = posts[get_column(posts, self.column)]
        if self.operator in _ORDERINGS:
            return self._compare_order(column)
        equal_mask = self._compare_equality(column)
        return equal_mask if self.operator == "=" else ~equal_mask

    def _compare_equality(self, column: pd.Series) -> pd.Series:
        strings = column.astype("str").str.strip()
        if pd.api.types.is_float_dtype(column):  # an integer column with missing values
            strings = strings.str.removesuffix(".0")
        normalized, mask = strings.str.lower(), pd.Series(False, column.index)
        for raw_value in self.values:
            value = (column.name == "province" and parse_province(raw_value)) or raw_value
            matches = normalized.eq(value.lower())
            if pd.api.types.is_numeric_dtype(column):
                matches |= column.eq(parse_number(value)).fillna(False)
            if not matches.any():
                valid_values = strings.value_counts().index[:40]
                raise make_unknown_name_error(f"value of {column.name}", value, valid_values)
            mask |= matches
        return mask

    def _compare_order(self, column: pd.Series) -> pd.Series:
        compare, option = _ORDERINGS[self.operator], f"--where {self.column}{self.operator}"
        if pd.api.types.is_datetime64_any_dtype(column):
            return compare(column.dt.tz_localize(None).dt.normalize(), parse_day(self.values[0], option))
        threshold = parse_number(self.values[0], formatted=True)
        if threshold is None:
            raise InputError(
                f"{option}: {self.values[0]!r} is not a number. Pass one number, as in 'likes>=10'; "
                "for dates, use --since and --until."
            )
        strings = column.astype("str").str.strip().replace("", None)
        parsed = {value: parse_number(value, formatted=True) for value in strings.dropna().unique()}
        numbers = strings.map(parsed).astype(float)
        invalid_values = strings[numbers.isna()].dropna()
        if len(invalid_values) > _MAX_NON_NUMERIC_FRACTION * strings.count():
            raise InputError(
                f"{option}: column {column.name} has non-numeric values, such as "
                f"{invalid_values.iloc[0][:20]!r}. Replace them with numbers, or compare with = or !=."
            )
        return compare(numbers, threshold)


def parse_conditions(where: Where | None) -> tuple[Condition, ...]:
    """Parse `where`. Repeated `=` conditions on one column are merged, so that either value passes."""
    if isinstance(where, Mapping):
        return tuple(
            Condition(column, "=", tuple(map(str, convert_to_list(values))))
            for column, values in where.items()
        )
    conditions: dict[tuple[str, str, int], Condition] = {}
    for index, expression in enumerate(map(str, convert_to_list(where))):
        match = _CONDITION.fullmatch(expression)
        if not match or not split_values(match[3]) or match[3].lstrip()[0] in _OPERATORS:
            raise InputError(
                f"--where: cannot parse {expression!r}. Use one of {', '.join(_OPERATOR_SYMBOLS)}, "
                "as in --where province=湖北,湖南 or --where 'likes>=10' (the shell needs the quotes)."
            )
        column, name = match[1].strip(), _OPERATORS[match[2]]
        values = (match[3].strip(),) if name in _ORDERINGS else tuple(split_values(match[3]))
        key = (column, name, index if name in _ORDERINGS else 0)
        previous_values = conditions[key].values if key in conditions else ()
        conditions[key] = Condition(column, name, previous_values + values)
    return tuple(conditions.values())


def convert_to_list(values: object) -> list[object]:
    """Return the items of an iterable, `[values]` for a string or a scalar, and `[]` for None."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]


def split_values(text: str) -> list[str]:
    """Split an option value at ASCII and Chinese commas."""
    return [value for part in re.split("[,，、]", text) if (value := part.strip())]
