"""Parsing times in the formats of platforms, crawlers and spreadsheets, as Beijing time."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from typing import NamedTuple

import dateutil.parser
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from data_builders.errors import InputError
from data_builders.io.cells import NULL, STRING

Day = str | date

TIMESTAMP = pa.timestamp("us", "Asia/Shanghai")
# The reasons why a non-empty value is not parsed.
NEEDS_CRAWLED_AT = "needs_crawled_at"
AMBIGUOUS = "ambiguous"
UNREADABLE = "unreadable"

_UTC_OFFSET_SECONDS = 8 * 3600
_BEIJING = timezone(timedelta(seconds=_UTC_OFFSET_SECONDS))
_NIGHT = ("晚上", "夜里", "深夜")
_DAY_PERIOD = "|".join(["上午", "下午", "凌晨", "早上", "中午", "傍晚", *_NIGHT])
_CLOCK = (
    rf"(?:[\sT,_]*(?:(?:星期|周).\s*)?(?P<period>{_DAY_PERIOD})?\s*(?P<hour>\d\d?)[:时点](?P<minute>\d\d?|半)?分?"
    rf"(?::?(?P<second>\d\d?)(?:\.\d+)?秒?)?\s*(?P<meridiem>[AaPp]\.?[Mm]|{_DAY_PERIOD})?"
    r"\s*(?:(?P<utc>Z|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?)?))?"
)
_ISO_LOCAL = r"^20\d\d-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?$"
_YEAR_FIRST = re.compile(rf"\D{{0,8}}(\d{{4}}) ?[-/.年] ?(\d\d?) ?[-/.月] ?(\d\d?)(?!\d) ?[日号]?{_CLOCK}")
_UNORDERED = re.compile(rf"\D{{0,8}}(\d\d?)([-/.年])(\d\d?)[-/.月](\d{{4}}|\d\d?)(?!\d)日?{_CLOCK}")
_YEARLESS = re.compile(rf"\D{{0,8}}(\d\d?)[-/月](\d\d?)(?![-/\d])[日号]?{_CLOCK}")
_DAYS_AGO = {"今天": 0, "昨天": 1, "前天": 2}
_NAMED_DAY = re.compile(rf"({'|'.join(_DAYS_AGO)}){_CLOCK}")
_UNIT_SECONDS = {"秒": 1, "秒钟": 1, "分": 60, "分钟": 60, "小时": 3600, "天": 86400, "周": 604800}
_ELAPSED = re.compile(rf"刚刚|(\d{{1,4}}|半) ?个?({'|'.join(_UNIT_SECONDS)})前")
_DAY = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})日?|(\d{4})(\d\d)(\d\d)")
_NUMBER = re.compile(r"\d{5,19}(?:\.\d+)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[ T]?(\d\d):?(\d\d):?(\d\d)?)?")
_MONTH_NAME = re.compile("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec", re.IGNORECASE)
_KEY_SEPARATOR = "\x1f"


class _CrawlTime(NamedTuple):
    time: datetime
    has_clock: bool


def parse_day(day: Day, option: str) -> pd.Timestamp:
    """Return the value of `option`, a year-first date without a time of day, as a naive timestamp."""
    if isinstance(day, date):
        return pd.Timestamp(day.year, day.month, day.day)
    if match := _DAY.fullmatch(unicodedata.normalize("NFKC", day).strip()):
        year, month, day_of_month = (int(part) for part in match.groups() if part)
        with suppress(ValueError):
            return pd.Timestamp(year, month, day_of_month)
    raise InputError(f"{option}: {day!r} is not a date. Write year, month and day, as in 2020-01-20.")


class TimeParser:
    """Parses the times of one file, in any number of chunks. The current date is never used.

    Attributes:
        failure_counts: The number of values that were not parsed, by reason.
        examples: The first such value, by reason.
    """

    def __init__(self, crawled_at: str | date | None = None) -> None:
        self.failure_counts: Counter[str] = Counter()
        self.examples: dict[str, str] = {}
        self._field_orders = {"ymd", "dmy", "mdy"}
        self._crawl_time: _CrawlTime | None = None
        if crawled_at is not None:
            self._crawl_time = self._parse_crawl_time(str(crawled_at))
            if self._crawl_time is None:
                raise InputError(
                    f"--crawled-at: {crawled_at!r} is not a date with a year. "
                    'Write it as in --crawled-at "2022-11-20 12:00".'
                )

    def parse(self, values: pa.Array, crawl_times: pa.Array | None = None) -> pa.Array:
        """Return `values` as timestamps. `crawl_times` dates each relative value if `crawled_at` is unset."""
        iso_seconds = _parse_iso_seconds(values)
        keys = pc.if_else(iso_seconds.is_null(), values, NULL)
        if crawl_times is not None and self._crawl_time is None:
            keys = pc.binary_join_element_wise(
                keys, crawl_times.fill_null(""), pa.scalar(_KEY_SEPARATOR, STRING)
            )
        key_counts = pc.value_counts(keys.drop_null())
        pairs = [key.partition(_KEY_SEPARATOR)[::2] for key in key_counts.field("values").to_pylist()]
        for value, _ in pairs:
            self._narrow_field_orders(value)
        seconds: list[int | None] = []
        for (value, crawl_time), count in zip(pairs, key_counts.field("counts").to_pylist(), strict=True):
            time = self.parse_value(value, crawl_time)
            seconds.append(None if isinstance(time, str) else int(time.timestamp()))
            if isinstance(time, str):
                self.failure_counts[time] += count
                self.examples.setdefault(time, " ".join(value.split())[:40])
        other_seconds = pa.array(seconds, pa.int64()).take(pc.index_in(keys, key_counts.field("values")))
        return pc.coalesce(iso_seconds, other_seconds).cast(pa.timestamp("s")).cast(TIMESTAMP)

    def parse_value(self, value: str, crawl_time: str = "") -> datetime | str:
        """Return the time, or the reason why `value` is not parsed."""
        value = unicodedata.normalize("NFKC", value[:80]).strip()
        try:
            if match := _YEAR_FIRST.match(value):
                time = _combine_with_clock(int(match[1]), int(match[2]), int(match[3]), match)
            elif match := _UNORDERED.match(value):
                by_order = _parse_in_each_order(match)
                candidates = {by_order[order] for order in self._field_orders & set(by_order) or by_order}
                if len(candidates) != 1:
                    return AMBIGUOUS if candidates else UNREADABLE
                time = candidates.pop()
            elif match := _COMPACT.fullmatch(value):
                year, month, day, hour, minute, second = map(int, match.groups("0"))
                time = datetime(year, month, day, hour, minute, second, tzinfo=_BEIJING)
            elif _NUMBER.fullmatch(value):
                time = _parse_numeric_time(value)
            elif match := _YEARLESS.match(value) or _NAMED_DAY.search(value) or _ELAPSED.search(value):
                reference = self._crawl_time or (self._parse_crawl_time(crawl_time) if crawl_time else None)
                return _resolve_relative_time(match, reference) if reference else NEEDS_CRAWLED_AT
            elif _MONTH_NAME.search(value):
                time = _parse_english_time(value)
            else:
                return UNREADABLE
        except ValueError, OverflowError:
            return UNREADABLE
        # Crawlers write the epoch, and spreadsheets 1900, for an unknown time.
        return time if 1970 < time.year < 2100 else UNREADABLE

    def _parse_crawl_time(self, value: str) -> _CrawlTime | None:
        if isinstance(time := self.parse_value(value), str):
            return None
        return _CrawlTime(time.astimezone(_BEIJING), bool(re.search(r"\d[:：时点]|\d{10}|^\d{5}\.\d", value)))

    def _narrow_field_orders(self, value: str) -> None:
        """Rule out the orders in which `value` is invalid: 13/02/2024 determines how 01/02/2024 is read."""
        if (
            not value[:3].isdigit()
            and (match := _UNORDERED.match(value))
            and (times := _parse_in_each_order(match))
        ):
            self._field_orders &= set(times)


def _parse_iso_seconds(values: pa.Array) -> pa.Array:
    """Return epoch seconds for values such as `2022-11-20 08:05`, and null for others, vectorized."""
    try:
        times = pc.if_else(pc.match_substring_regex(values, _ISO_LOCAL), values, NULL).cast(pa.timestamp("s"))
    except pa.ArrowInvalid:  # A field is out of range.
        return pa.nulls(len(values), pa.int64())
    return pc.subtract(times.cast(pa.int64()), _UTC_OFFSET_SECONDS)


def _resolve_relative_time(match: re.Match[str], reference: _CrawlTime) -> datetime | str:
    crawl_time = reference.time
    if match.re is _NAMED_DAY:
        day = crawl_time - timedelta(days=_DAYS_AGO[match[1]])
        return _combine_with_clock(day.year, day.month, day.day, match)
    if match.re is _ELAPSED:
        unit_seconds = _UNIT_SECONDS.get(match[2], 0)
        if unit_seconds < _UNIT_SECONDS["天"] and not reference.has_clock:
            return NEEDS_CRAWLED_AT
        return crawl_time - timedelta(
            seconds=unit_seconds * (0.5 if match[1] == "半" else int(match[1] or 0))
        )
    for year in range(crawl_time.year, crawl_time.year - 5, -1):  # Far enough to reach a leap year.
        with suppress(ValueError):
            time = _combine_with_clock(year, int(match[1]), int(match[2]), match)
            if (time.date() - crawl_time.date()).days <= 1:  # A crawl may run past midnight.
                return time
    return UNREADABLE


def _parse_in_each_order(match: re.Match[str]) -> dict[str, datetime]:
    """Return the time for each order of year, month and day in which an `_UNORDERED` match is valid."""
    first, separator, middle, last = int(match[1]), match[2], int(match[3]), int(match[4])
    year = last if last > 99 else 2000 + last
    dates = {"dmy": (year, middle, first), "mdy": (year, first, middle)} if len(match[4]) > 1 else {}
    if len(match[1]) == 2 and last < 100:
        is_weibo_format = separator == "年" or (separator == "-" and first >= 9)  # 22-11-20, since 2009.
        dates = {"ymd": (2000 + first, middle, last)} | ({} if is_weibo_format else dates)
    times = {}
    for order, fields in dates.items():
        with suppress(ValueError):
            times[order] = _combine_with_clock(*fields, match)
    return times


def _combine_with_clock(year: int, month: int, day: int, match: re.Match[str]) -> datetime:
    """Return the date at the time of day in the `_CLOCK` groups, which are the last nine of `match`."""
    period, raw_hour, raw_minute, second, meridiem, utc, sign, offset_hours, offset_minutes = match.groups(
        ""
    )[-9:]
    hour, minute, zone = int(raw_hour or 0), 30 if raw_minute == "半" else int(raw_minute or 0), _BEIJING
    period = period or meridiem
    if period in _NIGHT and hour % 12 < 5:  # 晚上12:30 is after the midnight that ends this day.
        hour = 24 + hour % 12
    elif period:
        is_afternoon = period[0] in "Pp下傍" or period in _NIGHT or (period == "中午" and hour != 11)
        hour = hour % 12 + 12 * is_afternoon
    elif hour > 24:
        raise ValueError(f"hour {hour} is out of range")
    if utc or sign:
        offset = timedelta(hours=int(offset_hours or 0), minutes=int(offset_minutes or 0))
        zone = timezone(-offset if sign == "-" else offset)
    return datetime(year, month, day, hour % 24, minute, int(second or 0), tzinfo=zone) + timedelta(
        hour // 24
    )


def _parse_numeric_time(value: str) -> datetime:
    number, digit_count = float(value), len(value.partition(".")[0])
    if digit_count == 5 and 36526 <= number < 55153:  # A spreadsheet's day number, from 2000 to 2050.
        return datetime(1899, 12, 30, tzinfo=_BEIJING) + timedelta(seconds=round(number * 86400))
    if digit_count in (10, 13, 16, 19):  # Epoch seconds, milliseconds, microseconds or nanoseconds.
        return datetime.fromtimestamp(number // 10 ** (digit_count - 10), _BEIJING)
    raise ValueError(f"{value} is neither a day number nor an epoch time")


def _parse_english_time(value: str) -> datetime:
    with suppress(ValueError):  # The Weibo API's format, which strptime parses ten times faster.
        return datetime.strptime(value, "%a %b %d %H:%M:%S %z %Y")
    value = re.sub("(?:GMT|UTC)(?=[-+])", "", value)  # dateutil would invert the sign, as POSIX does.
    # The results for two defaults differ if a field of the date is missing.
    time, other_time = (
        dateutil.parser.parse(value, default=default, tzinfos={"CST": _BEIJING})
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 2))
    )
    if time != other_time:
        raise ValueError(f"{value} is not a complete date")
    return time if time.tzinfo else time.replace(tzinfo=_BEIJING)
