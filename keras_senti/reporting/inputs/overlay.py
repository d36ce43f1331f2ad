"""Reading an external series, by day or by day and province."""

import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa

from data_builders.auxiliary_inputs import Source, get_source_name, read_table
from data_builders.errors import InputError
from data_builders.io.cells import normalize_header
from data_builders.io.numbers import parse_number
from data_builders.posts.provinces import parse_province
from data_builders.posts.times import AMBIGUOUS, TimeParser

_NATIONAL = "全国"
_NATIONAL_NAMES = {_NATIONAL, "中国", "合计", "总计", "china", "total", "all", "national"}
_DATE_HEADER = re.compile("date|day$|time|日期|时间")
_ROW_NUMBER_HEADER = re.compile(r"id|序号|编号|index0|unnamed\d*|column\d+")
_RATE_HEADER = re.compile(
    "率|比|均|指数|温度|气温|价|评分|得分|满意度|[%％]"
    "|(?<![a-z])(rate|ratio|percent(age)?|pct|share|index|mean|average|avg|price|score|temperature)(?![a-z])"
)
_NUMBER_LIKE = re.compile(r"\W{0,2}\d[\d\s.,'e+-]*[%万亿]?\W?")
_MISSING_VALUES = {"-", "--", "—", "–", "/", "na", "n/a", "#n/a", "nan", "null", "none", "无"}


@dataclass(frozen=True)
class Overlay:
    name: str
    rows: pd.DataFrame  # `day`, `province` (全国 for national values) and `value` (NaN if blank)
    is_rate: bool  # rates and indices are averaged, and counts are summed

    def aggregate_by_day(self, provinces: pd.Series | None = None) -> pd.Series:
        """Return the national values, or else the aggregate of `provinces`, by default all of them.

        In a mostly complete table of counts, a day that lacks a province which has had a row is NaN,
        since its sum would be too low. In a sparse table, an absent row means zero.
        """
        national_mask = self.rows["province"] == _NATIONAL
        if national_mask.all() or (national_mask.any() and provinces is None):
            rows = self.rows[national_mask]
        else:
            rows = self.rows if provinces is None else self.rows[self.rows["province"].isin(provinces)]
        values = rows.pivot_table("value", "day", "province", dropna=False)
        if self.is_rate:
            return values.mean(axis=1)
        has_started = pd.crosstab(rows["day"], rows["province"]).cumsum() > 0
        incomplete_mask = (values.isna() & has_started).any(axis=1)
        return values.sum(axis=1, min_count=1).mask(incomplete_mask & (incomplete_mask.mean() < 0.5))

    def aggregate_by_province(self, start: pd.Timestamp, end: pd.Timestamp) -> pd.Series | None:
        """Return each province's aggregate over `[start, end)`, or None with only national values."""
        rows = self.rows.dropna()
        rows = rows[(rows["province"] != _NATIONAL) & rows["day"].between(start, end, "left")]
        return rows.groupby("province")["value"].agg("mean" if self.is_rate else "sum") if len(rows) else None


def read_overlay(source: Source, column: str | None = None) -> Overlay:
    """Read a table with a date column, and either a value column or one value column per province.

    A single value column, which `column` names if several are numeric, may come with a province column.
    """
    table = read_table(source, "--overlay", column).dropna(axis=1, how="all")
    source_name, headers = get_source_name(source, "--overlay"), ", ".join(table.columns[:30])
    candidates = sorted(table, key=_is_date_header, reverse=True)
    if (date_column := next((name for name in candidates if _is_date_column(table[name])), None)) is None:
        raise InputError(f"{source_name}: no column of dates among {headers}. Add one, as in 2020-01-20.")
    table = table[~table[date_column].map(_parse_region).eq(_NATIONAL)]  # drops a row of totals
    other_columns = table.columns.drop(date_column)
    region_column = next((name for name in other_columns if _is_region_column(table[name])), None)
    numeric_columns = _find_numeric_columns(table[other_columns])
    if region_column:
        table[[date_column, region_column]] = table[[date_column, region_column]].ffill()  # merged cells
    days = _parse_days(table[date_column], source_name)

    is_wide = not (column or region_column) and len(numeric_columns) > 1
    if is_wide and all(map(_parse_region, numeric_columns)):
        name = "overlay" if isinstance(source, pd.DataFrame) else Path(source).name.split(".")[0]
        parts = [(_parse_region(header), table[header]) for header in numeric_columns]
    else:
        matches = [name for name in other_columns if normalize_header(name) == normalize_header(column or "")]
        if len(value_columns := matches if column else numeric_columns) != 1:
            problem = "more than one numeric column" if value_columns else "no numeric column"
            raise InputError(
                f"{source_name}: {f'no column {column!r}' if column else problem} among {headers}. "
                "Set --overlay-column to the series."
            )
        name = value_columns[0]
        regions = _parse_regions(table[region_column], source_name) if region_column else _NATIONAL
        parts = [(regions, table[name])]
    rows = pd.concat(
        pd.DataFrame({"day": days, "province": regions, "value": _parse_values(values, days, source_name)})
        for regions, values in parts
    )
    # A blank in a province's own row is a gap. Among one column per province, it is an absent row.
    is_blank_province_row = rows["value"].isna() & bool(region_column) & (rows["province"] != _NATIONAL)
    rows = (
        rows[rows["value"].notna() | is_blank_province_row]
        .dropna(subset=["day", "province"])
        .drop_duplicates()
    )
    if len(duplicates := rows[rows.duplicated(["day", "province"])]):
        duplicate = duplicates.iloc[0]
        raise InputError(
            f"{source_name}: more than one value for {duplicate['province']} on {duplicate['day']:%Y-%m-%d}. "
            "Keep one row per day, or per day and province with a column of province names."
        )
    has_percentages = any(values.str.contains("[%％]").any() for _, values in parts)
    has_fractions = (rows["value"] % 1 > 0).any()
    return Overlay(name, rows, bool(has_percentages or has_fractions or _RATE_HEADER.search(name.lower())))


def _is_date_header(name: str) -> bool:
    return bool(_DATE_HEADER.search(normalize_header(name)))


def _is_date_column(values: pd.Series) -> bool:
    if _is_date_header(str(values.name)):
        return bool(values.dropna().str.contains(r"\d.{2,}").mean() > 0.5)
    # Under any other header, 45000 is a count and not a spreadsheet's serial date.
    return bool(values.str.match(r"(?:19|20)\d\d[-/.年]?[01]?\d[-/.月]?[0-3]?\d(?!\d)").mean() > 0.9)


def _is_region_column(values: pd.Series) -> bool:
    return bool(values.dropna().map(_parse_region).notna().mean() > 0.5)


def _find_numeric_columns(table: pd.DataFrame) -> list[str]:
    """Return the mostly numeric columns, excluding row numbers unless there is no other."""

    def is_number_like(value: str) -> bool:
        return _is_missing(value) or bool(
            _NUMBER_LIKE.fullmatch(unicodedata.normalize("NFKC", value).lower())
        )

    names = [name for name in table if table[name].dropna().map(is_number_like).mean() > 0.5]
    return [name for name in names if not _ROW_NUMBER_HEADER.fullmatch(normalize_header(name))] or names


def _parse_days(values: pd.Series, source_name: str) -> pd.Series:
    parser = TimeParser()
    times = parser.parse(pa.array(values.tolist(), pa.large_string(), from_pandas=True)).to_pandas()
    for reason, example in parser.examples.items():
        problem = (
            "could have the day or the month first" if reason == AMBIGUOUS else "is not a date with a year"
        )
        raise InputError(
            f"{source_name}: {example!r} in column {values.name} {problem}. Write dates as in 2020-01-20."
        )
    return times.dt.tz_localize(None).dt.normalize().set_axis(values.index)


def _parse_region(name: object) -> str | None:
    if not isinstance(name, str):
        return None
    return _NATIONAL if normalize_header(name) in _NATIONAL_NAMES else parse_province(name)


def _parse_regions(values: pd.Series, source_name: str) -> pd.Series:
    regions = values.map(_parse_region)
    if len(unknown_names := values[regions.isna()].dropna()):
        raise InputError(
            f"{source_name}: {unknown_names.iloc[0]!r} in column {values.name} is not a province. "
            "Correct it, or remove its rows."
        )
    for region, names in values.groupby(regions).unique().items():
        # 湖北, 湖北省 and Hubei are one place, but 武汉 and 黄冈 are two.
        if region != _NATIONAL and len({name[:2] for name in names if not name.isascii()}) > 1:
            raise InputError(
                f"{source_name}: {' and '.join(names[:2])} in column {values.name} are both in {region}. "
                "Aggregate them into one row per day and province."
            )
    return regions


def _is_missing(value: str) -> bool:
    return unicodedata.normalize("NFKC", value).removeprefix("'").casefold() in _MISSING_VALUES


def _parse_values(values: pd.Series, days: pd.Series, source_name: str) -> pd.Series:
    def parse_value(value: str) -> float | None:
        if (number := parse_number(value, formatted=True)) is None and not _is_missing(value):
            raise InputError(
                f"{source_name}: {value!r} in column {values.name} is not a number. Write it as in 1234.5, "
                "or leave it blank."
            )
        return number

    decimals = values[values.str.contains(".", regex=False, na=False)]
    if 0 < len(decimals) < values.count() and decimals.str.fullmatch(r"[1-9]\d{0,2}\.\d{3}").all():
        raise InputError(
            f"{source_name}: the point in {decimals.iloc[0]!r} in column {values.name} could mark thousands "
            "or decimals. Omit it for thousands, or append a 0 for decimals."
        )
    numbers = values.map(parse_value, na_action="ignore").astype(float)
    if len(undated_values := values[numbers.notna() & days.isna()]):
        raise InputError(
            f"{source_name}: the value {undated_values.iloc[0]} has no date. Add one, or remove its row."
        )
    return numbers
